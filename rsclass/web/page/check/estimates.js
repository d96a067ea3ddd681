// The estimates from a sample that is fully labelled.

import { element, hint, swatch, table } from "../dom.js";

/**
 * @typedef {object} Estimates
 * @property {string[]} summary
 * @property {string[]} weaknesses
 * @property {string[]} notes
 * @property {{title: string, columns: string[], rows: {text: string, color: string | null}[][]}[]} tables
 * @property {string | null} report The file that it was written to.
 * @property {string} command
 */

/**
 * @param {Estimates} estimates
 * @param {() => void} goBack
 */
export function estimatesSheet({ summary, weaknesses, notes, tables, report, command }, goBack) {
  const sections = tables.flatMap(({ title, columns, rows }) => [
    element("h2", {}, title),
    table(
      columns,
      rows.map((cells) => cells.map(({ text, color }) => (color ? [swatch(color), text] : [text]))),
    ),
  ]);
  return [
    element("h1", {}, "How good the map is"),
    ...summary.map((sentence) => element("p", {}, sentence)),
    ...[...weaknesses, ...notes].map((sentence) => element("p", { className: "warning" }, sentence)),
    ...sections,
    element("h2", {}, "The same figures from the command line"),
    element("pre", {}, command),
    hint(
      report
        ? `The report is saved as ${report}.`
        : "An earlier report's file was left as it is. Open this one to save it.",
    ),
    element(
      "div",
      { className: "actions" },
      element("button", { onclick: goBack }, "Back to the points"),
      element("a", { href: "api/check/report", target: "_blank", rel: "noopener" }, "Open the report"),
    ),
  ];
}
