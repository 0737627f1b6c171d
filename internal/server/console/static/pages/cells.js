// Values, rows and times, as the pages show them. The styles are in cells.css.
import { get, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, duration, instant, plural } from "../format.js";
import { stringify } from "../json.js";
import { card, empty, problem, table } from "../parts.js";

/** @typedef {Record<string, unknown>} Row */
/** @typedef {{name: string, type: string}} Field */

const longest = 1000; // characters of one value, which may have a million
const mostRows = 100;

/** Shows a value in full precision, and so that NULL and the empty string look like no text. @param {unknown} given */
export function value(given) {
  if (given == null || given === "") return h("i", { class: "muted" }, given === "" ? "empty" : "NULL");
  const text = typeof given === "object" ? stringify(given) : String(given);
  const rest = text.length > longest && h("i", { class: "muted" }, ` and ${count(text.length - longest)} more characters`);
  return h("bdi", { class: text.length > 40 ? "value long" : "value" }, text.slice(0, longest), rest);
}

/** Shows names with their values, in a line. @param {Row} row */
export function pairs(row) {
  const pair = (/** @type {string} */ name) =>
    h("span", { class: "pair" }, h("span", { class: "muted" }, name), " ", value(row[name]));
  return Object.keys(row).flatMap((name) => [pair(name), " "]);
}

/** @param {string | null | undefined} timestamp */
export const time = (timestamp) => (timestamp ? h("time", { title: timestamp }, instant(timestamp)) : "–");

/** Tells how far a time is from the browser's clock. @param {string} timestamp */
export function age(timestamp) {
  const past = Date.now() - Date.parse(timestamp);
  if (Math.abs(past) < 1000) return "just now";
  return past < 0 ? `in ${duration(-past)}` : `${duration(past)} ago`;
}

/**
 * Returns a table's columns for the fields of rows.
 * @template Item
 * @param {Field[]} fields
 * @param {(item: Item) => Row} rowOf
 * @returns {import("../parts.js").Column<Item>[]}
 */
export function columnsOf(fields, rowOf) {
  return fields.map(({ name, type }) => ({
    title: name,
    class: type === "int" || type === "double" ? "number" : undefined,
    cell: (item) => value(rowOf(item)[name]),
  }));
}

/**
 * Makes a card of the rows that a relation holds. It reads them only when asked, since input waits meanwhile.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Field[]} fields
 * @param {string} id the instance, for a template
 */
export function heldRows(path, signal, fields, id = "") {
  const [list, summary] = [h("div", { class: "tall packed" }), h("span", { class: "muted", role: "status" })];
  const columns = columnsOf(fields, (/** @type {Row} */ row) => row);
  const read = async () => {
    try {
      /** @type {{rows: Row[], omitted?: number}} */
      const { rows, omitted = 0 } = await get(`${path}/rows?limit=${mostRows}${id && url`&id=${id}`}`, signal);
      const some = omitted ? `${rows.length} of ` : "";
      fill(summary, `${some}${plural(rows.length + omitted, "row")}, read at ${new Date().toISOString().slice(11, 19)}Z`);
      update(list, rows.length ? table("Rows held", columns, rows) : empty("No rows", "It held none when it was read."));
    } catch (error) {
      if (signal.aborted) return;
      fill(summary);
      fill(list, problem(error));
    }
  };
  read();
  return card("Rows held", h("div", { class: "row spread" }, summary, h("button", { onclick: read }, "Read again")), list);
}

/** Lists terms with what they stand for, less those that have nothing. @param {[string, import("../dom.js").Child][]} list */
export function facts(list) {
  const known = list.filter(([, fact]) => fact);
  return h("dl", { class: "terms" }, ...known.map(([term, fact]) => [h("dt", {}, term), h("dd", {}, fact)]));
}

/** Tells where a definition came from. @param {{origin: string, defined?: string}} status */
export const origin = (status) => (status.origin === "file" ? `In the rule file, at ${status.defined}` : "Over HTTP");
