// The latest bad and late rows of a stream or a table, with their reasons.
import { get } from "../api.js";
import { h, update } from "../dom.js";
import { badge, card, table } from "../parts.js";
import { time } from "./cells.js";
import { remembered } from "./narrow.js";

/** @typedef {{at: string, kind: "bad" | "late", reason: string, line?: number, row: string, clipped?: boolean}} Rejected */

/** @type {import("../parts.js").Column<Rejected>[]} */
const columns = [
  { title: "Arrived", cell: (r) => time(r.at) },
  { title: "Kind", cell: (r) => (r.kind === "late" ? badge("late", "warn") : badge("rejected", "bad")) },
  { title: "Reason", class: "prose half", cell: (r) => (r.line ? `Line ${r.line}: ${r.reason}` : r.reason) },
  {
    title: "Row",
    class: "prose half",
    cell: (r) => [h("bdi", { class: "mono" }, r.row), r.clipped && h("i", { class: "muted" }, " and more")],
  },
];

/**
 * Makes the card, which stays hidden until it has been read.
 * @param {string} path of the stream or the table
 * @param {import("../app.js").Context} context
 * @param {boolean} mayBeLate
 */
export function rejectedRows(path, { signal, params }, mayBeLate) {
  /** @type {Rejected[]} */
  let rows = [];
  const list = h("div", { class: "tall folds" });
  const draw = () => {
    const shown = rows.filter((r) => !kind.value || r.kind === kind.value).reverse();
    update(list, shown.length ? table(title, columns, shown) : h("p", { class: "muted" }, "There are none."));
  };
  const title = mayBeLate ? "Rejected and late rows" : "Rejected rows";
  const options = Object.entries({ "": "Both kinds", bad: "Rejected", late: "Late" }).map(([value, text]) =>
    h("option", { value }, text),
  );
  const kind = remembered(h("select", { name: "kind", "aria-label": "Kind of row", hidden: !mayBeLate }, options), params, draw);
  const hold = h("input", { type: "checkbox" });
  const tools = h(
    "div",
    { class: "row spread" },
    h("span", { class: "muted" }, `The latest 100${mayBeLate ? " of each kind" : ""}, newest first.`),
    h("div", { class: "row" }, h("label", { class: "row" }, hold, "Hold still"), kind),
  );
  const element = card(title, tools, list);
  element.hidden = true;
  const read = async () => {
    if (hold.checked) return;
    rows = (await get(`${path}/rejected`, signal)).rejected;
    element.hidden = false;
    tools.hidden = rows.length === 0;
    draw();
  };
  return { element, read };
}
