// The instances of templates. A search goes through them all, so it runs when asked and is never polled.
import { get, send, url } from "../api.js";
import { agrees } from "../confirm.js";
import { fill, h } from "../dom.js";
import { editor } from "../editor.js";
import { count } from "../format.js";
import { pager } from "../pager.js";
import { card, problem, table } from "../parts.js";
import { sleep } from "../poll.js";
import { pairs, value } from "./cells.js";
import { searchField } from "./narrow.js";
import { asking, stateBadge } from "./queries-status.js";

/** @typedef {import("./cells.js").Row} Row */
/** @typedef {{query?: string, id: string, state: string, reason?: string, tags?: Row, params?: Row}} Instance */
/** @typedef {import("../parts.js").Column<Instance>} Column */

const pageSize = 25;
const typingPause = 150; // in milliseconds

/**
 * Makes a list of instances, which is filled by `find`.
 * @param {AbortSignal} signal
 * @param {string} template whose they are, or "" if each names its own
 * @param {Column[]} more
 */
export function instanceList(signal, template = "", more = []) {
  const owner = (/** @type {Instance} */ i) => url`#/queries/${i.query ?? template}`;
  /** @type {Column[]} */
  const columns = [
    { title: "Id", cell: (i) => h("a", { href: owner(i) + asking({ id: i.id }) }, value(i.id)) },
    ...(template ? [] : [{ title: "Template", cell: (/** @type {Instance} */ i) => h("a", { href: owner(i) }, i.query) }]),
    { title: "State", cell: (i) => stateBadge(i.state) },
    { title: "Parameters", class: "prose", cell: (i) => i.reason ?? pairs(i.params ?? {}) },
    { title: "Tags", class: "prose", cell: (i) => pairs(i.tags ?? {}) },
    ...more,
  ];
  const list = h("div", { class: "found" }, h("p", { class: "muted" }, "Searching…"));
  let [asked, none, latest] = ["", "", new AbortController()];

  const read = async (delay = 0) => {
    latest.abort();
    latest = new AbortController();
    const wanted = AbortSignal.any([signal, latest.signal]);
    list.ariaBusy = "true";
    try {
      await sleep(delay, wanted);
      const page = await get(asked + url`&limit=${pageSize}&after=${pages.after()}`, wanted);
      /** @type {Instance[]} */
      const found = page.instances ?? page.params;
      const used = columns.filter((c) => c.title !== "Tags" || found.some((i) => i.tags));
      const nothing = h("p", { class: "muted" }, pages.after() ? "There are no more." : none);
      fill(list, found.length ? table("Instances", used, found) : nothing);
      pages.offer(page.next);
    } catch (error) {
      if (wanted.aborted) return;
      fill(list, problem(error));
    }
    list.ariaBusy = null;
  };
  const pages = pager("instances", read);

  /**
   * @param {string} path with at least one parameter
   * @param {string} ifNone
   */
  const find = (path, ifNone) => {
    const delay = asked ? typingPause : 0;
    [asked, none] = [path, ifNone];
    pages.rewind();
    read(delay);
  };
  return { element: h("div", { class: "stack" }, list, pages.element), find, read };
}

/**
 * Makes the form that adds instances.
 * @param {import("./queries-status.js").Subject} subject
 * @param {() => void} added
 */
function addForm({ query, path }, added) {
  const rows = editor({ id: "instances", required: true, "aria-label": "Instances to add" });
  const outcome = h("span", { class: "muted", role: "status" });
  rows.input.value = `${["id", ...(query.status.params ?? [])].join(",")}\n`;
  rows.clear();
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    rows.clear();
    fill(outcome);
    try {
      const { accepted, removed } = await send("POST", `${path}/params`, rows.input.value);
      fill(outcome, `Accepted ${count(accepted)}${removed ? `, removed ${count(removed)}` : ""}.`);
      added();
    } catch (error) {
      rows.complain(error, 1, 0);
    }
  };
  const advice =
    "One to a line, as CSV under a header or as JSON. Other columns become tags, and an id that is taken is replaced.";
  const buttons = h("div", { class: "row" }, h("button", { class: "primary" }, "Add"), outcome);
  return card(
    "Add instances",
    h("p", { class: "muted" }, advice),
    h("form", { class: "stack", onsubmit }, rows.element, buttons),
  );
}

/**
 * @param {import("./queries-status.js").Subject} subject
 * @returns {import("./queries-status.js").Panel}
 */
export function instancesPanel(subject) {
  const { query, path, signal } = subject;
  const outcome = h("div");
  const changed = () => {
    subject.changed();
    list.read();
  };
  const remove = async (/** @type {string} */ id) => {
    fill(outcome);
    if (!(await agrees(signal, `Remove ${id}?`, "The instance stops, and its state is lost.", "Remove"))) return;
    // In a path, the browser would take an id of ".." for a step up.
    await send("POST", `${path}/params`, JSON.stringify({ id, _op: "-" })).then(changed, (error) =>
      fill(outcome, problem(error)),
    );
    search.focus();
  };
  const removal = (/** @type {Instance} */ { id }) =>
    h("button", { class: "quiet small", "aria-label": `Remove ${id}`, onclick: () => remove(id) }, "Remove");
  const list = instanceList(signal, query.name, [{ title: "", class: "slim", cell: removal }]);

  const search = searchField("search", "Search by id, tag or parameter");
  const states = ["", "running", "fired", "expired", "failed"].map((s) => h("option", { value: s }, s || "Any state"));
  const state = h("select", { name: "state", "aria-label": "State" }, states);
  const find = () => {
    const filter = asking({ state: state.value, search: search.value.trim() });
    const advice = "None matches. An id matches by any part, a tag or a parameter by its whole value, and case matters.";
    list.find(`${path}/params${filter}`, filter === "?" ? "There are none yet, so the template gives nothing." : advice);
  };
  find();
  const filters = h("div", { class: "row filters", oninput: find }, search, state);
  return {
    content: [card("Instances", filters, h("div", { class: "stack" }, outcome, list.element)), addForm(subject, changed)],
  };
}
