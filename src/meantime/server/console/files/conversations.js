// The list of conversations.

import { element } from "../assets/dom.js";
import { get, poll, reporting, stored } from "./api.js";
import * as format from "./format.js";
import { badge, empty, ending, heading, link, make, remark, route } from "./parts.js";
import { table, tabs, update } from "./parts.js";

const PAGE = 50;
const MOST_TOOLS = 3;
const COLUMNS = [
  ["Caller", "name", (c) => link(route(`conversations/${c.id}`), format.caller(c.caller))],
  ["Status", "status", ending],
  ["Started", "", (c) => format.moment(c.started_at)],
  ["Tools", "wide", tools],
  ["Length", "number", (c) => format.clock(c.seconds)],
  ["Dead air", "number", (c) => format.seconds(c.dead_air)],
  ["Cost", "number", (c) => format.dollars(c.estimated_dollars)],
];
const FOUND = COLUMNS.with(3, ["Match", "wide", excerpt]);

/** The address that a conversation's page leads back to. */
export const lastList = stored("list");

export function conversations({ query: { q, caller, live, cursor }, signal }) {
  const filter = { q, caller, live };
  const here = (changes) => route("conversations", { ...filter, ...changes });
  const list = element("section", "panel");
  const pager = make("nav", { className: "pager", ariaLabel: "Pages" });

  const search = async () => {
    const draw = (rows, otherwise) =>
      update(list, rows.length ? table(q ? FOUND : COLUMNS, rows) : otherwise);
    const { found, next } = await fill({ ...filter, cursor }, signal, (sofar) =>
      draw(sofar, empty("Searching…", "")),
    );
    draw(found, nothing(filter));
    update(
      pager,
      ...(cursor ? [link(here(), "← Newest")] : []),
      ...(next ? [link(here({ cursor: next }), "Older →")] : []),
    );
    // Results and older pages hold still.
    return !q && !cursor;
  };
  poll(signal, 2, search);
  lastList.set(here({ cursor }));

  const box = make("input", {
    id: "search",
    type: "search",
    ariaLabel: "Search",
    placeholder: "Words, caller or key",
    maxLength: 200,
    value: q ?? "",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const address = here({ q: box.value.trim() });
    if (address === here({ cursor })) reporting(signal, search);
    else location.hash = address;
  };
  return [
    heading(
      "Conversations",
      caller
        ? `With ${format.caller(caller)}, newest first.`
        : "Live and past calls, newest first.",
      make("form", { role: "search", onsubmit }, box),
      tabs("Which", [
        ["All", here({ live: "" }), !live],
        ["Live", here({ live: true }), live],
      ]),
    ),
    list,
    pager,
  ];
}

// The server looks for common words a stretch at a time, so one page may take several requests.
async function fill(query, signal, onProgress) {
  const found = [];
  for (let next = query.cursor; ; onProgress(found)) {
    const asked = { ...query, cursor: next, limit: PAGE - found.length };
    const page = await get("conversations", asked, signal);
    found.push(...page.conversations.map((call) => ({ ...call, excerpt: page.excerpts[call.id] })));
    next = page.next;
    if (!next || found.length === PAGE) return { found, next };
  }
}

function excerpt(call) {
  if (!call.excerpt) return tools(call);
  const { source, pieces } = call.excerpt;
  const text = pieces.map(({ text, matched }) =>
    element(matched ? "mark" : "span", "", format.visible(text)),
  );
  return [remark(source), " ", make("span", { dir: "auto" }, ...text)];
}

function tools({ tools, claims_caught, reconnects }) {
  const shown = tools.slice(0, MOST_TOOLS).map((name) => element("code", "", name));
  if (tools.length > MOST_TOOLS) shown.push(element("code", "", `+${tools.length - MOST_TOOLS}`));
  if (claims_caught) shown.push(badge("bad", "Claim caught"));
  if (reconnects) shown.push(badge("pending", "Reconnected"));
  return shown.length ? element("span", "chips", ...shown) : element("span", "muted", "None");
}

function nothing({ q, caller, live }) {
  if (q || caller) return empty("Nothing matches", "Speech is found only in stored transcripts.");
  if (live) return empty("No live calls", "A call appears here as soon as it starts.");
  return empty("No conversations yet", "A call appears here as soon as it starts.");
}
