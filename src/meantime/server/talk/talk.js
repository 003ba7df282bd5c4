// The talk page: wires the controls and the views to one call at a time.

import { Cards } from "./cards.js";
import { Confirmation } from "./confirmation.js";
import { byId, element, following } from "./dom.js";
import { Keypad } from "./keypad.js";
import { Call } from "./meantime.js";
import * as problems from "./problems.js";
import "./theme.js";
import { drawTimeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { Video } from "./video.js";

const MAX_EVENTS = 10_000;
const REDRAW_MS = 100;
// A change of connection that was planned is over sooner than this.
const MODEL_DOWN_SECONDS = 1.5;
const NO_REPLY_SECONDS = 8;
const ACTIVITIES = {
  audio: "Speaking",
  speech_started: "Hearing you",
  speech_ended: "Working",
  tool_called: "Working",
};

const TROUBLES = new Map([
  [problems.STALLED, "No connection"],
  [problems.MODEL_DOWN, "Reconnecting to the agent"],
  [problems.NO_REPLY, "No answer yet"],
]);

let token;
let lastProblem = null;
let drawnProblem = null;
let session = null;

class Session {
  ready = null;
  ended = null;
  listening = false;
  redialling = false;
  #activity = null;
  #activeAt = 0;
  #stalled = false;
  #modelDownAt = null;
  #refusal = null;
  #events = [];
  #wantsMicrophone;
  #timer = setInterval(() => this.draw(), REDRAW_MS);

  constructor({ microphone }) {
    this.#wantsMicrophone = microphone;
    this.call = new Call({ token, onEvent: (event) => this.#observe(event) });
    this.transcript = new Transcript();
    this.cards = new Cards((id) => this.call.cancel(id));
    const remark = (text) => this.transcript.remark(text);
    this.confirmation = new Confirmation(this.call, remark);
    this.keypad = new Keypad(this.call, remark);
    this.video = new Video(this.call, showControls);
    showProblem(null);
  }

  get status() {
    if (this.ended) return this.ready ? "Call ended" : "Not connected";
    if (!this.ready) return "Connecting";
    if (this.redialling) return "Reconnecting";
    if (this.trouble) return TROUBLES.get(this.trouble);
    if (!byId("keypad").hidden) return "Waiting for digits";
    return this.#activity ?? (this.listening ? "Listening" : "Your turn");
  }

  /** What keeps a call that is up from working, if anything does. */
  get trouble() {
    if (!this.ready || this.ended || this.redialling) return null;
    if (this.#stalled) return problems.STALLED;
    const now = this.call.seconds;
    if (now - (this.#modelDownAt ?? now) > MODEL_DOWN_SECONDS) return problems.MODEL_DOWN;
    const isOwed = this.#activity === "Working" && !this.cards.isRunning;
    return isOwed && now - this.#activeAt > NO_REPLY_SECONDS ? problems.NO_REPLY : null;
  }

  say(text, shownAtFirst) {
    if (this.keypad.takes(text) || this.confirmation.takesKey(text)) return;
    // A yes that was begun before the card appeared was meant for something else.
    const { shown } = this.confirmation;
    const options = { shown: shown === shownAtFirst ? shown : undefined };
    this.transcript.deliver(text, () => this.call.sendText(text, options));
  }

  async listen() {
    showProblem(null);
    await this.call
      .startMicrophone()
      .catch((error) => showProblem(problems.deviceProblem("microphone", error)));
  }

  draw() {
    const now = this.ended?.at ?? this.call.seconds;
    byId("dead-air").textContent = drawTimeline(byId("timeline"), this.#events, now);
    showControls();
  }

  #observe(event) {
    if (event.type !== "pong" && this.#events.push(event) > MAX_EVENTS) {
      this.#events.splice(0, MAX_EVENTS / 10);
    }
    for (const view of [this.transcript, this.cards, this.confirmation, this.keypad]) {
      view.observe(event);
    }
    if (event.type === "ready") this.#begin(event);
    else if (event.type === "ended") this.#end(event);
    else if (event.type === "redialling") this.redialling = true;
    else if (event.type === "redialled") this.#goOn();
    else if (event.type === "microphone") this.#setListening(event);
    else if (event.type === "error") this.#explain(event);
    else if (event.type === "failed_over") this.#showModel(event.model);
    else if (event.type === "stalled") this.#stalled = true;
    else if (event.type === "pong") this.#takePong(event);
    else this.#follow(event);
    showControls();
  }

  #follow({ type, speech, speaker, final }) {
    const before = this.#activity;
    if (type === "idle") this.#activity = null;
    else if (type === "audio" && !speech) this.#activity = "Working";
    else if (type === "transcript" && speaker === "caller" && final) this.#activity ??= "Working";
    else this.#activity = ACTIVITIES[type] ?? before;
    if (this.#activity !== before || ["tool_finished", "write_changed"].includes(type)) {
      this.#activeAt = this.call.seconds;
    }
  }

  #takePong(pong) {
    this.#stalled = false;
    this.#modelDownAt = pong.model_connected ? null : (this.#modelDownAt ?? this.call.seconds);
  }

  #explain(error) {
    const context = { hasToken: Boolean(token), midCall: Boolean(this.ready) };
    this.#refusal = problems.refusalProblem(error, context);
  }

  #setListening({ on, lost }) {
    this.listening = on;
    if (lost) showProblem(problems.deviceProblem("microphone", { name: "Lost" }));
  }

  #begin(ready) {
    this.ready = ready;
    byId("model").textContent = ready.label;
    byId("model").classList.toggle("scripted", ready.scripted);
    if (!ready.hears) this.transcript.remark(ready.note ?? "This model cannot hear. Type instead.");
    else if (this.#wantsMicrophone) this.listen();
  }

  #showModel(name) {
    if (!this.ready.scripted) byId("model").textContent = name;
  }

  #goOn() {
    this.redialling = this.#stalled = false;
    this.#activity = this.#modelDownAt = null;
  }

  #end(ended) {
    this.ended = ended;
    clearInterval(this.#timer);
    this.video.stop();
    this.draw();
    // What was typed for a call that never began, or never came back, is given back.
    const message = byId("message");
    message.value = [...this.transcript.takeUnsent(), message.value].join(" ").trim();
    const problem = this.#refusal ?? problems.endingProblem(ended.reason);
    const warning = this.cards.mayStillChangeSomething ? [problems.MAY_GO_THROUGH] : [];
    showProblem(problem && [...problem, ...warning]);
    if (this.ready)
      this.transcript.remark(["The call has ended.", ...(problem ? [] : warning)].join(" "));
  }
}

