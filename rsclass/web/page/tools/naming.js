// Naming clusters by clicking them.

import { mappedAt } from "../layers/map.js";
import { editor, state, update } from "../state.js";
import { hasClass } from "./adding.js";

/**
 * @param {number} cluster
 * @param {number | null} classId
 */
export function nameCluster(cluster, classId) {
  update({ clusterId: cluster });
  editor.send("name cluster", { cluster, classId });
}

/** @type {import("./toolbox.js").DrawingTool} */
export const namingTool = {
  cursor: "pointer",
  click(place) {
    const cluster = state.mappedVersion === state.work.mapVersion ? mappedAt(place) : undefined;
    if (cluster !== undefined && hasClass()) nameCluster(cluster, state.classId);
  },
  rightClick(place) {
    const cluster = mappedAt(place);
    if (cluster !== undefined) nameCluster(cluster, null);
  },
  isBusy: () => false,
};
