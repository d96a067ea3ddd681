// Keeping the server from being asked for what is no longer wanted.

import { tellOf } from "./alerts.js";

/**
 * A function that starts a task. If that is running, it runs once more when it ends, however often it was asked for.
 * @param {() => Promise<void>} task
 */
export function oneAtATime(task) {
  let isRunning = false;
  let isWanted = false;
  return async function start() {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await task().catch(tellOf);
      }
    } finally {
      isRunning = false;
    }
  };
}

/**
 * A function that calls `action` once it has not been called for a while.
 * @param {number} milliseconds
 * @param {() => void} action
 */
export function afterAPause(milliseconds, action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
