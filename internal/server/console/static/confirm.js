// The dialog that asks before a loss.
import { h } from "./dom.js";

/**
 * Asks before something that cannot be taken back. The focus starts on Cancel.
 * @param {AbortSignal} signal
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function agrees(signal, question, consequence, verb) {
  return new Promise((resolve) => {
    const cancel = () => dialog.close();
    const onclose = () => {
      signal.removeEventListener("abort", cancel);
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
    const buttons = [
      h("button", { onclick: cancel }, "Cancel"),
      h("button", { class: "danger", onclick: () => dialog.close(verb) }, verb),
    ];
    /** @type {HTMLDialogElement} */
    const dialog = h(
      "dialog",
      { "aria-label": question, onclose },
      h("div", { class: "stack" }, h("h2", {}, question), h("p", {}, consequence), h("div", { class: "row" }, buttons)),
    );
    if (signal.aborted) return resolve(false);
    signal.addEventListener("abort", cancel);
    document.body.append(dialog);
    dialog.showModal();
  });
}
