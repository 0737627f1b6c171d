// Runs a SELECT that has not been saved, and shows its first results.
import { Refusal, request } from "../api.js";
import { fill, h, update } from "../dom.js";
import { plural } from "../format.js";
import { objects } from "../json.js";
import { card, table } from "../parts.js";
import { columnsOf } from "./cells.js";
import { resultColumns } from "./queries-results.js";

/** @typedef {import("./queries-results.js").Result} Result */

const most = 50;

/** @param {Result[]} results */
function listed(results) {
  const isNumber = (/** @type {unknown} */ v) => typeof v === "number" || typeof v === "bigint";
  const fields = Object.entries(results[0].row).map(([name, v]) => ({ name, type: isNumber(v) ? "double" : "" }));
  const changes = resultColumns(results.some((r) => r.op === "-") && ["+ enters", "− leaves"]);
  return table("Results", [...changes, ...columnsOf(fields, (/** @type {Result} */ r) => r.row)], results);
}

/** @param {AbortSignal} signal */
export function trial(signal) {
  const [note, list] = [h("span", { class: "muted", role: "status" }), h("div", { class: "tall packed" })];
  let running = new AbortController();
  const stop = h("button", { onclick: () => running.abort() }, "Stop");
  const element = card("Trial", h("div", { class: "row spread" }, note, stop), list);
  element.hidden = true;

  /** Resolves when the trial ends, and throws if the service refuses or ends it. @param {string} sql */
  const run = async (sql) => {
    running.abort();
    running = new AbortController();
    const [mine, wanted] = [running, AbortSignal.any([signal, running.signal])];
    /** @type {Result[]} */
    const results = [];
    element.hidden = true;
    try {
      const response = await request("v1/sql?only=select", { method: "POST", body: sql, signal: wanted });
      element.hidden = stop.hidden = false;
      fill(note, "The query is valid, and is running on the rows that arrive from now. Nothing is saved.");
      fill(list);
      element.scrollIntoView({ block: "nearest" });
      for await (const lines of objects(response)) {
        results.push(...lines.filter((line) => line.seq).slice(0, most - results.length));
        if (results.length > 0) update(list, listed(results));
        if (lines.at(-1)?.error) throw new Refusal(409, lines.at(-1));
        if (results.length === most) break;
      }
    } catch (error) {
      if (!wanted.aborted) throw error;
    } finally {
      if (mine === running) {
        fill(note, `Stopped after ${plural(results.length, "result")}. Nothing was saved.`);
        stop.hidden = true;
      }
    }
  };
  return { element, run };
}
