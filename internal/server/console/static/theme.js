// Light or dark: as the system has it, until the user chooses. The window gets the event "themechange".
import { h } from "./dom.js";

const key = "eddyq theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");
const theme = () => localStorage.getItem(key) ?? systemTheme();
const otherTheme = () => (theme() === "dark" ? "light" : "dark");

/** Applies the theme, and returns the button that changes it. */
export function themeButton() {
  const apply = () => {
    document.documentElement.dataset.theme = theme();
    button.title = button.ariaLabel = `Switch to the ${otherTheme()} theme`;
    dispatchEvent(new Event("themechange"));
  };
  const onclick = () => {
    if (otherTheme() === systemTheme()) localStorage.removeItem(key);
    else localStorage.setItem(key, otherTheme());
    apply();
  };
  const button = h("button", { class: "quiet", id: "theme", onclick }, h("span", { class: "half-moon" }));
  system.addEventListener("change", apply);
  apply();
  return button;
}

/**
 * Returns what a colour variable such as "--series-1" stands for now, for a canvas.
 * @param {string} variable
 */
export function colour(variable) {
  const probe = document.body.appendChild(h("span", { hidden: true }));
  probe.style.color = `var(${variable})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}
