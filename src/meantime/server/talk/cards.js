import { badge, changes } from "./card_state.js";
import { announce, button, byId, element, following } from "./dom.js";

const MAX_CARDS = 200;
const ABOUT_ONE_CARD = /^(tool_|write_changed|confirmation_requested)/;

/** A card for each read and each write, which says whether its answer is known. */
export class Cards {
  #cards = [];
  #onCancel;

  constructor(onCancel) {
    this.#onCancel = onCancel;
    byId("cards").replaceChildren();
  }

  get isRunning() {
    const isBusy = ({ status }) => [undefined, "pending"].includes(status);
    return this.#cards.some((card) => card.certainty === "pending" && isBusy(card));
  }

  get mayStillChangeSomething() {
    return this.#cards.some((card) => card.isWrite !== false && card.certainty !== "known");
  }

  observe(event) {
    // The model's call ids start over when the line is redialled.
    if (event.type === "redialled") for (const card of this.#cards) card.calls = [];
    // The call has gone on, so any write that came of a withdrawn call gets a card of its own.
    if (event.type === "pong") {
      for (const card of this.#cards.filter(({ isWithdrawn }) => isWithdrawn)) this.#remove(card);
    }
    following(byId("cards"), () => {
      for (const card of this.#concerned(event)) {
        const before = card.status;
        this.#draw(Object.assign(card, changes(card, event)));
        const isNews = card.certainty !== "pending" && !(before && before === event.status);
        if (isNews) announce(`${card.tool}: ${badge(card).label.toLowerCase()}. ${card.text}`);
      }
    });
  }

  #concerned(event) {
    if (ABOUT_ONE_CARD.test(event.type)) return [this.#card(event)];
    if (!["ended", "redialling"].includes(event.type)) return [];
    return this.#cards.filter((card) => card.certainty === "pending");
  }

  // A call is not known to be about a write until it starts or finishes. Their cards then merge.
  #card({ call_id: id, operation_id: operation, tool }) {
    const isIt = (card) => card.calls.includes(id) || (operation && card.operation === operation);
    const [card = (!id && this.#overdue(tool)) || this.#add(tool), twin] = this.#cards.filter(isIt);
    if (twin) {
      const write = twin.operation ? twin : card;
      const { status, certainty, text, outcome, isWrite } = write;
      Object.assign(card, { status, certainty, text, outcome, isWrite });
      card.arguments ??= twin.arguments;
      this.#remove(twin);
    }
    if (id && !card.calls.includes(id)) card.calls.push(id);
    card.operation ??= operation;
    return card;
  }

  // A call that is slow to prepare is answered before its write exists.
  #overdue(tool) {
    return this.#cards.find(
      (card) => card.tool === tool && card.status === "pending" && !card.operation,
    );
  }

  #add(tool) {
    const card = { tool, calls: [], certainty: "pending", text: "" };
    if (this.#cards.push(card) > MAX_CARDS) this.#remove(this.#cards[0]);
    return card;
  }

  #remove(card) {
    card.node?.remove();
    this.#cards.splice(this.#cards.indexOf(card), 1);
  }

  // The parts that can hold the keyboard's focus are made once.
  #draw(card) {
    card.parts ??= this.#build(card);
    const { mark, given, state, cancel, details, result } = card.parts;
    const { tone, label } = badge(card);
    card.node.dataset.certainty = card.certainty;
    mark.className = `badge ${tone}`;
    mark.textContent = label;
    given.replaceChildren(
      ...Object.entries(card.arguments ?? {}).flatMap(([name, value]) => [
        element("dt", "", name),
        element("dd", "", typeof value === "string" ? value : JSON.stringify(value)),
      ]),
    );
    state.textContent = card.text;
    cancel.hidden = !card.cancellable;
    details.hidden = !card.outcome;
    result.textContent = card.outcome ? JSON.stringify(card.outcome, null, 2) : "";
  }

  #build(card) {
    const [mark, given] = [element("span"), element("dl")];
    const [state, result] = [element("p", "state"), element("pre")];
    const cancel = button("Cancel", "small", () => this.#onCancel(card.calls[0]));
    cancel.setAttribute("aria-label", `Cancel ${card.tool}`);
    const details = element(
      "details",
      "",
      element("summary", "", "What the model was told"),
      result,
    );
    card.node = element(
      "li",
      "card",
      element("div", "row", element("h3", "", card.tool), mark),
      given,
      element("div", "row", state, cancel),
      details,
    );
    byId("cards").append(card.node);
    return { mark, given, state, cancel, details, result };
  }
}
