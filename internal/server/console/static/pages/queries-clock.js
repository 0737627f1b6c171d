// A query's clock, and the streams that it waits for.
import { get, url } from "../api.js";
import { h, update } from "../dom.js";
import { count } from "../format.js";
import { badge, card, table } from "../parts.js";
import { age, time } from "./cells.js";

/** @typedef {import("./streams-one.js").Source} Stream */
/** @typedef {import("./queries-status.js").Query} Query */

/**
 * @param {Query} query
 * @param {Stream | undefined} holder
 * @returns {import("../dom.js").Child[]} paragraphs
 */
function account({ state, status }, holder) {
  if (status.clockless)
    return ["This is a plain filter, so it has no clock. It takes each row as it arrives, and nothing holds it back."];
  const stands = status.clock
    ? ["It has given its results up to ", h("strong", {}, time(status.clock)), ` (${age(status.clock)}).`]
    : "Its clock has not started.";
  if (state === "catching_up") return [stands, "It is still working through history."];
  if (!holder) return [stands, "No watermark holds it back: it follows the service's own clock."];
  const rule = `Its watermark moves as rows with a later ${holder.time} arrive${holder.lateness ? `, and stays ${holder.lateness} behind the newest` : ""}.`;
  const silence = holder.idle
    ? `After ${holder.idle} of silence it follows the wall clock.`
    : [
        "If no more come, it stays there. Give the stream ",
        h("code", {}, "idle"),
        ", or move it with ",
        h("code", {}, url`POST /v1/streams/${holder.name}/advance`),
        ".",
      ];
  return [stands, ["It waits for ", h("strong", {}, holder.name), `. ${rule}`], silence];
}

/**
 * @param {string | undefined} holder
 * @returns {import("../parts.js").Column<Stream>[]}
 */
const columnsFor = (holder) => [
  {
    title: "Stream",
    cell: (s) => [h("a", { href: url`#/streams/${s.name}` }, s.name), " ", s.name === holder && badge("holds the clock", "warn")],
  },
  { title: "Time", class: "muted wide-only", cell: (s) => (s.time ? `the column ${s.time}` : "on arrival") },
  { title: "Watermark", cell: (s) => time(s.status.watermark) },
  { title: "Rows waiting", class: "number", cell: (s) => count(s.status.pending) },
  { title: "Late rows", class: "number", cell: (s) => count(s.status.late) },
];

/**
 * @param {import("./queries-status.js").Subject} subject
 * @returns {import("./queries-status.js").Panel}
 */
export function clockPanel({ signal }) {
  const body = h("div", { class: "stack" });
  const refresh = async (/** @type {Query} */ query) => {
    const { streams: names = [], held_by: held } = query.status;
    /** @type {Stream[]} */
    const streams = await Promise.all(names.map((name) => get(url`v1/streams/${name}`, signal)));
    const holder = streams.find((s) => s.name === held);
    const paragraphs = account(query, holder).map((text) => h("p", {}, text));
    update(body, h("div", {}, paragraphs), streams.length > 0 && table("Streams that it reads", columnsFor(held), streams));
  };
  return { content: card("Clock", body), refresh };
}
