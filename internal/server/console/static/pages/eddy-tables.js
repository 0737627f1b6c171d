// The picture in words: its key, its modules and its changes.
import { h } from "../dom.js";
import { count } from "../format.js";
import { badge, table } from "../parts.js";
import { brief, kinds, percent, perSecond, routeName, sentence } from "./eddy-model.js";

/** @typedef {import("./eddy-model.js").Picture} Picture */
/** @typedef {import("./eddy-model.js").Route} Route */

export function key() {
  /** @param {string} kind @param {string} term @param {string} meaning */
  const entry = (kind, term, meaning) => h("p", { class: kind }, h("strong", {}, term), " ", meaning);
  return h(
    "div",
    { class: "eddy-key" },
    entry(
      "anchor",
      "An anchor",
      "is an index that finds the few queries that a row might match. The eddy moves it to the column that rules out most.",
    ),
    entry(
      "filter",
      "A grouped filter",
      "tests one column for all the queries that are left. The eddy orders the filters by what each drops for its cost.",
    ),
    entry(
      "stem",
      "A SteM",
      "holds the rows of a window or a table, and joins each arriving row to them. A residual is any other test, such as of two columns.",
    ),
    entry(
      "flow",
      "A wider pipe",
      "carries more rows. A row goes on while any query wants it. A box tells the share of those queries that it passes, and its time for a row.",
    ),
  );
}

/**
 * @param {Picture} picture
 * @param {Route[]} routes
 */
export function modules({ sources }, routes) {
  const rows = routes.flatMap((route) => route.modules.map((module, step) => ({ route, module, step })));
  const held = (/** @type {string} */ name) => count(sources.find((s) => s.name === name)?.rows ?? 0);
  return table(
    "Modules",
    [
      {
        title: "Route",
        cell: ({ route, step }) => h("span", { class: step > 0 && "eddy-unseen" }, `${route.source} → ${routeName(route)}`),
      },
      { title: "Step", class: "number", cell: ({ step }) => step + 1 },
      { title: "Kind", cell: ({ module }) => h("span", { class: `eddy-kind ${module.kind}` }, kinds[module.kind]) },
      { title: "Module", cell: ({ module }) => module.name },
      { title: "Tuples in", class: "number", cell: ({ module }) => perSecond(module.in_rate) },
      { title: "Tuples out", class: "number", cell: ({ module }) => perSecond(module.out_rate) },
      { title: "Selectivity", class: "number", cell: ({ module: m }) => (m.selectivity === null ? "–" : percent(m.selectivity)) },
      { title: "Cost", class: "number", cell: ({ module: m }) => (m.cost_seconds === null ? "–" : brief(m.cost_seconds)) },
      { title: "Rows held", class: "number", cell: ({ module }) => module.kind === "stem" && held(module.name) },
    ],
    rows,
  );
}

/** @param {Picture} picture */
export function changes({ changes, policy }) {
  if (changes.length === 0) {
    const why =
      policy === "static"
        ? "The policy is static, so routes stay as written."
        : "The eddy changes a route when it finds a cheaper one.";
    return h("p", { class: "muted" }, `None yet. ${why}`);
  }
  const item = (/** @type {import("./eddy-model.js").Change} */ change) =>
    h(
      "li",
      {},
      h("time", { class: "muted", datetime: change.time }, `${change.time.slice(11, 19)}Z`),
      change.kind === "anchor" ? badge("anchor", "warn") : badge("order", "plain"),
      h("span", {}, sentence(change)),
    );
  return h("ol", { class: "eddy-changes" }, changes.slice(-6).reverse().map(item));
}
