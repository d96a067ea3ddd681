// The list of classes, and the dialog that changes one.

/** @import { LandClass } from "../types.js" */

import { button, element, figure, find, input, nameSpan, part, row, select, swatch } from "../dom.js";
import { refill } from "../refilling.js";
import { editor, state, update, watch } from "../state.js";
import { counted, whole } from "../words.js";

/** @param {LandClass} entry */
function openDialog({ id, name, color }) {
  const dialog = find("class-dialog", HTMLDialogElement);
  /**
   * @param {string} edit
   * @param {object} fields
   */
  const send = (edit, fields) => {
    dialog.close();
    editor.send(edit, { id, ...fields });
  };
  const apply = () => send("change class", { name: input("class-name").value, color: input("class-color").value });
  const others = state.work.classes.filter((other) => other.id !== id);
  const roiCount = state.work.rois.filter((roi) => roi.classId === id).length;
  input("class-name").value = name;
  input("class-color").value = color;
  input("class-name").onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    apply();
  };
  part("merge-line").hidden = !others.length;
  select("merge-into").replaceChildren(
    ...others.map((other) => element("option", { value: String(other.id) }, other.name)),
  );
  button("merge-class").onclick = () => send("merge classes", { into: Number(select("merge-into").value) });
  button("delete-class").textContent = roiCount ? `Delete, with ${counted(roiCount, "ROI")}` : "Delete";
  button("delete-class").onclick = () => send("delete class", {});
  button("class-apply").onclick = apply;
  button("class-close").onclick = () => dialog.close();
  dialog.showModal();
  input("class-name").select();
}

/** @param {LandClass} entry */
const pixelsOf = (entry) => state.fit?.pixels[entry.id] ?? 0;

/** @param {LandClass} entry */
function sizeOf(entry) {
  const { method, clusterClasses } = state.work;
  if (method.isClustering)
    return figure(counted(Object.values(clusterClasses).filter((id) => id === entry.id).length, "cluster"));
  return figure(state.fit ? `${whole(pixelsOf(entry))} px` : "", pixelsOf(entry) < (state.fit?.enoughPixels ?? 0));
}

function sizeHint() {
  const enough = state.fit?.enoughPixels ?? 0;
  const small = state.work.classes.filter((entry) => pixelsOf(entry) < enough).map((entry) => entry.name);
  const needs = `${small.slice(0, 3).join(", ")}${small.length > 3 ? " and others" : ""}`;
  return small.length && !state.work.method.isClustering
    ? `Give ${needs} ${enough} pixels or more, for a steady map.`
    : "";
}

function showClasses() {
  const rows = state.work.classes.map((entry, position) => {
    const key = element("kbd", {}, position < 9 ? String(position + 1) : "");
    const choose = () => update({ classId: entry.id });
    const item = row(entry.id === state.classId, choose, key, swatch(entry.color), nameSpan(entry.name), sizeOf(entry));
    const title = `Rename, recolour, merge or delete ${entry.name}`;
    item.append(
      element("button", { className: "icon", title, ariaLabel: title, onclick: () => openDialog(entry) }, "⋯"),
    );
    return item;
  });
  refill(part("classes"), rows);
  part("class-hint").textContent = [sizeHint(), ...(state.fit?.notes ?? [])].join(" ").trim();
}

async function addClass() {
  const field = input("new-class");
  const name = field.value;
  if (!name.trim()) return field.focus();
  field.value = "";
  const known = new Set(state.work.classes.map((entry) => entry.id));
  if (await editor.send("add class", { name }, true)) {
    update({ classId: state.work.classes.findLast((entry) => !known.has(entry.id))?.id ?? state.classId });
  } else {
    field.value ||= name;
  }
}

export function openClasses() {
  button("add-class").onclick = addClass;
  input("new-class").addEventListener("keydown", (event) => event.key === "Enter" && addClass());
  if (!state.work.classes.length) input("new-class").focus();
  watch(["work", "fit", "classId"], showClasses);
}
