// A query's latest results. They are fetched and not followed, as a query may give a million in a second.
import { request } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, instant } from "../format.js";
import { parse } from "../json.js";
import { badge, card, empty, table } from "../parts.js";
import { columnsOf, value } from "./cells.js";
import { asking } from "./queries-status.js";

/** @typedef {{seq: number, id?: string, ts: string, op: "+" | "-", row: import("./cells.js").Row}} Result */
/** @typedef {import("./queries-status.js").Query} Query */

const mostShown = 50;

// One instance's results may lie far apart. Looking back in steps finds them, and never fetches many of a busy one's.
const reaches = [mostShown, 2000, 50_000, 1_000_000];

/**
 * Returns the latest results after a seq, oldest first.
 * @param {import("./queries-status.js").Subject} subject
 * @param {number} seen
 * @param {number} latest
 * @returns {Promise<Result[]>}
 */
async function latestAfter({ path, id, signal }, seen, latest) {
  /** @type {string[]} */
  let lines = [];
  for (const reach of reaches) {
    const after = Math.max(latest - reach, seen);
    const response = await request(`${path}/results${asking({ follow: "false", after, id })}`, { signal });
    lines = (await response.text()).split("\n").filter((line) => line.startsWith('{"query"')); // and not a gap
    if (!id || after === seen || lines.length >= mostShown) break;
  }
  return lines.slice(-mostShown).map(parse);
}

/** Shows a time, and its date only where there is room. @param {string} timestamp */
function moment(timestamp) {
  const [date, time] = instant(timestamp).split(" ");
  return h("time", { title: timestamp }, h("span", { class: "wide-only" }, `${date} `), time);
}

/**
 * Gives the columns that tell of any result: its number, its time and, unless all are additions, its change.
 * @param {[string, string] | false} changes the words for + and -
 * @returns {import("../parts.js").Column<Result>[]}
 */
export function resultColumns(changes) {
  /** @type {import("../parts.js").Column<Result>[]} */
  const columns = [
    { title: "#", class: "slim muted wide-only", cell: (r) => count(r.seq) },
    { title: "Time", class: "slim muted", cell: (r) => moment(r.ts) },
  ];
  if (!changes) return columns;
  return [...columns, { title: "Change", cell: (r) => (r.op === "+" ? badge(changes[0], "info") : badge(changes[1])) }];
}

/**
 * @param {import("./queries-status.js").Subject} subject
 * @returns {import("../parts.js").Column<Result>[]}
 */
function columnsFor({ query: { name, alert, status }, id }) {
  /** @type {import("../parts.js").Column<Result>} */
  const instance = {
    title: "Instance",
    cell: (r) => h("a", { href: `#/queries/${encodeURIComponent(name)}${asking({ id: r.id ?? "" })}` }, value(r.id)),
  };
  return [
    ...resultColumns(alert ? ["+ fires", "− resolves"] : status.gives === "relation" && ["+ enters", "− leaves"]),
    ...(status.instances && !id ? [instance] : []),
    ...columnsOf(status.columns, (/** @type {Result} */ r) => r.row),
  ];
}

/** @param {Query} query */
function whyNone({ status }) {
  if (status.instances?.running === 0) return "The template has no running instance. Add one under Instances.";
  const waits = status.held_by
    ? `A result comes once the watermark of ${status.held_by} has passed its time.`
    : "They show here as they come.";
  return `${waits} If a row should have given one, paste it under Why?`;
}

/**
 * @param {import("./queries-status.js").Subject} subject
 * @returns {import("./queries-status.js").Panel}
 */
export function resultsPanel(subject) {
  const [list, columns] = [h("div", { class: "tall packed" }), columnsFor(subject)];
  const note = h("span", { class: "muted" });
  /** @type {Result[]} */
  let shown = [];
  let [seen, paused] = [0, false];

  const onclick = () => {
    paused = !paused;
    fill(pause, paused ? "Resume" : "Pause");
    subject.changed();
  };
  const pause = h("button", { onclick }, "Pause");

  /** @param {Query} query */
  const refresh = async (query) => {
    const latest = query.status.results;
    if (latest < seen) [seen, shown] = [0, []]; // it was deleted and created again
    if (paused) return update(note, "Paused. The query runs on.");
    if (list.querySelector("a:focus")) return update(note, "Held still while one of its links has the focus.");
    update(note, `The latest ${mostShown}, newest first, read every second.`);
    const fresh = latest > seen ? await latestAfter(subject, seen, latest) : [];
    if (paused) return;
    seen = Math.max(latest, fresh.at(-1)?.seq ?? 0);
    shown = [...fresh.reverse(), ...shown].slice(0, mostShown);
    const none = latest > 0 ? "No recent results" : "No results yet";
    update(list, shown.length ? table("Results", columns, shown) : empty(none, whyNone(query)));
  };
  return { content: card("Live results", h("div", { class: "row spread" }, note, pause), list), refresh };
}
