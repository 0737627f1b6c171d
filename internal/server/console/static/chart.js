// A line chart over time, which follows its container's width and the theme.
import { h } from "./dom.js";
import { compact } from "./format.js";
import { colour } from "./theme.js";
import uPlot from "./vendor/uplot.js";

/**
 * @typedef {object} ChartOptions
 * @property {string} label what it shows, for a screen reader
 * @property {{label: string, colour?: string, dash?: number[]}[]} series a colour is a variable, by default "--series-N"
 * @property {number} [height] in pixels
 * @property {number} [span] the seconds that are shown, up to the latest point
 * @property {(value: number) => string} [format]
 * @property {(least: number, most: number) => [number, number]} [range] of the values' axis, which by default starts at 0
 * @property {(plot: uPlot) => void} [draw] draws over the lines
 */

/** @param {number} seconds since 1970 */
const timeOfDay = (seconds) => `${new Date(seconds * 1000).toISOString().slice(11, 19)}Z`;

/**
 * Makes a chart, which lasts until the signal aborts. Times are in seconds since 1970.
 * @param {AbortSignal} signal
 * @param {ChartOptions} options
 */
export function chart(signal, { label, series, height = 180, span = 120, format = compact, range, draw }) {
  const element = h("div", { class: "chart", role: "group", "aria-label": label });
  const ink = (/** @type {string} */ variable) => () => colour(variable);
  const axis = { stroke: ink("--muted"), font: "11px system-ui, sans-serif", ticks: { show: false } };
  /** @type {[number[], ...(number | null)[][]]} */
  let data = [[], ...series.map(() => [])];
  /** The legend has the latest values, unless the pointer picks others. @param {number} column @param {number | null} at */
  const shown = (column, at, write = format) => {
    const value = data[column].at(at ?? -1);
    return value == null ? "–" : write(value);
  };
  const plot = new uPlot(
    {
      width: 300,
      height,
      padding: [10, 8, 0, 0],
      cursor: { y: false, drag: { x: false } },
      hooks: { draw: draw ? [draw] : [] },
      scales: {
        x: {
          range: () => {
            const latest = data[0].at(-1) ?? Date.now() / 1000;
            return [latest - span, latest];
          },
        },
        y: { range: (_, least, most) => range?.(least ?? 0, most ?? 0) ?? [0, most > 0 ? most * 1.15 : 1] },
      },
      axes: [
        { ...axis, size: 28, space: 90, grid: { show: false }, values: (_, ticks) => ticks.map(timeOfDay) },
        { ...axis, size: 48, grid: { stroke: ink("--line"), width: 1 }, values: (_, ticks) => ticks.map((t) => format(t)) },
      ],
      series: [
        { label: "At", value: (_, __, column, at) => shown(column, at, timeOfDay) },
        ...series.map((s, i) => ({
          label: s.label,
          stroke: ink(s.colour ?? `--series-${(i % 6) + 1}`),
          dash: s.dash,
          width: 2,
          points: { show: false },
          value: /** @type {uPlot.Series.Value} */ ((_, __, column, at) => shown(column, at)),
        })),
      ],
    },
    data,
    element,
  );
  // Resizing within the observer's own call would make it report a loop.
  const resize = () => !signal.aborted && element.clientWidth > 0 && plot.setSize({ width: element.clientWidth, height });
  const sizes = new ResizeObserver(() => requestAnimationFrame(resize));
  sizes.observe(element);
  addEventListener("themechange", () => plot.redraw(), { signal });
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    plot.destroy();
  });

  /** Replaces all the points. @param {number[]} times @param {...(number | null)[]} values one list for each series */
  const set = (times, ...values) => {
    data = [times, ...values];
    plot.setData(data);
  };
  /** Adds a point to each series, and forgets those out of sight. @param {number} time @param {...(number | null)} values */
  const add = (time, ...values) => {
    const kept = (/** @type {unknown} */ _, /** @type {number} */ i) => data[0][i] >= time - span && data[0][i] < time;
    set([...data[0].filter(kept), time], ...values.map((value, i) => [...data[i + 1].filter(kept), value]));
  };
  return { element, set, add };
}
