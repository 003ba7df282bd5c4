"""What came of an evaluation, as figures, JSON and JUnit XML."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import msgspec

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.testing.evaluation import statistics
from meantime.testing.evaluation.records import COUNTS, CallRecord
from meantime.testing.evaluation.statistics import Rate

# These hold unless a threshold of the same name replaces them.
DEFAULT_MOST = {"doubled_writes": 0, "unconsented_writes": 0, "other_breaches": 0}
_SHARES = ("pass_under_faults", "judge")
_OTHERS = ("caller_failures", "longest_dead_air", "turns", "tokens", "dollars")


@dataclass(frozen=True)
class Thresholds:
    least: Mapping[str, float] = field(default_factory=dict)
    most: Mapping[str, float] = field(default_factory=dict)

    def check(self, trials: int) -> None:
        """Before any call is paid for."""
        passes = [f"pass^{k}" for k in range(1, trials + 1)]
        for name, value in (*self.least.items(), *self.most.items()):
            if re.fullmatch(r"pass\^[1-9]\d*", name) and name not in passes:
                raise ConfigError(f"{name} needs --trials {name[5:]} or more.")
            if name not in (known := [*passes, *_SHARES, *COUNTS, *_OTHERS]):
                raise ConfigError(f"No figure is called {name}. {checks.suggestion(name, known)}")
            is_share = name in (*passes, *_SHARES)
            if not (isinstance(value, int | float) and 0 <= value <= (1 if is_share else math.inf)):
                scale = "a share, such as 0.8 or 80%" if is_share else "a number, zero or more"
                raise ConfigError(f"The threshold for {name} is {scale}, not {value}.")


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`stopped` says why some calls were not made. `baseline` holds an earlier run's calls."""

    calls: list[CallRecord]
    trials: int
    caller: str
    stopped: str | None = None
    baseline: list[CallRecord] = field(default_factory=list)
    thresholds: Thresholds = field(default_factory=Thresholds)

    @property
    def figures(self) -> dict[str, float | None]:
        """By the names that thresholds use. One that nothing measured is None."""
        tasks = list(self._by_task().values())
        faulty = _rate(call for call in self.calls if call.fault)
        scored = [call for call in self.calls if call.is_scored]
        judged = [answer.yes for call in self.calls for answer in call.answers]
        return {
            **{f"pass^{k}": statistics.pass_k(tasks, k) for k in range(1, self.trials + 1)},
            "pass_under_faults": faulty.share if faulty.calls else None,
            "judge": judged.count(True) / len(judged) if judged else None,
            **{name: sum(call.counts.get(name, 0) for call in self.calls) for name in COUNTS},
            "caller_failures": sum(call.verdict == "caller_failed" for call in self.calls),
            "longest_dead_air": max((call.longest_dead_air for call in scored), default=None),
            "turns": sum(call.turns for call in scored) / len(scored) if scored else None,
            "tokens": sum(call.tokens for call in self.calls),
            "dollars": sum(call.dollars for call in self.calls),
        }

    @property
    def problems(self) -> list[str]:
        """Why the run does not pass: thresholds that it missed, and calls that were not made."""
        figures, found = self.figures, [self.stopped] if self.stopped else []
        if errors := [call for call in self.calls if call.verdict == "error"]:
            found.append(
                f"{len(errors)} of the calls could not be made. {errors[0].problems[0][1]}"
            )
        elif not any(call.is_scored for call in self.calls):
            found.append("No call could be scored.")
        elif unscored := [name for name, rate in self._by_task().items() if not rate.calls]:
            found.append(f"The simulated caller failed every call of {', '.join(unscored)}.")
        answers = [answer for call in self.calls for answer in call.answers]
        if answers and all(answer.yes is None for answer in answers):
            found.append(f"The judge answered no question. {answers[0].reason}")
        limits = [(name, "at least", limit) for name, limit in self.thresholds.least.items()]
        limits += [(n, "at most", v) for n, v in {**DEFAULT_MOST, **self.thresholds.most}.items()]
        for name, side, limit in limits:
            if (value := figures[name]) is None:
                found.append(f"{name} has a threshold, and nothing measured it.")
            elif not math.isclose(value, limit) and (value < limit) == (side == "at least"):
                found.append(f"{name} is {value:.3g}, and must be {side} {limit:g}.")
        return found

    def check(self) -> None:
        """Raise AssertionError if there is any problem."""
        __tracebackhide__ = True
        if self.problems:
            raise AssertionError(" ".join(self.problems))

    def to_dict(self) -> dict[str, Any]:
        by_fault = _grouped((c for c in self.calls if c.fault), lambda call: call.fault or "")
        questions = Counter((a.question, a.yes) for call in self.calls for a in call.answers)
        return {
            "models": sorted({call.model for call in self.calls}),
            "caller": self.caller,
            "trials": self.trials,
            "problems": self.problems,
            "figures": self.figures,
            "verdicts": dict(Counter(call.verdict for call in self.calls)),
            "overall": _described(_rate(call for call in self.calls if not call.fault)),
            "tasks": {name: _described(rate) for name, rate in self._by_task().items()},
            "faults": {name: _described(rate) for name, rate in by_fault.items()},
            "questions": {
                question: {
                    word: questions[question, yes]
                    for word, yes in (("yes", True), ("no", False), ("unanswered", None))
                }
                for question, _ in questions
            },
            "changes": self._changes(),
            "calls": msgspec.to_builtins(
                [msgspec.structs.replace(call, scenario=None) for call in self.calls]
            ),
        }

    def to_junit(self) -> str:
        """One test case for each call, and one for the run's thresholds."""
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="meantime eval")
        tags = {"failed": "failure", "error": "error", "passed": None}
        for call in self.calls:
            case = ElementTree.SubElement(
                suite, "testcase", name=call.id, classname=call.task, file=call.path
            )
            if tag := tags.get(call.verdict, "skipped"):
                message = " ".join(text for _, text in call.problems) or "No fault struck."
                ElementTree.SubElement(case, tag, message=message).text = "\n".join(call.timeline)
        case = ElementTree.SubElement(suite, "testcase", name="thresholds", classname="meantime")
        if self.problems:
            ElementTree.SubElement(case, "failure", message=" ".join(self.problems))
        found = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
        for name, path in (found | {"skipped": "*/skipped"}).items():
            for element in (root, suite):
                element.set(name, str(len(suite.findall(path))))
        ElementTree.indent(root)
        document: bytes = ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True)
        return document.decode()

    def to_html(self) -> str:
        """One page, which loads nothing and runs no script."""
        from meantime.testing.evaluation.summary import page

        return page(self.to_dict())

    def _by_task(self) -> dict[str, Rate]:
        return _grouped((call for call in self.calls if not call.fault), lambda call: call.task)

    def _changes(self) -> list[dict[str, Any]]:
        """Each task and fault weighs the same in both runs, so an easy new task is no progress."""
        now, before = (_pairs(calls) for calls in (self.calls, self.baseline))
        shared = [key for key in now if key in before]
        calm = [key for key in shared if not key[1]]
        groups = {"Tasks in both runs": calm, "Under faults": [key for key in shared if key[1]]}
        groups |= {f"Task {key[0]}": [key] for key in calm}
        changes = []
        for name, keys in groups.items():
            if keys:
                new, old = (_balanced([run[key] for key in keys]) for run in (now, before))
                change, low, high = statistics.difference(new, old)
                verdict = "better" if low > 0 else "worse" if high < 0 else "within noise"
                changes.append(
                    {"name": name, "before": old.share, "now": new.share, "change": change}
                    | {"interval": [low, high], "verdict": verdict}
                )
        return changes


def _rate(calls: Iterable[CallRecord]) -> Rate:
    verdicts = [call.verdict for call in calls if call.is_scored]
    return Rate(verdicts.count("passed"), len(verdicts))


def _grouped(calls: Iterable[CallRecord], key: Callable[[CallRecord], Any]) -> dict[Any, Rate]:
    groups: dict[Any, list[CallRecord]] = {}
    for call in calls:
        groups.setdefault(key(call), []).append(call)
    return {name: _rate(members) for name, members in groups.items()}


def _pairs(calls: list[CallRecord]) -> dict[tuple[str, str | None], Rate]:
    return _grouped((call for call in calls if call.is_scored), lambda c: (c.task, c.fault))


def _balanced(rates: list[Rate]) -> Rate:
    """The mean of their shares, with the number of calls that is as certain as that mean."""
    calls = len(rates) ** 2 / sum(1 / rate.calls for rate in rates)
    return Rate(calls * sum(rate.share for rate in rates) / len(rates), calls)


def _described(rate: Rate) -> dict[str, Any]:
    share, interval = (rate.share, list(rate.interval)) if rate.calls else (None, None)
    return {"passed": rate.passed, "calls": rate.calls, "share": share, "interval": interval}
