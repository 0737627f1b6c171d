// Repeats work for as long as a page is shown and someone can see it.

/**
 * Resolves after a time, or at once when the signal aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", wake);
  });
}

/** Resolves once the tab is in view. */
export async function visible() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/**
 * Runs a task now, and again after each pause, until the signal aborts. Runs never overlap, none starts in a hidden tab,
 * and a slow one lengthens the pause, so that the console leans less on a service that is busy.
 * @param {AbortSignal} signal
 * @param {number} pause in milliseconds
 * @param {() => Promise<void>} task
 * @param {(error: unknown) => void} report gets each run's error, or null
 * @returns {() => void} a function that cuts the pause short
 */
export function poll(signal, pause, task, report) {
  let hurry = new AbortController();
  signal.addEventListener("abort", () => hurry.abort());
  (async () => {
    for (await visible(); !signal.aborted; await visible()) {
      hurry = new AbortController();
      const began = performance.now();
      const error = await task().then(
        () => null,
        (thrown) => thrown,
      );
      if (!signal.aborted) report(error);
      await sleep(pause + Math.min(4 * (performance.now() - began), 4 * pause), hurry.signal);
    }
  })();
  return () => hurry.abort();
}
