// The frame around the pages, and the router. An address is #/SECTION/PART/…?PARAMETERS.
import { fill, h, update } from "./dom.js";
import * as alerts from "./pages/alerts.js";
import * as cluster from "./pages/cluster.js";
import * as connectors from "./pages/connectors.js";
import * as eddy from "./pages/eddy.js";
import * as queries from "./pages/queries.js";
import * as streams from "./pages/streams.js";
import * as views from "./pages/views.js";
import { inCluster } from "./partitions.js";
import { empty, problem } from "./parts.js";
import { poll } from "./poll.js";
import { themeButton } from "./theme.js";
import { signOut, token } from "./token.js";

/**
 * What a page is given.
 * @typedef {object} Context
 * @property {AbortSignal} signal aborts when the page is left
 * @property {string[]} parts the address after its section, unescaped
 * @property {URLSearchParams} params
 * @property {(pause: number, task: () => Promise<void>) => () => void} poll repeats a task while the page is in view, and
 *   shows its error above the page. It returns a function that runs the task again at once.
 */

/** @typedef {{show: (root: HTMLElement, context: Context) => void}} Page */

/**
 * The first is the home page.
 * @type {{path: string, title: string, page: Page}[]}
 */
const sections = [
  // One to a line, in the order of the bar.
  { path: "eddy", title: "Eddy", page: eddy },
  { path: "queries", title: "Queries", page: queries },
  { path: "views", title: "Views", page: views },
  { path: "streams", title: "Streams", page: streams },
  { path: "alerts", title: "Alerts", page: alerts },
  { path: "connectors", title: "Connectors", page: connectors },
  ...(inCluster ? [{ path: "cluster", title: "Cluster", page: cluster }] : []),
];

/** @type {Page} */
const nowhere = {
  show: (root) => fill(root, empty("There is no such page", h("a", { href: "#/" }, "Go to the first page"))),
};

const nav = h("nav", { "aria-label": "Sections" });
const main = h("main", { tabindex: -1 });
let leaving = new AbortController();

function readAddress() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const params = new URLSearchParams(query.join("?"));
  try {
    const [first = sections[0].path, ...parts] = path.split("/").filter(Boolean).map(decodeURIComponent);
    return { section: sections.find((s) => s.path === first), parts, params };
  } catch {
    return { parts: [], params }; // a stray % names no page
  }
}

function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { section, parts, params } = readAddress();
  document.title = [parts[0], section?.title, "eddyq"].filter(Boolean).join(" · ");
  const links = sections.map((s) => h("a", { href: `#/${s.path}`, "aria-current": s === section && "page" }, s.title));
  update(nav, links);
  nav.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" }); // a phone has no room for them all

  const [trouble, root] = [h("div", { class: "trouble" }), h("div", { class: "stack" })];
  /** @type {Map<unknown, unknown>} */
  const errors = new Map();
  /** @param {unknown} task @param {unknown} error */
  const report = (task, error) => {
    const first = [...errors.set(task, error).values()].find(Boolean);
    update(trouble, first ? problem(first) : null);
  };
  fill(main, trouble, root);
  (section?.page ?? nowhere).show(root, {
    signal,
    parts,
    params,
    poll: (pause, task) => poll(signal, pause, task, (error) => report(task, error)),
  });
}

const leave = h("button", { class: "quiet", hidden: !token(), onclick: signOut }, "Sign out");
addEventListener("tokenchange", () => leave.removeAttribute("hidden"));
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
});
document.body.append(
  h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the page"),
  h(
    "header",
    { class: "bar" },
    h("a", { class: "brand", href: "#/" }, h("img", { src: "console/icon.svg", alt: "" }), "eddyq"),
    nav,
    h("div", { class: "row" }, leave, themeButton()),
  ),
  main,
);
route();
