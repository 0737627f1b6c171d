// What the pages need in order to show a cluster.
import { get } from "./api.js";
import { fill, h } from "./dom.js";

/** A node says so in the page itself, as asking would be a failed request on a single machine. */
export const inCluster = document.documentElement.hasAttribute("data-cluster");

/**
 * Makes a choice of one partition, for what each has its own of. On a single machine it is hidden, and its value is "".
 * @param {AbortSignal} signal
 * @param {string | null} [wanted] the first choice, as an address gave it
 */
export function partitionField(signal, wanted) {
  const select = h("select", { name: "partition", "aria-label": "Partition", hidden: !inCluster });
  /** @param {number[]} numbers @param {number} chosen */
  const offer = (numbers, chosen) => {
    const options = numbers.map((n) => h("option", { value: n, selected: n === chosen }, `Partition ${n}`));
    fill(select, options);
  };
  if (inCluster) {
    const first = /^\d{1,3}$/.test(wanted ?? "") ? Number(wanted) : 0;
    offer([first], first);
    get("v1/cluster", signal).then(
      // One that there is not stays chosen, so that the service's refusal of it makes sense.
      ({ partitions }) => offer([...new Set([...partitions.keys(), first])], first),
      () => {}, // the page's own requests tell of the trouble
    );
  }
  return select;
}
