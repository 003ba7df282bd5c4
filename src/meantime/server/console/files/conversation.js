// One conversation: its figures, timeline, events and writes.

import { element, following } from "../assets/dom.js";
import { get, poll } from "./api.js";
import { Cards } from "./cards.js";
import * as format from "./format.js";
import { drawLanes, legend } from "./lanes.js";
import { lastList } from "./conversations.js";
import { afterTheCall, entry } from "./log.js";
import { ending, heading, link, make, panel, route, tiles, update } from "./parts.js";

export function conversation({ id, operator, signal }) {
  const [head, figures, note] = [element("div"), element("div"), element("span", "muted")];
  const lanes = element("div", "timeline");
  const [lines, sequel] = [element("ol"), element("ol")];
  const log = make("div", { className: "log", tabIndex: 0, role: "group" }, lines, sequel);
  log.ariaLabel = "Events";
  const cards = new Cards(operator, id);
  const columns = element("div", "columns", panel("Events", log, note), cards.list);
  const body = element("div", "stack", head, figures, panel("Timeline", lanes, legend()), columns);
  const events = [];
  let call;
  body.hidden = true;

  const jump = (at) => {
    const found = [...lines.children].find((item) => item.at >= at) ?? lines.lastElementChild;
    found?.scrollIntoView({ block: "nearest" });
    found?.animate([{ background: "var(--accent-soft)" }, {}], 1500);
  };
  const draw = () => call && drawLanes(lanes, events, call, jump);
  addEventListener("resize", draw, { signal });

  // An ended call is followed too, since its writes are approved, resolved and told later.
  poll(signal, 1, async () => {
    let page;
    do {
      const after = events.at(-1)?.position;
      page = await get(`conversations/${encodeURIComponent(id)}`, { after }, signal);
      events.push(...page.events);
      body.hidden = false;
      const add = () => lines.append(...page.events.map(entry).filter(Boolean));
      if (call || page.conversation.reason === null) following(log, add);
      else add();
    } while (page.more);
    const isNew = !call || call.reason === null || page.events.length;
    call = page.conversation;
    update(head, title(page));
    update(figures, summary(call));
    note.textContent = call.has_transcript ? "" : "No transcript is stored for this call.";
    page.writes.forEach((write) => cards.show(write));
    following(log, () => update(sequel, ...afterTheCall(page)));
    if (isNew) draw();
  });
  return [
    element("p", "back", link(lastList.get() ?? route("conversations"), "← Conversations")),
    body,
  ];
}

function title({ conversation: call, earlier, later }) {
  const model = call.scripted ? `an emulator of ${call.model}` : call.model;
  const facts = [format.moment(call.started_at), model, call.id].filter(Boolean).join(" · ");
  const links = [
    earlier && link(route(`conversations/${earlier}`), "Earlier in this call"),
    later && link(route(`conversations/${later}`), "Later in this call"),
    call.caller && link(route("conversations", { caller: call.caller }), "All their calls"),
  ];
  const node = heading(format.caller(call.caller), facts, ...links.filter(Boolean));
  node.querySelector("h2").append(ending(call));
  return node;
}

function summary(call) {
  const tokens = `${format.count(call.tokens)} ${call.scripted ? "made-up " : ""}tokens`;
  return tiles([
    ["Length", format.clock(call.seconds), `Tool calls: ${call.calls}`],
    ["Dead air", format.seconds(call.dead_air), `Longest ${format.seconds(call.longest_dead_air)}`],
    ["Without speech", format.seconds(call.without_speech), "Waiting audio included"],
    ["First audio", format.seconds(call.first_audio_p50), "Median"],
    ["Claims caught", format.count(call.claims_caught), `Reconnects: ${call.reconnects}`],
    ["Estimated cost", format.dollars(call.estimated_dollars), tokens],
  ]);
}
