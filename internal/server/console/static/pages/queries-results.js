// A query's latest results. They are fetched and not followed, as a query may give a million in a second.
import { request } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, instant } from "../format.js";
import { parse } from "../json.js";
import { badge, card, empty, table } from "../parts.js";
import { columnsOf, value } from "./cells.js";
import { asking } from "./queries-status.js";

/** @typedef {{seq: number, partition?: number, cursor?: string}} Numbered in a cluster, each partition has its own seq */
/** @typedef {Numbered & {id?: string, ts: string, op: "+" | "-", row: import("./cells.js").Row}} Result */
/** @typedef {import("./queries-status.js").Query} Query */

const mostShown = 50;

// One instance's results may lie far apart. Looking back in steps finds them, and never fetches many of a busy one's.
const reaches = [mostShown, 2000, 50_000, 1_000_000];

/**
 * Returns the latest results, oldest first, and a place from before they were read. Some may have been read before.
 * @param {import("./queries-status.js").Subject} subject
 * @param {string} since the place that the last call gave, or ""
 * @param {number} added about how many results there have been since then
 * @returns {Promise<[Result[], string]>}
 */
async function latestSince({ path, id, signal }, since, added) {
  const now = (await request(`${path}/results?follow=false&back=0`, { method: "HEAD", signal })).headers.get("Eddyq-Place");
  /** @type {string[]} */
  let lines = [];
  for (const back of reaches) {
    const start = since && added <= back ? { after: since, back: "" } : { after: "", back };
    const response = await request(`${path}/results${asking({ follow: "false", id, ...start })}`, { signal });
    lines = (await response.text()).split("\n").filter((line) => line.startsWith('{"query"')); // and not a gap
    if (!id || added <= back || lines.length >= mostShown) break;
  }
  return [lines.slice(-mostShown).map(parse), now ?? ""];
}

/** Gives what tells a result from the others of its query. @param {Result} result */
export const numberOf = ({ partition, seq }) => (partition === undefined ? count(seq) : `${partition}:${count(seq)}`);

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
    { title: "#", class: "slim muted wide-only", cell: numberOf },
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
  let [seen, place, paused] = [0, "", false];

  const onclick = () => {
    paused = !paused;
    fill(pause, paused ? "Resume" : "Pause");
    subject.changed();
  };
  const pause = h("button", { onclick }, "Pause");

  /** @param {Query} query */
  const refresh = async (query) => {
    const latest = query.status.results;
    if (latest < seen) [seen, place, shown] = [0, "", []]; // it was deleted and created again
    if (paused) return update(note, "Paused. The query runs on.");
    if (list.querySelector("a:focus")) return update(note, "Held still while one of its links has the focus.");
    update(note, `The latest ${mostShown}, newest first, read every second.`);
    if (latest > seen) {
      const since = place;
      place = ""; // if it is refused, it is not tried again
      const [fresh, now] = await latestSince(subject, since, latest - seen);
      place = paused ? since : now;
      if (paused) return;
      const again = new Set(fresh.map(numberOf));
      [seen, shown] = [latest, [...fresh.reverse(), ...shown.filter((r) => !again.has(numberOf(r)))].slice(0, mostShown)];
    }
    const none = latest > 0 ? "No recent results" : "No results yet";
    update(list, shown.length ? table("Results", columns, shown) : empty(none, whyNone(query)));
  };
  return { content: card("Live results", h("div", { class: "row spread" }, note, pause), list), refresh };
}
