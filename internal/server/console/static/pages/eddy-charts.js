// The last few minutes of the eddy.
import { chart } from "../chart.js";
import { fill, h, update } from "../dom.js";
import { card } from "../parts.js";
import { colour } from "../theme.js";
import { percent, routeName, shorten } from "./eddy-model.js";

/** @typedef {import("./eddy-model.js").Picture} Picture */
/** @typedef {import("./eddy-model.js").Route} Route */
/** @typedef {import("../vendor/uplot.js").default} Plot */

const seconds = (/** @type {{time: string}} */ { time }) => Date.parse(time) / 1000;

/**
 * Is a place for a chart, which is made anew when its series or its span change.
 * @param {AbortSignal} signal
 */
function frame(signal) {
  const element = h("div");
  /** @type {{key: string, ending: AbortController, chart: ReturnType<typeof chart>} | undefined} */
  let shown;
  signal.addEventListener("abort", () => shown?.ending.abort());
  /** @param {import("../chart.js").ChartOptions} options @param {number[]} times @param {(number | null)[][]} values */
  const set = (options, times, values) => {
    const key = JSON.stringify([options.series, options.span]);
    if (shown?.key !== key) {
      shown?.ending.abort();
      const ending = new AbortController();
      shown = { key, ending, chart: chart(ending.signal, { height: 170, ...options }) };
      fill(element, shown.chart.element);
    }
    shown.chart.set(times, ...values);
  };
  return { element, set };
}

/**
 * Draws a line at each move of an anchor, and a notch at each other change of route.
 * @param {import("./eddy-model.js").Change[]} changes
 * @param {Plot} plot
 */
function mark(changes, plot) {
  const { ctx, bbox } = plot;
  const [unit, moved, reordered] = [devicePixelRatio, colour("--series-2"), colour("--series-3")];
  ctx.save();
  for (const change of changes) {
    const x = plot.valToPos(seconds(change), "x", true);
    if (x < bbox.left) continue;
    if (change.kind === "anchor") {
      ctx.fillStyle = moved;
      ctx.fillRect(x - unit / 2, bbox.top, unit, bbox.height);
    } else {
      ctx.fillStyle = reordered;
      ctx.beginPath();
      ctx.moveTo(x - 4 * unit, bbox.top - 7 * unit);
      ctx.lineTo(x + 4 * unit, bbox.top - 7 * unit);
      ctx.lineTo(x, bbox.top);
      ctx.fill();
    }
  }
  ctx.restore();
}

/** @param {AbortSignal} signal */
export function charts(signal) {
  const [ratio, shares, rates] = [frame(signal), frame(signal), frame(signal)];
  let redraw = () => {};
  /** @type {import("./eddy-model.js").Change[]} */
  let changes = [];
  let chosen = ""; // until then, the chart follows the first route
  const picker = h("select", { "aria-label": "The route whose selectivities are shown" });
  picker.onchange = () => {
    chosen = picker.value;
    redraw();
  };
  const key = h(
    "p",
    { class: "muted eddy-marks" },
    h("span", { class: "moved" }, "an anchor moved"),
    h("span", { class: "reordered" }, "the order changed"),
  );
  const element = h(
    "div",
    { class: "eddy-charts" },
    card("Cost ratio", h("p", { class: "muted" }, "Cost paid over the best found. 1 is ideal."), ratio.element, key),
    card("Selectivity", picker, shares.element),
    card("Rates", h("p", { class: "muted" }, "Rows in and results out, each second."), rates.element),
  );

  /** @param {Picture} picture @param {Route[]} routes */
  const draw = (picture, routes) => {
    redraw = () => draw(picture, routes);
    const { history } = picture;
    const [times, span] = [history.map(seconds), [30, 60, 120].find((n) => history.length <= n) ?? 300];
    const marks = (/** @type {Plot} */ plot) => mark(changes, plot);
    changes = picture.changes;
    ratio.set(
      {
        label: "The cost ratio over time",
        series: [{ label: "Cost ratio" }],
        span,
        range: (_, most) => [1, Math.max(most * 1.1, 2)],
        draw: marks,
      },
      times,
      [history.map((p) => p.cost_ratio)],
    );
    rates.set(
      { label: "Rates over time", series: [{ label: "Rows" }, { label: "Results", colour: "--series-4" }], span },
      times,
      [history.map((p) => p.row_rate), history.map((p) => p.result_rate)],
    );

    const route = routes.find((r) => r.id === chosen) ?? routes[0];
    update(
      picker,
      routes.map((r) => h("option", { value: r.id }, `${r.source} → ${routeName(r)}`)),
    );
    picker.value = route.id;
    const modules = route.modules.slice(0, 6).sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
    const colours = [2, 1, 3, 4, 5, 6]; // an anchor has the colour that it has in the picture
    shares.set(
      {
        label: "The selectivity of the route's modules over time",
        series: modules.map((m, i) => ({
          label: m.kind === "anchor" ? "anchor" : shorten(m.name, route.source),
          colour: `--series-${colours[i]}`,
        })),
        span,
        format: percent,
        range: (_, most) => [0, Math.max(most, 1)],
      },
      times,
      modules.map((m) => history.map((p) => p.selectivity[route.id]?.[m.id] ?? null)),
    );
  };
  return { element, draw };
}
