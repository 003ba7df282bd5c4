// The two lists of writes that wait for an operator.

import { byId, element } from "../assets/dom.js";
import { get, poll } from "./api.js";
import { Cards, isUntold } from "./cards.js";
import { empty, heading, link, make, route, tabs, update } from "./parts.js";

const MOST_COUNTED = 20;
const KINDS = {
  unknown: [
    "These may or may not have happened. Look for each key in the remote system.",
    "No unknown writes",
  ],
  undelivered: ["The caller left before hearing how these ended.", "No undelivered outcomes"],
};

const counts = { unknown: element("span", "count"), undelivered: element("span", "count") };

/** Fills in the badges. A write that is in two lists counts once. */
export async function showCounts(mayOpen, signal) {
  const list = (path, only) => get(path, { only, limit: MOST_COUNTED }, signal);
  const show = (badge, ...pages) => {
    const { size } = new Set(pages.flatMap(({ writes }) => writes.map(({ id }) => id)));
    badge.textContent = `${size || ""}${pages.some(({ next }) => next) ? "+" : ""}`;
  };
  if (mayOpen("approvals")) show(byId("approvals-count"), await list("approvals"));
  if (!mayOpen("writes")) return;
  const [unknown, untold] = [await list("writes", "unknown"), await list("writes", "undelivered")];
  show(counts.unknown, unknown);
  show(counts.undelivered, untold);
  show(byId("writes-count"), unknown, untold);
}

export function approvals(visit) {
  const nothing = empty("Nothing to approve", "A request appears here as soon as it is made.");
  return [
    heading("Approvals", "Writes that wait for staff, oldest first."),
    ...queue("approvals", {}, nothing, visit),
  ];
}

export function writes(visit) {
  const only = visit.query.only === "undelivered" ? "undelivered" : "unknown";
  const [meaning, none] = KINDS[only];
  const tab = (label, kind) => [
    [label, counts[kind]],
    route("writes", { only: kind }),
    kind === only,
  ];
  const which = tabs("Which", [tab("Unknown", "unknown"), tab("Undelivered", "undelivered")]);
  return [
    heading("Writes", meaning, which),
    ...queue("writes", { only }, empty(none, "This page updates by itself."), visit),
  ];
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
