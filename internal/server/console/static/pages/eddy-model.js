// What GET /v1/eddy answers, and the words that the page has for it.
import { compact, plural } from "../format.js";

/**
 * @typedef {object} Module
 * @property {string} id
 * @property {string} name
 * @property {"anchor" | "filter" | "residual" | "stem"} kind
 * @property {number} in_rate
 * @property {number} out_rate
 * @property {number | null} selectivity
 * @property {number | null} cost_seconds
 */

/**
 * @typedef {object} Route
 * @property {string} id
 * @property {string} source
 * @property {number} slots
 * @property {string[]} queries
 * @property {boolean} feeds_operator
 * @property {Module[]} modules
 * @property {number} more_modules
 * @property {{from: string, to: string, rate: number}[]} flows
 * @property {number} match_rate
 */

/** @typedef {{name: string, kind: "stream" | "table" | "derived", rate: number, rows: number}} Source */
/** @typedef {{signal: string, mood: string, signals: string[], auto: boolean, next_drift_seconds?: number}} Market */

/**
 * @typedef {object} Change
 * @property {number} seq
 * @property {string} time
 * @property {"route" | "anchor"} kind
 * @property {string} source
 * @property {string} anchor
 * @property {string[]} from
 * @property {string[]} to
 * @property {number} slots
 */

/**
 * @typedef {object} Point
 * @property {number} seq
 * @property {string} time
 * @property {number} row_rate
 * @property {number} result_rate
 * @property {number} cost_ratio
 * @property {Record<string, Record<string, number>>} selectivity
 */

/**
 * @typedef {object} Picture
 * @property {number} seq
 * @property {string} [policy]
 * @property {number} queries
 * @property {number} row_rate
 * @property {number} result_rate
 * @property {number} cost_ratio
 * @property {number} route_changes
 * @property {Source[]} sources
 * @property {Route[]} routes
 * @property {{routes: number, modules: number}} left_out
 * @property {Change[]} changes
 * @property {Point[]} history
 * @property {Market} [demo]
 */

export const kinds = { anchor: "anchor", filter: "filter", residual: "residual", stem: "SteM" };

const twoDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** Gives 1.2K/s. @param {number} rate */
export const perSecond = (rate) => `${rate < 100 ? twoDigits.format(rate) : compact(Math.round(rate))}/s`;

/** Gives a selectivity as 0.4%, or as ×3 if more leaves than enters. @param {number} share */
export function percent(share) {
  if (share > 1) return `×${twoDigits.format(share)}`;
  return share > 0 && share < 0.0001 ? "<0.01%" : `${twoDigits.format(100 * share)}%`;
}

/** Gives 45 ns or 1.2 µs. @param {number} seconds */
export function brief(seconds) {
  const nanos = Number((seconds * 1e9).toPrecision(2));
  return nanos < 1e3 ? `${nanos} ns` : nanos < 1e6 ? `${nanos / 1e3} µs` : `${nanos / 1e6} ms`;
}

/**
 * Leaves a source's name out of a module's, where that is plain from the place.
 * @param {string} name
 * @param {string} source
 */
export function shorten(name, source) {
  return name
    .split(/(\+|^f\(|, )/)
    .map((part) => (part.startsWith(`${source}.`) ? part.slice(source.length + 1) : part))
    .join("");
}

/** Names some of the queries that a route serves. @param {Route} route */
export function routeName(route) {
  return route.queries.join(", ") || (route.feeds_operator ? "an operator's input" : "no query now");
}

/** Tells of a change in a sentence. @param {Change} change */
export function sentence({ kind, source, anchor, from, to, slots }) {
  const queries = plural(slots, "query", "queries");
  const names = (/** @type {string[]} */ list) => list.map((name) => shorten(name, source)).join(" → ");
  if (kind === "route") return `Under ${anchor}, the order for ${queries} became ${names(to)}. It was ${names(from)}.`;
  if (from[0] === to[0]) return `The anchor ${anchor} now looks at other ranges for ${queries}.`;
  return `The anchor of ${queries} moved from ${from[0]} to ${to[0]}.`;
}

/**
 * Returns the routes in an order that seldom changes, unlike that of their load: first those in use, then those with
 * results of their own, then those from a stream or table, then the largest.
 * @param {Picture} picture
 */
export function steadyOrder({ routes, history }) {
  const used = new Set(history.slice(-30).flatMap((point) => Object.keys(point.selectivity)));
  const merits = (/** @type {Route} */ r) => [
    +used.has(r.id),
    +(r.queries.length > 0),
    +(r.source !== "(derived)"),
    r.slots,
    r.queries.length,
    r.modules.length,
  ];
  return [...routes].sort((a, b) => {
    const [x, y] = [merits(a), merits(b)];
    return y.map((merit, i) => merit - x[i]).find(Boolean) ?? a.id.localeCompare(b.id);
  });
}

/**
 * Returns the changes of the last few seconds that concern a route.
 * @param {Picture} picture
 * @param {Route} route
 */
export function freshChanges({ changes, seq }, route) {
  const anchor = route.modules.find((m) => m.kind === "anchor")?.name;
  return changes.filter(
    (c) =>
      c.seq > seq - 6 &&
      c.source === route.source &&
      c.anchor === anchor &&
      (c.kind === "anchor"
        ? c.slots <= route.slots
        : route.more_modules > 0 || c.to.every((name) => route.modules.some((m) => m.name === name))),
  );
}
