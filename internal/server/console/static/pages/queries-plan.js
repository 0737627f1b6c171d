// What a query was compiled into.
import { get } from "../api.js";
import { fill, h, update } from "../dom.js";
import { partitionField } from "../partitions.js";
import { card, problem } from "../parts.js";
import { asking } from "./queries-status.js";

/** @typedef {{kind: string, label: string, detail: string, children: Entry[]}} Entry */

/**
 * @param {Entry[]} entries
 * @returns {HTMLElement}
 */
function outline(entries) {
  const item = (/** @type {Entry} */ { kind, label, detail, children }) =>
    h(
      "li",
      {},
      h(
        "div",
        { class: "line" },
        h("code", { class: kind === "unindexed" && "toned warn" }, label),
        " ",
        h("span", { class: "muted" }, detail),
      ),
      children.length > 0 && outline(children),
    );
  return h("ul", { class: "tree" }, entries.map(item));
}

/**
 * Reads the plan only when asked, since input waits meanwhile.
 * @param {import("./queries-status.js").Subject} subject
 * @returns {import("./queries-status.js").Panel}
 */
export function planPanel({ path, id, signal }) {
  const [plan, partition] = [h("div", { class: "plan" }), partitionField(signal)];
  const read = () => {
    const asked = partition.value;
    get(`${path}/plan${asking({ id, partition: asked })}`, signal).then(
      (answer) => asked === partition.value && update(plan, outline(answer.outline)),
      (error) => signal.aborted || asked !== partition.value || fill(plan, problem(error)),
    );
  };
  partition.addEventListener("input", read);
  read();
  const note = h("span", { class: "muted" }, "The modules that its rows pass. The eddy chooses their order as it runs.");
  const controls = h("div", { class: "row" }, partition, h("button", { onclick: read }, "Read again"));
  return { content: card("Plan", h("div", { class: "row spread" }, note, controls), plan) };
}
