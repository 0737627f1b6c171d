// The buttons that pause, resume, rebuild and drop a view.
import { Refusal, send, url } from "../api.js";
import { agrees } from "../confirm.js";
import { fill, h, update } from "../dom.js";
import { problem } from "../parts.js";

/** @typedef {import("./views-one.js").View} View */

/**
 * Makes the buttons, and an element that tells how their work went.
 * @param {string} name
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export function controls(name, signal, changed) {
  const path = url`v1/views/${name}`;
  const [buttons, outcome] = [h("div", { class: "row" }), h("div", { class: "stack", "aria-live": "polite" })];

  const rebuild = async () => {
    const consequence =
      "Its query runs again over the retained history, and the new results replace the stored ones. This ends a pause.";
    if (!(await agrees(signal, `Rebuild ${name}?`, consequence, "Rebuild"))) return;
    let view;
    try {
      view = await send("POST", `${path}/rebuild`);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409 && error.message.includes("force=true"))) throw error;
      const loss = error.message.replace(/: to go ahead.*/, ".").replace(/^./, (first) => first.toUpperCase());
      if (!(await agrees(signal, "Lose stored results?", loss, "Rebuild anyway"))) return;
      view = await send("POST", `${path}/rebuild?force=true`);
    }
    const done = view.state === "IDLE" || view.state === "COMPLETED"; // it may have failed again
    fill(outcome, done && h("p", { class: "notice good" }, "The view was rebuilt."));
  };
  const drop = async () => {
    if (!(await agrees(signal, `Drop ${name}?`, "The view and its stored results are deleted for good.", "Drop"))) return;
    await send("DELETE", path);
    if (!signal.aborted) location.hash = "#/views";
  };

  /**
   * A button that cannot be used keeps its place and the focus, and says why when it is pressed.
   * @param {string} label
   * @param {() => Promise<unknown>} work
   * @param {string | false} hindrance
   */
  const button = (label, work, hindrance) => {
    const onclick = async () => {
      fill(outcome, hindrance && h("p", { class: "notice plain" }, hindrance));
      if (!hindrance) await work().then(changed, (error) => fill(outcome, problem(error)));
    };
    return h(
      "button",
      { class: work === drop && "danger", "aria-disabled": hindrance && "true", title: hindrance, onclick },
      label,
    );
  };

  /** @param {View | null} view */
  const draw = (view) => {
    if (!view) return fill(buttons);
    const paused = view.state === "PAUSED";
    const ended = view.state === "FAILED" || view.state === "COMPLETED";
    const toggle = () => send("POST", `${path}/${paused ? "resume" : "pause"}`);
    update(
      buttons,
      button(paused ? "Resume" : "Pause", toggle, ended && `It has ${view.state.toLowerCase()}, so there is nothing to pause.`),
      button("Rebuild", rebuild, false),
      button("Drop", drop, view.status.origin === "file" && "The rule file defines it. Remove it there, and reload."),
    );
  };
  return { buttons, outcome, draw };
}
