import { announce, button, byId, element, following, keepLast } from "./dom.js";

const MAX_LINES = 500;
const SPEAKERS = { caller: "You", agent: "Agent" };
const NOT_SENT = "You · may not have been sent";
const RESUMED = "Reconnected. Repeat anything that you said in the gap.";
const STARTED_OVER = "Reconnected, but the agent does not have what was said before.";

/** What was said in one call, and remarks on what happened to it. */
export class Transcript {
  #list = byId("transcript");
  #unfinished = new Map();
  // Typed lines that the server is not known to have, and their words.
  #unsent = new Map();

  constructor() {
    this.#list.replaceChildren();
  }

  observe(event) {
    if (event.type === "transcript") this.#say(event);
    else if (event.type === "claim_caught") this.remark(caught(event));
    else if (event.type === "reconnected") this.remark("Reconnected to the model.");
    else if (event.type === "redialled") this.remark(event.resumed ? RESUMED : STARTED_OVER);
    else if (event.type === "transferred") {
      this.remark(`Handed over to ${event.to}. ${event.summary ?? ""}`);
    } else if (event.type === "ended" || event.type === "redialling") {
      for (const line of this.#unfinished.values()) line.classList.remove("unfinished");
      this.#unfinished.clear();
      if (event.type === "redialling") this.remark("The connection dropped. Reconnecting…");
    }
  }

  remark(text) {
    following(byId("scroller"), () => this.#add(element("li", "remark", text)));
    announce(text);
  }

  /** Shows typed words until the server has them. `send` gives a promise of its receipt. */
  async deliver(text, send) {
    const line = this.#add(element("li", "line caller unsent", ...parts("You · sending", text)));
    this.#unsent.set(line, text);
    if (await send()) return this.#forget(line);
    if (!this.#unsent.has(line)) return;
    const again = button("Send again", "small", () => {
      byId("message").focus();
      this.#forget(line);
      this.deliver(text, send);
    });
    following(byId("scroller"), () => line.replaceChildren(...parts(NOT_SENT, text), again));
    announce(`Your message may not have been sent: ${text}`);
  }

  /** The words of the typed lines that never got through. */
  takeUnsent() {
    const unsent = [...this.#unsent];
    this.#unsent.clear();
    for (const [line, text] of unsent) line.replaceChildren(...parts(NOT_SENT, text));
    return unsent.map(([, text]) => text);
  }

  #forget(line) {
    this.#unsent.delete(line);
    line?.remove();
  }

  #say({ speaker, text, final, interrupted }) {
    following(byId("scroller"), () => {
      // The server's own copy of a typed line is a receipt too.
      if (speaker === "caller")
        this.#forget([...this.#unsent].find(([, own]) => own === text)?.[0]);
      const line = this.#unfinished.get(speaker) ?? this.#add(element("li"));
      line.className = `line ${speaker}${final ? "" : " unfinished"}`;
      line.replaceChildren(
        ...parts(SPEAKERS[speaker] + (interrupted ? " · interrupted" : ""), text),
      );
      if (final) this.#unfinished.delete(speaker);
      else this.#unfinished.set(speaker, line);
    });
    // Only whole utterances, or a screen reader would start over at every word.
    if (final && speaker === "agent") announce(`Agent: ${text}`);
  }

  #add(line) {
    this.#list.append(line);
    keepLast(this.#list, MAX_LINES);
    return line;
  }
}

function parts(name, text) {
  const words = element("p", "words", text);
  words.dir = "auto";
  return [element("span", "speaker", name), words];
}

function caught({ text, heard }) {
  const what = heard
    ? "The agent began to say something that is not known yet. Do not rely on it"
    : "The agent was stopped from saying something that is not known yet";
  return text ? `${what}: “${text}”` : `${what}.`;
}
