// The rates of a cluster's partitions.

/** @typedef {import("./cluster.js").Partition} Partition */

// A count moves only with its owner's heartbeats, so the rise between two readings would jump between none and double.
const span = 10_000;
const shortestSpan = 2000;

export class RowRates {
  /** @type {Map<number, {epoch: number, rows: number, at: number}[]>} the readings of the last span, under the present owner */
  #readings = new Map();

  /** @param {Partition[]} partitions */
  read(partitions, at = performance.now()) {
    const earlier = this.#readings;
    this.#readings = new Map();
    for (const { partition, state, epoch, rows } of partitions) {
      if (state !== "serving") continue;
      // A new owner shows no rows until its first report, and the step from there to all that it loaded is no rate.
      const kept = (earlier.get(partition) ?? []).filter(
        (r) => r.epoch === epoch && at - r.at <= span && r.rows <= rows && (r.rows > 0 || rows === 0),
      );
      this.#readings.set(partition, [...kept, { epoch, rows, at }]);
    }
  }

  /** Returns the rows that some partitions accept in a second, or null until the readings tell. @param {Partition[]} partitions */
  of(partitions) {
    const known = partitions.flatMap(({ partition }) => {
      const readings = this.#readings.get(partition) ?? [];
      const [first, last] = [readings[0], readings.at(-1)];
      return last && last.at - first.at >= shortestSpan ? [((last.rows - first.rows) * 1000) / (last.at - first.at)] : [];
    });
    return known.length ? known.reduce((a, b) => a + b) : null;
  }
}
