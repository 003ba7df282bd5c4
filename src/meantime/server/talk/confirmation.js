import { announce, button, byId, element, following } from "./dom.js";

const EXPIRED = "That request expired before you agreed to it. Nothing was done.";

/** The card for the write that awaits the caller's consent. */
export class Confirmation {
  #call;
  #remark;
  #open = null;
  #takesWords = false;
  #sending = false;

  constructor(call, remark) {
    this.#call = call;
    this.#remark = remark;
  }

  observe(event) {
    const settled =
      event.type === "write_changed" && event.operation_id === this.#open?.operation_id;
    if (event.type === "confirmation_requested") this.#show(event);
    else if (settled || ["ended", "redialling"].includes(event.type)) this.#show(null);
    else if (event.type === "pong" && this.#open) {
      this.#takesWords = event.awaits_typed_answer === this.#open.operation_id;
      this.#showHint();
    }
    if (settled && event.reason === "expired") this.#remark(EXPIRED);
  }

  /** The id of the proposal whose whole read-back is in view, if one is. */
  get shown() {
    if (!this.#open) return undefined;
    const view = byId("confirmation").getBoundingClientRect();
    const [upper, lower] = [Math.max(view.top, 0), Math.min(view.bottom, innerHeight)];
    const inView = (node) => {
      const { top, bottom } = node.getBoundingClientRect();
      return node.hidden || (top >= upper - 1 && bottom <= lower + 1);
    };
    return [byId("read-back"), byId("preface")].every(inView) ? this.#open.operation_id : undefined;
  }

  /** Takes a typed 1 or 2 as the keypad's, which the agent may have asked for. */
  takesKey(key) {
    if (!this.#open?.by.includes("keypad") || !["1", "2"].includes(key)) return false;
    this.#answer(() => this.#call.press(key));
    return true;
  }

  async #answer(send) {
    const request = this.#open;
    this.#sending = true;
    this.#showHint();
    const hasArrived = await send();
    if (this.#open === request) {
      this.#sending = false;
      this.#showHint();
    }
    if (!hasArrived) this.#remark(`Your answer to “${request.question}” may not have been sent.`);
  }

  #showHint() {
    const text = this.#sending ? "Sending your answer…" : hint(this.#open.by, this.#takesWords);
    if (byId("hint").textContent !== text) byId("hint").textContent = text;
  }

  #show(request) {
    const slot = byId("confirmation");
    // Focus never moves to Confirm by itself: an Enter meant for something else must not consent.
    if (slot.contains(document.activeElement)) byId("scroller").focus();
    this.#open = request;
    this.#sending = false;
    this.#takesWords = Boolean(request?.by.includes("speech"));
    following(byId("scroller"), () => {
      slot.hidden = !request;
      slot.replaceChildren(...(request ? this.#parts(request) : []));
    });
    if (!request) return;
    this.#showHint();
    slot.scrollIntoView({ block: "nearest" });
    announce(`Please confirm: ${request.read_back} ${byId("hint").textContent}`);
  }

  #parts({ operation_id, preface, question, by }) {
    // The second click of a double click could land on the next proposal.
    const once = (action) => (click) => click.detail < 2 && this.#answer(action);
    const accept = () =>
      by.includes("tap") ? this.#call.confirm(operation_id) : this.#call.press("1");
    const decline = () => this.#call.confirm(operation_id, { accept: false });
    const buttons = [button("Decline", "", once(decline))];
    if (by.includes("tap") || by.includes("keypad"))
      buttons.push(button("Confirm", "primary", once(accept)));
    const readBack = element("p", "read-back", question);
    readBack.id = "read-back";
    readBack.dir = "auto";
    const note = element("p", "preface", preface);
    note.id = "preface";
    note.hidden = !preface;
    const ways = element("p", "hint");
    ways.id = "hint";
    for (const node of buttons) node.setAttribute("aria-describedby", `${readBack.id} ${note.id}`);
    return [
      element("div", "question", element("h2", "", "Please confirm"), readBack, note, ways),
      element("div", "answers", ...buttons),
    ];
  }
}

function hint(by, takesWords) {
  const ways = [];
  if (takesWords) ways.push("Say or type yes or no.");
  else if (by.includes("speech")) ways.push("A yes counts only just after this has been asked.");
  if (by.includes("keypad")) ways.push("Key 1 confirms and 2 declines.");
  return ["Nothing happens until you agree.", ...ways].join(" ");
}
