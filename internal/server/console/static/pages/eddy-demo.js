// The control of the demo's market.
import { send } from "../api.js";
import { fill, h, update } from "../dom.js";
import { problem } from "../parts.js";

/** @typedef {import("./eddy-model.js").Market} Market */

/** Makes the control, which is hidden outside the demo. */
export function marketControl() {
  const [story, buttons, countdown, trouble] = [h("p"), h("div", { class: "row" }), h("span"), h("div")];
  /** @type {HTMLInputElement} */
  const auto = h("input", { type: "checkbox", onchange: () => steer({ auto: auto.checked }) });
  const drift = h("button", { class: "primary", onclick: () => steer({ drift: "next" }) }, "Drift now");
  const controls = h("div", { class: "row" }, drift, buttons, h("label", { class: "row" }, auto, countdown));
  const element = h(
    "section",
    { class: "card eddy-demo", "aria-label": "The demo's market", hidden: true },
    story,
    controls,
    trouble,
  );
  let steeredAt = 0;

  /** @param {Market} market */
  const paint = (market) => {
    update(
      story,
      "In this made-up market, ",
      h("strong", {}, market.signal),
      " is seldom high, so it rules out nearly every breakout_screen query. Make the market drift, and watch their anchor follow.",
    );
    update(
      buttons,
      market.signals.map((name) =>
        h("button", { "aria-pressed": String(name === market.signal), onclick: () => steer({ drift: name }) }, name),
      ),
    );
    auto.checked = market.auto;
    update(countdown, market.auto ? `Drift by itself in ${Math.ceil(market.next_drift_seconds ?? 0)} s` : "Drift by itself");
  };

  /** @param {{drift?: string, auto?: boolean}} order */
  const steer = async (order) => {
    steeredAt = Number.POSITIVE_INFINITY;
    try {
      paint(await send("POST", "v1/demo", JSON.stringify(order)));
      fill(trouble);
    } catch (error) {
      fill(trouble, problem(error));
    }
    steeredAt = performance.now();
  };

  /**
   * @param {Market | undefined} market
   * @param {number} askedAt when it was asked for; an answer from before the last order would undo what that showed
   */
  const draw = (market, askedAt) => {
    element.hidden = !market;
    if (market && askedAt > steeredAt) paint(market);
  };
  return { element, draw };
}
