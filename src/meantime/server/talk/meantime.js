// meantime's browser client: one call, with its microphone and its playback.
// The file is also its own AudioWorklet, so a page that may import it may load the worklet too.

const INPUT_RATE = 16000;
const OUTPUT_RATE = 24000;
// 40 ms. Each frame costs the server far more than its bytes, and the model asks for 20 to 40.
const FRAME_SAMPLES = 640;
const HEADER_BYTES = 8;
// Playback starts this far ahead, to ride out a late chunk.
const CUSHION_SECONDS = 0.04;
const READY_MS = 30_000;
// A dead network closes no socket, so the server is asked for a sign of life.
const PING_MS = 1_000;
const STALLED_MS = 2_000;
const DEAD_MS = 10_000;
const GOODBYE_MS = 2_000;
const MAX_EARLY_MESSAGES = 32;
const MAX_PENDING_WRITES = 64;
const REDIAL_MS = 30_000;
const REDIAL_ATTEMPT_MS = 10_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 2_000;
// A first call that reaches a server as it stops is tried this often, in case there are others.
const FIRST_ATTEMPTS = 4;
const PASSING_ERRORS = [
  "draining",
  "busy",
  "unavailable",
  "too_many_calls",
  "model_error",
  "no_token",
];

/** One conversation. Make it in a click or key handler, or the browser will not play sound. */
export class Call {
  #address;
  #token;
  #socket = null;
  // Stands for the dial under way, which has no socket until its token has come.
  #dialling = null;
  #heartbeat = null;
  #player;
  #onEvent;
  #timer;
  #deadline;
  #microphone = null;
  #early = [];
  #state = "connecting";
  #refused = false;
  #attempts = 0;
  // The conversation to go on with, and its writes whose outcome has not come.
  #resume;
  #pending = new Set();
  // When the call began, once it has been redialled, and when its present conversation did.
  #firstBegan = null;
  #began = Infinity;

  constructor({ url = new URL("../ws", import.meta.url), token, onEvent = () => {} } = {}) {
    this.#address = new URL(url, location.href);
    this.#address.protocol = this.#address.protocol.replace("http", "ws");
    this.#token = token;
    this.#onEvent = onEvent;
    this.#dial(READY_MS);
    this.#player = new Player((mark) => this.#send({ type: "played", mark }));
  }

