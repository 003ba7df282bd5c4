// The lists that wait for an operator.

import { byId, element } from "../assets/dom.js";
import { get, poll } from "./api.js";
import { Cards, isUntold } from "./cards.js";
import { empty, heading, link, make, route, tabs, update } from "./parts.js";
import { failingWebhooks } from "./webhooks.js";

const MOST_COUNTED = 20;
// Each tab of the Writes page: its label, what it lists, and what it says when that is empty.
const KINDS = {
  unknown: [
    "Unknown",
    "These may or may not have happened. Look for each key in the remote system.",
    "No unknown writes",
  ],
  undelivered: [
    "Undelivered",
    "The caller left before hearing how these ended.",
    "No undelivered outcomes",
  ],
  webhooks: ["Webhooks", "Your application has not accepted these messages."],
};
const counts = Object.fromEntries(Object.keys(KINDS).map((k) => [k, element("span", "count")]));

/** Fills in the badges. A write that is in two lists counts once. */
export async function showCounts(mayOpen, signal) {
  const list = async (path, only) => {
    const page = await get(path, { only, limit: MOST_COUNTED }, signal);
    return { items: page.writes ?? page.messages, more: page.next ?? page.more };
  };
  const show = (badge, ...lists) => {
    const { size } = new Set(lists.flatMap(({ items }) => items.map(({ id }) => id)));
    badge.textContent = `${size || ""}${lists.some(({ more }) => more) ? "+" : ""}`;
  };
  if (mayOpen("approvals")) show(byId("approvals-count"), await list("approvals"));
  if (!mayOpen("writes")) return;
  const lists = {
    unknown: await list("writes", "unknown"),
    undelivered: await list("writes", "undelivered"),
    webhooks: await list("webhooks"),
  };
  for (const [kind, found] of Object.entries(lists)) show(counts[kind], found);
  show(byId("writes-count"), ...Object.values(lists));
}

export function approvals(visit) {
  const nothing = empty("Nothing to approve", "A request appears here as soon as it is made.");
  return [
    heading("Approvals", "Writes that wait for staff, oldest first."),
    ...queue("approvals", {}, nothing, visit),
  ];
}

export function writes(visit) {
  const only = Object.hasOwn(KINDS, visit.query.only) ? visit.query.only : "unknown";
  const [, meaning, none] = KINDS[only];
  const choices = Object.entries(KINDS).map(([kind, [label]]) => [
    [label, " ", counts[kind]],
    route("writes", { only: kind }),
    kind === only,
  ]);
  const body =
    only === "webhooks"
      ? failingWebhooks(visit)
      : queue("writes", { only }, empty(none, "This page updates by itself."), visit);
  return [heading("Writes", meaning, tabs("Which", choices)), ...body];
}

function queue(path, filter, nothing, { query: { cursor }, operator, signal }) {
  const cards = new Cards(operator);
  const placeholder = make("section", { className: "panel", hidden: true }, nothing);
  const pager = make("nav", { className: "pager", ariaLabel: "Pages" });
  const finished = new Set();

  // One that has left the list stays on the page, and shows what became of it.
  const follow = async (id) => {
    try {
      const write = await get(`writes/${id}`, {}, signal);
      cards.show(write);
      // The caller is usually told within moments, which the card should show too.
      const isOld = write.settled_at && Date.now() - Date.parse(write.settled_at) > 30_000;
      if (isOld && !isUntold(write)) finished.add(id);
    } catch (error) {
      if (error.status !== 403) throw error;
      cards.remove(id);
    }
  };

  poll(signal, 1, async () => {
    const { writes, next } = await get(path, { ...filter, cursor }, signal);
    const listed = new Set(writes.map(({ id }) => id));
    writes.forEach((write) => cards.show(write));
    placeholder.hidden = cards.writes.length > 0;
    update(
      pager,
      ...(cursor ? [link(route(path, filter), "← First page")] : []),
      ...(next ? [link(route(path, { ...filter, cursor: next }), "Next page →")] : []),
    );
    for (const { id } of cards.writes) if (!listed.has(id) && !finished.has(id)) await follow(id);
  });
  return [element("div", "queue", cards.list, placeholder), pager];
}
