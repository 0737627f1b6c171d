// The rates of some streams, and a chart of their sums.
import { chart } from "../chart.js";
import { compact } from "../format.js";
import { card } from "../parts.js";
import { Rates } from "../rates.js";

/** @type {{key: "accepted" | "late" | "rejected", label: string, colour: string, dash?: number[]}[]} */
const series = [
  { key: "accepted", label: "Accepted", colour: "--series-1" },
  { key: "late", label: "Late", colour: "--series-2", dash: [6, 4] },
  { key: "rejected", label: "Rejected", colour: "--series-5", dash: [2, 4] },
];

/** @param {number | null | undefined} rate */
export const perSecond = (rate) => (rate == null ? "–" : compact(rate));

export class Flow {
  #counts = new Rates();
  /** @type {Map<string, number | null>} */
  #accepted = new Map();
  #chart;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#chart = chart(signal, { label: "Rows a second", series, height: 150, span: 60 });
    this.element = card("Rows a second", this.#chart.element);
    this.element.hidden = true;
  }

  /** Takes a reading. Each stream has its own rates, so one that comes or goes makes no spike. @param {import("./streams-one.js").Source[]} streams */
  read(streams) {
    const rates = series.map(({ key }) => streams.map((s) => this.#counts.of(`${key} ${s.name}`, s.status[key])));
    this.#accepted = new Map(streams.map((s, i) => [s.name, rates[0][i]]));
    this.#chart.add(Date.now() / 1000, ...rates.map(sum));
    this.element.hidden = streams.length === 0;
  }

  /** Returns the rows that a stream accepted in a second, once two readings have told. @param {string} name */
  rate(name) {
    return this.#accepted.get(name);
  }
}

/** @param {(number | null)[]} rates */
function sum(rates) {
  const known = rates.filter((rate) => rate !== null);
  return known.length ? known.reduce((a, b) => a + b) : null;
}
