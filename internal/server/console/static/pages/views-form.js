// The form that creates a view.
import { send, url } from "../api.js";
import { fill, h } from "../dom.js";
import { definition, editor } from "../editor.js";
import { field, heading, openSaved } from "../parts.js";
import { refuseTaken } from "./narrow.js";

/**
 * @param {string} label
 * @param {HTMLElement} box
 * @param {string} hint
 */
const choice = (label, box, hint) =>
  h("label", { class: "choice" }, box, h("span", {}, label, h("small", { class: "muted" }, hint)));

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function showForm(root, { signal }) {
  const name = h("input", { name: "name", required: true, pattern: ".*\\S.*", autocomplete: "off", spellcheck: "false" });
  const placeholder = "SELECT sym, sum(size) AS volume FROM trades OVER TIME(1m) GROUP BY sym";
  const sql = editor({ id: "sql", required: true, placeholder });
  const description = h("input", { name: "description", autocomplete: "off" });
  const retain = h("input", { name: "retain", placeholder: "for ever", autocomplete: "off" });
  const [live, stored, restart] = ["live", "stored", "restart"].map((name) => h("input", { name, type: "checkbox" }));
  live.checked = stored.checked = true;
  stored.onchange = () => retain.toggleAttribute("disabled", !stored.checked);
  const [submit, progress] = [
    h("button", { class: "primary" }, "Create the view"),
    h("span", { class: "muted", role: "status" }),
  ];

  const create = async () => {
    const called = name.value.trim();
    const body = definition(sql.input.value, {
      description: description.value.trim(),
      live: live.checked,
      output: stored.checked ? "stream" : "topic",
      retain: stored.checked ? retain.value.trim() : "",
      auto_restart: restart.checked,
    });
    await refuseTaken("view", called, signal);
    const answer = await send("PUT", url`v1/views/${called}`, body);
    openSaved(form, answer, { kind: "view", outcome: `${called} was created`, href: url`#/views/${called}`, signal });
  };
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    sql.clear();
    submit.ariaDisabled = "true";
    fill(progress, "Working through the history. This goes on if you leave.");
    await create().catch((error) => signal.aborted || sql.complain(error));
    submit.ariaDisabled = null;
    fill(progress);
  };
  const form = h(
    "form",
    { class: "card stack", onsubmit },
    h("div", { class: "columns" }, field("Name", name), field("Description (optional)", description)),
    h("div", { class: "field" }, h("label", { for: "sql", class: "caption" }, "Query"), sql.element),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        choice("Follow live rows", live, "Otherwise it completes once it has processed the history."),
        choice("Store the results", stored, "Otherwise it is a topic, which only publishes them."),
        choice("Rebuild automatically", restart, "At each start of the service, and after a failure."),
      ),
      field("Keep each result for", retain, "Such as 12h or 30d."),
    ),
    h("div", { class: "row" }, submit, h("a", { class: "button", href: "#/views" }, "Cancel"), progress),
  );
  fill(root, heading("New view", "It starts from the earliest history that its streams retain."), form);
  name.focus();
}
