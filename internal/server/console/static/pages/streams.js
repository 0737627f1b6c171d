// The streams, with their rates and watermarks, and the tables and windows.
import { url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count } from "../format.js";
import { card, code, empty, heading, table } from "../parts.js";
import { age, time } from "./cells.js";
import { definitions, remembered, searchField } from "./narrow.js";
import { Flow, perSecond } from "./streams-flow.js";
import { showStream, showTable, showWindow } from "./streams-one.js";

/** @typedef {import("./streams-one.js").Source} Source */
/** @typedef {import("./streams-one.js").Window} Window */
/** @template Item @typedef {import("../parts.js").Column<Item>} Column */

const example = `streams:
  trades:
    columns: {ts: timestamp, sym: string, price: double}
    time: ts`;

/**
 * Makes a count stand out unless it is 0.
 * @param {number} n
 * @param {"warn" | "bad"} tone
 */
const faults = (n, tone) => h("span", { class: n ? `toned ${tone}` : "muted" }, count(n));

/** @type {Column<Source>} */
const accepted = { title: "Accepted", class: "number", cell: (s) => count(s.status.accepted) };
/** @type {Column<Source>} */
const rejected = { title: "Rejected", class: "number", cell: (s) => faults(s.status.rejected, "bad") };
/** @type {Column<Source | Window>} */
const readers = { title: "Readers", class: "number", cell: (s) => count(s.status.read_by) };

/**
 * @param {Flow} flow
 * @returns {Column<Source>[]}
 */
const streamColumns = (flow) => [
  { title: "Name", cell: (s) => h("a", { href: url`#/streams/${s.name}` }, s.name) },
  { title: "Rows a second", class: "number", cell: (s) => perSecond(flow.rate(s.name)) },
  accepted,
  { title: "Late", class: "number", cell: (s) => faults(s.status.late, "warn") },
  rejected,
  { title: "Waiting", class: "number", cell: (s) => count(s.status.pending) },
  readers,
  {
    title: "Watermark",
    cell: ({ status: { watermark } }) => [time(watermark), " ", h("span", { class: "muted" }, watermark && age(watermark))],
  },
];

/** @type {Column<Source>[]} */
const tableColumns = [
  { title: "Name", cell: (t) => h("a", { href: url`#/streams/${t.name}/table` }, t.name) },
  { title: "Key", cell: (t) => t.key?.join(", ") ?? "–" },
  accepted,
  rejected,
  readers,
];

/** @type {Column<Window>[]} */
const windowColumns = [
  { title: "Name", cell: (w) => h("a", { href: url`#/streams/${w.name}/window` }, w.name) },
  { title: "Holds", cell: (w) => h("code", {}, `${w.stream} [${w.window}]`) },
  { title: "Storage", cell: (w) => w.storage ?? "memory" },
  readers,
];

/**
 * The address of one is #/streams/NAME, with /table or /window after it for those.
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, context) {
  const [name, kind] = context.parts;
  if (name === undefined) showAll(root, context);
  else if (kind === "table") showTable(root, context, name);
  else if (kind === "window") showWindow(root, context, name);
  else showStream(root, context, name);
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
function showAll(root, { signal, params, poll }) {
  const [flow, lists] = [new Flow(signal), h("div", { class: "stack" })];
  const search = remembered(searchField("name", "Search by name"), params, () => refresh());
  fill(root, heading("Streams", "What comes in, and the tables and windows that hold it.", search), flow.element, lists);
  const refresh = poll(1000, async () => {
    const text = search.value;
    const [streams, tables, windows] = await Promise.all([
      definitions("streams", text, signal),
      definitions("tables", text, signal),
      definitions("windows", text, signal),
    ]);
    flow.read(streams.items);
    const cards = [
      listed("Streams", streamColumns(flow), streams),
      listed("Tables", tableColumns, tables),
      listed("Windows", windowColumns, windows),
    ];
    const nothing = text
      ? empty("Nothing matches", `No stream, table or window has “${text}” in its name.`)
      : empty("No streams yet", "Declare one in the rule file, or with PUT /v1/streams/NAME.", code(example));
    update(lists, cards.some(Boolean) ? cards : h("div", { class: "card" }, nothing));
  });
}

/**
 * @template Item
 * @param {string} title
 * @param {Column<Item>[]} columns
 * @param {{items: Item[], more: import("../dom.js").Leaf}} list
 */
const listed = (title, columns, { items, more }) => items.length > 0 && card(title, table(title, columns, items), more);
