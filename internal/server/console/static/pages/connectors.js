// The sources and sinks, and the results that a sink has set aside.
import { get, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { compact, count } from "../format.js";
import { badge, card, code, empty, heading, table } from "../parts.js";
import { age, time, value } from "./cells.js";

/** @typedef {{name: string, kind: string, state: string, failures: number, last_error?: string, failed_at?: string}} Connector */
/** @typedef {Connector & {messages: number, lag: number, lag_unit: string, gaps: number}} Source */
/** @typedef {{backlog: number, backlog_bytes: number, queue_size: number, blocking: boolean}} Queue */
/** @typedef {Connector & Queue & {delivered: number, dropped: number, refused: number}} Sink */
/** @template Item @typedef {import("../parts.js").Column<Item>} Column */

/** @type {Record<string, import("../parts.js").Tone>} */
const tones = { running: "good", retrying: "warn", stopped: "bad" };

/** @param {number} n */
const faults = (n) => h("span", { class: n ? "toned bad" : "muted" }, count(n));

/** @param {Connector} c */
const state = (c) => badge(c.state, tones[c.state]);

/** @type {Column<Connector>[]} */
const identity = [
  { title: "Name", cell: (c) => c.name },
  { title: "Kind", cell: (c) => c.kind },
];

/** @type {Column<Connector>[]} */
const trouble = [
  { title: "Failures", class: "number", cell: (c) => faults(c.failures) },
  {
    title: "Last error",
    class: "prose half",
    cell: (c) => (c.failed_at ? [h("bdi", {}, c.last_error), " ", h("span", { class: "muted" }, age(c.failed_at))] : "–"),
  },
];

/** @type {Column<Source>[]} */
const sourceColumns = [
  ...identity,
  { title: "State", cell: state },
  { title: "Messages", class: "number", cell: (s) => count(s.messages) },
  { title: "Lag", class: "number", cell: (s) => `${compact(s.lag)} ${s.lag_unit}` },
  { title: "Gaps", class: "number", cell: (s) => faults(s.gaps) },
  ...trouble,
];

/** @type {Column<Sink>[]} */
const sinkColumns = [
  ...identity,
  { title: "State", cell: (s) => [state(s), " ", s.blocking && badge("blocks input", "bad")] },
  { title: "Backlog", class: "number", cell: (s) => count(s.backlog) },
  {
    title: "Full",
    class: "number",
    cell: (s) => (s.queue_size ? `${Math.round((100 * s.backlog_bytes) / s.queue_size)}%` : "–"),
  },
  { title: "Delivered", class: "number", cell: (s) => count(s.delivered) },
  { title: "Dropped", class: "number", cell: (s) => faults(s.dropped) },
  {
    title: "Refused",
    class: "number",
    cell: (s) => (s.refused ? h("a", { href: url`#/connectors/${s.name}` }, count(s.refused)) : faults(0)),
  },
  ...trouble,
];

/** @type {Column<{at: string, reason: string, result: string}>[]} */
const refusedColumns = [
  { title: "Refused", cell: (r) => time(r.at) },
  { title: "Reason", class: "prose half", cell: (r) => r.reason },
  { title: "Result", class: "prose half", cell: (r) => value(r.result) },
];

/**
 * The address of a sink's refused results is #/connectors/NAME.
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, { parts: [sink], signal, poll }) {
  const lists = h("div", { class: "stack folds" });
  if (sink !== undefined) {
    fill(root, heading(sink, "The latest 100 results that its receiver refused for good, newest first."), lists);
    poll(5000, async () => {
      const { refused } = await get(url`v1/sinks/${sink}/refused`, signal);
      const shown = table("Refused results", refusedColumns, refused.slice(-100).reverse());
      update(lists, card("Refused results", refused.length ? shown : h("p", { class: "muted" }, "There are none.")));
    });
    return;
  }
  fill(root, heading("Connectors", "Where rows come from, and where results go."), lists);
  poll(1000, async () => {
    const [{ sources }, { sinks }] = await Promise.all([get("v1/sources", signal), get("v1/sinks", signal)]);
    const cards = [
      sources.length > 0 && card("Sources", table("Sources", sourceColumns, sources)),
      sinks.length > 0 && card("Sinks", table("Sinks", sinkColumns, sinks)),
    ];
    const nothing = empty(
      "No connectors yet",
      "Declare them in the rule file.",
      code("sinks:\n  kept: {file: {path: results.ndjson}}"),
    );
    update(lists, cards.some(Boolean) ? cards : h("div", { class: "card" }, nothing));
  });
}
