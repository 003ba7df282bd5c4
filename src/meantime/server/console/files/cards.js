// Writes as cards, with what this operator may do about each.

import { button, element } from "../assets/dom.js";
import { ACTIONS, ask, request } from "./decision.js";
import * as format from "./format.js";
import { cause, describe, steps } from "./history.js";
import { badge, link, make, quote, remark, route } from "./parts.js";

const STATES = {
  proposed: ["pending", "Awaiting the caller"],
  ready: ["pending", "Starting"],
  running: ["pending", "Running"],
  succeeded: ["known", "Succeeded"],
  failed: ["bad", "Failed"],
};
// Shown on the card itself, because they answer "who did this?".
const DECISIONS = ["rejected", "resolved", "outcome_told"];

/** A card keeps its place once shown, so that another never slides under the pointer. */
export class Cards {
  list = element("ul", "cards");
  #shown = new Map();

  /** `call` is the id of the conversation on whose page they are, if any. */
  constructor(operator, call = null) {
    this.operator = operator;
    this.call = call;
  }

  get writes() {
    return [...this.#shown.values()].map(({ write }) => write);
  }

  show(write) {
    const old = this.#shown.get(write.id);
    if (JSON.stringify(old?.write) === JSON.stringify(write)) return;
    const node =
      old?.node ?? this.list.appendChild(make("li", { className: "panel", tabIndex: -1 }));
    const hadFocus = node.contains(document.activeElement);
    const open = node.querySelector("details")?.open;
    const summary = element("summary", "", "History");
    const history = make("details", { className: "history", open }, summary, steps(write.history));
    node.replaceChildren(this.#request(write), this.#actions(write), history);
    if (hadFocus) node.focus({ preventScroll: true });
    this.#shown.set(write.id, { write, node });
  }

  remove(id) {
    this.#shown.get(id)?.node.remove();
    this.#shown.delete(id);
  }

  #request(write) {
    const untold = isUntold(write) ? badge("pending", "Caller not told") : "";
    const again = write.additional ? badge("bad", "Repeats an earlier write") : "";
    const asked = `Asked by ${format.caller(write.caller)} · ${format.moment(write.created_at)}`;
    return element(
      "div",
      "request",
      element("div", "chips", element("h3", "", write.tool), standing(write), untold, again),
      ...request(write),
      ...explanation(write),
      // On its own call's page, they are in the log.
      turns(write.conversation_id === this.call ? [] : write.turns),
      element("p", "muted", asked),
      element("p", "key muted", `Key ${write.id}`),
      this.#linkToCall(write),
    );
  }

  #linkToCall({ conversation_id: id }) {
    if (id === this.call || !this.operator.rights.includes("view")) return "";
    const label = this.call ? "Open the earlier call that asked for it" : "Open the call";
    return link(route(`conversations/${id}`), `${label} →`);
  }

  #actions(write) {
    const onDecided = (changed) => this.show(changed);
    const choice = (action) => {
      const { label, style } = ACTIONS[action];
      return button(label, style, () => ask(write, action, this.operator, { onDecided }));
    };
    const offer = (...actions) => element("div", "buttons", ...actions.map(choice));
    const parts = awaitsApproval(write) || write.approvers.length ? [approvers(write)] : [];
    if (awaitsApproval(write)) {
      const allowed = ["reject", "approve"].filter((action) => !write[`cannot_${action}`]);
      parts.unshift(element("p", "why", write.approval_reason ?? "This tool needs approval."));
      parts.push(...terms(write).map((text) => element("p", "muted", text)));
      parts.push(allowed.length ? offer(...allowed) : "");
    } else if (this.operator.rights.includes("resolve")) {
      if (write.outcome.status === "unknown") parts.push(offer("failed", "succeeded"));
      else if (isUntold(write)) parts.push(offer("told"));
    }
    return element("div", "actions", ...parts);
  }
}

const awaitsApproval = (write) => write.outcome.status === "pending_approval";
export const isUntold = (write) => ["owed", "sent"].includes(write.delivery);

function standing(write) {
  if (awaitsApproval(write)) return badge("pending", "Awaiting approval");
  if (write.outcome.status === "unknown") return badge("unknown", "Unknown");
  return badge(...(STATES[write.state] ?? ["plain", format.words(write.reason ?? write.state)]));
}

function explanation(write) {
  const note = (tone, ...parts) => element("div", `explanation ${tone}`, ...parts);
  const step = (each) => note("plain", remark(format.moment(each.at)), " ", ...describe(each));
  const lastRing = write.history.findLast(({ event }) => event.startsWith("call_back"));
  return [
    write.failure ? note("bad", format.visible(write.failure)) : "",
    write.cause ? note("unknown", cause(write.cause)) : "",
    ...write.history.filter(({ event }) => DECISIONS.includes(event)).map(step),
    lastRing && isUntold(write) ? step(lastRing) : "",
  ];
}

function turns(said) {
  const line = ({ speaker, text }) =>
    element("li", speaker, element("span", "from", format.words(speaker)), quote(text));
  return make("ol", { className: "turns", ariaLabel: "The last turns" }, ...said.map(line));
}

function terms({ approver_role: role, expires_at, cannot_approve }) {
  return [
    role ? `Decided by an approver with the role ${role}.` : "Decided by any approver.",
    `Expires ${format.moment(expires_at)}.`,
    cannot_approve,
  ].filter(Boolean);
}

function approvers({ approvers, approvals_needed }) {
  const names = approvers.length ? `: ${approvers.join(", ")}` : "";
  const meter = make("progress", {
    max: approvals_needed,
    value: approvers.length,
    ariaHidden: true,
  });
  return element(
    "div",
    "approvers",
    meter,
    `${approvers.length} of ${approvals_needed} approved${names}`,
  );
}
