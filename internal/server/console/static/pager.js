// Buttons that step through a list which the service gives a page at a time.
import { h } from "./dom.js";

/**
 * @param {string} things what is listed
 * @param {() => void} moved is called when another page is wanted
 */
export function pager(things, moved) {
  /** @type {string[]} where each page after the first begins, up to the one that is shown */
  let trail = [];
  /** @type {string | undefined} */
  let next;

  /** @param {string} label @param {() => unknown} move */
  const button = (label, move) => {
    const onclick = () => {
      if (self.ariaDisabled) return;
      move();
      offer(undefined);
      moved();
    };
    const self = h("button", { type: "button", "aria-label": `${label} ${things}`, onclick }, label);
    return self;
  };
  const [back, on] = [button("Previous", () => trail.pop()), button("Next", () => next && trail.push(next))];
  const place = h("span", { class: "muted" });
  const element = h("div", { class: "row", hidden: true }, back, on, place);

  /** Takes the `next` of the page that is shown. @param {string | undefined} given */
  const offer = (given) => {
    next = given;
    back.ariaDisabled = trail.length ? null : "true"; // one that was disabled outright would lose the focus
    on.ariaDisabled = next ? null : "true";
    place.textContent = `Page ${trail.length + 1}`;
    element.hidden = !next && trail.length === 0 && !element.contains(document.activeElement);
  };
  const rewind = () => {
    trail = [];
    offer(undefined);
  };
  return { element, offer, rewind, after: () => trail.at(-1) ?? "" };
}
