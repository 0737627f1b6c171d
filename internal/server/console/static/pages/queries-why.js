// Paste a row, and ask what a query would do with it.
import { get, send, url } from "../api.js";
import { fill, h } from "../dom.js";
import { editor } from "../editor.js";
import { badge, card, field } from "../parts.js";
import { pairs } from "./cells.js";
import { asking } from "./queries-status.js";

/** @typedef {import("../parts.js").Tone} Tone */
/** @typedef {{stage: string, text: string, outcome: string, detail: string, steps: Step[]}} Step */
/** @typedef {{verdict: string, summary: string, late: boolean, results: {op: string, row: import("./cells.js").Row}[], steps: Step[]}} Answer */

/** @type {Record<string, [string, Tone]>} */
const verdicts = { result: ["A result", "good"], no_result: ["No result", "bad"], waiting: ["Waiting", "warn"] };

/** @type {Record<string, [string, Tone]>} */
const outcomes = { pass: ["passes", "good"], fail: ["fails", "bad"], null: ["NULL", "bad"], wait: ["waits", "warn"] };

/** @type {Record<string, unknown>} */
const blanks = { int: 0, double: 0, string: "", bool: false, interval: "1s" };

/**
 * @param {Step[]} steps
 * @returns {HTMLElement}
 */
function stepList(steps) {
  const item = (/** @type {Step} */ step) => {
    const [word, tone] = outcomes[step.outcome] ?? ["note", "plain"];
    const what = h("span", {}, h("code", {}, step.text), " ", step.detail && h("span", { class: "muted detail" }, step.detail));
    const line = h("div", { class: "step" }, badge(word, tone), " ", h("span", { class: "stage muted" }, step.stage), " ", what);
    return h("li", {}, line, step.steps.length > 0 && stepList(step.steps));
  };
  return h("ol", { class: "tree" }, steps.map(item));
}

/** @param {Answer} answer */
function explanation({ verdict, summary, late, results, steps }) {
  const [word, tone] = verdicts[verdict] ?? ["Cannot tell", "plain"];
  return [
    h(
      "p",
      { class: `notice verdict ${tone}` },
      h("strong", {}, word),
      " ",
      late && badge("late", "warn"),
      " ",
      h("span", {}, summary),
    ),
    stepList(steps),
    ...results.map(({ op, row }) =>
      h("p", { class: "gives" }, badge(op === "+" ? "gives" : "takes back", "info"), " ", pairs(row)),
    ),
  ];
}

/** Writes a row of a stream, to be filled in. @param {import("./streams-one.js").Source} stream */
function blankRow({ columns }) {
  const members = Object.entries(columns).map(([name, given]) => {
    const { type, from, format } = typeof given === "string" ? { type: given } : given;
    const blank = type === "timestamp" && !format ? new Date().toISOString() : blanks[type.replace(/\(\d+\)$/, "")];
    return `${JSON.stringify(from ?? name)}: ${JSON.stringify(blank ?? null)}`;
  });
  return `{${members.join(", ")}}`;
}

/**
 * @param {import("./queries-status.js").Subject} subject
 * @returns {import("./queries-status.js").Panel}
 */
export function whyPanel({ query: { status }, path, id, signal }) {
  const row = editor({ id: "row", required: true, "aria-label": "Row", placeholder: "A JSON object, or CSV with a header" });
  const answer = h("div", { class: "stack", "aria-live": "polite" });
  const names = status.streams ?? [];
  const options = names.map((name) => h("option", { value: name }, name));
  const stream = h("select", { name: "stream" }, options);
  const instance = h("input", { name: "id", value: id, required: true, autocomplete: "off", placeholder: "Its id" });

  const startRow = async () => {
    try {
      row.input.value = blankRow(await get(url`v1/streams/${stream.value}`, signal));
      row.clear();
      row.input.focus();
    } catch (error) {
      if (!signal.aborted) row.complain(error);
    }
  };
  let asked = 0;
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    row.clear();
    fill(answer);
    const turn = ++asked;
    try {
      const given = await send("POST", `${path}/why${asking({ id: instance.value, stream: stream.value })}`, row.input.value);
      if (turn !== asked) return;
      fill(answer, explanation(given));
      answer.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (turn === asked) row.complain(error, 1, 0);
    }
  };
  const form = h(
    "form",
    { class: "stack brief", onsubmit },
    h("div", { class: "row" }, names.length > 1 && field("Stream", stream), status.instances && field("Instance", instance)),
    row.element,
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, "Ask why"),
      h("button", { type: "button", onclick: startRow }, "Start from a blank row"),
    ),
  );
  const advice = `Paste a row of ${names.join(" or ")}, to see what the query would do with it now. The row is not kept, and nothing changes.`;
  return { content: card("Why, or why not?", h("p", { class: "muted" }, advice), h("div", { class: "stack" }, form, answer)) };
}
