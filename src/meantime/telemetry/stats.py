"""The figures of one conversation. All but silence are read from its events."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from meantime.core import events
from meantime.core.calls import TaskState
from meantime.core.usage import Usage

# Percentiles are of the latest samples, so that a long call's memory stays flat.
_SAMPLES = 256
_MOST_RESULT_NAMES = 100


@dataclass(frozen=True, slots=True)
class Silence:
    """Seconds: in all, and the longest stretch."""

    total: float = 0.0
    longest: float = 0.0


@dataclass(frozen=True, slots=True)
class Latency:
    """Seconds. None without a sample."""

    p50: float | None
    p95: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolStats:
    """Rates are shares of the finished calls, and None without one."""

    calls: int
    latency: Latency
    success_rate: float | None
    timeout_rate: float | None
    cancellation_rate: float | None
    retries: int
    peak_parallel: int
    dead_air: Silence
    without_speech: Silence
    first_audio: Latency
    claims_caught: int
    business_results: dict[str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats(ToolStats):
    """The whole conversation, with each tool's share under `tools`."""

    seconds: float
    reconnects: int
    usage: Usage
    estimated_dollars: float | None
    tools: dict[str, ToolStats]


@dataclass(slots=True)
class _SilenceTally:
    total: float = 0.0
    longest: float = 0.0
    _stretch: float = 0.0
    _until: float = -1.0

    def add(self, start: float, end: float) -> None:
        if end > start:
            self._stretch = end - start + (self._stretch if start == self._until else 0.0)
            self._until = end
            self.total += end - start
            self.longest = max(self.longest, self._stretch)


@dataclass(slots=True)
class _Ends:
    counts: Counter[str] = field(default_factory=Counter)
    results: Counter[str] = field(default_factory=Counter)
    latencies: deque[float] = field(default_factory=lambda: deque(maxlen=_SAMPLES))


@dataclass(slots=True)
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    # Of reads and of calls that were refused, and of the writes that are in the ledger.
    ends: _Ends = field(default_factory=_Ends)
    write_ends: _Ends = field(default_factory=_Ends)
    first_audio: deque[float] = field(default_factory=lambda: deque(maxlen=_SAMPLES))
    dead_air: _SilenceTally = field(default_factory=_SilenceTally)
    without_speech: _SilenceTally = field(default_factory=_SilenceTally)
    running: set[str] = field(default_factory=set)
    peak: int = 0

    def stats(self) -> ToolStats:
        counts = self.counts + self.ends.counts + self.write_ends.counts

        def rate(name: str) -> float | None:
            return counts[name] / counts["finished"] if counts["finished"] else None

        return ToolStats(
            calls=counts["calls"],
            latency=_latency([*self.ends.latencies, *self.write_ends.latencies]),
            success_rate=rate("succeeded"),
            timeout_rate=rate("timed out"),
            cancellation_rate=rate("cancelled"),
            retries=counts["retries"],
            peak_parallel=self.peak,
            dead_air=Silence(self.dead_air.total, self.dead_air.longest),
            without_speech=Silence(self.without_speech.total, self.without_speech.longest),
            first_audio=_latency(self.first_audio),
            claims_caught=counts["claims"],
            business_results=dict(self.ends.results + self.write_ends.results),
        )


_READ_ENDS = {
    TaskState.COMPLETED: "succeeded",
    TaskState.TIMEOUT: "timed out",
    TaskState.CANCELLED: "cancelled",
    TaskState.STALE: "cancelled",
}
_WRITE_ENDS = {
    "ok": "succeeded",
    "unknown": "timed out",
    "declined": "cancelled",
}
_WRITE_WAITS = ("needs_confirmation", "pending_approval")


