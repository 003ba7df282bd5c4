// Signs the operator in, and shows the page that the address names.

import { button, byId, element } from "../assets/dom.js";
import "../assets/theme.js";
import { get, poll, Refused, reporting, stored, token } from "./api.js";
import { conversation } from "./conversation.js";
import { conversations } from "./conversations.js";
import { draft, reopen } from "./decision.js";
import { metrics } from "./metrics.js";
import { make } from "./parts.js";
import { approvals, showCounts, writes } from "./queues.js";

// Each page, and the rights of which it needs one.
const PAGES = {
  conversations: [conversations, "view"],
  approvals: [approvals, "view", "approve"],
  writes: [writes, "view", "resolve"],
  metrics: [metrics, "view"],
};
// A link that brings a new token leads back to where the operator was.
const lastAddress = stored("address");

let operator;
let [session, visit] = [new AbortController(), new AbortController()];

const mayOpen = (name) =>
  Object.hasOwn(PAGES, name) && PAGES[name].some((right) => operator.rights.includes(right));

function signIn() {
  const wasChoosing = document.activeElement.id === "stand-in";
  reset();
  const { signal } = session;
  poll(signal, 2, async () => {
    try {
      operator = await get("operator", {}, signal);
    } catch (error) {
      if (![401, 403].includes(error.status)) throw error;
      signOut(token.get() || draft.get() || error.status === 403 ? error : null);
      return false;
    }
    byId("pages").hidden = false;
    byId("operator").replaceChildren(...(operator.signed_in ? identity() : [standIns()]));
    if (wasChoosing) byId("stand-in")?.focus();
    poll(signal, 3, () => showCounts(mayOpen, signal));
    show();
    reporting(visit.signal, () => reopen(operator, visit.signal));
    return false;
  });
}

function signOut(error) {
  reset();
  token.set(null);
  document.title = "Sign in · meantime";
  byId("sign-in").hidden = false;
  if (!error) draft.set(null);
  const kept = draft.get() ? " Sign in again to finish your decision." : "";
  byId("refusal").textContent = error ? error.message + kept : "";
  byId("token").focus();
}

function reset() {
  session.abort();
  visit.abort();
  [session, operator] = [new AbortController(), null];
  for (const id of ["page", "operator", "problem"]) byId(id).replaceChildren();
  byId("pages").hidden = byId("sign-in").hidden = true;
}

function useToken(text) {
  const given = text.trim().replace(/^Bearer\s+/i, "");
  if (!/^[ -~]+$/.test(given)) return signOut(new Refused(401, "That is not a token."));
  token.set(given);
  signIn();
}

function identity() {
  const tenant = operator.tenant ? [element("span", "muted", operator.tenant)] : [];
  const name = element("p", "", element("strong", "", operator.id), " ", ...tenant);
  return token.get() ? [name, button("Sign out", "small", () => signOut())] : [name];
}

// With no sign-in, one person has to be able to give two approvals.
function standIns() {
  const names = new Set(["operator-1", "operator-2", "operator-3", operator.id]);
  const options = [...names].map((name) => new Option(name, name, false, name === operator.id));
  const onchange = (event) => useToken(event.target.value);
  const menu = make("select", { id: "stand-in", onchange }, ...options);
  return element("label", "", "Acting as ", menu);
}

function show() {
  const [path, query] = location.hash.slice(2).split("?");
  const [asked, id] = path.split("/");
  const name = mayOpen(asked) ? asked : Object.keys(PAGES).find(mayOpen);
  for (const link of byId("pages").children) {
    link.hidden = !mayOpen(link.hash.slice(2));
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  visit.abort();
  visit = new AbortController();
  byId("problem").textContent = "";
  lastAddress.set(location.hash);
  const draw = asked === "conversations" && name === asked && id ? conversation : PAGES[name][0];
  const parameters = Object.fromEntries(new URLSearchParams(query));
  const [page, focused] = [byId("page"), document.activeElement];
  page.replaceChildren(...draw({ id, query: parameters, operator, signal: visit.signal }));
  // The control that led here has been drawn anew, or is gone.
  if (!focused.isConnected) (byId(focused.id) ?? page).focus();
  scrollTo(0, 0);
}

// A token in the fragment never reaches a server's log, and leaves the address bar at once.
function takeLinkedToken() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given === null) return false;
  history.replaceState(null, "", location.pathname + (lastAddress.get() ?? ""));
  useToken(given);
  return true;
}

addEventListener("hashchange", () => {
  if (takeLinkedToken() || !operator) return;
  draft.set(null);
  show();
});
addEventListener("signed-out", (event) => signOut(event.detail));
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const given = byId("token").value;
  event.target.reset();
  useToken(given);
});
takeLinkedToken() || signIn();
