// An event as a line of a conversation's log.

import { element } from "../assets/dom.js";
import * as format from "./format.js";
import { badge, make, pairs } from "./parts.js";

const tool = (name) => element("code", "", format.visible(name));
const remark = (...parts) => element("span", "muted", ...parts);
const quote = (text) => (text ? make("q", { dir: "auto" }, text) : "");
const TONES = { failed: "bad", denied: "bad", timeout: "bad", declined: "plain" };

// For each type: who it is from, then its content.
const LINES = {
  transcript: ({ speaker, text, final, interrupted }) =>
    final && [
      speaker,
      text === undefined
        ? remark("Spoke")
        : make("span", { className: "words", dir: "auto" }, text),
      interrupted ? remark("interrupted") : "",
    ],
  tool_called: (event) => [
    "tool",
    tool(event.tool),
    remark("called"),
    pairs(event.arguments ?? {}),
  ],
  tool_progress: (event) => ["tool", tool(event.tool), remark("progress"), quote(event.text)],
  tool_finished: (event) => [
    "tool",
    ...result(event, remark(format.seconds(event.seconds), attempts(event))),
  ],
  write_changed: (event) => ["write", ...result(event, remark(attempts(event)))],
  confirmation_requested: (event) => [
    "write",
    tool(event.tool),
    remark(`to be confirmed by ${event.by.join(" or ")}`),
    // Records from before a read-back had parts hold only the whole.
    quote(event.question ?? event.read_back),
    event.preface ? remark(event.preface) : "",
  ],
  business_result: (event) => ["tool", tool(event.tool), badge("plain", event.name)],
  claim_caught: ({ text, heard }) => [
    "runtime",
    badge("bad", "Claim caught"),
    quote(text),
    remark(heard ? "The caller may have heard it." : "The caller did not hear it."),
  ],
  reply_failed: ({ reason }) => [
    "runtime",
    badge("bad", "Reply failed"),
    remark(format.words(reason)),
  ],
  grounded: ({ queries = [] }) => ["runtime", remark("Searched Google"), quote(queries.join("; "))],
  reconnected: ({ seconds, resumed, reason }) => [
    "runtime",
    badge("pending", "Reconnected"),
    remark(
      `in ${format.seconds(seconds)}, to ${resumed ? "the same" : "a new"} session: ${reason}`,
    ),
  ],
  transferred: ({ to, summary }) => ["runtime", remark(`Transferred to ${to}`), quote(summary)],
  connected: ({ model, scripted }) => [
    "runtime",
    remark(`Connected to ${scripted ? "the emulator" : model}`),
  ],
  ended: ({ reason }) => ["runtime", remark(`Ended: ${reason.replaceAll("_", " ")}`)],
};

/** Nothing for an event that only the timeline shows. */
export function entry(event) {
  const [from, ...content] = LINES[event.type]?.(event) || [];
  if (!from) return null;
  return make(
    "li",
    { className: from, at: event.at },
    element("time", "", format.clock(event.at)),
    element("span", "from", format.words(from)),
    element("div", "what", ...content),
  );
}

function result({ tool: name, status, state, certainty, outcome }, aside) {
  const label = status === "ok" ? "OK" : format.words(status ?? state.toLowerCase());
  const parts = [tool(name), badge(TONES[status] ?? certainty, label), aside];
  if (!outcome) return parts;
  const whole = element("pre", "", format.visible(JSON.stringify(outcome, null, 2)));
  return [...parts, element("details", "", element("summary", "", "Outcome"), whole)];
}

const attempts = (event) => (event.attempts > 1 ? ` after ${event.attempts} attempts` : "");
