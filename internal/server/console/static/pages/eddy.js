// The home page: the eddy, live.
import { get } from "../api.js";
import { fill, h, update } from "../dom.js";
import { compact, count, plural } from "../format.js";
import { partitionField } from "../partitions.js";
import { card, code, empty, heading, stat } from "../parts.js";
import { charts } from "./eddy-charts.js";
import { marketControl } from "./eddy-demo.js";
import { sentence, steadyOrder } from "./eddy-model.js";
import { drawing } from "./eddy-picture.js";
import { changes, key, modules } from "./eddy-tables.js";
import { remember } from "./narrow.js";
import { asking } from "./queries-status.js";

/** @typedef {import("./eddy-model.js").Picture} Picture */

const drawnAtFirst = 4; // routes
const keptPoints = 300;

/**
 * In a cluster each partition has an eddy, whose address is #/eddy?partition=N.
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, { signal, params, poll }) {
  const [partition, body] = [partitionField(signal, params.get("partition")), h("div", { class: "stack" })];
  const subtitle = "Every row goes through one router, shared by all queries, which keeps looking for a cheaper way.";
  fill(root, heading("The eddy", subtitle, partition), body);

  let chosen = new AbortController();
  const open = () => watch(body, partition.value, AbortSignal.any([signal, chosen.signal]));
  let read = open();
  partition.addEventListener("input", () => {
    remember(partition, params);
    chosen.abort(); // a request for a partition with no owner would hold up the next
    chosen = new AbortController();
    read = open();
    refresh();
  });
  // Twice for each picture, so that none is missed.
  const refresh = poll(450, () => {
    const { signal } = chosen;
    return read().catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
  });
}

/**
 * Lays out one eddy, and returns a function that reads and draws its latest picture.
 * @param {HTMLElement} root
 * @param {string} partition
 * @param {AbortSignal} signal
 */
function watch(root, partition, signal) {
  const [market, picture, history] = [marketControl(), drawing(signal), charts(signal)];
  const [figures, vacancy, changeList] = [h("div", { class: "stats eddy-stats" }), h("div"), h("div")];
  const moduleTable = h("div", { class: "eddy-modules" });
  const [news, leftOut] = [h("p", { class: "eddy-news", role: "status" }), h("span", { class: "muted eddy-left-out" })];
  const pause = h("button", { onclick: () => toggle("paused") });
  const more = h("button", { onclick: () => toggle("all") });
  const top = h(
    "div",
    { class: "heading" },
    h("div", {}, h("h2", {}, "Routes in use"), news),
    h("div", { class: "row" }, leftOut, more, pause),
  );
  const live = h(
    "div",
    { class: "stack", hidden: true },
    h("section", { class: "card" }, top, picture.element, key()),
    figures,
    history.element,
    card("Recent changes", changeList),
    card("Modules", moduleTable),
  );
  fill(root, market.element, vacancy, live);

  const view = { paused: false, all: false };
  /** @type {Picture | undefined} */
  let latest;

  /** @param {keyof typeof view} setting */
  const toggle = (setting) => {
    view[setting] = !view[setting];
    if (latest) draw(latest);
  };

  /** @param {Picture} now */
  const draw = (now) => {
    live.hidden = now.routes.length === 0;
    update(vacancy, live.hidden && now.seq > 0 && nothingToRoute(now));
    if (live.hidden) return;
    const routes = steadyOrder(now);
    picture.element.classList.toggle("paused", view.paused);
    picture.draw(now, view.all ? routes : routes.slice(0, drawnAtFirst));
    history.draw(now, routes);
    more.hidden = routes.length <= drawnAtFirst;
    update(more, view.all ? "Show fewer" : `Show all ${routes.length}`);
    update(pause, view.paused ? "Resume" : "Pause");
    update(news, headline(now));
    update(leftOut, now.left_out.modules > 0 && `${plural(now.left_out.modules, "quieter module")} left out`);
    update(figures, totals(now));
    update(changeList, changes(now));
    update(moduleTable, modules(now, routes));
  };

  return async () => {
    const askedAt = performance.now();
    /** @type {Picture} */
    const now = await get(`v1/eddy${asking({ after: latest?.seq ?? 0, partition })}`, signal);
    market.draw(now.demo, askedAt);
    if (view.paused || now.seq === latest?.seq) return;
    if (latest && latest.seq < now.seq) now.history = [...latest.history, ...now.history].slice(-keptPoints);
    latest = now;
    draw(now);
  };
}

/** @param {Picture} picture */
function headline({ history, changes, policy }) {
  if (history.length > 0 && history.slice(-5).every((point) => point.row_rate === 0)) {
    return "No rows are arriving. These are the routes that they would take.";
  }
  if (policy === "static") return "The policy is static, so the routes stay as written, whatever the rows do.";
  const change = changes.findLast((c) => c.kind === "anchor" && c.seq > (history.at(-1)?.seq ?? 0) - 30) ?? changes.at(-1);
  return change ? `${change.time.slice(11, 19)}Z: ${sentence(change)}` : "Each row takes every route that begins at its stream.";
}

/** @param {Picture} now */
function totals(now) {
  return [
    stat("Queries", count(now.queries)),
    stat("Rows a second", compact(now.row_rate)),
    stat("Results a second", compact(now.result_rate)),
    stat("Cost ratio", now.cost_ratio.toFixed(2)),
    stat("Route changes", count(now.route_changes)),
    stat("Policy", now.policy),
  ];
}

/** @param {Picture} picture */
function nothingToRoute({ queries }) {
  const advice =
    queries > 0
      ? ["No query that is running needs a route. ", h("a", { href: "#/queries" }, "See the queries"), ", or try the demo:"]
      : [
          "Routes appear once a query is running. ",
          h("a", { href: "#/queries" }, "Write a query"),
          ", or see an eddy at work in the demo:",
        ];
  return h("section", { class: "card" }, empty("Nothing to route yet", advice, code("eddyq demo")));
}
