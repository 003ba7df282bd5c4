// What went wrong, and what to do about it, as a title and a sentence.

const ENDINGS = {
  lost: ["The connection was lost", "Start a new call to go on."],
  unreachable: [
    "The server cannot be reached",
    "Check your connection, and that the server is running and allows this address.",
  ],
  error: ["The call broke off", "The model or the server failed. Start a new call to try again."],
  shutdown: ["The server is stopping", "Start a new call in a moment."],
  budget: ["The call reached its limit", "Start a new call to go on."],
};

export const MAY_GO_THROUGH =
  "Anything that you had confirmed may still go through. Ask about it before you request it again.";
export const STALLED = [
  "The connection is not responding",
  "What you say, type or tap may not get through. If it does not come back, the page will redial.",
];
export const MODEL_DOWN = [
  "The agent cannot be reached",
  "The server is trying again. Anything that you have confirmed goes on meanwhile.",
];
export const NO_REPLY = [
  "The agent has not answered",
  "The server is trying again. You can wait, or hang up and call later.",
];
export const NEW_LINK = [
  "The new link has not been used yet",
  "This call goes on for whoever started it. Hang up and start a new call to use the link.",
];

export const endingProblem = (reason) => ENDINGS[reason];

export function refusalProblem({ code, message }, { hasToken, midCall }) {
  if (midCall) return ["The call was cut off", message];
  if (code !== "unauthorized") return ["The server refused the call", message];
  const advice = hasToken
    ? "Ask for a new link."
    : "Open this page from a link that ends in #token=… A reload forgets the token.";
  return ["You are not signed in", `${message} ${advice}`];
}

export function deviceProblem(device, error) {
  const causes = {
    NotAllowedError: [
      "is blocked",
      "Allow it in the browser's site settings, then turn it on again.",
    ],
    NotFoundError: ["was not found", "Connect one, then turn it on again."],
    Lost: ["was disconnected", "Check it, then turn it on again."],
    NotReadableError: ["could not be opened", "Another program may be using it."],
  };
  const [what, advice] = causes[error.name] ?? ["did not start", error.message];
  return [`The ${device} ${what}`, `${advice} You can still type.`];
}
