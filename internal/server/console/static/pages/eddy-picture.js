// Draws the eddy. Each box and pipe keeps its element from one picture to the next, so it slides when the route changes.
import { h, svg, update } from "../dom.js";
import { compact, plural } from "../format.js";
import { layOut, onlyFeeds } from "./eddy-layout.js";
import { brief, freshChanges, kinds, percent, perSecond, routeName, shorten } from "./eddy-model.js";

/** @typedef {import("./eddy-model.js").Picture} Picture */
/** @typedef {import("./eddy-model.js").Route} Route */
/** @typedef {import("./eddy-layout.js").Rect} Rect */
/** @typedef {{key: string, class: string, at?: Rect, content: import("../dom.js").Leaf[]}} Sprite */

/** @param {AbortSignal} signal */
export function drawing(signal) {
  const [pipes, boxes] = [layer(), layer()];
  const label = "The routes through the eddy. The table of modules, further down, has the same figures.";
  const image = svg("svg", { role: "img", "aria-label": label, height: 0 }, pipes.element, boxes.element);
  const element = h("div", { class: "eddy-picture" }, image);
  let redraw = () => {};

  /** @param {Picture} picture @param {Route[]} routes */
  const draw = (picture, routes) => {
    redraw = () => draw(picture, routes);
    if (element.clientWidth === 0 || routes.length === 0) return;
    const { height, lanes, pool, results } = layOut(routes, element.clientWidth);
    const most = Math.max(...routes.flatMap((r) => r.flows.map((f) => f.rate)), 1);
    image.setAttribute("height", String(height));
    pipes.set([
      ...(pool ? [{ key: "pool", class: "eddy-pool", content: [svg("rect", { ...pool, rx: 18 })] }] : []),
      ...lanes.flatMap((lane) => lane.pipes.map((p) => pipe(p, most))),
    ]);
    boxes.set(lanes.flatMap((lane) => [title(picture, lane), ...stops(picture, lane, results)]));
  };
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => redraw()));
  sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());
  return { element, draw };
}

/** Makes a group whose children are known by their keys. */
function layer() {
  const element = svg("g");
  /** @type {Map<string, SVGGElement>} */
  let known = new Map();
  /** @param {Sprite[]} sprites */
  const set = (sprites) => {
    const old = known;
    known = new Map();
    for (const sprite of sprites) {
      const g = known.get(sprite.key) ?? old.get(sprite.key) ?? svg("g");
      g.setAttribute("class", sprite.class);
      if (sprite.at) g.style.transform = `translate(${sprite.at.x}px, ${sprite.at.y}px)`;
      update(g, sprite.content);
      if (!g.parentNode) element[sprite.key === "pool" ? "prepend" : "append"](g);
      known.set(sprite.key, g);
    }
    for (const [key, g] of old) if (!known.has(key)) g.remove();
  };
  return { element, set };
}

/**
 * Cuts a text to about a width, since SVG does not.
 * @param {string} text
 * @param {number} width
 */
function fit(text, width, letter = 7.6) {
  const letters = [...text];
  const room = Math.max(Math.floor(width / letter), 2);
  return letters.length <= room ? text : `${letters.slice(0, room - 1).join("")}…`;
}

/**
 * The width follows the cube root of the rate, so that a trickle shows beside a flood.
 * @param {import("./eddy-layout.js").Pipe} pipe
 * @param {number} most the greatest rate
 * @returns {Sprite}
 */
function pipe({ key, path, rate, label }, most) {
  const share = Math.cbrt(rate / most);
  const width = label ? 3 + 17 * share : 2 + 6 * share;
  const density = share > 0.6 ? "dense" : share > 0.25 ? "medium" : "sparse";
  return {
    key,
    class: rate > 0 ? `eddy-flow ${density}` : "eddy-flow idle",
    content: [
      svg("path", { class: "pipe", d: path, "stroke-width": rate > 0 ? width : 1.5 }),
      rate > 0 && svg("path", { class: "tuples", d: path, "stroke-width": Math.min(2.5 + width / 5, width + 1) }),
      rate > 0 && label && svg("text", { x: label.x, y: label.y, "text-anchor": label.align }, perSecond(rate)),
    ],
  };
}

/**
 * @param {Picture} picture
 * @param {import("./eddy-layout.js").Lane} lane
 * @returns {Sprite}
 */
