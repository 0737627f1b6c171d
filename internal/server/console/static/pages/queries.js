// The queries: #/queries lists and searches, #/queries?new writes one, and #/queries/NAME/TAB shows one.
import { get, url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { compact, count } from "../format.js";
import { pager } from "../pager.js";
import { card, empty, heading, table } from "../parts.js";
import { Rates } from "../rates.js";
import { containing, remembered, searchField } from "./narrow.js";
import { showForm } from "./queries-form.js";
import { instanceList } from "./queries-instances.js";
import { showOne } from "./queries-one.js";
import { kindOf, sqlOf, stateBadge } from "./queries-status.js";

/** @typedef {import("./queries-status.js").Query} Query */
/** @typedef {import("../app.js").Context} Context */

const pageSize = 50;

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
export function show(root, context) {
  const [name, tab] = context.parts;
  if (tab === "edit" || context.params.has("new")) showForm(root, context, name);
  else if (name) showOne(root, context);
  else showList(root, context);
}

/**
 * @param {Rates} rates
 * @returns {import("../parts.js").Column<Query>[]}
 */
const columnsWith = (rates) => [
  { title: "Name", class: "name", cell: (q) => h("a", { href: url`#/queries/${q.name}` }, q.name) },
  { title: "State", cell: (q) => stateBadge(q.state) },
  { title: "Gives", class: "muted wide-only", cell: kindOf },
  { title: "Instances", class: "number wide-only", cell: (q) => q.status.instances && count(q.status.instances.running) },
  { title: "Results", class: "number", cell: (q) => count(q.status.results) },
  {
    title: "Results/s",
    class: "number wide-only",
    cell: (q) => {
      const rate = rates.of(q.name, q.status.results);
      return rate === null ? "–" : compact(rate);
    },
  },
  { title: "About", class: "gist muted wide-only", cell: (q) => q.description || h("code", {}, sqlOf(q).slice(0, 300)) },
];

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function showList(root, { signal, params, poll }) {
  const [list, columns] = [h("div"), columnsWith(new Rates())];
  const pages = pager("queries", () => refresh());
  const instances = instanceList(signal);
  const found = card("Instances", instances.element);

  const searchInstances = () => {
    const text = search.value.trim();
    found.hidden = !text;
    if (text) instances.find(url`v1/instances?search=${text}`, "No instance has that in its id, or as a whole value.");
  };
  const search = remembered(searchField("search", "Search by name, instance id, tag or parameter"), params, () => {
    pages.rewind();
    refresh();
    searchInstances();
  });
  const write = (/** @type {string} */ kind) => h("a", { class: kind, href: "#/queries?new" }, "New query");
  fill(
    root,
    heading("Queries", "The standing queries, and the instances of those that are templates.", write("button primary")),
    search,
    card("Queries", list, pages.element),
    found,
  );
  searchInstances();

  const refresh = poll(2000, async () => {
    const [text, after] = [search.value.trim(), pages.after()];
    /** @type {{queries: Query[], next?: string}} */
    const { queries, next } = await get(url`v1/queries?limit=${pageSize}&name=${containing(text)}&after=${after}`, signal);
    if (text !== search.value.trim() || after !== pages.after()) return; // the next run is due already
    const none =
      text || after
        ? h("p", { class: "muted" }, after ? "There are no more." : "No query has that in its name.")
        : empty("No queries yet", "A query stands until it is deleted, and gives results as rows arrive.", write("button"));
    update(list, queries.length ? table("Queries", columns, queries) : none);
    pages.offer(next);
  });
}
