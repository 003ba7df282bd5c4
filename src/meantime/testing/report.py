"""What came of running scenarios, as objects, text, JSON and JUnit XML."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any
from xml.etree import ElementTree

from meantime.testing.faults.kinds import HAZARDS


@dataclass(frozen=True, kw_only=True)
class Failure:
    """The smallest run of a scenario that fails one check. `runs` is how many failed it."""

    scenario: str
    check: str
    message: str
    faults: list[str]
    runs: int
    replay: str
    timeline: list[str]

    def __str__(self) -> str:
        under = f"with {' '.join(self.faults)}" if self.faults else "with no fault"
        others = f" ({self.runs} runs fail this check)" if self.runs > 1 else ""
        heading = f"{self.scenario}: {self.check} fails {under}{others}"
        timeline = "".join(f"  {line}\n" for line in self.timeline)
        return f"{heading}\n  {self.message}\n\n{timeline}\n  Replay: {self.replay}"


@dataclass(kw_only=True)
class Result:
    """One scenario's runs. Those in which no fault found a place to land are not counted."""

    name: str
    path: str
    runs: int = 0
    failed: int = 0
    hazards: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    # Runs, by their one fault and whether the caller still reached their goal.
    goals: Counter[tuple[str, bool]] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    scenarios: list[Result]
    seed: int

    @property
    def runs(self) -> int:
        return sum(result.runs for result in self.scenarios)

    @property
    def failed(self) -> int:
        return sum(result.failed for result in self.scenarios)

    @property
    def hazards(self) -> dict[str, int]:
        """The runs in which each of the twelve hazards struck."""
        return {name: sum(result.hazards[name] for result in self.scenarios) for name in HAZARDS}

    @property
    def completion(self) -> dict[str, dict[str, int]]:
        """For each fault: its `runs` alone, and in how many the caller's goal was `reached`."""
        goals = sum((result.goals for result in self.scenarios), Counter[tuple[str, bool]]())
        return {
            kind: {"runs": goals[kind, True] + goals[kind, False], "reached": goals[kind, True]}
            for kind, _ in sorted(goals)
        }

    @property
    def failures(self) -> list[Failure]:
        return [failure for result in self.scenarios for failure in result.failures]

    def check(self) -> None:
        """Raise AssertionError, with each failure's timeline, if any run failed."""
        __tracebackhide__ = True
        if self.failures:
            raise AssertionError("\n\n".join(map(str, self.failures)))

    def to_dict(self) -> dict[str, Any]:
        faults = sum((result.faults for result in self.scenarios), Counter[str]())
        return {
            "runs": self.runs,
            "failed": self.failed,
            "hazards": self.hazards,
            "faults": dict(sorted(faults.items())),
            "completion": self.completion,
            "seed": self.seed,
            "scenarios": [
                {"name": each.name, "path": each.path, "runs": each.runs, "failed": each.failed}
                for each in self.scenarios
            ],
            "failures": [asdict(failure) for failure in self.failures],
        }

    def to_junit(self) -> str:
        """One test case for each scenario."""
        failed = sum(bool(result.failures) for result in self.scenarios)
        counts = {"tests": str(len(self.scenarios)), "failures": str(failed), "errors": "0"}
        root = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(root, "testsuite", counts, name="meantime")
        for result in self.scenarios:
            case = ElementTree.SubElement(
                suite, "testcase", name=result.name, classname="meantime", file=result.path
            )
            if result.failures:
                first = result.failures[0]
                failure = ElementTree.SubElement(
                    case, "failure", message=first.message, type=first.check
                )
                failure.text = "\n\n".join(map(str, result.failures))
        ElementTree.indent(root)
        document: bytes = ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True)
        return document.decode()