const inCall = () => Boolean(session && !session.ended);

function start(options) {
  session = new Session(options);
  showControls();
}

function showControls() {
  const live = inCall() && Boolean(session.ready);
  const toggle = (id, enabled, on) => {
    byId(id).disabled = !enabled;
    byId(id).setAttribute("aria-pressed", Boolean(on));
  };
  toggle("microphone", live && session.ready.hears, session?.listening);
  for (const source of ["camera", "screen"]) toggle(source, live, session?.video.source === source);
  setText("call-label", inCall() ? "Hang up" : "Start call");
  setText("status", session?.status ?? "Not connected");
  byId("call").className = inCall() ? "danger" : "primary";
  byId("status").classList.toggle("live", live && !session.redialling && !session.trouble);
  drawProblem(session?.trouble ?? lastProblem);
}

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showProblem(problem) {
  lastProblem = problem;
  drawProblem(session?.trouble ?? problem);
}

// Only on a change, since a screen reader says an alert again whenever it is drawn.
function drawProblem(problem) {
  if (problem === drawnProblem) return;
  drawnProblem = problem;
  const [title, ...advice] = problem ?? [];
  const parts = title ? [element("strong", "", title), element("p", "", advice.join(" "))] : [];
  following(byId("scroller"), () => byId("problem").replaceChildren(...parts));
}

// A fragment never reaches a server's log, and this keeps it out of bookmarks and shared screens.
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given === null) return;
  if (inCall() && given !== token) showProblem(problems.NEW_LINK);
  token = given;
  history.replaceState(null, "", location.pathname + location.search);
}

byId("call").addEventListener("click", (click) => {
  if (click.detail > 1) return;
  if (inCall()) session.call.hangUp();
  else start({ microphone: true });
});

byId("microphone").addEventListener("click", () =>
  session.listening ? session.call.stopMicrophone() : session.listen(),
);

for (const source of ["camera", "screen"]) {
  byId(source).addEventListener("click", () => {
    if (session.video.source === source) return session.video.stop();
    showProblem(null);
    const device = source === "screen" ? "screen share" : source;
    session.video
      .start(source)
      .catch((error) => showProblem(problems.deviceProblem(device, error)));
  });
}
byId("camera").hidden = !navigator.mediaDevices;
byId("screen").hidden = !navigator.mediaDevices?.getDisplayMedia;

let shownAsTypingBegan;
byId("message").addEventListener("beforeinput", ({ target }) => {
  const replacesAll = target.selectionEnd - target.selectionStart === target.value.length;
  if (replacesAll) shownAsTypingBegan = session?.confirmation.shown;
});

// A PIN is kept out of the message box, where it could be read. A phone's keyboard names no keys.
byId("message").addEventListener("input", ({ target, inputType }) => {
  if (inputType?.startsWith("insert") && session?.keypad.takes(target.value)) target.value = "";
});

byId("composer").addEventListener("submit", (submit) => {
  submit.preventDefault();
  const text = byId("message").value.trim();
  if (!text) return;
  if (!inCall()) start({ microphone: false });
  session.say(text, shownAsTypingBegan);
  shownAsTypingBegan = undefined;
  byId("message").value = "";
  byId("scroller").scrollTop = byId("scroller").scrollHeight;
});

addEventListener("keydown", (key) => {
  const modified = key.repeat || key.ctrlKey || key.metaKey || key.altKey;
  if (modified || !session || key.target === byId("message")) return;
  if (!session.keypad.takes(key.key)) session.confirmation.takesKey(key.key);
});

const redraw = () => (session ? session.draw() : drawTimeline(byId("timeline"), [], 0));
addEventListener("resize", redraw);
addEventListener("hashchange", takeToken);
takeToken();
redraw();
showControls();
