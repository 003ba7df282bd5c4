// The talk page: wires the controls and the views to one call at a time.

import { Cards } from "./cards.js";
import { Confirmation } from "./confirmation.js";
import { byId, element, following } from "./dom.js";
import { Call } from "./meantime.js";
import { deviceProblem, endingProblem, refusalProblem } from "./problems.js";
import "./theme.js";
import { drawTimeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { Video } from "./video.js";

const MAX_EVENTS = 10_000;
const REDRAW_MS = 100;
const ACTIVITIES = {
  audio: "Speaking",
  speech_started: "Hearing you",
  speech_ended: "Working",
  tool_called: "Working",
};

let token;
let session = null;

class Session {
  ready = null;
  ended = null;
  listening = false;
  redialling = false;
  #activity = null;
  #events = [];
  #unsent = [];
  #wantsMicrophone;
  #timer = setInterval(() => this.draw(), REDRAW_MS);

  constructor({ microphone }) {
    this.#wantsMicrophone = microphone;
    this.call = new Call({ token, onEvent: (event) => this.#observe(event) });
    this.transcript = new Transcript();
    this.cards = new Cards((id) => this.call.cancel(id));
    this.confirmation = new Confirmation(this.call);
    this.video = new Video(this.call, showControls);
    showProblem(null);
  }

  get status() {
    if (this.ended) return this.ready ? "Call ended" : "Not connected";
    if (!this.ready) return "Connecting";
    if (this.redialling) return "Reconnecting";
    return this.#activity ?? (this.listening ? "Listening" : "Your turn");
  }

  say(text, shownAtFirst) {
    if (this.confirmation.takesKey(text)) return;
    // A yes that was begun before the card appeared was meant for something else.
    const { shown } = this.confirmation;
    this.call.sendText(text, { shown: shown === shownAtFirst ? shown : undefined });
    if (!this.ready || this.redialling) this.#unsent.push(text);
  }

  async listen() {
    showProblem(null);
    await this.call
      .startMicrophone()
      .catch((error) => showProblem(deviceProblem("microphone", error)));
  }

  draw() {
    const now = this.ended?.at ?? this.call.seconds;
    byId("dead-air").textContent = drawTimeline(byId("timeline"), this.#events, now);
  }

  #observe(event) {
    if (this.#events.push(event) > MAX_EVENTS) this.#events.splice(0, MAX_EVENTS / 10);
    for (const view of [this.transcript, this.cards, this.confirmation]) view.observe(event);
    if (event.type === "ready") this.#begin(event);
    else if (event.type === "ended") this.#end(event);
    else if (event.type === "redialling") this.redialling = true;
    else if (event.type === "redialled") this.#goOn();
    else if (event.type === "microphone") this.#setListening(event);
    else if (event.type === "error") this.#explain(event);
    else if (event.type === "idle") this.#activity = null;
    else if (event.type === "audio" && !event.speech) this.#activity = "Working";
    else this.#activity = ACTIVITIES[event.type] ?? this.#activity;
    showControls();
  }

  #explain(error) {
    showProblem(refusalProblem(error, { hasToken: Boolean(token), midCall: Boolean(this.ready) }));
  }

  #setListening({ on, lost }) {
    this.listening = on;
    if (lost) showProblem(deviceProblem("microphone", { name: "Lost" }));
  }

  #begin(ready) {
    this.ready = ready;
    this.#unsent = [];
    byId("model").textContent = ready.label;
    byId("model").classList.toggle("scripted", ready.scripted);
    if (!ready.hears) this.transcript.remark(ready.note ?? "This model cannot hear. Type instead.");
    else if (this.#wantsMicrophone) this.listen();
  }

  #goOn() {
    this.redialling = false;
    this.#unsent = [];
    this.#activity = null;
  }

  #end(ended) {
    this.ended = ended;
    clearInterval(this.#timer);
    this.video.stop();
    this.draw();
    // What was typed for a call that never began, or never came back, is given back.
    const message = byId("message");
    message.value = [...this.#unsent, message.value].join(" ").trim();
    if (this.ready) this.transcript.remark("The call has ended.");
    const problem = endingProblem(ended.reason);
    if (problem && !this.#events.some((event) => event.type === "error")) showProblem(problem);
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
  byId("status").classList.toggle("live", live && !session.redialling);
}

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showProblem(problem) {
  const parts = problem ? [element("strong", "", problem[0]), element("p", "", problem[1])] : [];
  following(byId("scroller"), () => byId("problem").replaceChildren(...parts));
}

// A fragment never reaches a server's log, and this keeps it out of bookmarks and shared screens.
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given === null) return;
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
    session.video.start(source).catch((error) => showProblem(deviceProblem(device, error)));
  });
}
byId("camera").hidden = !navigator.mediaDevices;
byId("screen").hidden = !navigator.mediaDevices?.getDisplayMedia;

let shownAsTypingBegan;
byId("message").addEventListener("beforeinput", ({ target }) => {
  const replacesAll = target.selectionEnd - target.selectionStart === target.value.length;
  if (replacesAll) shownAsTypingBegan = session?.confirmation.shown;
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
  if (!modified && key.target !== byId("message")) session?.confirmation.takesKey(key.key);
});

const redraw = () => (session ? session.draw() : drawTimeline(byId("timeline"), [], 0));
addEventListener("resize", redraw);
addEventListener("hashchange", takeToken);
takeToken();
redraw();
showControls();
