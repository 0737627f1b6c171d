// The tables of the Cluster page. The styles are in cluster.css.
import { url } from "../api.js";
import { h } from "../dom.js";
import { bytes, count, duration } from "../format.js";
import { badge, table } from "../parts.js";
import { age, time } from "./cells.js";
import { perSecond } from "./streams-flow.js";

/** @typedef {import("./cluster.js").Cluster} Cluster */
/** @typedef {import("./cluster.js").Partition} Partition */
/** @typedef {import("./cluster-rates.js").RowRates} RowRates */
/** @typedef {import("../parts.js").Tone} Tone */
/** @template Item @typedef {import("../parts.js").Column<Item>} Column */

/** @type {Record<Partition["state"], Tone>} */
const tones = { serving: "good", loading: "warn", unowned: "bad" };

/** @type {Record<string, {tone: Tone, meaning: string}>} */
const reasons = {
  started: { tone: "plain", meaning: "It had never had an owner." },
  balanced: { tone: "info", meaning: "Its owner had more than its share." },
  stopped: { tone: "info", meaning: "Its owner stopped cleanly." },
  expired: { tone: "warn", meaning: "Its owner fell silent." },
  failed: { tone: "bad", meaning: "Its owner could not go on with it." },
};

/** @param {number} seconds 0 for no watermark */
export const lag = (seconds) => (seconds > 0 ? duration(seconds * 1000) : "–");

/** @param {string | null} id */
const nodeName = (id) => (id ? h("bdi", {}, id) : "–");

/** @param {Partition[]} some */
function tiles(some) {
  const tile = (/** @type {Partition} */ { partition, state }) =>
    h("li", { class: `${state} ${tones[state]}`, title: state, "aria-label": `${partition}, ${state}` }, partition);
  return some.length ? h("ul", { class: "cluster-tiles" }, some.map(tile)) : h("span", { class: "muted" }, "none");
}

/**
 * Has a row for each node, and one for the partitions of no node that is alive.
 * @param {Cluster} now
 * @param {RowRates} rates
 */
export function nodes({ self, nodes, partitions }, rates) {
  /** @type {{node?: import("./cluster.js").Member, owned: Partition[]}[]} */
  const rows = nodes.map((node) => ({ node, owned: partitions.filter((p) => p.owner === node.id) }));
  const orphans = partitions.filter((p) => !nodes.some((node) => node.id === p.owner));
  if (orphans.length > 0) rows.unshift({ owned: orphans });

  /** @param {import("./cluster.js").Member} node */
  const about = ({ id, address, version, started, leaving }) => [
    h(
      "div",
      {},
      h("strong", {}, nodeName(id)),
      " ",
      id === self && badge("this node", "info"),
      " ",
      leaving && badge("leaving", "warn"),
    ),
    h("div", { class: "muted" }, h("bdi", {}, address), ` · ${version} · started ${age(started)}`),
  ];
  const unit = () => h("span", { class: "folded muted" }, " rows a second");
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = [
    { title: "Node", cell: ({ node }) => (node ? about(node) : h("span", { class: "toned bad" }, "No owner")) },
    { title: "Partitions", class: "wraps", cell: ({ owned }) => tiles(owned) },
    { title: "Rows a second", class: "number", cell: ({ node, owned }) => node && [perSecond(rates.of(owned)), unit()] },
  ];
  return table("Nodes", columns, rows);
}

/**
 * @param {Cluster} now
 * @param {RowRates} rates
 */
export function partitions(now, rates) {
  /** @type {(title: string, figure: (p: Partition) => import("../dom.js").Child) => Column<Partition>} */
  const reported = (title, figure) => ({ title, class: "number", cell: (p) => (p.state === "serving" ? figure(p) : "–") });
  /** @param {Partition} p */
  const eddy = ({ partition }) =>
    h("a", { href: url`#/eddy?partition=${partition}`, "aria-label": `The eddy of partition ${partition}` }, partition);
  /** @type {Column<Partition>[]} */
  const columns = [
    { title: "Partition", cell: eddy },
    { title: "State", cell: (p) => badge(p.state, tones[p.state]) },
    { title: "Owner", class: "wide-only", cell: (p) => nodeName(p.owner) },
    reported("Rows a second", (p) => perSecond(rates.of([p]))),
    reported("Watermark lag", (p) => lag(p.watermark_lag_seconds)),
    reported("Commands behind", (p) => h("span", { class: p.control_lag ? "toned warn" : "muted" }, count(p.control_lag))),
    reported("Log to replay", (p) => bytes(p.unsaved_bytes)),
    reported("Memory", (p) => bytes(p.memory_bytes)),
    { title: "Claims", class: "number", cell: (p) => count(p.epoch) },
    { title: "Since", class: "muted", cell: (p) => (p.since ? age(p.since) : "–") },
  ];
  // Those in trouble come first, as among 256 they would be out of sight.
  const ordered = now.partitions.toSorted((a, b) => Number(a.state === "serving") - Number(b.state === "serving"));
  return table("Partitions", columns, ordered);
}

/** @type {Column<import("./cluster.js").HandOver>[]} */
const handOverColumns = [
  { title: "Partition", cell: (o) => o.partition },
  {
    title: "Reason",
    cell: ({ reason }) => [
      badge(reason, reasons[reason]?.tone),
      " ",
      h("span", { class: "muted wide-only" }, reasons[reason]?.meaning),
    ],
  },
  { title: "Took", class: "number", cell: (o) => duration(o.took_seconds * 1000) },
  { title: "From", cell: (o) => nodeName(o.from) },
  { title: "To", cell: (o) => nodeName(o.to) },
  { title: "Claimed", cell: (o) => [time(o.at), " ", h("span", { class: "muted" }, age(o.at))] },
];

/** @param {Cluster} now */
export const handOvers = ({ hand_overs: latest }) =>
  latest.length ? table("Hand-overs", handOverColumns, latest) : h("p", { class: "muted" }, "There are none.");
