// Starting the page, and switching between its two views.

import { toast } from "./alerts.js";
import { get } from "./api.js";
import * as check from "./check/check.js";
import { button, part, setPressed } from "./dom.js";
import { useKeys } from "./keys.js";
import { editor, scene, state, update } from "./state.js";
import { openTrain } from "./train.js";

/** A scene that is slow to read is first stretched to the part that is there. */
async function followStretch() {
  for (const early of [true, false]) {
    const stretch = await get("stretch", { early });
    const isUsersOwn = state.stretch !== state.sceneStretch;
    update({ sceneStretch: stretch, stretch: isUsersOwn ? state.stretch : stretch });
    if (!stretch.isEarly) return;
  }
}

followStretch().catch((error) => update({ sceneFault: error.message }));

const train = openTrain(() => show(true));

/** @param {boolean} isCheck */
function show(isCheck) {
  part("train").hidden = isCheck;
  part("check").hidden = !isCheck;
  button("open-save").disabled = isCheck;
  setPressed(button("show-train"), !isCheck);
  setPressed(button("show-check"), isCheck);
  editor.show(!isCheck);
  check.editor.show(isCheck);
  useKeys(isCheck ? check.keys : train.keys);
  history.replaceState(null, "", isCheck ? "#check" : "#train");
  if (isCheck) check.enterCheck();
  else train.viewer.redraw();
}

document.title = `${scene.name} · rsclass studio`;
part("scene-name").textContent = scene.name;
button("show-train").onclick = () => show(false);
button("show-check").onclick = () => show(true);
show(location.hash ? location.hash === "#check" : scene.startsWithCheck);
if (state.work.notes.length) toast(state.work.notes.join(" "));

/** For scripts that drive the page: where in the window a place of the scene lies, and going there. */
Object.assign(window, {
  studio: {
    /** @param {import("./types.js").Place} place */
    toWindow(place) {
      const { left, top } = train.viewer.holder.getBoundingClientRect();
      const [x, y] = train.viewer.toScreen(place);
      return [left + x, top + y];
    },
    camera: train.viewer.camera,
    state,
  },
});
