// Writes as cards, with what this operator may do about each.

import { announce, button, element } from "../assets/dom.js";
import { post } from "./api.js";
import * as format from "./format.js";
import { badge, link, make, pairs, route } from "./parts.js";

// Each is its label, its style, what it means, its route and its body.
const APPROVE = ["Approve", "primary", "With enough approvals, this is carried out.", "approve"];
const REJECT = ["Reject", "danger", "This cancels the write.", "reject", {}];
const resolution = (label, resolution, meaning) => [label, "", meaning, "resolve", { resolution }];
const HAPPENED = resolution("It happened", "succeeded", "You found it in the remote system.");
const FAILED = resolution(
  "It did not happen",
  "failed",
  "You checked the remote system, and it is not there. The caller may then ask for it again.",
);
const TOLD = resolution("I told the caller", "told", "The agent will no longer bring it up.");
const STATES = {
  proposed: ["pending", "Awaiting the caller"],
  ready: ["pending", "Starting"],
  running: ["pending", "Running"],
  unknown: ["unknown", "Unknown"],
  succeeded: ["known", "Succeeded"],
  failed: ["bad", "Failed"],
};

/** A card keeps its place once shown, so that another never slides under the pointer. */
export class Cards {
  list = element("ul", "cards");
  #shown = new Map();

  constructor(operator, { linked }) {
    this.operator = operator;
    this.linked = linked && operator.rights.includes("view");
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
    node.replaceChildren(this.#request(write), this.#actions(write));
    if (hadFocus) node.focus({ preventScroll: true });
    this.#shown.set(write.id, { write, node });
  }

  remove(id) {
    this.#shown.get(id)?.node.remove();
    this.#shown.delete(id);
  }

  #request(write) {
    const who = format.caller(write.caller);
    const call = route(`conversations/${write.conversation_id}`);
    const asked = ["Asked by ", this.linked ? link(call, who) : who];
    const untold = isUntold(write) ? [badge("pending", "Caller not told")] : [];
    const again = write.additional ? [badge("bad", "Repeats an earlier write")] : [];
    const name = element("h3", "", write.tool);
    return element(
      "div",
      "request",
      element("div", "chips", name, standing(write), ...untold, ...again),
      ...asking(write),
      element("p", "muted", ...asked, ` · ${format.moment(write.created_at)}`),
      element("p", "key muted", `Key ${write.id}`),
    );
  }

  #actions(write) {
    const { id, rights, roles } = this.operator;
    const offer = (...actions) =>
      element(
        "div",
        "buttons",
        ...actions.map((action) => button(action[0], action[1], () => this.#ask(write, action))),
      );
    const say = (text) => element("p", "muted", text);
    const parts = awaitsApproval(write) || write.approvers.length ? [approvers(write)] : [];
    if (awaitsApproval(write)) {
      const role = write.approver_role;
      parts.push(say(`Open until ${format.moment(write.expires_at)}`));
      if (!rights.includes("approve")) parts.push(say("You may not approve writes."));
      else if (role && !roles.includes(role)) parts.push(say(`Needs the role ${role}.`));
      else if (write.approvers.includes(id))
        parts.push(say("It needs someone else."), offer(REJECT));
      else parts.push(offer(REJECT, APPROVE));
    } else if (rights.includes("resolve")) {
      if (write.outcome.status === "unknown") parts.push(offer(FAILED, HAPPENED));
      else if (isUntold(write)) parts.push(offer(TOLD));
    }
    return element("div", "actions", ...parts);
  }

  #ask(write, [label, style, meaning, path, body]) {
    const note = make("input", { ariaLabel: "Note", maxLength: 2000, hidden: !body });
    note.placeholder = "Note for the audit (optional)";
    const refusal = make("p", { role: "alert" });
    const submit = element("button", style || "primary", label);
    const onsubmit = async (event) => {
      event.preventDefault();
      submit.disabled = true;
      try {
        const given = body && { ...body, note: note.value.trim() || null };
        const changed = await post(`writes/${write.id}/${path}`, given);
        dialog.close();
        this.show(changed);
        announce(`Recorded for ${write.tool}: ${label}.`);
      } catch (error) {
        refusal.textContent = error.message;
        submit.disabled = false;
      }
    };
    const title = `${write.tool} for ${format.caller(write.caller)}`;
    const form = make(
      "form",
      { onsubmit },
      element("h3", "", title),
      ...asking(write),
      element("p", "muted", meaning),
      note,
      refusal,
      element(
        "div",
        "buttons",
        button("Cancel", "", () => dialog.close()),
        submit,
      ),
    );
    const onclose = () => dialog.remove();
    const dialog = make("dialog", { className: "panel", ariaLabel: title, onclose }, form);
    this.list.after(dialog);
    dialog.showModal();
  }
}

const awaitsApproval = (write) => write.outcome.status === "pending_approval";
const isUntold = (write) => ["owed", "sent"].includes(write.delivery);

// Every argument is shown, since an approver answers for them all.
const asking = (write) => [
  make("p", { className: "read-back", dir: "auto" }, format.visible(write.question)),
  write.preface && make("p", { className: "preface muted" }, format.visible(write.preface)),
  pairs(write.arguments),
];

function standing(write) {
  if (awaitsApproval(write)) return badge("pending", "Awaiting approval");
  return badge(...(STATES[write.state] ?? ["plain", format.words(write.reason ?? write.state)]));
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
