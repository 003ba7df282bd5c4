// What a card says about one read, or about one write however many calls it took.

const STATUSES = {
  ok: "Done",
  no_results: "Nothing found",
  no_results_in_range: "Nothing found in that range",
  invalid_argument: "The request was not valid",
  denied: "Not allowed",
  timeout: "No answer in time",
  failed: "Failed",
  busy: "Too busy to run",
  superseded: "No longer wanted",
  call_limit: "Too many attempts",
  needs_confirmation: "Waiting for your confirmation",
  pending_approval: "Waiting for approval",
  pending: "In progress",
  declined: "Did not go ahead",
  unknown: "It may or may not have happened",
  already_done: "Done earlier, and not repeated",
};
const REASONS = {
  cancelled: "Cancelled",
  replaced: "Replaced by a newer request",
  expired: "Expired before it was agreed to",
  rejected: "Staff did not approve it",
  in_line: "Not started. You will be asked about it next",
};
const CERTAINTIES = { known: "Known", pending: "Pending", unknown: "Unknown" };

/** "Unknown" means that something may have been changed, which a read never does. */
export function badge({ certainty, isWrite }) {
  if (certainty === "unknown" && isWrite === false)
    return { tone: "unanswered", label: "No answer" };
  return { tone: certainty, label: CERTAINTIES[certainty] };
}

/** The fields of `card` that an event changes. */
export function changes(card, event) {
  const { certainty, status, outcome, operation_id: operation } = event;
  switch (event.type) {
    case "tool_called":
      return { arguments: event.arguments, text: "Starting" };
    case "tool_started":
      return { isWrite: Boolean(operation), cancellable: !operation, text: "Running" };
    case "tool_progress":
      return { text: event.text };
    case "confirmation_requested":
      return { isWrite: true, status: "needs_confirmation", text: STATUSES.needs_confirmation };
    case "tool_finished":
    case "write_changed": {
      // A call that was withdrawn says nothing about its write, which may be running.
      if (event.is_write && !status) return operation ? {} : { isWithdrawn: true };
      const took =
        event.seconds && certainty !== "pending" ? ` · ${event.seconds.toFixed(1)} s` : "";
      const text = (REASONS[event.reason] ?? STATUSES[status] ?? status ?? "Cancelled") + took;
      return { isWrite: event.is_write, status, certainty, outcome, cancellable: false, text };
    }
    case "ended":
    case "redialling": {
      if (card.status === "pending_approval") {
        return { text: "Waiting for approval. If it is approved, it goes ahead without this call" };
      }
      const what = event.type === "ended" ? "The call ended" : "The connection dropped";
      const text = `${what} before the answer came`;
      return { certainty: "unknown", cancellable: false, isWithdrawn: false, text };
    }
  }
}
