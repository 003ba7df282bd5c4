"""The metrics of this process. Each goes to the global provider, and to any meter added later."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from opentelemetry import metrics
from opentelemetry.metrics import CallbackOptions, Meter, Observation

from meantime.core.text import sendable
from meantime.telemetry import names

log = logging.getLogger("meantime")

Labels = Mapping[str, str]

MOST_VALUES = 25
_SECONDS = (0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8, 15, 30, 60)
_CALL_SECONDS = (10, 30, 60, 120, 300, 600, 1200, 1800, 3600)
_TOKENS = tuple(4**power for power in range(11))


@dataclass(slots=True)
class _Recorded:
    """A histogram if it has buckets, and otherwise a counter."""

    name: str
    unit: str
    description: str
    buckets: Sequence[float] | None = None
    _sinks: list[Callable[[float, Labels], None]] = field(default_factory=list)

    def record(self, amount: float, labels: Labels | None = None) -> None:
        for sink in self._sinks:
            sink(amount, labels or {})

    def report_to(self, meter: Meter) -> None:
        about = self.name, self.unit, self.description
        self._sinks.append(
            meter.create_histogram(*about, explicit_bucket_boundaries_advisory=self.buckets).record
            if self.buckets
            else meter.create_counter(*about).add
        )


@dataclass(slots=True)
class _Level:
    """Read when it is collected, so that a meter added mid-call starts from the truth."""

    name: str
    unit: str
    description: str
    label: str | None = None
    now: Counter[str] = field(default_factory=Counter)

    def report_to(self, meter: Meter) -> None:
        meter.create_observable_up_down_counter(
            self.name, [self._read], self.unit, self.description
        )

    def _read(self, options: CallbackOptions) -> Iterable[Observation]:
        if self.label is None:
            return [Observation(self.now[""])]
        # This runs on the collector's thread.
        return [Observation(n, {self.label: value}) for value, n in dict(self.now).items()]


ACTIVE_CONVERSATIONS = _Level("meantime.conversations.active", "{call}", "Conversations under way.")
ACTIVE_TOOLS = _Level("meantime.tools.active", "{run}", "Tools running.", names.TOOL)
CONVERSATION_DURATION = _Recorded(
    "meantime.conversation.duration", "s", "Length of each conversation.", _CALL_SECONDS
)
LONGEST_DEAD_AIR = _Recorded(
    "meantime.conversation.longest_dead_air",
    "s",
    "Each conversation's longest silence while a reply was owed.",
    _SECONDS,
)
FIRST_AUDIO = _Recorded(
    "meantime.first_audio", "s", "From the caller's last word to the agent's first.", _SECONDS
)
DEAD_AIR = _Recorded("meantime.dead_air", "s", "Silence while a reply was owed.")
WITHOUT_SPEECH = _Recorded("meantime.without_speech", "s", "No speech while a reply was owed.")
TOOL_DEAD_AIR = _Recorded("meantime.tool.dead_air", "s", "Silence while a tool was awaited.")
TOOL_DURATION = _Recorded("gen_ai.execute_tool.duration", "s", "Time that tools took.", _SECONDS)
TOOL_CALLS = _Recorded("meantime.tool.calls", "{call}", "The model's calls, by their answer.")
TOOL_RETRIES = _Recorded("meantime.tool.retries", "{attempt}", "Attempts after a tool's first.")
WRITES = _Recorded("meantime.writes", "{write}", "Writes that reached a status.")
BUSINESS_RESULTS = _Recorded("meantime.business_results", "{result}", "What tools reported.")
CLAIMS_CAUGHT = _Recorded("meantime.claims_caught", "{claim}", "Claims that the guard stopped.")
RECONNECTS = _Recorded("meantime.reconnects", "{reconnect}", "New connections to the model.")
FAILOVERS = _Recorded("meantime.failovers", "{move}", "Calls that moved to another model.")
TOKENS = _Recorded("gen_ai.client.token.usage", "{token}", "Tokens of each model turn.", _TOKENS)
DOLLARS = _Recorded("meantime.estimated_dollars", "{USD}", "Cost at list prices.")

_ALL = [each for each in list(globals().values()) if isinstance(each, _Recorded | _Level)]
_seen: defaultdict[str, set[str]] = defaultdict(set)


def report_to(meter: Meter) -> None:
    for instrument in _ALL:
        instrument.report_to(meter)


def bounded(kind: str, value: str) -> str:
    """Free text as a label: the first few values of each kind, and one stand-in for the rest."""
    seen = _seen[kind]
    if value not in seen and len(seen) >= MOST_VALUES:
        if len(seen) == MOST_VALUES and names.OTHER not in seen:
            seen.add(names.OTHER)
            log.warning("There are over %d %s. Further ones count as _OTHER.", MOST_VALUES, kind)
        return names.OTHER
    seen.add(value)
    return sendable(value)


# Until a provider is set this meter discards everything, and then it follows that provider.
report_to(metrics.get_meter(names.SCOPE))
