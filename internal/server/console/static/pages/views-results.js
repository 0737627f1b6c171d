// A view's results, a page at a time: the latest as they come, or those from any place or time.
import { Refusal, request, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count } from "../format.js";
import { objects } from "../json.js";
import { badge, card, empty, problem, table } from "../parts.js";
import { columnsOf, time } from "./cells.js";

/** @typedef {{seq: number, ts: string, op: "+" | "-", row: import("./cells.js").Row}} Result */
/** @typedef {import("./views-one.js").View} View */

const pageSize = 50;

/**
 * Reads the first results of an answer, and hangs up on the rest, which may be millions.
 * @param {string} path
 * @param {number} most
 * @param {AbortSignal} signal
 */
async function firstResults(path, most, signal) {
  /** @type {Result[]} */
  const results = [];
  for await (const lines of objects(await request(path, { signal }))) {
    // The other lines tell of a gap or a rewrite, which shows in the numbers.
    results.push(...lines.filter((line) => line.seq).slice(0, most - results.length));
    if (results.length === most) break;
    const failure = lines.find((line) => line.error);
    if (failure) throw new Refusal(500, failure);
  }
  return results;
}

/**
 * @param {View} view
 * @returns {import("../parts.js").Column<Result>[]}
 */
function columnsFor({ status }) {
  /** @type {import("../parts.js").Column<Result>} */
  const change = { title: "Change", cell: (r) => (r.op === "+" ? badge("+ enters", "good") : badge("− leaves", "plain")) };
  return [
    { title: "#", class: "muted wide-only", cell: (r) => count(r.seq) },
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
  /** @type {number | null} the seq before the page's first, or null to follow the latest */
  let place = null;
  const [pager, trouble, list] = [h("div", { class: "row" }), h("div", { class: "stack" }), h("div", { class: "tall packed" })];
  const go = (/** @type {number | null} */ to) => {
    place = to;
    fill(trouble);
    moved();
  };

  const from = h("input", { name: "from", required: true, "aria-label": "Go to a time", placeholder: "2026-03-04 09:00:00Z" });
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      const [first] = await firstResults(path + url`/results?follow=false&from=${from.value.trim()}`, 1, signal);
      if (first) go(first.seq - 1);
      else fill(trouble, h("p", { class: "notice plain", role: "status" }, "No result is that late."));
    } catch (error) {
      if (!signal.aborted) fill(trouble, problem(error));
    }
  };
  const jump = h("form", { class: "row", onsubmit }, from, h("button", {}, "Go to time"));
  const tools = h("div", { class: "row spread" }, pager, jump);
  const element = card("Results", h("div", { class: "stack" }, tools, trouble, list));
  element.hidden = true;

  /**
   * @param {string} label
   * @param {number | null} to
   * @param {boolean} possible
   */
  const step = (label, to, possible) =>
    h("button", { "aria-disabled": !possible && "true", onclick: () => possible && go(to) }, label);

  /** @param {View | null} view */
  const read = async (view) => {
    element.hidden = !view;
    if (!view) return;
    const latest = view.status.results;
    if (place !== null && place >= latest) place = null; // it was dropped and created again
    const [following, after] = [place === null, place ?? Math.max(latest - pageSize, 0)];
    const results = await firstResults(`${path}/results?follow=false&after=${after}`, pageSize, signal);
    tools.hidden = following && results.length === 0;
    jump.hidden = view.output === "topic";
    const [first, last] = [results[0]?.seq ?? 0, results.at(-1)?.seq ?? 0];
    const hasOlder = after > 0 && first === after + 1;
    update(
      pager,
      step("Oldest", 0, hasOlder),
      step("Older", Math.max(after - pageSize, 0), hasOlder),
      step("Newer", last + pageSize < latest ? last : null, !following),
      step("Latest", null, !following),
      h("span", { class: "muted" }, last > 0 && `${count(first)} to ${count(last)}`, following && ", as they come"),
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
