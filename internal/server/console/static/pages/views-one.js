// One view: where it stands, its results and its history.
import { get, Refusal, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, instant, plural } from "../format.js";
import { inCluster } from "../partitions.js";
import { badge, card, code, empty, heading, stat, table } from "../parts.js";
import { age, facts, heldRows, origin, time } from "./cells.js";
import { controls } from "./views-controls.js";
import { storedResults } from "./views-results.js";

/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} sql
 * @property {string} [description]
 * @property {boolean} live
 * @property {boolean} auto_restart
 * @property {"topic"} [output]
 * @property {string} [retain]
 * @property {string} state
 * @property {Status} status
 */

/**
 * @typedef {object} Status
 * @property {string} origin
 * @property {string} [defined]
 * @property {number} read_by
 * @property {"stream" | "relation"} gives
 * @property {import("./cells.js").Field[]} columns
 * @property {number} results
 * @property {number} withheld
 * @property {string} since
 * @property {string | null} last_timestamp
 * @property {string} [held_by]
 * @property {string} [reason]
 * @property {string} [restart_at]
 */

/** @typedef {{ts: string, state: string, reason?: string, partition?: number}} Change */

const mostChanges = 100;

/** @type {Record<string, [import("../parts.js").Tone, string]>} */
const states = {
  CREATED: ["plain", "Registered"],
  PROCESSING: ["info", "Working through history"],
  IDLE: ["good", "Caught up"],
  PAUSED: ["warn", "Its results are withheld"],
  COMPLETED: ["plain", "It has processed the history"],
  FAILED: ["bad", "Stopped until it is rebuilt"],
  RESTARTED: ["info", "A rewrite began"],
  REMOVED: ["plain", "Dropped, with its results"],
};

/** @param {string} state */
export const stateBadge = (state) => badge(state, states[state][0]);

/** @type {import("../parts.js").Column<Change>[]} */
const changeColumns = [
  { title: "When", cell: (c) => time(c.ts) },
  ...(inCluster ? [{ title: "Partition", cell: (/** @type {Change} */ c) => c.partition }] : []),
  { title: "State", cell: (c) => stateBadge(c.state) },
  { title: "Why", class: "prose", cell: (c) => c.reason ?? h("span", { class: "muted" }, states[c.state][1]) },
];

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
function getIfThere(path, signal) {
  return get(path, signal).catch((error) => (error instanceof Refusal && error.status === 404 ? null : Promise.reject(error)));
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 * @param {string} name
 */
export function showView(root, { signal, poll }, name) {
  const path = url`v1/views/${name}`;
  const [subtitle, standing, rows, about] = [h("span"), h("div", { class: "stack" }), h("div"), h("div", { class: "columns" })];
  const { buttons, outcome, draw } = controls(name, signal, () => refresh());
  const results = storedResults(path, signal, () => refresh());
  fill(root, heading(name, subtitle, buttons), outcome, standing, about, results.element, rows);
  let rowsAsOf = "";
  const refresh = poll(1000, async () => {
    /** @type {[View | null, {history: Change[]} | null]} the history outlasts the view */
    const [view, past] = await Promise.all([getIfThere(path, signal), getIfThere(`${path}/history`, signal)]);
    draw(view);
    update(subtitle, view?.description ?? "A view");
    update(standing, view ? standingOf(view) : absent(past !== null));
    update(about, view && definitionCard(view), past && historyCard(past.history));
    const asOf = view?.status.gives === "relation" ? `${view.state} ${view.status.since}` : "";
    if (asOf !== rowsAsOf) fill(rows, view && asOf !== "" && heldRows(path, signal, view.status.columns));
    rowsAsOf = asOf;
    await results.read(view);
  });
}

/** @param {boolean} wasThere */
function absent(wasThere) {
  const title = wasThere ? "This view was dropped" : "There is no such view";
  return h("div", { class: "card" }, empty(title, h("a", { href: "#/views" }, "See all views")));
}

/** @param {View} view */
function standingOf({ state, status }) {
  const latest = status.last_timestamp;
  const restart = status.restart_at ? `\nIt restarts at ${instant(status.restart_at)}.` : "";
  return [
    h(
      "div",
      { class: "stats" },
      stat("State", stateBadge(state), states[state][1]),
      stat("Results", count(status.results), "given since it was created"),
      stat("Withheld", count(status.withheld), "not seen by readers yet"),
      stat("Latest result", latest ? age(latest) : "None yet", latest && time(latest)),
    ),
    state === "FAILED" && h("p", { class: "notice bad" }, `It failed: ${status.reason}${restart}`),
  ];
}

/** @param {View} view */
function definitionCard({ sql, live, auto_restart, output, retain, status }) {
  const kept = retain ? `Stored for ${retain}` : "Stored for ever";
  return card(
    "Definition",
    code(sql),
    facts([
      ["Gives", `A ${status.gives}`],
      ["Takes", live ? "History, and then live rows" : "History only"],
      ["Results", output === "topic" ? "Published as a topic, and not stored" : kept],
      ["Rebuilt", auto_restart && "At each start, and after a failure"],
      [
        "Clock",
        status.held_by && ["Follows the watermark of ", h("a", { href: url`#/streams/${status.held_by}` }, status.held_by)],
      ],
      ["Read by", plural(status.read_by, "query", "queries")],
      ["Defined", origin(status)],
    ]),
  );
}

/** @param {Change[]} history */
function historyCard(history) {
  const latest = history.slice(-mostChanges).reverse();
  const more = `These are the latest ${latest.length} of ${count(history.length)} changes.`;
  return card(
    "History",
    latest.length
      ? h("div", { class: "tall short" }, table("History", changeColumns, latest))
      : h("p", { class: "muted" }, "No recent changes."),
    history.length > latest.length && h("p", { class: "muted" }, more),
  );
}
