// How the image and the map are shown. None of it has any effect on the model.

/** @import { Viewer } from "../viewer.js" */

import { tellOf } from "../alerts.js";
import { get } from "../api.js";
import { button, element, input, part, select, setPressed } from "../dom.js";
import { viewOf } from "../layers/map.js";
import { scene, state, update, watch } from "../state.js";

const CHOSEN_BY_HAND = "chosen";

export const layerOptions = () =>
  scene.layers.map((name, position) => element("option", { value: String(position) }, name));

export const presetOptions = () =>
  scene.presets.map(({ name }, position) => element("option", { value: String(position) }, name));

function openBands() {
  const preset = select("preset");
  const channels = [...part("bands").querySelectorAll("select")];
  preset.append(...presetOptions(), element("option", { value: CHOSEN_BY_HAND }, "Choose bands…"));
  preset.onchange = () => {
    part("bands").hidden = preset.value !== CHOSEN_BY_HAND;
    update({ bands: scene.presets[preset.selectedIndex]?.bands ?? state.bands });
  };
  for (const channel of channels) {
    channel.append(...layerOptions());
    channel.onchange = () => update({ bands: channels.map((one) => one.selectedIndex) });
  }
  watch(["bands"], () => {
    for (const [position, channel] of channels.entries()) channel.selectedIndex = state.bands[position];
  });
  return () => {
    preset.selectedIndex = (preset.selectedIndex + 1) % scene.presets.length;
    preset.dispatchEvent(new Event("change"));
  };
}

/** @param {Viewer} viewer */
function openSwipe(viewer) {
  const handle = part("swipe-handle");
  handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
  handle.onpointermove = (event) => {
    if (!handle.hasPointerCapture(event.pointerId)) return;
    const share = (event.clientX - viewer.holder.getBoundingClientRect().left) / viewer.width;
    update({ swipe: Math.min(Math.max(share, 0.02), 0.98) });
  };
  watch(["swipe"], () => {
    handle.hidden = state.swipe === null;
    handle.style.left = `${100 * (state.swipe ?? 0)}%`;
  });
}

/** @param {Viewer} viewer */
export function openDisplay(viewer) {
  const actions = {
    nextPreset: openBands(),
    toggleSwipe: () => update({ swipe: state.swipe === null ? 0.5 : null }),
    toggleDoubt: () => update({ showsDoubt: !state.showsDoubt }),
    toggleOneClass: () => update({ showsOneClass: !state.showsOneClass }),
    stretchToView() {
      const view = viewOf(viewer.box, viewer.scale);
      if (view) get("stretch", view).then((stretch) => update({ stretch }), tellOf);
    },
  };
  openSwipe(viewer);
  input("opacity").oninput = () => update({ opacity: input("opacity").valueAsNumber / 100 });
  button("swipe").onclick = actions.toggleSwipe;
  button("doubt").onclick = actions.toggleDoubt;
  button("solo").onclick = actions.toggleOneClass;
  button("stretch-view").onclick = actions.stretchToView;
  button("stretch-scene").onclick = () => update({ stretch: state.sceneStretch });
  watch(["swipe", "showsDoubt", "showsOneClass", "stretch"], () => {
    setPressed(button("swipe"), state.swipe !== null);
    setPressed(button("doubt"), state.showsDoubt);
    setPressed(button("solo"), state.showsOneClass);
    part("doubt-key").hidden = !state.showsDoubt;
    button("stretch-scene").disabled = state.stretch === state.sceneStretch;
  });
  return actions;
}
