// The choice of method, and whether the map follows each edit.

import { button, element, input, part, select } from "../dom.js";
import { editor, scene, state, update, watch } from "../state.js";
import { capitalised } from "../words.js";

/** @param {boolean} isClustering */
function optionsOf(isClustering) {
  const methods = scene.methods.filter((method) => method.isClustering === isClustering);
  return methods.map(({ name, title }) =>
    element("option", { value: name }, title.startsWith("k-") ? title : capitalised(title)),
  );
}

function showMethod() {
  const { name, context, clusters, isClustering } = state.work.method;
  select("method").value = name;
  input("context").checked = context;
  if (document.activeElement !== input("cluster-count")) input("cluster-count").valueAsNumber = clusters;
  part("cluster-count-line").hidden = !isClustering;
}

async function sendMethod() {
  const clusters = input("cluster-count").valueAsNumber || state.work.method.clusters;
  input("cluster-count").blur();
  await editor.send("set method", { name: select("method").value, context: input("context").checked, clusters }, true);
  showMethod();
}

/** @param {() => void} updateMap */
export function openMethod(updateMap) {
  select("method").append(
    element("optgroup", { label: "Learn from ROIs" }, ...optionsOf(false)),
    element("optgroup", { label: "No ROIs: cluster, then name" }, ...optionsOf(true)),
  );
  for (const control of [select("method"), input("context"), input("cluster-count")]) control.onchange = sendMethod;
  input("live").onchange = () => update({ isLive: input("live").checked });
  button("update").onclick = updateMap;
  watch(["work"], showMethod);
  watch(["work", "mappedVersion", "isLive"], () => {
    const isStale = state.mappedVersion !== state.work.mapVersion;
    part("stale").hidden = !isStale;
    part("stale").textContent = state.isLive ? "Updating the map…" : "The map is out of date";
    button("update").hidden = state.isLive;
    button("update").disabled = !isStale;
  });
}
