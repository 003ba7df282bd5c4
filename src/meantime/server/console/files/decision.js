// The dialog in which an operator decides on a write. It outlasts a reload and a new sign-in.

import { announce, button, byId, element } from "../assets/dom.js";
import { get, post, Refused, signedOut, stored } from "./api.js";
import * as format from "./format.js";
import { make, pairs, quote, remark } from "./parts.js";

const resolution = (label, resolution, meaning) => ({
  label,
  meaning,
  path: "resolve",
  body: { resolution },
});
export const ACTIONS = {
  approve: {
    label: "Approve",
    style: "primary",
    meaning: "With enough approvals, this is carried out.",
    path: "approve",
  },
  reject: {
    label: "Reject",
    style: "danger",
    meaning: "This cancels the write.",
    path: "reject",
    body: {},
  },
  succeeded: resolution("It happened", "succeeded", "You found it in the remote system."),
  failed: resolution(
    "It did not happen",
    "failed",
    "You checked the remote system, and it is not there. The caller may then ask for it again.",
  ),
  told: resolution("I told the caller", "told", "The agent will no longer bring it up."),
};

export const draft = stored("decision");
const identity = ({ id, tenant }) => JSON.stringify([tenant, id]);

/** Every value is shown, since an approver answers for them all. */
export const request = ({ question, arguments: given, prepared, preface }) => [
  make("p", { className: "read-back", dir: "auto" }, format.visible(question)),
  pairs(given),
  prepared ? element("div", "", remark("Worked out before asking"), pairs(prepared)) : "",
  preface ? element("p", "", remark("The caller was reminded"), " ", quote(preface)) : "",
];

/** `onDecided` gets the write as it then stands. */
export function ask(write, action, operator, { text = "", onDecided = () => {} }) {
  const { label, style = "primary", meaning, path, body } = ACTIONS[action];
  const keep = () => draft.set({ by: identity(operator), id: write.id, action, text: note.value });
  const note = make("textarea", {
    ariaLabel: "Note",
    placeholder: "Note for the audit (optional)",
    maxLength: 2000,
    hidden: !body,
    value: text,
    oninput: keep,
  });
  const refusal = make("p", { role: "alert" });
  const submit = element("button", style, label);
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      const given = body && { ...body, note: note.value.trim() || null };
      const changed = await post(`writes/${write.id}/${path}`, given);
      dialog.close();
      onDecided(changed);
      announce(`Recorded for ${write.tool}: ${label}.`);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (error.status === 401) return signedOut(error);
      refusal.textContent = error.message;
      submit.disabled = false;
      submit.focus();
    }
  };
  const title = `${write.tool} for ${format.caller(write.caller)}`;
  const cancel = button("Cancel", "", () => dialog.close());
  const form = make(
    "form",
    { onsubmit },
    element("h3", "", title),
    ...request(write),
    element("p", "muted", meaning),
    note,
    refusal,
    element("div", "buttons", cancel, submit),
  );
  const onclose = () => {
    draft.set(null);
    dialog.remove();
  };
  const dialog = make("dialog", { className: "panel", ariaLabel: title, onclose }, form);
  byId("page").append(dialog);
  dialog.showModal();
  keep();
}

/** Opens the dialog that this operator had open, if any. Nobody else gets it. */
export async function reopen(operator, signal) {
  const { by, id, action, text } = draft.get() ?? {};
  if (by !== identity(operator)) return draft.set(null);
  ask(await get(`writes/${id}`, {}, signal), action, operator, { text });
}
