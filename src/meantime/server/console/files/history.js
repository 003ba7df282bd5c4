// Entries of the audit, in an operator's words.

import { element } from "../assets/dom.js";
import * as format from "./format.js";
import { make, quote, remark } from "./parts.js";

const WAYS = { speech: "in words", keypad: "on the keypad", tap: "with a tap" };
const CAUSES = {
  timeout: "The tool gave no answer before its timeout.",
  shutdown: "The server shut down while it was running.",
  "the worker was lost": "The server that was running it stopped answering.",
  reported_failure: "The tool's result spoke of a failure, but did not rule out a change.",
};
const RINGS = {
  answered: "somebody answered and pressed 1",
  no_key: "nobody pressed the key, so it may have been voicemail",
  refused: "they asked not to be rung again",
  busy: "the line was busy",
  no_answer: "nobody answered",
  failed: "the call could not be placed",
  not_needed: "they had been told meanwhile",
  unknown: "what became of it is not known",
};
const NOT_RUNG = {
  no_permission: "they have not agreed to it",
  refused: "they asked not to be",
};
const TRANSFERS = {
  connected: "a colleague took the call",
  not_connected: "nobody accepted it, so it was declined or reached voicemail",
  busy: "the line was busy",
  no_answer: "nobody answered",
  failed: "the call could not be placed",
  hung_up: "the caller hung up while waiting",
};

export const cause = (code) => CAUSES[code] ?? `The tool raised ${code}.`;
const answered = (verb, { by }) => `The caller ${verb} ${WAYS[by] ?? ""}`.trim();

// Each is a sentence, or a function from the details and the operator to one.
const STEPS = {
  requested: "Requested",
  repeated: "Asked for again, and not repeated",
  taken_up: "Taken up by another call",
  confirmed: (details) => answered("confirmed", details),
  declined: (details) => answered("declined", details),
  unconfirmed: "Interrupted before it started, so the caller is asked again",
  approved: (_, who) => `Approved by ${who}`,
  rejected: (_, who) => `Rejected by ${who}`,
  refused: (_, who) => `A decision by ${who} was not allowed`,
  resolved: ({ as }, who) => `Resolved as ${as} by ${who}`,
  denied: "Cancelled: the caller was no longer allowed to do it",
  expired: "Expired before it was agreed to or started",
  replaced: "Replaced by a later request",
  withdrawn: "Withdrawn before it started",
  hung_up: "Cancelled: the caller left without confirming",
  changed: "Cancelled: the tool changed before it started",
  started: ({ attempt }) => (attempt > 1 ? `Attempt ${attempt} started` : "Started"),
  failed: ({ basis }) => (basis ? "Failed: the remote system never had it" : "Failed"),
  unknown: (details) => `Became unknown. ${details.cause ? cause(details.cause) : ""}`,
  overran: "Still running after its timeout",
  retrying: "To be tried again",
  left_to_operator: "Left for an operator to resolve",
  handed_off: "Handed to its workflow",
  found: "Its workflow was found",
  late_success: ({ attempt }) => `Attempt ${attempt} reported success, late`,
  late_failure: ({ attempt }) => `Attempt ${attempt} reported failure, late`,
  outcome_sent: "The agent was given the outcome",
  outcome_played: "The caller heard the outcome",
  outcome_handed_over: "The outcome was handed to the application",
  outcome_dropped: "The outcome was not to be spoken",
  outcome_told: (_, who) => `The caller was told by ${who}`,
  call_back_started: ({ attempt, of }) => `Ringing the caller back, attempt ${attempt} of ${of}`,
  call_back_result: ({ attempt, result }) => `Call-back ${attempt}: ${RINGS[result] ?? result}`,
  call_back_skipped: ({ why }) => `The caller was not rung back: ${NOT_RUNG[why] ?? why}`,
  transfer_ended: ({ result }) => `The transfer ended: ${TRANSFERS[result] ?? result}`,
};

/** What happened, then whatever was said or noted about it. */
export function describe({ event, operator, details }) {
  const wording = STEPS[event] ?? format.words(event);
  const sentence = typeof wording === "string" ? wording : wording(details, operator);
  const said = (label, text) => (text ? [element("p", "", remark(label), " ", quote(text))] : []);
  return [
    element("span", "", format.visible(sentence)),
    ...said("Read-back", details.read_back),
    ...said("The agent said", details.agent_said !== details.read_back && details.agent_said),
    ...said("Answer", details.answer),
    ...said("Reason", event === "refused" ? details.why : event !== "succeeded" && details.message),
    ...said("Note", details.note),
  ];
}

export function steps(history) {
  const item = (step) =>
    element(
      "li",
      "",
      make("time", { dateTime: step.at }, format.instant(step.at)),
      element("div", "", ...describe(step)),
    );
  return element("ol", "steps-taken", ...history.map(item));
}
