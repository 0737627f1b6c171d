// The parts that pages are made of. Their styles are in parts.css.
import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { signIn, token } from "./token.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "warn" | "bad" | "info" | "plain"} Tone */

/**
 * @param {string} title
 * @param {Child} subtitle
 * @param {...Child} actions
 */
export function heading(title, subtitle, ...actions) {
  return h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    h("div", { class: "row" }, ...actions),
  );
}

/**
 * @param {string} title
 * @param {...Child} content
 */
export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), ...content);

/**
 * Is one figure, for an element of the class "stats".
 * @param {string} label
 * @param {Child} value
 * @param {Child} [note]
 */
export function stat(label, value, note) {
  return h("div", { class: "stat" }, h("span", {}, label), h("strong", {}, value), note ? h("small", {}, note) : null);
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export const badge = (text, tone = "plain") => h("span", { class: `badge ${tone}` }, text);

/**
 * Stands where there is nothing to show, and says what to do next.
 * @param {string} title
 * @param {Child} advice
 * @param {...Child} more
 */
export const empty = (title, advice, ...more) => h("div", { class: "empty" }, h("h3", {}, title), h("p", {}, advice), ...more);

/** Shows a command or a query. @param {string} text */
export const code = (text) => h("pre", {}, text);

/**
 * @template Item
 * @typedef {{title: string, cell: (item: Item) => Child, class?: string}} Column
 */

/**
 * Makes a table that scrolls sideways if it must. A column of the class "number" is aligned to the right.
 * @template Item
 * @param {string} label
 * @param {Column<Item>[]} columns
 * @param {Item[]} items
 */
export function table(label, columns, items) {
  const titles = columns.map((c) => h("th", { scope: "col", class: c.class }, c.title));
  const cells = (/** @type {Item} */ item) => columns.map((c) => h("td", { class: c.class }, c.cell(item)));
  const rows = items.map((item) => h("tr", {}, cells(item)));
  const head = h("thead", {}, h("tr", {}, titles));
  return h("div", { class: "scroll" }, h("table", { "aria-label": label }, head, h("tbody", {}, rows)));
}

/**
 * Tells of an error. If a role was lacking, it offers to take another token.
 * @param {unknown} error
 */
export function problem(error) {
  if (!(error instanceof Refusal)) console.error(error); // a fault of the console's own, whose stack is worth having
  const message = error instanceof Error ? error.message : String(error);
  const lacksRole = error instanceof Refusal && error.status === 403 && token() !== "";
  return h(
    "div",
    { class: "notice bad", role: "alert" },
    h("span", {}, lacksRole ? `Not allowed: ${message}.` : message),
    lacksRole && h("button", { type: "button", onclick: () => signIn("") }, "Use another token"),
  );
}

/**
 * @param {string} label
 * @param {HTMLElement} input
 * @param {string} [hint]
 */
export const field = (label, input, hint) =>
  h("label", { class: "field" }, label, input, hint && h("small", { class: "muted" }, hint));

/**
 * Opens the page of a definition that has been saved. If the answer has warnings, they first take the form's place.
 * @param {HTMLElement} form
 * @param {{warnings?: {warning: string, hint?: string}[]}} answer
 * @param {{kind: string, outcome: string, href: string, signal: AbortSignal}} saved
 */
export function openSaved(form, { warnings = [] }, { kind, outcome, href, signal }) {
  if (warnings.length > 0) {
    const notices = warnings.map((w) => h("p", { class: "notice warn" }, [w.warning, w.hint].filter(Boolean).join("\n")));
    const open = h("a", { class: "button primary", href }, `Open the ${kind}`);
    fill(form, h("h2", {}, `${outcome}, but take note`), notices, h("div", {}, open));
    open.focus();
  } else if (!signal.aborted) {
    location.hash = href;
  }
}
