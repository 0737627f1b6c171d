// What is firing, and what is pending.
import { get, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count, duration } from "../format.js";
import { badge, card, code, empty, heading, stat, table } from "../parts.js";
import { pairs, time, value } from "./cells.js";
import { containing, remembered, searchField } from "./narrow.js";

/**
 * @typedef {object} Alert
 * @property {string} query
 * @property {string} [id]
 * @property {Record<string, string>} [tags]
 * @property {"pending" | "firing"} state
 * @property {string} since
 * @property {string} due
 * @property {import("./cells.js").Row} row
 */

const mostShown = 50; // of each state

const example = `queries:
  - name: hot
    sql: SELECT room, temp FROM heat [PARTITION BY room ROWS 1] WHERE temp > 30
    alert: {for: 5m}`;

/** Stands for a column's title where the table is folded. @param {string} text */
const caption = (text) => h("span", { class: "folded muted" }, `${text} `);

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, { signal, params, poll }) {
  const query = remembered(searchField("query", "Query name"), params, () => refresh());
  const search = remembered(searchField("search", "Instance id, tag or parameter"), params, () => refresh());
  search.size = 30;
  const [stats, lists] = [h("div", { class: "stats" }), h("div", { class: "stack" })];
  fill(root, heading("Alerts", "Times are on each query's own clock, which follows its streams.", query, search), stats, lists);
  const refresh = poll(2000, async () => {
    const [name, text] = [query.value, search.value.trim()];
    /** @type {{alerts: Alert[], pending: number, firing: number}} */
    const { alerts, pending, firing } = await get(
      url`v1/alerts?limit=${mostShown}&query=${containing(name)}&search=${text}`,
      signal,
    );
    const scope = name || text ? "of those that match" : "";
    update(
      stats,
      stat("Firing", h("span", { class: firing > 0 && "toned bad" }, count(firing)), scope || "have held for long enough"),
      stat(
        "Pending",
        h("span", { class: pending > 0 && "toned warn" }, count(pending)),
        scope || "will fire if they go on holding",
      ),
    );
    const nothing = scope
      ? empty("Nothing matches", "An id matches by any part. A tag or a parameter matches by its whole value, and case matters.")
      : empty("Nothing is pending or firing", "A query with alert has an entry here for each key that it holds.", code(example));
    if (alerts.length === 0) update(lists, h("div", { class: "card" }, nothing));
    else update(lists, listed("firing", alerts, firing), listed("pending", alerts, pending));
  });
}

/**
 * @param {Alert["state"]} state
 * @param {Alert[]} all
 * @param {number} total in that state
 */
function listed(state, all, total) {
  const [alerts, fires] = [all.filter((a) => a.state === state), state === "firing"];
  if (alerts.length === 0) return null;
  const [title, due] = fires ? ["Firing", "Fired"] : ["Pending", "Fires"];
  /** @type {import("../parts.js").Column<Alert>[]} */
  const instance = [
    { title: "Instance", class: "wraps", cell: (a) => [a.id ? value(a.id) : "–", " ", h("small", {}, pairs(a.tags ?? {}))] },
  ];
  /** @type {import("../parts.js").Column<Alert>[]} */
  const columns = [
    {
      title: "Query",
      cell: (a) => [badge(state, fires ? "bad" : "warn"), " ", h("a", { href: url`#/queries/${a.query}` }, a.query)],
    },
    ...(alerts.some((a) => a.id) ? instance : []),
    { title: "Row", class: "wraps", cell: (a) => pairs(a.row) },
    { title: "Since", cell: (a) => [caption("Since"), time(a.since)] },
    {
      title: "Wait",
      class: "number wide-only",
      cell: (a) => (a.due === a.since ? "–" : duration(Date.parse(a.due) - Date.parse(a.since))),
    },
    { title: due, cell: (a) => [caption(due), time(a.due)] },
  ];
  const more = `These are ${alerts.length} of ${count(total)}. Search by query or instance for the others.`;
  return card(
    title,
    total > alerts.length && h("p", { class: "muted" }, more),
    h("div", { class: "tall folds" }, table(title, columns, alerts)),
  );
}
