// An event as a line of a conversation's log.

import { element } from "../assets/dom.js";
import * as format from "./format.js";
import { describe } from "./history.js";
import { badge, make, pairs, quote, remark } from "./parts.js";

const tool = (name) => element("code", "", format.visible(name));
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
  failed_over: ({ model, number, previous, reason }) => [
    "runtime",
    badge("pending", "Changed model"),
    remark(`from ${previous} to model ${number}, ${model}: ${reason}`),
  ],
  stage_changed: ({ stage }) => ["runtime", remark("Entered the stage"), tool(stage)],
  language_changed: ({ language }) => ["runtime", remark("Changed language to"), tool(language)],
  digits_requested: (event) => [
    "tool",
    tool(event.tool),
    remark(`asked for ${event.length ?? "some"} digits on the keypad`),
    quote(event.prompt),
  ],
  digits_finished: ({ tool: name, reason }) => [
    "tool",
    tool(name),
    reason === "entered"
      ? remark("got the digits, which are never stored")
      : badge("bad", `No digits: ${reason.replaceAll("_", " ")}`),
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
  return Object.assign(line(format.clock(event.at), from, content), { at: event.at });
}

/** The lines for what has become of a call's transfer and its writes since it ended. */
export function afterTheCall({ conversation: { ended_at }, writes, transfer }) {
  const isLater = ({ at }) => ended_at && Date.parse(at) > Date.parse(ended_at);
  const later = writes
    .flatMap((write) => write.history.filter(isLater).map((step) => ({ ...step, write })))
    .concat(transfer ?? [])
    .sort((a, b) => a.at.localeCompare(b.at))
    .map(({ write, ...step }) => {
      const about = write ? [" · ", quote(write.question)] : [];
      const aside = element("p", "muted", format.instant(step.at), ...about);
      return line("", write ? "write" : "runtime", [...describe(step), aside]);
    });
  return later.length ? [element("li", "divider", "After the call"), ...later] : [];
}

const line = (time, from, content) =>
  element(
    "li",
    from,
    element("time", "", time),
    element("span", "from", format.words(from)),
    element("div", "what", ...content),
  );

function result({ tool: name, status, state, certainty, outcome }, aside) {
  const label = status === "ok" ? "OK" : format.words(status ?? state.toLowerCase());
  const parts = [tool(name), badge(TONES[status] ?? certainty, label), aside];
  if (!outcome) return parts;
  const whole = element("pre", "", format.visible(JSON.stringify(outcome, null, 2)));
  return [...parts, element("details", "", element("summary", "", "Outcome"), whole)];
}

const attempts = (event) => (event.attempts > 1 ? ` after ${event.attempts} attempts` : "");
