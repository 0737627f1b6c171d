// One query: its text, its figures and its tabs. With ?id=ID, the tabs are about one instance of a template.
import { get, Refusal, send, url } from "../api.js";
import { agrees } from "../confirm.js";
import { fill, h, update } from "../dom.js";
import { compact, count } from "../format.js";
import { code, heading, problem, stat } from "../parts.js";
import { Rates } from "../rates.js";
import { age, heldRows, pairs, value } from "./cells.js";
import { clockPanel } from "./queries-clock.js";
import { instancesPanel } from "./queries-instances.js";
import { planPanel } from "./queries-plan.js";
import { resultsPanel } from "./queries-results.js";
import { asking, kindOf, sqlOf, stateBadge } from "./queries-status.js";
import { whyPanel } from "./queries-why.js";

/** @typedef {import("./queries-status.js").Query} Query */
/** @typedef {import("./queries-status.js").Subject} Subject */
/** @typedef {import("./queries-status.js").Panel} Panel */

/** @param {Subject} subject */
function rowsPanel({ query, path, id, signal }) {
  const owner = query.status.instances && !id ? [{ name: "_id", type: "string" }] : [];
  return { content: heldRows(path, signal, [...owner, ...query.status.columns], id) };
}

/** @type {{path: string, title: string, open: (subject: Subject) => Panel, suits?: (query: Query) => unknown}[]} */
const tabs = [
  { path: "results", title: "Results", open: resultsPanel },
  { path: "rows", title: "Rows", open: rowsPanel, suits: (q) => q.status.gives === "relation" || q.alert },
  { path: "instances", title: "Instances", open: instancesPanel, suits: (q) => q.status.instances },
  { path: "plan", title: "Plan", open: planPanel },
  { path: "clock", title: "Clock", open: clockPanel },
  { path: "why", title: "Why?", open: whyPanel, suits: (q) => q.status.streams },
];

/**
 * @param {Query} query
 * @param {number | null} rate
 */
function figures({ state, status }, rate) {
  const { instances, clock } = status;
  const waits = status.held_by ? `held by ${status.held_by}` : "follows the service's clock";
  return [
    stat("State", stateBadge(state), status.defined ? `from ${status.defined}` : "defined over HTTP"),
    stat("Results", count(status.results), rate === null ? "so far" : `${compact(rate)} a second${instances ? ", in all" : ""}`),
    instances &&
      stat("Instances", count(instances.running), `${count(instances.retired)} retired, ${count(instances.failed)} failed`),
    status.clockless
      ? stat("Clock", "none", "takes each row as it arrives")
      : stat("Clock", clock ? age(clock) : "not started", waits),
  ];
}

/**
 * Tells which instance is picked.
 * @param {string} name
 * @param {string} id
 * @param {string} tab
 * @param {import("./queries-instances.js").Instance | undefined} instance
 */
function picked(name, id, tab, instance) {
  const about = instance
    ? [
        h("span", { class: "pair" }, stateBadge(instance.state)),
        " ",
        pairs(instance.params ?? {}),
        pairs(instance.tags ?? {}),
        instance.reason,
      ]
    : ["The template has no such instance."];
  return h(
    "div",
    { class: `notice picked ${instance ? "info" : "warn"}` },
    h("span", {}, h("strong", { class: "pair" }, "Instance ", value(id)), " ", ...about),
    h("a", { href: url`#/queries/${name}/${tab}` }, "Show all instances"),
  );
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export function showOne(root, { signal, parts, params, poll }) {
  const [name, id, rates] = [parts[0], params.get("id") ?? "", new Rates()];
  const path = url`v1/queries/${name}`;
  const [top, outcome, body] = [h("div", { class: "stack" }), h("div"), h("div", { class: "stack" })];
  const [scope, bar] = [h("div"), h("nav", { class: "tabs", "aria-label": "About this query" })];
  /** @type {{key: string, panel: Panel, leaving: AbortController} | undefined} */
  let open;
  let wanted = parts[1];

  const remove = async () => {
    if (!(await agrees(signal, `Delete ${name}?`, "Its state, its results and any instances are deleted for good.", "Delete")))
      return;
    try {
      await send("DELETE", path);
      if (!signal.aborted) location.hash = "#/queries";
    } catch (error) {
      fill(outcome, problem(error));
    }
  };

  /** @param {Query} query */
  const actions = ({ status }) =>
    status.origin === "http" && [
      !status.statements && h("a", { class: "button", href: url`#/queries/${name}/edit` }, "Edit"),
      h("button", { class: "danger", onclick: remove }, "Delete"),
    ];

  /** Opens the wanted tab, unless it is open on the same definition. @param {Query} query */
  const showTab = (query) => {
    const suitable = tabs.filter((t) => !t.suits || t.suits(query));
    const tab = suitable.find((t) => t.path === wanted) ?? suitable[0];
    const links = suitable.map((t) => {
      const href = url`#/queries/${name}/${t.path}` + (id && asking({ id }));
      // Following the link would build the whole page again, and take the focus from the tabs.
      const onclick = (/** @type {MouseEvent} */ event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        if (t !== tab) history.pushState(null, "", href);
        wanted = t.path;
        showTab(query);
        refresh();
      };
      return h("a", { href, onclick, "aria-current": t === tab && "page" }, t.title);
    });
    update(bar, links);
    const key = JSON.stringify([tab.path, query.sql, query.status.columns]);
    if (open?.key !== key) {
      open?.leaving.abort();
      const leaving = new AbortController();
      const panel = tab.open({ query, path, id, signal: AbortSignal.any([signal, leaving.signal]), changed: refresh });
      open = { key, panel, leaving };
      fill(body, panel.content);
    }
    return { ...open, tab };
  };

  /** @param {unknown} error @returns {never} */
  const vanish = (error) => {
    if (error instanceof Refusal && error.status === 404) {
      open?.leaving.abort();
      open = undefined;
      for (const part of [scope, bar, body]) fill(part);
      update(top, heading(name, h("a", { href: "#/queries" }, "See all queries")));
    }
    throw error;
  };

  fill(root, outcome, top, scope, bar, body);
  fill(top, heading(name, "Loading…"));
  const refresh = poll(1000, async () => {
    /** @type {Query} */
    const query = await get(path, signal).catch(vanish);
    const { status } = query;
    const rate = rates.of("results", status.results);
    const found = id && status.instances ? await get(`${path}/params${asking({ id })}`, signal) : null;
    update(
      top,
      heading(
        query.name,
        query.description || `${status.instances ? "A template" : "A query"} that gives ${kindOf(query)}.`,
        actions(query),
      ),
      h("div", { class: "source" }, code(status.statements || sqlOf(query))),
      h("div", { class: "stats" }, figures(query, rate)),
      status.reason ? h("p", { class: "notice bad" }, status.reason) : null,
    );
    const { panel, leaving, tab } = showTab(query);
    update(scope, found && picked(name, id, tab.path, found.params[0]));
    await panel.refresh?.(query).catch((error) => {
      if (!leaving.signal.aborted) throw error;
    });
  });
}
