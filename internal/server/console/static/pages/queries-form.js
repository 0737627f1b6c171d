// The form that creates or replaces a query.
import { get, send, url } from "../api.js";
import { fill, h } from "../dom.js";
import { definition, editor } from "../editor.js";
import { stringify } from "../json.js";
import { card, empty, field, heading, openSaved, problem } from "../parts.js";
import { refuseTaken } from "./narrow.js";
import { sqlOf } from "./queries-status.js";
import { trial } from "./queries-trial.js";

/** @typedef {import("./queries-status.js").Query} Query */

const mostSources = 20; // of each kind

/** Makes a reminder of what a query can read. @param {AbortSignal} signal */
function sources(signal) {
  const list = h("div", { class: "stack sources" });
  const entry = (/** @type {import("./streams-one.js").Source} */ { name, columns }, /** @type {string} */ kind) => {
    const lines = Object.entries(columns).map(([column, c]) =>
      h("li", {}, h("code", {}, column), " ", h("span", { class: "muted" }, typeof c === "string" ? c : c.type)),
    );
    return h("div", {}, h("strong", {}, name), " ", h("span", { class: "muted" }, kind), h("ul", {}, lines));
  };
  const read = async (/** @type {string} */ kind) => {
    const page = await get(`v1/${kind}s?limit=${mostSources}`, signal);
    const more = page.next ? [h("a", { href: "#/streams", target: "_blank" }, `More ${kind}s`)] : [];
    return [...page[`${kind}s`].map((/** @type {any} */ source) => entry(source, kind)), ...more];
  };
  Promise.all(["stream", "table"].map(read)).then(
    (kinds) =>
      fill(list, kinds.flat().length ? kinds.flat() : empty("No streams yet", "Declare one in the rule file, or over HTTP.")),
    (error) => signal.aborted || fill(list, problem(error)),
  );
  return card("What it can read", list);
}

/** Writes, as YAML, what a query has that the form has no field for. @param {Query} query */
function settingsOf({ name, sql, description, state, status, ...rest }) {
  return Object.entries(rest)
    .map(([key, value]) => `${key}: ${stringify(value)}`)
    .join("\n");
}

/**
 * @param {AbortSignal} signal
 * @param {Query} [old]
 */
function formFor(signal, old) {
  const name = h("input", {
    name: "name",
    value: old?.name,
    readonly: !!old,
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "off",
  });
  const description = h("input", { name: "description", value: old?.description?.replaceAll("\n", " "), autocomplete: "off" });
  const sql = editor({ id: "sql", required: true, placeholder: "SELECT sym, price FROM trades WHERE price > 100" });
  const example = "alert: {for: 5m}\nthrottle: {by: [sym], every: 1m}\nonce: true\nfrom: earliest";
  const settings = editor({ id: "settings", "aria-label": "Settings", placeholder: example });
  [sql.input.value, settings.input.value] = old ? [sqlOf(old), settingsOf(old)] : ["", ""];
  const more = h(
    "details",
    { open: settings.input.value !== "" },
    h("summary", {}, "Alert, throttle and other settings, as in a rule file"),
    settings.element,
  );
  const [submit, progress] = [
    h("button", { class: "primary" }, old ? "Save" : "Create"),
    h("span", { class: "muted", role: "status" }),
  ];
  const tried = trial(signal);
  const clear = () => {
    sql.clear();
    settings.clear();
  };

  const save = async (/** @type {string} */ body) => {
    const called = old?.name ?? name.value.trim();
    if (!old) await refuseTaken("query", called, signal);
    const answer = await send("PUT", url`v1/queries/${called}`, body);
    openSaved(form, answer, { kind: "query", outcome: `${called} is running`, href: url`#/queries/${called}`, signal });
  };
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    clear();
    submit.ariaDisabled = "true";
    fill(progress, "Saving…");
    // The field holds one line, so a description of several is kept unless it was edited.
    const told = description.value === description.defaultValue ? (old?.description ?? "") : description.value.trim();
    const head = definition(sql.input.value, { description: told });
    const settingsLine = head.split("\n").length;
    await save(head + settings.input.value).catch((error) => {
      if (signal.aborted) return;
      if (!(error?.line >= settingsLine) || settings.input.value === "") return sql.complain(error);
      more.open = true;
      settings.complain(error, settingsLine, 0);
    });
    submit.ariaDisabled = null;
    fill(progress);
  };
  const tryOut = () => {
    clear();
    if (sql.input.reportValidity()) tried.run(sql.input.value).catch((error) => sql.complain(error, 1, 0));
  };

  const form = h(
    "form",
    { class: "card stack", onsubmit },
    h("div", { class: "columns tight" }, field("Name", name), field("Description (optional)", description)),
    h(
      "div",
      { class: "field" },
      h("label", { for: "sql", class: "caption" }, "Query"),
      sql.element,
      h(
        "small",
        { class: "muted" },
        "A :parameter makes it a template, with an instance for each set of values. Ctrl+Enter saves.",
      ),
    ),
    more,
    h(
      "div",
      { class: "row" },
      submit,
      h("button", { type: "button", onclick: tryOut }, "Try it"),
      h("a", { class: "button quiet", href: old ? url`#/queries/${old.name}` : "#/queries" }, "Cancel"),
      progress,
    ),
  );
  clear();
  const element = h("div", { class: "with-aside" }, h("div", { class: "stack" }, form, tried.element), sources(signal));
  return { element, first: old ? sql.input : name };
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 * @param {string} [name] of the query to replace
 */
export async function showForm(root, { signal }, name) {
  const replacing = "A new text keeps its followers and its running instances, and starts from recent history.";
  fill(
    root,
    name ? heading(`Edit ${name}`, replacing) : heading("New query", "It runs from when it is created until it is deleted."),
  );
  try {
    const { element, first } = formFor(signal, name ? await get(url`v1/queries/${name}`, signal) : undefined);
    root.append(element);
    first.focus();
  } catch (error) {
    if (!signal.aborted) root.append(problem(error));
  }
}
