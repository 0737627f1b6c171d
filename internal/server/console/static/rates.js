// Rates, from counts that only rise.

/** Remembers the last reading of each count. */
export class Rates {
  /** @type {Map<string, {count: number, at: number}>} */
  #last = new Map();

  /**
   * Returns the rise in a second since the last reading. It is null at the first, and where the count began again.
   * @param {string} name
   * @param {number} count
   */
  of(name, count) {
    const [last, at] = [this.#last.get(name), performance.now()];
    this.#last.set(name, { count, at });
    return last && count >= last.count && at > last.at ? ((count - last.count) * 1000) / (at - last.at) : null;
  }
}
