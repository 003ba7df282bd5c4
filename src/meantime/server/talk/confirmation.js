import { announce, button, byId, element, following } from "./dom.js";

/** The card for the write that awaits the caller's consent. */
export class Confirmation {
  #call;
  #open = null;

  constructor(call) {
    this.#call = call;
  }

  observe(event) {
    const settled =
      event.type === "write_changed" && event.operation_id === this.#open?.operation_id;
    if (event.type === "confirmation_requested") this.#show(event);
    else if (settled || ["ended", "redialling"].includes(event.type)) this.#show(null);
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
    this.#call.press(key);
    return true;
  }

  #show(request) {
    const slot = byId("confirmation");
    // Focus never moves to Confirm by itself: an Enter meant for something else must not consent.
    if (slot.contains(document.activeElement)) byId("scroller").focus();
    this.#open = request;
    following(byId("scroller"), () => {
      slot.hidden = !request;
      slot.replaceChildren(...(request ? this.#parts(request) : []));
    });
    if (!request) return;
    slot.scrollIntoView({ block: "nearest" });
    announce(`Please confirm: ${request.read_back} ${hint(request.by)}`);
  }

  #parts({ operation_id, preface, question, by }) {
    // The second click of a double click could land on the next proposal.
    const once = (action) => (click) => click.detail < 2 && action();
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
    for (const node of buttons) node.setAttribute("aria-describedby", `${readBack.id} ${note.id}`);
    return [
      element(
        "div",
        "question",
        element("h2", "", "Please confirm"),
        readBack,
        note,
        element("p", "hint", hint(by)),
      ),
      element("div", "answers", ...buttons),
    ];
  }
}

function hint(by) {
  const ways = [];
  if (by.includes("speech")) ways.push("Say or type yes or no.");
  if (by.includes("keypad")) ways.push("Key 1 confirms and 2 declines.");
  return ["Nothing happens until you agree.", ...ways].join(" ");
}
