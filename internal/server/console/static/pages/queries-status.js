// What the service tells of a query, and how the pages put it.
import { badge } from "../parts.js";

/**
 * @typedef {object} Status
 * @property {string} origin
 * @property {string} [defined]
 * @property {string} [statements]
 * @property {string} [reason]
 * @property {"stream" | "relation"} gives
 * @property {import("./cells.js").Field[]} columns
 * @property {string[]} [params]
 * @property {{running: number, retired: number, failed: number}} [instances]
 * @property {number} results
 * @property {string | null} clock
 * @property {boolean} [clockless]
 * @property {string} [held_by]
 * @property {string[]} [streams]
 */

/** @typedef {{name: string, sql: string | string[], description?: string, alert?: object, state: string, status: Status}} Query */

/**
 * What a tab of a query's page is given.
 * @typedef {object} Subject
 * @property {Query} query as it was when the tab opened
 * @property {string} path of the query in the API
 * @property {string} id the instance that is picked, or ""
 * @property {AbortSignal} signal aborts when the tab is left
 * @property {() => void} changed has the page read the query again
 */

/** @typedef {{content: import("../dom.js").Child, refresh?: (query: Query) => Promise<void>}} Panel */

/** @type {Record<string, import("../parts.js").Tone>} */
const tones = { running: "good", catching_up: "info", failed: "bad" };

/** Shows the state of a query or an instance. @param {string} state */
export const stateBadge = (state) => badge(state.replace("_", " "), tones[state]);

/** @param {Query} query */
export const kindOf = (query) => (query.alert ? "alerts" : `a ${query.status.gives}`);

/** @param {Query} query */
export const sqlOf = (query) => [query.sql].flat().join(";\n");

/** Gives the parameters of a request, less those that are "". @param {Record<string, string | number>} given */
export const asking = (given) =>
  `?${new URLSearchParams(Object.entries(given).flatMap(([name, value]) => (value === "" ? [] : [[name, String(value)]])))}`;
