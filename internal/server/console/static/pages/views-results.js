// A view's results, a page at a time: the latest as they come, or those from any place or time.
import { Refusal, request } from "../api.js";
import { fill, h, update } from "../dom.js";
import { objects } from "../json.js";
import { badge, card, empty, problem, table } from "../parts.js";
import { columnsOf, time } from "./cells.js";
import { numberOf } from "./queries-results.js";
import { asking } from "./queries-status.js";

/** @typedef {import("./queries-results.js").Result} Result */
/** @typedef {import("./views-one.js").View} View */

/**
 * Where a page begins.
 * @typedef {object} Place
 * @property {number | string} after a seq, or in a cluster a cursor
 * @property {string} from a time that was gone to in a cluster, where no one cursor stands for it, or ""
 */

const pageSize = 50;

/**
 * Reads the first results of an answer, and hangs up on the rest, which may be millions.
 * @param {string} path of the view
 * @param {Record<string, string | number>} asked
 * @param {AbortSignal} signal
 * @param {(result: Result, count: number) => boolean} isLast
 */
async function firstResults(path, asked, signal, isLast) {
  /** @type {Result[]} */
  const results = [];
  for await (const lines of objects(await request(`${path}/results${asking({ follow: "false", ...asked })}`, { signal }))) {
    for (const line of lines) {
      if (line.error) throw new Refusal(500, line);
      // The other lines tell of a gap or a rewrite, which shows in the numbers.
      if (line.seq && isLast(line, results.push(line))) return results;
    }
  }
  return results;
}

/**
 * Finds the page that ends just before a result. A cursor allows no arithmetic, so in a cluster that takes a request.
 * @param {string} path of the view
 * @param {Result} first
 * @param {string} from
 * @param {AbortSignal} signal
 * @returns {Promise<Place>}
 */
async function pageBefore(path, first, from, signal) {
  if (!first.cursor) return { after: Math.max(first.seq - 1 - pageSize, 0), from };
  const asked = { after: first.cursor, back: pageSize + 2, from };
  const upTo = await firstResults(path, asked, signal, (r) => numberOf(r) === numberOf(first));
  return { after: upTo.at(-pageSize - 2)?.cursor ?? 0, from };
}

/**
 * @param {View} view
 * @returns {import("../parts.js").Column<Result>[]}
 */
function columnsFor({ status }) {
  /** @type {import("../parts.js").Column<Result>} */
  const change = { title: "Change", cell: (r) => (r.op === "+" ? badge("+ enters", "good") : badge("− leaves", "plain")) };
  return [
    { title: "#", class: "muted wide-only", cell: numberOf },
    { title: "Time", class: "muted stamp", cell: (r) => time(r.ts) },
    ...(status.gives === "relation" ? [change] : []),
    ...columnsOf(status.columns, (/** @type {Result} */ r) => r.row),
  ];
}

/**
 * Makes the card, which stays hidden until it has been read.
 * @param {string} path of the view
 * @param {AbortSignal} signal
 * @param {() => void} moved is called when it wants to be read again
 */
export function storedResults(path, signal, moved) {
  /** @type {Place | null} null to follow the latest */
  let place = null;
  const [pager, trouble, list] = [h("div", { class: "row" }), h("div", { class: "stack" }), h("div", { class: "tall packed" })];
  const go = (/** @type {Place | null} */ to) => {
    place = to;
    fill(trouble);
    moved();
  };

  /** Runs a move that may be refused. @param {() => Promise<void>} move */
  const attempt = (move) => move().catch((error) => signal.aborted || fill(trouble, problem(error)));

  const field = h("input", { name: "from", required: true, "aria-label": "Go to a time", placeholder: "2026-03-04 09:00:00Z" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(async () => {
      const from = field.value.trim();
      const [first] = await firstResults(path, { from }, signal, () => true);
      if (first) go(first.cursor ? { after: 0, from } : { after: first.seq - 1, from: "" });
      else fill(trouble, h("p", { class: "notice plain", role: "status" }, "No result is that late."));
    });
  };
  const jump = h("form", { class: "row", onsubmit }, field, h("button", {}, "Go to time"));
  const tools = h("div", { class: "row spread" }, pager, jump);
  const element = card("Results", h("div", { class: "stack" }, tools, trouble, list));
  element.hidden = true;

  /**
   * @param {string} label
   * @param {boolean} possible
   * @param {() => Place | null | Promise<Place>} find
   */
  const step = (label, possible, find) =>
    h(
      "button",
      { "aria-disabled": !possible && "true", onclick: () => possible && attempt(async () => go(await find())) },
      label,
    );

  /** Reads the page, with up to a page and one more after it, or if it is the latest with some before it. */
  const around = async () => {
    if (!place) return firstResults(path, { back: pageSize + 1 }, signal, () => false);
    return firstResults(path, place, signal, (_, count) => count > 2 * pageSize).catch((error) => {
      if (error instanceof Refusal && error.status === 400) go(null);
      throw error;
    });
  };

  /** @param {View | null} view */
  const read = async (view) => {
    element.hidden = !view;
    if (!view) return;
    // A place beyond the end is from before the view was dropped and created again. Of a cursor, only a refusal tells that.
    if (typeof place?.after === "number" && place.after >= view.status.results) place = null;
    const [at, all] = [place, await around()];
    const results = at ? all.slice(0, pageSize) : all.slice(-pageSize);
    tools.hidden = !at && results.length === 0;
    jump.hidden = view.output === "topic";
    const [first, last, from] = [results[0], results[results.length - 1], at?.from ?? ""];
    const hasOlder = at ? at.after !== 0 && (!!first?.cursor || first?.seq - 1 === at.after) : all.length > pageSize;
    update(
      pager,
      step("Oldest", hasOlder || from !== "", () => ({ after: 0, from: "" })),
      step("Older", hasOlder, () => pageBefore(path, first, from, signal)),
      step("Newer", !!at, () => (all.length > 2 * pageSize ? { after: last.cursor ?? last.seq, from } : null)),
      step("Latest", !!at, () => null),
      h("span", { class: "muted" }, first && `${numberOf(first)} to ${numberOf(last)}`, !at && ", as they come"),
    );
    update(list, results.length ? table("Results", columnsFor(view), results.reverse()) : empty("No results", whyNone(view)));
  };
  return { element, read };
}

/** @param {View} view */
function whyNone({ state, status }) {
  if (status.withheld > 0)
    return state === "PAUSED" ? "They are withheld until it is resumed." : "They show once it has caught up.";
  if (status.results > 0) return "Those that it gave are no longer kept.";
  if (state === "COMPLETED" || state === "FAILED") return "It gave none.";
  return status.held_by
    ? `A result comes once the watermark of ${status.held_by} has passed its time.`
    : "They show here as they come.";
}
