// Numbers and times, for people.

const grouped = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Gives 1,234,567. @param {number | bigint} n */
export const count = (n) => grouped.format(n);

/** Gives 1.23M. @param {number} n */
export const compact = (n) => short.format(n);

/**
 * Gives "1 row" or "2 rows".
 * @param {number} n
 * @param {string} one
 */
export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

/** Gives a length of time in its largest unit, such as "250 ms" or "3.5 h". @param {number} milliseconds */
export function duration(milliseconds) {
  /** @type {[string, number][]} */
  const units = [
    ["d", 86_400_000],
    ["h", 3_600_000],
    ["min", 60_000],
    ["s", 1000],
  ];
  const [unit, size] = units.find(([, size]) => milliseconds >= size) ?? ["ms", 1];
  const n = milliseconds / size;
  return `${count(Number(n.toFixed(n < 10 ? 1 : 0)))} ${unit}`;
}

/** Gives one of the service's timestamps to the millisecond, still in UTC. @param {string} timestamp */
export function instant(timestamp) {
  return timestamp.replace(/T([\d:]+)\.?(\d{0,3})\d*Z$/, (_, time, fraction) => ` ${time}.${fraction.padEnd(3, "0")}Z`);
}

/** Gives a size in its largest unit, such as "512 B" or "3.5 MiB". @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.max(
    units.findLastIndex((_, i) => size >= 1024 ** i),
    0,
  );
  const n = size / 1024 ** power;
  return `${count(Number(n.toFixed(n < 10 ? 1 : 0)))} ${units[power]}`;
}
