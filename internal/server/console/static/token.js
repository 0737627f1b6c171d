// The bearer token, which lasts as long as the tab, and the form that asks for it.
import { h } from "./dom.js";

const key = `eddyq token ${location.pathname}`; // several services may share a host, behind prefixes

export const token = () => sessionStorage.getItem(key) ?? "";

export function signOut() {
  sessionStorage.removeItem(key);
  location.reload(); // so that nothing which the token read stays on the page
}

/** @type {Promise<void> | undefined} */
let asking;

/**
 * Asks for a token, over the page, so that a draft is not lost. All who ask meanwhile wait for the one form.
 * @param {string} complaint what was wrong with the last token, if anything
 */
export function signIn(complaint) {
  asking ??= new Promise((resolve) => {
    const input = h("input", {
      id: "token",
      type: "password",
      required: true,
      autocomplete: "off",
      pattern: String.raw`\s*[!-~]+\s*`,
      title: "A token has only letters, digits and -._~+/=",
    });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      sessionStorage.setItem(key, input.value.trim());
      dispatchEvent(new Event("tokenchange"));
      dialog.close();
    };
    const onclose = () => {
      dialog.remove();
      asking = undefined;
      resolve();
    };
    const dialog = h(
      "dialog",
      { "aria-labelledby": "sign-in", onclose },
      h(
        "form",
        { class: "stack", onsubmit },
        h("h2", { id: "sign-in" }, "Sign in"),
        h(
          "p",
          { class: "muted" },
          "Give a token from the service's tokens file: with the role read to look, or admin to make changes.",
        ),
        complaint ? h("p", { class: "notice bad", role: "alert" }, complaint) : null,
        h("label", { class: "field" }, "Token", input),
        h("button", { class: "primary" }, "Sign in"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
