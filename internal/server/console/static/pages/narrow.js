// Fields that narrow a list. The service does the searching, as a list may be far too long to fetch.
import { get, Refusal } from "../api.js";
import { h } from "../dom.js";

const mostListed = 200;

/**
 * Keeps a field's value in the address, so that a reload, a link or the way back finds the same list.
 * @template {HTMLInputElement | HTMLSelectElement} Field
 * @param {Field} field whose name is the parameter's
 * @param {URLSearchParams} params
 * @param {() => void} changed
 */
export function remembered(field, params, changed) {
  field.value = params.get(field.name) ?? "";
  field.addEventListener("input", () => {
    remember(field, params);
    changed();
  });
  return field;
}

/**
 * Puts a field's value in the address.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {URLSearchParams} params
 */
export function remember(field, params) {
  if (field.value) params.set(field.name, field.value);
  else params.delete(field.name);
  history.replaceState(null, "", `${location.hash.split("?")[0] || "#/"}${params.size ? `?${params}` : ""}`);
}

/**
 * @param {string} name
 * @param {string} label
 */
export const searchField = (name, label) => h("input", { type: "search", name, "aria-label": label, placeholder: label });

/** Gives a glob that matches only this text. @param {string} text */
export const literally = (text) => text.replace(/[\\*?[]/g, "\\$&");

/** Gives a glob for the names that contain a text. @param {string} text */
export const containing = (text) => `*${literally(text.trim())}*`;

/**
 * Fetches the first definitions of a kind whose names contain a text, and a note if there are more.
 * @param {"streams" | "tables" | "windows" | "views"} kind
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<{items: any[], more: import("../dom.js").Leaf}>}
 */
export async function definitions(kind, text, signal) {
  const page = await get(`v1/${kind}?limit=${mostListed}&name=${encodeURIComponent(containing(text))}`, signal);
  const more =
    page.next && h("p", { class: "muted" }, `These are the first ${mostListed} ${kind}. Search by name for the others.`);
  return { items: page[kind], more };
}

/**
 * Throws if a name is in use. A PUT would replace what has it, which is not what a form for a new one says that it does.
 * @param {"query" | "view"} kind
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function refuseTaken(kind, name, signal) {
  const [list, remedy] = kind === "view" ? ["views", "drop"] : ["queries", "edit"];
  const [taken] = (await get(`v1/${list}?limit=1&name=${encodeURIComponent(literally(name))}`, signal))[list];
  if (!taken) return;
  throw new Refusal(409, {
    error: `There is already a ${kind} named “${taken.name}”. Choose another name, or ${remedy} that one.`,
  });
}
