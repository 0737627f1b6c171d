// Where the picture's boxes and pipes go. Routes run from left to right if they fit, and otherwise downward.

/** @typedef {import("./eddy-model.js").Route} Route */
/** @typedef {{x: number, y: number, width: number, height: number}} Rect */
/** @typedef {{key: string, path: string, rate: number, label?: {x: number, y: number, align: string}}} Pipe */

/**
 * @typedef {object} Lane
 * @property {Route} route
 * @property {Rect} title
 * @property {Map<string, Rect>} places by "source", a module's id, "more" and "done", in that order
 * @property {Pipe[]} pipes
 */

/**
 * @typedef {object} Layout
 * @property {number} height
 * @property {Lane[]} lanes
 * @property {Rect} [pool] around the modules; only where routes run across, and share their sources and the results
 * @property {Rect} [results]
 */

const end = 104; // the width of a source, and of the results
const inlet = 62; // between a source and the first module
const outlet = 34;
const gap = 50;
const pitch = 112; // from one route to the next

/** @param {Route} route */
const stops = (route) => [...route.modules.map((m) => m.id), ...(route.more_modules ? ["more"] : [])];

/** Tells whether all of a route's matches go to operators, and none straight to the results. @param {Route} route */
export const onlyFeeds = (route) => route.feeds_operator && route.queries.length === 0;

/**
 * @param {Route[]} routes
 * @param {number} width
 * @returns {Layout}
 */
export function layOut(routes, width) {
  return routes.every((route) => boxWidth(route, width) >= 96) ? across(routes, width) : down(routes, width);
}

/**
 * Returns the width of a route's modules, if it runs across.
 * @param {Route} route
 * @param {number} width
 */
function boxWidth(route, width) {
  const boxes = stops(route).length + Number(onlyFeeds(route));
  return Math.min((width - 2 * end - inlet - outlet) / boxes - gap, 170);
}

/**
 * Returns a route's flows, with one of no tuples between any neighbours that have none, so that an idle route is still drawn.
 * @param {Route} route
 */
function hops(route) {
  const order = ["source", ...stops(route), "done"];
  const rate = (/** @type {string} */ from, /** @type {string} */ to) =>
    route.flows.find((f) => f.from === from && f.to === to)?.rate;
  return [
    ...route.flows
      .filter((f) => order.indexOf(f.to) !== order.indexOf(f.from) + 1)
      .map((f) => ({ ...f, key: `${route.id} ${f.from} ${f.to}`, direct: false })),
    ...order
      .slice(1)
      .map((to, i) => ({ from: order[i], to, rate: rate(order[i], to) ?? 0, key: `${route.id} ${i}`, direct: true })),
  ];
}

/**
 * @param {Route[]} unsorted
 * @param {number} width
 * @returns {Layout}
 */
function across(unsorted, width) {
  const sources = [...new Set(unsorted.map((r) => r.source))];
  const routes = sources.flatMap((source) => unsorted.filter((r) => r.source === source));
  const [height, left, tall] = [routes.length * pitch + 16, end + inlet, 62];
  const top = (/** @type {number} */ lane) => 42 + lane * pitch;
  const results = { x: width - end, y: top(0), width: end - 1, height: top(routes.length - 1) + tall - top(0) };

  const lanes = routes.map((route, i) => {
    const [first, last] = [
      routes.findIndex((r) => r.source === route.source),
      routes.findLastIndex((r) => r.source === route.source),
    ];
    const box = boxWidth(route, width);
    const at = (/** @type {number} */ n) => ({ x: left + n * (box + gap), y: top(i), width: box, height: tall });
    const places = new Map([["source", { x: 1, y: top(first), width: end - 1, height: top(last) + tall - top(first) }]]);
    for (const [n, id] of stops(route).entries()) places.set(id, at(n));
    places.set("done", onlyFeeds(route) ? at(places.size - 1) : results);

    const [middle, bottom] = [top(i) + tall / 2, top(i) + tall];
    const pipes = hops(route).map(({ from, to, key, rate, direct }) => {
      const [a, b] = [places.get(from) ?? results, places.get(to) ?? results];
      const start = a.x + a.width;
      if (direct) {
        const x = start + (from === "source" ? inlet / 2 + 4 : gap / 2);
        return { key, rate, path: `M${start} ${middle}H${b.x}`, label: { x, y: middle - 15, align: "middle" } };
      }
      // One that skips or goes back passes under the boxes.
      const leave =
        from === "source"
          ? `M${start} ${bottom - 8}Q${start + 8} ${bottom + 11} ${start + 30} ${bottom + 11}`
          : turnDown(a, b, bottom);
      const x = b.x + b.width / 2 - 12 * Math.sign(b.x - a.x);
      const arrive =
        b === results
          ? `H${b.x - 30}Q${b.x - 8} ${bottom + 11} ${b.x} ${bottom - 8}`
          : `H${x - 11 * Math.sign(b.x - a.x)}Q${x} ${bottom + 11} ${x} ${bottom}`;
      return { key, rate, path: leave + arrive };
    });
    return { route, places, pipes, title: { x: left, y: top(i) - 10, width: results.x - outlet - left, height: 0 } };
  });
  return { height, lanes, results, pool: { x: end + 12, y: 1, width: width - 2 * end - 24, height: height - 2 } };
}

/**
 * Begins a path that leaves the bottom of one box toward another.
 * @param {Rect} a
 * @param {Rect} b
 * @param {number} bottom
 */
function turnDown(a, b, bottom) {
  const way = Math.sign(b.x - a.x);
  const x = a.x + a.width / 2 + 12 * way;
  return `M${x} ${bottom}Q${x} ${bottom + 11} ${x + 11 * way} ${bottom + 11}`;
}

/**
 * @param {Route[]} routes
 * @param {number} width
 * @returns {Layout}
 */
function down(routes, width) {
  const columns = Array.from({ length: Math.max(Math.min(Math.floor(width / 250), routes.length), 1) }, () => 0);
  const [share, tall, step] = [Math.min(width / columns.length, 400), 62, 30];
  const lanes = routes.map((route) => {
    const column = columns.indexOf(Math.min(...columns));
    const [x, wide] = [column * share + 1, share - 26];
    const title = { x, y: columns[column] + 16, width: wide, height: 20 };
    /** @type {Map<string, Rect>} */
    const places = new Map();
    let y = title.y + 30;
    for (const id of ["source", ...stops(route), "done"]) {
      const height = id === "source" || id === "done" ? 46 : tall;
      places.set(id, { x, y, width: wide, height });
      y += height + step;
    }
    columns[column] = y;
    const pipes = hops(route).map(({ from, to, key, rate, direct }) => {
      const [a, b] = [places.get(from) ?? title, places.get(to) ?? title];
      const [middle, side, bottom] = [x + wide / 2, x + wide, a.y + a.height];
      return direct
        ? { key, rate, path: `M${middle} ${bottom}V${b.y}`, label: { x: middle + 18, y: bottom + 19, align: "start" } }
        : { key, rate, path: `M${side} ${a.y + 30}C${side + 24} ${a.y + 30} ${side + 24} ${b.y + 18} ${side} ${b.y + 18}` };
    });
    return { route, places, pipes, title };
  });
  return { height: Math.max(...columns) - step + 2, lanes };
}