class Meter:
    """A write counts once, by how its operation ended, however many calls it took."""

    def __init__(self, tools: Collection[str]) -> None:
        self._known = tools
        self.whole = _Tally()
        self.by_tool: defaultdict[str, _Tally] = defaultdict(_Tally)
        self._reconnects = 0
        # The tool of each that is under way, and when it began, or None once it is unknown.
        self._writes: dict[str, tuple[str, float | None]] = {}
        self._called_writes: set[str] = set()
        # The tools called since the agent last spoke, whose doing the present wait is.
        self._awaited: set[str] = set()
        self._asked_at: float | None = None
        self._sampled_at = 0.0
        self._last: tuple[Collection[str], float, float] | None = None

    def observe(self, event: events.Event) -> None:
        if isinstance(event, events.Audio):
            if event.speech:
                if self._asked_at is not None:
                    for tally in self._tallies(*self._awaited):
                        tally.first_audio.append(event.at - self._asked_at)
                self._asked_at = None
                self._awaited.clear()
            return
        match event:
            case events.SpeechEnded() | events.Transcript(speaker="caller", final=True):
                self._asked_at = event.at
            case events.ToolCalled(tool=tool):
                self._count(tool, "calls")
                self._awaited |= {tool} & set(self._known)
            case events.ToolStarted(tool=tool, operation_id=None):
                self._started(tool, event.call_id)
            case events.ToolFinished(tool=tool, operation_id=None):
                end = _READ_ENDS.get(event.state, "failed")
                ran = event.attempts and end != "cancelled"
                self._finished(event, end, event.seconds if ran else None, event.attempts)
            case events.ToolFinished(operation_id=str(key)):
                if key in self._called_writes:
                    self._count(event.tool, "calls", -1)
                self._called_writes.add(key)
            case events.WriteChanged():
                self._write_changed(event)
            case events.ClaimCaught(tool=tool):
                self._count(tool or "", "claims")
            case events.BusinessResult(tool=tool, name=name):
                is_of_write = any(tool == each for each, _ in self._writes.values())
                for tally in self._tallies(tool):
                    results = (tally.write_ends if is_of_write else tally.ends).results
                    if name in results or len(results) < _MOST_RESULT_NAMES:
                        results[name] += 1
            case events.Reconnected():
                self._reconnects += 1

    def sample(
        self,
        now: float,
        *,
        owed: bool,
        tools: Iterable[str],
        sound_until: float,
        speech_until: float,
    ) -> None:
        """Call at every change: whether a reply is owed, and how far playback is booked."""
        if self._last:
            waiting_on, sound, speech = self._last
            for tally in self._tallies(*waiting_on):
                tally.dead_air.add(max(self._sampled_at, sound), now)
                tally.without_speech.add(max(self._sampled_at, speech), now)
        self._sampled_at = now
        self._last = ({*tools, *self._awaited}, sound_until, speech_until) if owed else None
        if not owed and speech_until <= now:
            self._awaited.clear()

    def stats(self, now: float, usage: Usage, dollars: float | None) -> Stats:
        whole = self.whole.stats()
        return Stats(
            **{name: getattr(whole, name) for name in ToolStats.__dataclass_fields__},
            seconds=now,
            reconnects=self._reconnects,
            usage=usage,
            estimated_dollars=dollars,
            tools={name: tally.stats() for name, tally in self.by_tool.items()},
        )

    def _tallies(self, *tools: str) -> list[_Tally]:
        # A model can invent any number of names.
        return [self.whole, *(self.by_tool[tool] for tool in tools if tool in self._known)]

    def _count(self, tool: str, name: str, by: int = 1) -> None:
        for tally in self._tallies(tool):
            tally.counts[name] += by

    def _started(self, tool: str, key: str) -> None:
        for tally in self._tallies(tool):
            tally.running.add(key)
            tally.peak = max(tally.peak, len(tally.running))

    def _finished(
        self,
        event: events.ToolFinished | events.WriteChanged,
        end: str,
        seconds: float | None,
        attempts: int,
    ) -> None:
        key = event.call_id if isinstance(event, events.ToolFinished) else event.operation_id
        self._awaited |= {event.tool} & set(self._known)
        for tally in self._tallies(event.tool):
            ends = tally.write_ends if event.operation_id else tally.ends
            tally.running.discard(key)
            ends.counts.update({"finished": 1, end: 1, "retries": max(0, attempts - 1)})
            if seconds is not None:
                ends.latencies.append(seconds)

    def _write_changed(self, event: events.WriteChanged) -> None:
        key, tool, status = event.operation_id, event.tool, event.outcome.status
        was_under_way = key in self._writes
        _, began = self._writes.pop(key, (tool, None))
        if status == "pending":
            self._writes[key] = tool, event.at
            self._started(tool, key)
        elif status in _WRITE_WAITS:
            for tally in self._tallies(tool):
                tally.running.discard(key)
        elif was_under_way and began is None:
            # It was counted when it became unknown. Only its further attempts are new.
            for tally in self._tallies(tool):
                tally.write_ends.counts["retries"] += max(0, event.attempts - 1)
        else:
            seconds = None if began is None or status == "declined" else event.at - began
            attempts = 0 if status == "unknown" else event.attempts
            self._finished(event, _WRITE_ENDS.get(status, "failed"), seconds, attempts)
            if status == "unknown":
                self._writes[key] = tool, None


def _latency(samples: Iterable[float]) -> Latency:
    ordered = sorted(samples)
    if not ordered:
        return Latency(None, None)
    return Latency(*(ordered[math.ceil(share * len(ordered)) - 1] for share in (0.5, 0.95)))
