// The views, and where each stands.
import { url } from "../api.js";
import { fill, h, update } from "../dom.js";
import { count } from "../format.js";
import { empty, heading, table } from "../parts.js";
import { time } from "./cells.js";
import { definitions, remembered, searchField } from "./narrow.js";
import { showForm } from "./views-form.js";
import { showView, stateBadge } from "./views-one.js";

/** @type {import("../parts.js").Column<import("./views-one.js").View>[]} */
const columns = [
  { title: "Name", cell: (v) => h("a", { href: url`#/views/${v.name}` }, v.name) },
  { title: "State", cell: (v) => stateBadge(v.state) },
  { title: "Results", class: "number", cell: (v) => count(v.status.results) },
  { title: "Withheld", class: "number", cell: (v) => (v.status.withheld ? count(v.status.withheld) : "–") },
  { title: "Latest result", cell: (v) => time(v.status.last_timestamp) },
  { title: "Query", class: "gist mono muted", cell: (v) => v.sql.slice(0, 200) },
];

/**
 * The address of one is #/views/NAME. That of the form is #/views?new, as a view may be named "new".
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, context) {
  if (context.parts.length > 0) showView(root, context, context.parts[0]);
  else if (context.params.has("new")) showForm(root, context);
  else showAll(root, context);
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
function showAll(root, { signal, params, poll }) {
  const list = h("div", { class: "card" });
  const search = remembered(searchField("name", "Search by name"), params, () => refresh());
  const create = h("a", { class: "button primary", href: "#/views?new" }, "New view");
  fill(root, heading("Views", "Queries whose results are stored.", search, create), list);
  const refresh = poll(2000, async () => {
    const text = search.value;
    const { items, more } = await definitions("views", text, signal);
    const nothing = text
      ? empty("Nothing matches", `No view has “${text}” in its name.`)
      : empty("No views yet", [
          "A view starts from the history that its streams retain, and keeps its results across restarts. ",
          h("a", { href: "#/views?new" }, "Create one"),
        ]);
    update(list, items.length ? table("Views", columns, items) : nothing, more);
  });
}
