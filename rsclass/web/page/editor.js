// Sending edits in order. Each is saved before it counts, and one that is not saved raises an alarm.

import { alarm, toast } from "./alerts.js";
import { get, post, REFUSED, RequestError, STALE } from "./api.js";
import { button, part } from "./dom.js";

const POLL_MILLISECONDS = 2000;

/**
 * @typedef {object} Edited What an editor edits.
 * @property {string} name Its name in the server's addresses.
 * @property {() => import("./types.js").Steps & {file: string}} now
 * @property {(answer: any) => void} apply Takes the server's answer to an edit.
 * @property {() => Promise<void>} reload
 */

/** @typedef {object | (() => object | Promise<object>)} Fields A function is called when the edit's turn comes. */

let unsaved = 0;
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

export class Editor {
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #edited;
  #isShown = false;

  /** @param {Edited} edited */
  constructor(edited) {
    this.#edited = edited;
    setInterval(() => this.#poll(), POLL_MILLISECONDS);
    addEventListener("focus", () => this.#poll());
  }

  /**
   * Whether the header's buttons and status are this editor's.
   * @param {boolean} isShown
   */
  show(isShown) {
    this.#isShown = isShown;
    if (!isShown) return;
    button("undo").onclick = () => this.undo();
    button("redo").onclick = () => this.redo();
    this.showState();
  }

  showState(status = "") {
    if (!this.#isShown) return;
    const { canUndo, canRedo, file } = this.#edited.now();
    button("undo").disabled = !canUndo;
    button("redo").disabled = !canRedo;
    part("saved").textContent = status || (canUndo || canRedo ? `Saved in ${file}` : `Edits go to ${file}`);
  }

  /** Resolves once the edits made so far are saved or given up. */
  settled() {
    return this.#queue;
  }

  undo() {
    return this.send("undo");
  }

  redo() {
    return this.send("redo");
  }

  /**
   * @param {string} edit
   * @param {Fields} fields
   * @param {boolean} holdsAnyway Whether it still means the same after a change that was made elsewhere.
   * @returns {Promise<boolean>} Whether it was saved.
   */
  send(edit, fields = {}, holdsAnyway = false) {
    unsaved += 1;
    const sent = this.#queue.then(() => this.#try(edit, fields, holdsAnyway)).finally(() => (unsaved -= 1));
    this.#queue = sent.catch(() => {});
    return sent;
  }

  /**
   * @param {string} edit
   * @param {Fields} fields
   * @param {boolean} holdsAnyway
   * @returns {Promise<boolean>}
   */
  async #try(edit, fields, holdsAnyway) {
    const { revision, canUndo, canRedo } = this.#edited.now();
    if ((edit === "undo" && !canUndo) || (edit === "redo" && !canRedo)) return false;
    this.showState("Saving…");
    try {
      const given = typeof fields === "function" ? await fields() : fields;
      this.#edited.apply(await post(this.#edited.name, { ...given, edit, revision }));
      return true;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (error.status === STALE) {
        await this.#edited.reload();
        if (holdsAnyway && this.#edited.now().revision !== revision) return await this.#try(edit, fields, true);
        toast(`${error.message} Your last edit was not made.`);
        return false;
      }
      if (error.status === REFUSED) {
        toast(error.message);
        return false;
      }
      this.showState("Not saved");
      return (
        (await alarm(`Your last edit is not saved. ${error.message}`)) && (await this.#try(edit, fields, holdsAnyway))
      );
    } finally {
      this.showState();
    }
  }

  /** Follow another tab, or another program. */
  async #poll() {
    if (!this.#isShown || document.hidden || unsaved) return;
    try {
      const revision = await get(`${this.#edited.name}/revision`);
      if (!unsaved && revision > this.#edited.now().revision) await this.#edited.reload();
      if (!unsaved) this.showState();
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.showState(error.message);
    }
  }
}