  /** Seconds into the conversation, on the clock of the events' `at`. */
  get seconds() {
    return Math.max(0, performance.now() / 1000 - (this.#firstBegan ?? this.#began));
  }

  /** Rejects with the browser's own error if the microphone is refused or missing. */
  async startMicrophone() {
    if (this.#microphone || this.#isOver) return;
    const microphone = (this.#microphone = new Microphone());
    try {
      await microphone.open(
        (frame) => this.#state === "live" && this.#transmit(frame),
        () => this.#closeMicrophone({ lost: true }),
      );
    } catch (error) {
      microphone.close();
      if (this.#microphone !== microphone) return;
      this.#microphone = null;
      throw error;
    }
    if (this.#microphone === microphone) this.#emit({ type: "microphone", on: true, lost: false });
  }

  stopMicrophone() {
    this.#closeMicrophone({ lost: false });
  }

  /**
   * `shown` is the id of a proposal whose whole read-back the caller could see as they typed.
   * Like `press` and `confirm`, it resolves to true once the server has it, or to false if it may not.
   */
  sendText(text, { shown } = {}) {
    return text.trim() ? this.#deliver({ type: "text", text, shown }) : Promise.resolve(false);
  }

  /** A JPEG, PNG or WebP Blob. It is skipped while the network is behind: speech comes first. */
  async sendImage(blob) {
    const reader = new FileReader();
    await new Promise((resolve, reject) => {
      reader.onload = resolve;
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob);
    });
    if (this.#socket?.bufferedAmount > INPUT_RATE) return;
    this.#send({ type: "image", data: reader.result.split(",").pop() });
  }

  press(key) {
    return this.#deliver({ type: "press", key: String(key) });
  }

  confirm(operationId, { accept = true } = {}) {
    return this.#deliver({ type: "confirm", operation_id: operationId, accept });
  }

  cancel(callId) {
    this.#send({ type: "cancel", call_id: callId });
  }

  hangUp() {
    if (this.#state === "connecting" || this.#state === "redialling") this.#end("closed");
    if (this.#isOver) return;
    this.#send({ type: "hang_up" });
    // The server's last events say what became of open writes.
    this.#state = "leaving";
    this.#timer = setTimeout(() => this.#drop(), GOODBYE_MS);
    this.#player.clear();
    this.stopMicrophone();
  }

  get #isOver() {
    return this.#state === "leaving" || this.#state === "ended";
  }

  #dial(patience) {
    const dialling = (this.#dialling = {});
    this.#attempts += 1;
    this.#timer = setTimeout(() => this.#drop(), patience);
    if (typeof this.#token !== "function") return this.#open(this.#token);
    // Before the socket opens, since the server waits only five seconds for `start`.
    (async () => this.#open(await this.#token(), dialling))().catch((error) => {
      if (dialling !== this.#dialling) return;
      const message = `Signing in failed: ${error?.message ?? error}`;
      this.#refuse({ type: "error", code: "no_token", message });
      if (this.#refused) this.#drop();
    });
  }

  #open(token, dialling = this.#dialling) {
    if (dialling !== this.#dialling) return;
    const socket = (this.#socket = new WebSocket(this.#address));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      const pending = [...this.#pending].slice(-MAX_PENDING_WRITES);
      const earlier = this.#resume && { resume: this.#resume, pending };
      socket.send(JSON.stringify({ type: "start", token: token || undefined, ...earlier }));
    };
    socket.onmessage = ({ data }) =>
      typeof data === "string" ? this.#receive(JSON.parse(data)) : this.#play(data);
    socket.onclose = () => this.#drop();
  }

  #release() {
    clearTimeout(this.#timer);
    this.#heartbeat?.stop();
    const socket = this.#socket;
    this.#socket = this.#dialling = this.#heartbeat = null;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  #dialAgain(patience) {
    this.#release();
    // Spread out, since every caller of a server that died is doing the same.
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#attempts, LONGEST_PAUSE_MS);
    this.#timer = setTimeout(() => this.#dial(patience), pause * (0.5 + Math.random() / 2));
  }

  #redial() {
    this.#state = "redialling";
    this.#attempts = 0;
    this.#firstBegan ??= this.#began;
    this.#began = Infinity;
    this.#deadline = setTimeout(() => this.#end("lost"), REDIAL_MS);
    this.#player.clear();
    this.#dialAgain(REDIAL_ATTEMPT_MS);
    this.#emit({ type: "redialling" });
  }

  #closeMicrophone({ lost }) {
    if (!this.#microphone) return;
    this.#microphone.close();
    this.#microphone = null;
    this.#emit({ type: "microphone", on: false, lost });
  }

  #deliver(message) {
    let settle;
    const receipt = new Promise((resolve) => (settle = resolve));
    this.#send(message, settle);
    return receipt;
  }

  #send(message, settle) {
    if (this.#state === "live") {
      this.#transmit(JSON.stringify(message));
      // A server of an earlier release gives no receipts.
      if (settle && this.#heartbeat) this.#heartbeat.ping(settle);
      else settle?.(true);
    } else if (
      this.#state === "connecting" ||
      // A key or a tap was meant for a question that went with the line.
      (this.#state === "redialling" && message.type === "text")
    ) {
      if (this.#early.length >= MAX_EARLY_MESSAGES) throw new Error("The call is not ready yet.");
      this.#early.push([message, settle]);
    } else {
      settle?.(false);
    }
  }

  #transmit(data) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  #receive(event) {
    if (event.type === "error") return this.#refuse(event);
    if (event.type === "pong") this.#heartbeat?.answered(event.id);
    // The event that travelled fastest gives the best reading of the server's clock.
    this.#began = Math.min(this.#began, performance.now() / 1000 - (event.at ?? 0));
    if ("at" in event) event.at += this.#began - (this.#firstBegan ?? this.#began);
    if (event.type === "ready") return this.#begin(event);
    if (event.type === "ended") {
      const mayGoOn = event.reason === "shutdown" && this.#state === "live" && this.#resume;
      return mayGoOn ? this.#redial() : this.#end(event.reason);
    }
    if (event.type === "clear_playback") this.#player.clear();
    if (event.certainty === "pending" && event.operation_id) this.#pending.add(event.operation_id);
    else if (event.certainty) this.#pending.delete(event.operation_id);
    this.#emit(event);
  }

  #begin(ready) {
    const type = this.#state === "redialling" ? "redialled" : "ready";
    clearTimeout(this.#timer);
    clearTimeout(this.#deadline);
    this.#state = "live";
    this.#resume = ready.resumable ? ready.conversation_id : undefined;
    if (ready.pongs) {
      this.#heartbeat = new Heartbeat({
        send: (id) => this.#send({ type: "ping", id }),
        onStall: () => this.#emit({ type: "stalled" }),
        onDeath: () => this.#drop(),
      });
    }
    for (const early of this.#early.splice(0)) this.#send(...early);
    this.#emit({ ...ready, type });
  }

  #refuse(error) {
    if (this.#state === "redialling" && PASSING_ERRORS.includes(error.code)) return this.#drop();
    // The network stalled for a while, and has come back.
    if (this.#state === "live" && this.#resume && error.code === "too_slow") return this.#drop();
    const mayFindAnother =
      ["draining", "busy"].includes(error.code) && this.#attempts < FIRST_ATTEMPTS;
    if (this.#state === "connecting" && mayFindAnother) return this.#dialAgain(READY_MS);
    this.#refused = true;
    this.#emit(error);
  }

  #play(data) {
    if (this.#state !== "live" || data.byteLength <= HEADER_BYTES) return;
    const header = new DataView(data);
    const samples = new Int16Array(data, HEADER_BYTES);
    const wait = this.#player.add(samples, header.getUint32(0, true));
    const [seconds, speech] = [
      samples.length / OUTPUT_RATE,
      Boolean(header.getUint32(4, true) & 1),
    ];
    this.#emit({ type: "audio", at: this.seconds + wait, seconds, speech });
  }

  #drop() {
    const reasons = { connecting: "unreachable", live: "lost", leaving: "closed" };
    if (this.#refused) this.#end("refused");
    else if (this.#state === "redialling") this.#dialAgain(REDIAL_ATTEMPT_MS);
    else if (this.#state === "live" && this.#resume) this.#redial();
    else this.#end(reasons[this.#state]);
  }

  #end(reason) {
    if (this.#state === "ended") return;
    this.#state = "ended";
    clearTimeout(this.#deadline);
    this.#release();
    for (const [, settle] of this.#early.splice(0)) settle?.(false);
    this.#player.close();
    this.stopMicrophone();
    this.#emit({ type: "ended", reason });
  }

  #emit(event) {
    try {
      this.#onEvent({ at: this.seconds, ...event });
    } catch (error) {
      reportError(error);
    }
  }
}

/** Pings one socket. The server takes messages in order, so a pong is a receipt for all before it. */
class Heartbeat {
  #line;
  #lastId = 0;
  #unanswered = new Map();
  #timers = [];

  constructor(line) {
    this.#line = line;
    this.#wait();
  }

  ping(settle) {
    this.#unanswered.set(++this.#lastId, settle);
    this.#line.send(this.#lastId);
    if (this.#unanswered.size === 1) this.#wait();
  }

  answered(id) {
    this.#unanswered.get(id)?.(true);
    this.#unanswered.delete(id);
    this.#wait();
  }

  stop() {
    this.#timers.forEach(clearTimeout);
    for (const settle of this.#unanswered.values()) settle?.(false);
  }

  #wait() {
    this.#timers.forEach(clearTimeout);
    this.#timers = this.#unanswered.size
      ? [setTimeout(this.#line.onStall, STALLED_MS), setTimeout(this.#line.onDeath, DEAD_MS)]
      : [setTimeout(() => this.ping(), PING_MS)];
  }
}

class Player {
  // At the audio's own rate, chunks join on whole samples and are resampled as one stream.
  #context = new AudioContext({ sampleRate: OUTPUT_RATE, latencyHint: "interactive" });
  #marks = new Map();
  #nextSample = 0;
  #onPlayed;

  constructor(onPlayed) {
    this.#onPlayed = onPlayed;
  }

  /** Returns the seconds until this chunk sounds. */
  add(samples, mark) {
    const context = this.#context;
    if (context.state !== "running") context.resume().catch(() => {});
    const buffer = context.createBuffer(1, samples.length, OUTPUT_RATE);
    buffer.copyToChannel(
      Float32Array.from(samples, (sample) => sample / 32768),
      0,
    );
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => this.#finish(source);
    this.#marks.set(source, mark);
    if (this.#nextSample <= context.currentTime * OUTPUT_RATE) {
      this.#nextSample = Math.ceil((context.currentTime + CUSHION_SECONDS) * OUTPUT_RATE);
    }
    const start = this.#nextSample / OUTPUT_RATE;
    source.start(start);
    this.#nextSample += samples.length;
    return start - context.currentTime;
  }

  clear() {
    for (const source of this.#marks.keys()) source.stop();
    this.#marks.clear();
    this.#nextSample = 0;
  }

  // Chunks that end together do so in any order, and marks must go back in theirs.
  #finish(last) {
    for (const [source, mark] of this.#marks) {
      if (!this.#marks.has(last)) return;
      this.#marks.delete(source);
      this.#onPlayed(mark);
    }
  }

  close() {
    // The last words of a goodbye may still be on their way to the speaker.
    const left = this.#nextSample / OUTPUT_RATE - this.#context.currentTime;
    setTimeout(() => this.#context.close(), Math.min(Math.max(left, 0), 1) * 1000 + 250);
  }
}

class Microphone {
  #stream;
  #context;
  #closed = false;

  async open(onFrame, onLost) {
    if (!navigator.mediaDevices) {
      throw new DOMException("The microphone needs HTTPS or localhost.", "SecurityError");
    }
    // At the device's rate, since Firefox connects a microphone at no other.
    const context = (this.#context = new AudioContext());
    // Before the microphone opens, or the first word could be cut.
    await context.audioWorklet.addModule(import.meta.url);
    if (this.#closed) return;
    this.#stream = await navigator.mediaDevices.getUserMedia({
      audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true },
    });
    if (this.#closed) return this.close();
    this.#stream.getTracks()[0].onended = onLost;
    context.resume().catch(() => {});
    const capture = new AudioWorkletNode(context, "meantime-capture", {
      channelCount: 1,
      channelCountMode: "explicit",
    });
    capture.port.onmessage = ({ data }) => this.#closed || onFrame(data);
    // A sixth-order Butterworth filter (Q in dB) keeps high notes from folding into the speech.
    const frequency = 0.44 * Math.min(INPUT_RATE, context.sampleRate);
    const filters = [-5.72, -3.01, 5.72].map(
      (Q) => new BiquadFilterNode(context, { frequency, Q }),
    );
    const source = context.createMediaStreamSource(this.#stream);
    [source, ...filters, capture, context.destination].reduce((from, to) => from.connect(to));
  }

  close() {
    this.#closed = true;
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    this.#context?.close();
    this.#context = null;
  }
}

if (globalThis.AudioWorkletProcessor) {
  class Capture extends AudioWorkletProcessor {
    #frame = new Int16Array(FRAME_SAMPLES);
    #filled = 0;
    #previous = 0;
    // Where the next 16 kHz sample lies, in input samples after the previous one.
    #position = 0;

    process([[samples = []]]) {
      for (const sample of samples) {
        for (; this.#position < 1; this.#position += sampleRate / INPUT_RATE) {
          this.#add(this.#previous + (sample - this.#previous) * this.#position);
        }
        this.#position -= 1;
        this.#previous = sample;
      }
      return true;
    }

    #add(sample) {
      this.#frame[this.#filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.#filled < FRAME_SAMPLES) return;
      this.port.postMessage(this.#frame.buffer);
      this.#filled = 0;
    }
  }
  registerProcessor("meantime-capture", Capture);
}
