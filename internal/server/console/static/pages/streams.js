// The streams, with their rates and watermarks.
import { get } from "../api.js";
import { chart } from "../chart.js";
import { fill, h, update } from "../dom.js";
import { count, instant } from "../format.js";
import { card, empty, heading, table } from "../parts.js";
import { Rates } from "../rates.js";

/** @typedef {{name: string, status: {accepted: number, watermark: string | null}}} Stream */

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function show(root, { signal, poll }) {
  const [list, rates] = [h("div"), new Rates()];
  const flow = chart(signal, { label: "Rows a second", series: [{ label: "All streams" }] });
  fill(root, heading("Streams", "What comes in."), card("Rows a second", flow.element), card("Streams", list));
  /** @type {import("../parts.js").Column<Stream>[]} */
  const columns = [
    { title: "Name", cell: (s) => s.name },
    { title: "Accepted", class: "number", cell: (s) => count(s.status.accepted) },
    { title: "Watermark", cell: (s) => s.status.watermark && instant(s.status.watermark) },
  ];
  poll(1000, async () => {
    /** @type {{streams: Stream[]}} */
    const { streams } = await get("v1/streams", signal);
    const accepted = streams.reduce((sum, s) => sum + s.status.accepted, 0);
    flow.add(Date.now() / 1000, rates.of("all", accepted));
    update(list, streams.length ? table("Streams", columns, streams) : empty("No streams yet", "Declare one in the rule file."));
  });
}
