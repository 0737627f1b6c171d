// The nodes of a cluster, their partitions, and the latest hand-overs. It reads only /v1/cluster, which waits for no partition.
import { get } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, plural } from "../format.js";
import { card, heading, stat } from "../parts.js";
import { RowRates } from "./cluster-rates.js";
import { handOvers, lag, nodes, partitions } from "./cluster-tables.js";
import { perSecond } from "./streams-flow.js";

/**
 * @typedef {object} Partition
 * @property {number} partition
 * @property {string | null} owner
 * @property {"unowned" | "loading" | "serving"} state
 * @property {number} epoch
 * @property {string | null} since
 * @property {number} rows
 * @property {number} control_lag
 * @property {number} watermark_lag_seconds
 * @property {number} unsaved_bytes
 * @property {number} memory_bytes
 */

/** @typedef {{id: string, address: string, version: string, started: string, leaving: boolean}} Member */
/** @typedef {{partition: number, from: string | null, to: string, reason: string, at: string, took_seconds: number}} HandOver */

/**
 * @typedef {object} Cluster
 * @property {string} name
 * @property {number} replicas
 * @property {string} self
 * @property {boolean} connected
 * @property {Member[]} nodes
 * @property {Partition[]} partitions
 * @property {HandOver[]} hand_overs
 */

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, { signal, poll }) {
  const [rates, notice, body] = [new RowRates(), h("div", { role: "status" }), h("div", { class: "stack" })];
  fill(root, heading("Cluster", "Which node runs each partition, and how far behind it is."), notice, body);
  poll(1000, async () => {
    /** @type {Cluster} */
    const now = await get("v1/cluster", signal);
    rates.read(now.connected ? now.partitions : []);
    update(notice, trouble(now));
    update(
      body,
      h("div", { class: "stats" }, totals(now, rates)),
      card("Nodes", h("div", { class: "cluster-nodes folds" }, nodes(now, rates))),
      card("Partitions", h("div", { class: "tall" }, partitions(now, rates))),
      card("Latest hand-overs", h("div", { class: "tall" }, handOvers(now))),
    );
  });
}

/** @param {Cluster} now */
function trouble({ connected, partitions }) {
  if (!connected) {
    const text = "This node is cut off from JetStream, so what follows may be old. Check NATS, or open another node's console.";
    return h("p", { class: "notice bad" }, text);
  }
  const waiting = partitions.filter((p) => p.state !== "serving").length;
  const text = `${plural(waiting, "partition is", "partitions are")} not being served. Requests wait for up to 30 seconds meanwhile.`;
  return waiting > 0 && h("p", { class: "notice warn" }, text);
}

/**
 * @param {Cluster} now
 * @param {RowRates} rates
 */
function totals(now, rates) {
  const served = now.partitions.filter((p) => p.state === "serving");
  const [last] = served.toSorted((a, b) => b.watermark_lag_seconds - a.watermark_lag_seconds);
  const longest = last?.watermark_lag_seconds ?? 0;
  return [
    stat("Cluster", now.name, `${plural(now.replicas, "replica")} in JetStream`),
    stat("Nodes", count(now.nodes.length)),
    stat("Partitions served", `${served.length} of ${now.partitions.length}`),
    stat("Rows a second", perSecond(rates.of(served)), "summed over partitions"),
    stat("Longest watermark lag", lag(longest), longest > 0 && `in partition ${last.partition}`),
  ];
}
