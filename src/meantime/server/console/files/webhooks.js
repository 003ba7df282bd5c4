// The messages that a webhook's receiver has not accepted.

import { announce, button, element } from "../assets/dom.js";
import { get, poll, post, reporting } from "./api.js";
import * as format from "./format.js";
import { badge, empty, link, remark, route, table, update } from "./parts.js";

export function failingWebhooks({ operator, signal }) {
  const name = ({ type, conversation_id: id }) =>
    operator.rights.includes("view") ? link(route(`conversations/${id}`), type) : type;
  const columns = [
    ["Message", "name", name],
    ["Next attempt", "status", nextAttempt],
    ["Happened", "", ({ at }) => format.moment(at)],
    ["Last error", "wide", ({ error, address }) => [error, " ", remark(address)]],
    ["Attempts", "number", ({ attempts }) => format.count(attempts)],
  ];
  const sendAgain = async () => {
    const { count } = await post("webhooks/retry");
    announce(`Messages to be sent again: ${count}.`);
  };
  const retry = button("Send them all again now", "retry", () => reporting(signal, sendAgain));
  const [list, rest] = [element("section", "panel"), element("p", "muted")];
  retry.hidden = true;

  poll(signal, 2, async () => {
    const { messages, more } = await get("webhooks", {}, signal);
    const nothing = empty("No failing webhooks", "This page updates by itself.");
    update(list, messages.length ? table(columns, messages) : nothing);
    rest.textContent = more ? `These are the oldest ${messages.length}.` : "";
    retry.hidden = !messages.length || !operator.rights.includes("resolve");
  });
  return [retry, list, rest];
}

const nextAttempt = ({ next_attempt_at: at }) =>
  at ? badge("pending", format.moment(at)) : badge("bad", "Given up");
