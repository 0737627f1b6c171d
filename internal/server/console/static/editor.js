// A field for SQL that shows an error where it lies. Its styles are in editor.css.
import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { stringify } from "./json.js";
import { problem } from "./parts.js";

const indent = "  ";

/**
 * Writes a definition for a PUT. The SQL comes first and as a block, so that a place in the body is one in the editor.
 * @param {string} sql
 * @param {Record<string, unknown>} settings those that are "" are left out
 */
export function definition(sql, settings) {
  const given = Object.entries(settings).filter(([, value]) => value !== "");
  const rest = given.map(([key, value]) => `${key}: ${stringify(value)}`);
  const lines = sql.replace(/\n$/, "").split("\n");
  // The last line break is kept or not as it was, since any other text would replace a query that has not changed.
  return [`sql: |2${sql.endsWith("\n") ? "+" : "-"}`, ...lines.map((line) => indent + line), ...rest, ""].join("\n");
}

/**
 * Leaves out what a refusal quotes of the body, which the user did not write as such.
 * @param {string} message
 */
const withoutBody = (message) => message.replace(/\n {2}.*\n +\^$/gm, "").replace(/^(body(:\d+)*: | {2})/gm, "");

/**
 * Makes an editor, for a form. Ctrl+Enter submits the form, and Tab leaves the field as it does any other.
 * @param {import("./dom.js").Attributes} attributes of its textarea
 */
export function editor(attributes) {
  const [shadow, trouble] = [h("pre", { "aria-hidden": "true" }), h("div")];
  const clear = () => {
    fill(shadow, `${input.value}\n`); // it lies under the field, and gives it its height
    fill(trouble);
    input.removeAttribute("aria-invalid");
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) input.form?.requestSubmit();
  };
  const input = h("textarea", { spellcheck: "false", autocapitalize: "off", oninput: clear, onkeydown, ...attributes });

  /** Marks the word at a place, which counts characters from 0. @param {number} line @param {number} column */
  const mark = (line, column) => {
    const lines = input.value.split("\n");
    const at = [...lines.slice(0, line), [...lines[line]].slice(0, column).join("")].join("\n").length;
    const word = input.value.slice(at).match(/^([\p{L}\p{N}_]+|.)?/u)?.[0] ?? "";
    fill(shadow, input.value.slice(0, at), h("mark", {}, word || " "), `${input.value.slice(at + word.length)}\n`);
    input.setAttribute("aria-invalid", "true");
    input.focus();
    input.setSelectionRange(at, at);
  };

  /**
   * Shows why a body was refused, which by default is one that `definition` wrote.
   * @param {unknown} error
   * @param {number} firstLine the line of the body, from 1, on which the editor's text began
   * @param {number} margin what it was indented by
   */
  const complain = (error, firstLine = 2, margin = indent.length) => {
    clear();
    if (!(error instanceof Refusal)) return fill(trouble, problem(error));
    const [line, column] = [(error.line ?? 0) - firstLine, Math.max((error.column ?? 0) - 1 - margin, 0)];
    const inSQL = line >= 0 && line < input.value.split("\n").length;
    if (inSQL) mark(line, column);
    const place = inSQL ? `Line ${line + 1}, column ${column + 1}: ` : "";
    fill(trouble, problem(new Refusal(error.status, { error: place + withoutBody(error.message) })));
  };
  return { element: h("div", { class: "stack" }, h("div", { class: "editor" }, shadow, input), trouble), input, clear, complain };
}
