// The dialog that saves the whole map, the model and the report.

import { get, post, RequestError } from "../api.js";
import { button, element, find, hint, part } from "../dom.js";
import { editor } from "../state.js";

const POLL_MILLISECONDS = 200;
const SAMPLED =
  "Your sample was drawn from the map that this replaces. It measures the new one too, but flatters it if you corrected the map at its points.";
const TITLES = {
  unsaved: "Save the map",
  running: "Saving the map",
  saved: "The map is saved",
  cancelled: "Cancelled; the map was not saved",
  failed: "The map could not be saved",
};

/**
 * @typedef {object} Saving
 * @property {keyof typeof TITLES} status
 * @property {string[]} files
 * @property {string[]} inTheWay
 * @property {string[]} commands
 * @property {boolean} [isSampled]
 * @property {string} [step]
 * @property {number} [share]
 * @property {boolean} [mayCancel]
 * @property {string} [error]
 * @property {string[]} [summary]
 */

const dialog = find("save-dialog", HTMLDialogElement);
/** @type {Saving} */
let shown = { status: "unsaved", files: [], inTheWay: [], commands: [] };

/** @param {Saving} saving */
function bodyOf({ status, files, inTheWay, isSampled, step, error, summary = [] }) {
  const list = element(
    "ul",
    {},
    ...files.map((file) => element("li", {}, inTheWay.includes(file) ? `${file} (replaces an earlier file)` : file)),
  );
  if (status === "running") return [element("p", {}, `${step}…`)];
  if (status === "saved") return [...summary.map((sentence) => element("p", {}, sentence)), list];
  const opening =
    status === "failed"
      ? element("p", { className: "warning" }, error ?? "")
      : element("p", {}, "The whole scene is mapped, into these files:");
  return [opening, list, hint(isSampled ? SAMPLED : "")];
}

/** @param {Saving} saving */
function show(saving) {
  shown = saving;
  const isRunning = saving.status === "running";
  const isSaved = saving.status === "saved";
  const progress = find("save-progress", HTMLProgressElement);
  part("save-title").textContent = TITLES[saving.status];
  part("save-body").replaceChildren(...bodyOf(saving));
  part("save-command").textContent = saving.commands.join("\n");
  part("save-command-part").hidden = !saving.commands.length;
  progress.hidden = !isRunning;
  if (saving.share) progress.value = saving.share;
  else progress.removeAttribute("value");
  button("save-start").hidden = isRunning || isSaved;
  button("save-start").textContent = saving.inTheWay.length ? "Replace" : "Save";
  button("save-cancel").hidden = !isRunning;
  button("save-cancel").disabled = !saving.mayCancel;
  button("save-close").hidden = isRunning;
  for (const id of ["save-check", "save-report"]) part(id).hidden = !isSaved;
  if (!dialog.open) dialog.showModal();
  if (isRunning) setTimeout(() => follow(get("saving")), POLL_MILLISECONDS);
}

/** @param {Promise<Saving>} asked */
async function follow(asked) {
  try {
    show(await asked);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    show({ ...shown, status: "failed", error: error.message });
  }
}

/**
 * @param {() => void} showCheck
 * @returns {() => void} Opens the dialog.
 */
export function openSave(showCheck) {
  const open = () => follow(editor.settled().then(() => get("saving")));
  button("open-save").onclick = open;
  button("save-start").onclick = () => follow(post("saving", { replace: shown.inTheWay.length > 0 }));
  button("save-cancel").onclick = () => post("saving/cancel");
  button("save-close").onclick = () => dialog.close();
  button("save-check").onclick = () => {
    dialog.close();
    showCheck();
  };
  dialog.addEventListener("cancel", (event) => shown.status === "running" && event.preventDefault());
  return open;
}