function title(picture, { route, title: at }) {
  const changes = freshChanges(picture, route);
  const move = changes.findLast((c) => c.kind === "anchor" && c.from[0] !== c.to[0]);
  const news = move ? `anchor moved from ${shorten(move.from[0], route.source)}` : changes.length > 0 && "route changed";
  const size = onlyFeeds(route) ? "" : plural(route.slots, "query", "queries");
  const twoLines = at.height > 0;
  return {
    key: `${route.id} title`,
    class: "eddy-title",
    at,
    content: [
      svg(
        "text",
        {},
        svg("tspan", { class: "name" }, fit(routeName(route), twoLines ? at.width : at.width - 480)),
        svg("tspan", twoLines ? { x: 0, dy: 18 } : { dx: 10 }, twoLines && news ? "" : size),
        svg(
          "tspan",
          { class: "news", ...(twoLines ? { x: 0, y: 18 } : { dx: 10 }) },
          news && fit(news, twoLines ? at.width : 280, 7),
        ),
      ),
      !twoLines && svg("text", { x: at.width, "text-anchor": "end" }, perSecond(route.match_rate).replace("/s", " matches/s")),
    ],
  };
}

/**
 * @param {Picture} picture
 * @param {import("./eddy-layout.js").Lane} lane
 * @param {Rect} [results] if the routes share that box and their sources
 * @returns {Sprite[]}
 */
function stops(picture, { route, places }, results) {
  const changes = freshChanges(picture, route);
  return [...places].map(([id, at]) => {
    const key = `${route.id} ${id}`;
    const module = route.modules.find((m) => m.id === id);
    if (module) {
      const changed = changes.some((c) => (c.kind === "anchor") === (module.kind === "anchor"));
      const state = `${changed ? " changed" : ""}${module.in_rate > 0 ? "" : " idle"}`;
      return { key, at, class: `eddy-box ${module.kind}${state}`, content: moduleBox(picture, route, module, at) };
    }
    if (id === "more") return terminal(key, at, `${route.more_modules} more`, "not shown");
    if (id === "source") {
      const source = picture.sources.find((s) => s.name === route.source);
      const note = source?.kind === "stream" ? perSecond(source.rate).replace("/s", " rows/s") : plural(source?.rows ?? 0, "row");
      return terminal(results ? `source ${route.source}` : key, at, route.source, note);
    }
    if (at === results) return terminal("results", at, "Results", perSecond(picture.result_rate));
    if (onlyFeeds(route)) return terminal(key, at, "Operator", "to (derived)");
    return terminal(key, at, "Results", perSecond(route.match_rate).replace("/s", " matches/s"));
  });
}

/**
 * Is a box that is no module.
 * @param {string} key
 * @param {Rect} at
 * @param {string} name
 * @param {string} note
 * @returns {Sprite}
 */
function terminal(key, at, name, note) {
  const [x, y] = [at.width / 2, at.height / 2];
  const content = [
    svg("title", {}, name),
    svg("rect", { class: "frame", width: at.width, height: at.height, rx: 10 }),
    svg("text", { class: "name", x, y: y - 3 }, fit(name, at.width - 12)),
    svg("text", { x, y: y + 13 }, note),
  ];
  return { key, at, class: "eddy-box terminal", content };
}

/**
 * @param {Picture} picture
 * @param {Route} route
 * @param {import("./eddy-model.js").Module} module
 * @param {Rect} at
 */
function moduleBox(picture, route, { name, kind, selectivity, cost_seconds }, { width, height }) {
  const [left, right] = [9, width - 9];
  const held = kind === "stem" && width >= 125 && picture.sources.find((s) => s.name === name);
  const verb = width >= 150 && (selectivity ?? 0) <= 1 ? "passes " : "";
  return [
    svg("title", {}, `${kinds[kind]} ${name}`),
    svg("rect", { class: "frame", width, height, rx: 8 }),
    svg("text", { class: "kind", x: left, y: 15 }, kinds[kind]),
    svg("text", { x: right, y: 15, "text-anchor": "end" }, held && `${compact(held.rows)} rows`),
    svg("text", { class: "name", x: left, y: 31 }, fit(shorten(name, route.source), right - left + 4)),
    svg("text", { class: "share", x: left, y: 47 }, selectivity === null ? "not yet used" : verb + percent(selectivity)),
    svg("text", { x: right, y: 47, "text-anchor": "end" }, cost_seconds !== null && brief(cost_seconds)),
    svg("rect", { class: "gauge", x: left, y: 52, width: right - left, height: 3, rx: 1.5 }),
    svg("rect", { class: "level", x: left, y: 52, width: (right - left) * Math.min(selectivity ?? 0, 1), height: 3, rx: 1.5 }),
  ];
}
