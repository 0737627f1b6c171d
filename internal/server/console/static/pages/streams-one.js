// One stream, table or window.
import { get, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, plural } from "../format.js";
import { inCluster } from "../partitions.js";
import { card, code, empty, heading, stat, table } from "../parts.js";
import { age, facts, heldRows, origin, time } from "./cells.js";
import { Flow, perSecond } from "./streams-flow.js";
import { rejectedRows } from "./streams-rejected.js";

/** @typedef {import("../app.js").Context} Context */
/** @typedef {{origin: string, defined?: string, read_by: number}} Status */

/**
 * A stream or a table.
 * @typedef {object} Source
 * @property {string} name
 * @property {Record<string, string | {type: string, from?: string, format?: string, zone?: string}>} columns
 * @property {string} [time]
 * @property {string} [lateness]
 * @property {string} [idle]
 * @property {string} [retain]
 * @property {string[]} [partition_by]
 * @property {boolean} [broadcast]
 * @property {string[]} [key]
 * @property {string} [file]
 * @property {string} [on_error]
 * @property {Status & {accepted: number, late: number, rejected: number, pending: number, watermark: string | null}} status
 */

/**
 * @typedef {object} Window
 * @property {string} name
 * @property {string} stream
 * @property {string} window
 * @property {string} [storage]
 * @property {{using: string, columns: string[]}[]} [indexes]
 * @property {Status & {statements?: string}} status
 */

/** @param {string} name @param {string} kind */
const title = (name, kind) => heading(name, `A ${kind}`, h("a", { class: "button", href: "#/streams" }, "All streams"));

/** @param {Source} source */
function fieldsOf(source) {
  return Object.entries(source.columns).map(([name, c]) => (typeof c === "string" ? { name, type: c } : { name, ...c }));
}

/** @param {Source} source */
function columnsCard(source) {
  const fields = fieldsOf(source);
  /** @type {import("../parts.js").Column<(typeof fields)[number]>[]} */
  const columns = [
    { title: "Name", cell: (f) => f.name },
    { title: "Type", cell: (f) => h("code", {}, f.type) },
    { title: "Input", cell: (f) => [f.from && `from ${f.from}`, f.format, f.zone].filter(Boolean).join(", ") },
  ];
  const plain = Object.values(source.columns).every((c) => typeof c === "string");
  return card("Columns", table("Columns", plain ? columns.slice(0, 2) : columns, fields));
}

/**
 * @param {Source} source
 * @param {[string, string | undefined][]} particular
 */
function settingsCard(source, particular) {
  const onError = source.on_error === "skip" ? "Is left out" : "Refuses its whole request";
  return card("Settings", facts([...particular, ["A bad row", onError], ...provenance(source.status)]));
}

/**
 * @param {Status} status
 * @returns {[string, string][]}
 */
const provenance = (status) => [
  ["Read by", plural(status.read_by, "query", "queries")],
  ["Defined", origin(status)],
];

/**
 * @param {HTMLElement} root
 * @param {Context} context
 * @param {string} name
 */
export function showStream(root, context, name) {
  const { signal, poll } = context;
  const path = url`v1/streams/${name}`;
  const [start, stats, about] = [h("div"), h("div", { class: "stats" }), h("div", { class: "columns" })];
  const [flow, rejected] = [new Flow(signal), rejectedRows(path, context, true)];
  fill(root, title(name, "stream"), start, stats, flow.element, rejected.element, about);
  poll(1000, async () => {
    /** @type {Source} */
    const stream = await get(path, signal);
    const { accepted, late, pending, watermark } = stream.status;
    flow.read([stream]);
    update(
      stats,
      stat("Rows a second", perSecond(flow.rate(stream.name))),
      stat("Accepted", count(accepted), "late rows included"),
      stat("Late", count(late), "older than the watermark"),
      stat("Rejected", count(stream.status.rejected), "could not be read"),
      stat("Waiting", count(pending), "for the watermark"),
      stat("Watermark", watermark ? age(watermark) : "None yet", watermark && time(watermark)),
    );
    const command = code(`curl --data-binary @rows.csv '${new URL(path, location.href).href.replaceAll("'", "%27")}'`);
    update(start, accepted === 0 && h("div", { class: "card" }, empty("No rows yet", "Send some, as CSV or JSON.", command)));
    update(
      about,
      columnsCard(stream),
      settingsCard(stream, [
        ["Time", stream.time ? `The column ${stream.time}` : "Stamped on arrival"],
        ["Lateness", stream.time && (stream.lateness ?? "None")],
        ["Idle after", stream.idle],
        ["History", stream.retain ?? "1h"],
        ["Rows go to", inCluster ? destination(stream) : undefined],
      ]),
    );
    await rejected.read();
  });
}

/** @param {Source} stream */
function destination({ partition_by: key, broadcast }) {
  if (key) return `The partition of their ${key.join(" and ")}`;
  return broadcast ? "Every partition" : "Partition 0";
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 * @param {string} name
 */
export function showTable(root, context, name) {
  const { signal, poll } = context;
  const path = url`v1/tables/${name}`;
  const [stats, rows, about] = [h("div", { class: "stats" }), h("div"), h("div", { class: "columns" })];
  const rejected = rejectedRows(path, context, false);
  fill(root, title(name, "table"), stats, rows, rejected.element, about);
  poll(2000, async () => {
    /** @type {Source} */
    const source = await get(path, signal);
    update(
      stats,
      stat("Accepted", count(source.status.accepted), "changes, deletions included"),
      stat("Rejected", count(source.status.rejected), "could not be read"),
    );
    if (!rows.hasChildNodes()) fill(rows, heldRows(path, signal, fieldsOf(source)));
    update(
      about,
      columnsCard(source),
      settingsCard(source, [
        ["Key", source.key?.join(", ") ?? "None, so it may hold equal rows"],
        ["Time", source.time && `The column ${source.time}`],
        ["File", source.file],
      ]),
    );
    await rejected.read();
  });
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 * @param {string} name
 */
export function showWindow(root, { signal, poll }, name) {
  const path = url`v1/windows/${name}`;
  const [about, rows] = [h("div"), h("div")];
  fill(root, title(name, "window"), about, rows);
  poll(5000, async () => {
    /** @type {Window} */
    const held = await get(path, signal);
    const settings = facts([
      ["Stream", h("a", { href: url`#/streams/${held.stream}` }, held.stream)],
      ["Window", h("code", {}, held.window)],
      ["Storage", held.storage === "disk" ? "On disk" : "In memory"],
      ["Indexes", held.indexes?.map((index) => `${index.using} (${index.columns.join(", ")})`).join("; ")],
      ["Named indexes", held.status.statements && code(held.status.statements)],
      ...provenance(held.status),
    ]);
    update(about, card("Settings", settings));
    if (!rows.hasChildNodes()) fill(rows, heldRows(path, signal, fieldsOf(await get(url`v1/streams/${held.stream}`, signal))));
  });
}
