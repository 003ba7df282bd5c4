// Listens to what a page really plays, by tapping its 24 kHz output.
{
  const RATE = 24000;
  const connect = AudioNode.prototype.connect;
  let tap;

  AudioNode.prototype.connect = function (to, ...rest) {
    if (to instanceof AudioDestinationNode && this.context.sampleRate === RATE) {
      if (tap?.context !== this.context) tap = new AnalyserNode(this.context, { fftSize: 32768 });
      connect.call(this, tap);
    }
    return connect.call(this, to, ...rest);
  };

  // The last 1.36 s of sound, and the audio clock at its end.
  function recent() {
    const samples = new Float32Array(32768);
    let end;
    do {
      end = tap?.context.currentTime;
      tap?.getFloatTimeDomainData(samples);
    } while (end !== tap?.context.currentTime);
    return { samples, end };
  }

  window.speaker = {
    // For each `clear_playback`: how long the sound went on, in seconds.
    overruns: [],
    samples: () => [...recent().samples],
    isSounding: () =>
      recent()
        .samples.slice(-2400)
        .some((sample) => Math.abs(sample) > 0.01),
    latency: () => tap.context.baseLatency + tap.context.outputLatency,
  };

  function timeSilence(since) {
    const { samples, end } = recent();
    if (end < since + 0.2) return setTimeout(timeSilence, 20, since);
    const index = (seconds) => Math.max(0, Math.round(samples.length - (end - seconds) * RATE));
    const after = samples.slice(index(since), index(since + 0.2));
    speaker.overruns.push((after.findLastIndex((sample) => sample !== 0) + 1) / RATE);
  }

  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      // Added first, so the clock is read before the page hears of it.
      this.addEventListener("message", ({ data }) => {
        if (typeof data !== "string" || JSON.parse(data).type !== "clear_playback") return;
        setTimeout(timeSilence, 200, tap.context.currentTime);
      });
    }
  };
}
