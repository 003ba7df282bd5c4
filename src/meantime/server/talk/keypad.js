import { announce, button, byId, element, following } from "./dom.js";

const KEYS = [..."123456789*0#"];
const NAMES = { "*": "Start over", "#": "Finish" };

/** The keypad, while a tool awaits digits. It shows how many have been keyed, and never which. */
export class Keypad {
  #call;
  #remark;
  #request = null;
  #hasLostKeys = false;

  constructor(call, remark) {
    this.#call = call;
    this.#remark = remark;
  }

  observe(event) {
    if (event.type === "digits_requested") this.#show(event);
    else if (event.type === "digits_changed" && this.#request) this.#count(event.count);
    else if (["digits_finished", "ended", "redialling"].includes(event.type)) this.#show(null);
  }

  /** Takes typed text as keys, if digits are awaited and it holds nothing else. */
  takes(text) {
    const keys = [...text.replace(/[\s-]/g, "")];
    if (!this.#request || !keys.length || !keys.every((key) => KEYS.includes(key))) return false;
    for (const key of keys) this.#press(key);
    return true;
  }

  async #press(key) {
    if ((await this.#call.press(key)) || this.#hasLostKeys) return;
    this.#hasLostKeys = true;
    this.#remark("What you keyed may not have been sent.");
  }

  #count(count) {
    const blanks = Math.max((this.#request.length ?? 0) - count, 0);
    byId("keyed").textContent = "●".repeat(count) + "○".repeat(blanks);
    byId("keyed").setAttribute("aria-label", `Digits keyed: ${count}`);
  }

  #show(request) {
    const slot = byId("keypad");
    if (slot.contains(document.activeElement)) byId("scroller").focus();
    this.#request = request;
    following(byId("scroller"), () => {
      slot.hidden = !request;
      slot.replaceChildren(...(request ? this.#parts(request) : []));
    });
    if (!request) return;
    this.#hasLostKeys = false;
    this.#count(0);
    slot.scrollIntoView({ block: "nearest" });
    announce(`${request.prompt} ${hint(request)}`);
  }

  #parts(request) {
    const prompt = element("p", "read-back", request.prompt);
    prompt.dir = "auto";
    const keyed = element("p", "keyed");
    keyed.id = "keyed";
    keyed.role = "img";
    const keys = KEYS.map((key) => {
      const node = button(key, "", () => this.#press(key));
      if (key === "*" || key === request.end) node.setAttribute("aria-label", NAMES[key] ?? key);
      return node;
    });
    const title = element("h2", "", "Keypad");
    return [
      element("div", "question", title, prompt, keyed, element("p", "hint", hint(request))),
      element("div", "keys", ...keys),
    ];
  }
}

function hint({ length, end }) {
  const finish = end && !length ? ` ${end} finishes.` : "";
  return `Tap or type the digits. The agent does not hear them. * starts over.${finish}`;
}
