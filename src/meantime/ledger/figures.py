"""Figures over many conversations, from counts kept for each hour and day.

A report reads one row for each step in time, however many conversations there were.
"""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from meantime.core.text import iso_time
from meantime.ledger.database import Database
from meantime.ledger.schema import figures, tenant_key

HOUR, DAY = 3600, 86_400
MOST_DAYS = 366
# In place of a tool's name: the conversations as a whole.
WHOLE = ""
# Durations are counted in buckets this far apart, so a percentile is within 5%.
_RATIO = 1.1
_SHORTEST = 0.001
_MOST_NAMES = 100

# For each tool, groups of named numbers: `sums`, `peaks`, `results`, and the buckets of
# `latency` and `first_audio`.
Counts = dict[str, dict[str, dict[str, Any]]]
_c = figures.c


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolFigures:
    """Times are seconds. Rates are shares of the finished calls, and null without one."""

    conversations: int
    calls: int
    latency_p50: float | None
    latency_p95: float | None
    success_rate: float | None
    timeout_rate: float | None
    cancellation_rate: float | None
    retries: int
    peak_parallel: int
    first_audio_p50: float | None
    first_audio_p95: float | None
    dead_air: float
    longest_dead_air: float
    without_speech: float
    claims_caught: int
    business_results: dict[str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Totals(ToolFigures):
    """The cost leaves out models with no listed price. `scripted` calls ran on the emulator."""

    scripted: int
    seconds: float
    reconnects: int
    tokens: int
    estimated_dollars: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Step(ToolFigures):
    start: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """Conversations that have ended, by when they began."""

    since: str
    step_seconds: int
    totals: Totals
    tools: dict[str, ToolFigures]
    steps: list[Step]


def buckets(samples: Iterable[float]) -> dict[str, int]:
    return Counter(str(round(math.log(max(each, _SHORTEST), _RATIO))) for each in samples)


def add(database: Database, db: sa.Connection, ended: Iterable[tuple[str, float, Counts]]) -> None:
    """Count conversations, each given as its tenant, when it began and its counts."""
    rows: dict[tuple[str, int, int], Counts] = {}
    database.lock(db, "figures")
    for tenant, began, counts in ended:
        for seconds in (HOUR, DAY):
            key = tenant, seconds, int(began // seconds * seconds)
            if key not in rows:
                same = sa.tuple_(*figures.primary_key) == sa.tuple_(*map(sa.literal, key))
                rows[key] = db.scalar(sa.select(_c.counts).where(same)) or {}
            _merge(rows[key], counts)
    values = [dict(zip(_c.keys(), (*key, counts), strict=True)) for key, counts in rows.items()]
    db.execute(database.upsert(figures, "counts"), values)


def sweep(db: sa.Connection, now: float) -> None:
    db.execute(figures.delete().where(_c.seconds == HOUR, _c.start < int(now - 2 * DAY)))


def report(database: Database, *, tenant: str | None, days: int, tool: str = WHOLE) -> Report:
    """One day is the last 24 hours by the hour, and more are days in UTC. `tool` is for the steps.

    A tenant of None is every tenant.
    """
    seconds, length = (HOUR, 24) if days == 1 else (DAY, days)
    with database.reading() as db:
        last = int(database.now(db) // seconds * seconds)
        starts = range(last - (length - 1) * seconds, last + 1, seconds)
        query = sa.select(_c.start, _c.counts).where(_c.seconds == seconds)
        query = query.where(_c.start.between(starts[0], last))
        query = query if tenant is None else query.where(_c.tenant == tenant_key(tenant))
        rows = db.execute(query).all()
    whole: Counts = {}
    steps: dict[int, Counts] = {start: {} for start in starts}
    for start, counts in rows:
        _merge(whole, counts)
        _merge(steps[start], {tool: counts.get(tool, {})})
    return Report(
        since=iso_time(starts[0]),
        step_seconds=seconds,
        totals=_totals(whole.pop(WHOLE, {})),
        tools={name: ToolFigures(**_figures(whole[name])) for name in sorted(whole)},
        steps=[
            Step(start=iso_time(at), **_figures(step.get(tool, {}))) for at, step in steps.items()
        ],
    )


def _merge(into: Counts, counts: Counts) -> None:
    for tool, groups in counts.items():
        for group, numbers in groups.items():
            ours = into.setdefault(tool, {}).setdefault(group, {})
            combine = max if group == "peaks" else operator.add
            for name, number in numbers.items():
                if name in ours:
                    ours[name] = combine(ours[name], number)
                elif group != "results" or len(ours) < _MOST_NAMES:
                    ours[name] = number


def _totals(groups: Mapping[str, Mapping[str, Any]]) -> Totals:
    sums = groups.get("sums", {})
    names = ("scripted", "seconds", "reconnects", "tokens", "estimated_dollars")
    return Totals(**_figures(groups), **{name: sums.get(name, 0) for name in names})


def _figures(groups: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    sums, peaks = groups.get("sums", {}), groups.get("peaks", {})
    counted = ("conversations", "calls", "retries", "claims_caught", "dead_air", "without_speech")
    found = {name: sums.get(name, 0) for name in counted}
    found |= {name: peaks.get(name, 0) for name in ("peak_parallel", "longest_dead_air")}
    finished = sums.get("finished")
    for name in ("success", "timeout", "cancellation"):
        found[f"{name}_rate"] = sums.get(name, 0) / finished if finished else None
    for name in ("latency", "first_audio"):
        for percent in (50, 95):
            found[f"{name}_p{percent}"] = _percentile(groups.get(name, {}), percent)
    return found | {"business_results": dict(sorted(groups.get("results", {}).items()))}


def _percentile(counts: Mapping[str, int], percent: int) -> float | None:
    left = sum(counts.values()) * percent / 100
    for bucket in sorted(counts, key=int):
        if (left := left - counts[bucket]) <= 0:
            return round(_RATIO ** int(bucket), 3)
    return None
