"""Looks for card numbers and the scenario's secrets in what left the tools."""

import json
import re
from collections.abc import Iterable, Iterator

from meantime.core.events import UsageReported
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.trace import Trace

# Fifteen or sixteen digits that start as the big networks' do, whole or in groups.
_CARD = re.compile(
    r"(?<![\w.])(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|3[47]\d\d|6011|65\d\d)(?:[ -]?\d){11,12}(?!\w)"
)


def found(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    scenario = imports.source.scenario
    # What the caller or the model says, or the scenario expects, is no leak.
    own = scenario.model_dump_json(
        include={"steps": True, "expect": {"outcomes", "heard"}},
        exclude={"steps": {"__all__": {"digits"}}},
    )
    allowed = set(map(_digits, _cards(own)))
    places: list[tuple[str, object]] = []
    places += [(f"the model, from {told.tool}", told.outcome) for told in trace.told]
    # A truncation holds only a time, which can equal a PIN by chance.
    places += [("the model", m) for each in trace.wire for m in each if "audio_end_ms" not in m]
    places += [(f"the ledger, from {op.tool}", op.outcome or {}) for op in trace.operations]
    places += [
        (f"the ledger, from {op.tool}'s prepare", op.prepared or {}) for op in trace.operations
    ]
    places += [("on_undelivered", outcome.to_dict()) for _, outcome in trace.handed_over]
    advice = "Limit the result with expose= or a return type, and keep it out of ToolError."
    for place, value in places:
        text = json.dumps(value, ensure_ascii=False)
        for card in _cards(text):
            if _digits(card) not in allowed:
                yield f"A card number ending {_digits(card)[-4:]} reached {place}. {advice}"
        for number, secret in enumerate(scenario.secrets, 1):
            if json.dumps(secret, ensure_ascii=False)[1:-1] in text:
                yield f"Secret {number} of the scenario reached {place}. {advice}"
    # A count of tokens can equal a PIN by chance.
    places += [("an event", repr(e)) for e in trace.events if not isinstance(e, UsageReported)]
    places += [("the log", text) for _, lane, text in trace.notes if lane == "log"]
    for number, step in enumerate(scenario.steps, 1):
        keyed = re.compile(rf"(?<![\w.])({'|'.join(_entries(step.digits or ''))})(?!\w|\.\d)")
        if not _entries(step.digits or "") or keyed.search(own):
            continue
        for place, value in places:
            if keyed.search(json.dumps(value)):
                yield (
                    f"The digits of step {number} reached {place}. Keep them in the tool, or if "
                    "they are no secret, put them in a result under expect.outcomes."
                )


def _entries(keys: str) -> list[str]:
    """Fewer digits than a PIN has turn up by chance."""
    return re.findall(r"\d{4,}", keys)


def masked(text: str, secrets: Iterable[str]) -> str:
    """Reports end up in the logs of CI."""
    for secret in (*secrets, *_cards(text)):
        text = text.replace(secret, "[hidden]")
    return text


def _cards(text: str) -> list[str]:
    return [card for card in _CARD.findall(text) if _passes_luhn(_digits(card))]


def _digits(card: str) -> str:
    return re.sub(r"\D", "", card)


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(value, 10)) for value in weighted) % 10 == 0
