"""What a caller is after, whether a task states it or a scenario's steps imply it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from meantime.core.events import Event
from meantime.testing.callers.progress import Standing, standings
from meantime.testing.checks.expectations import differs
from meantime.testing.scenarios import intent
from meantime.testing.scenarios.format import Call
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.scenarios.task_format import DEFAULT_TURNS, Task

DONE = frozenset({"ok", "already_done"})
# The request has had its answer, so asking again would change nothing.
ANSWERED = DONE | {"no_results", "no_results_in_range", "pending_approval", "denied"}
_IN_PASSING = ("needs_confirmation", "pending", "superseded")


@dataclass(frozen=True)
class Request:
    words: str
    # What a scenario's model did about it, batch by batch.
    batches: list[list[Call]] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Goal:
    words: str
    requests: list[Request]
    # The writes that the caller agrees to. None leaves that to what their words mention.
    wants: list[Call] | None
    # By tool: the statuses of which it must reach one.
    needs: dict[str, frozenset[str]]
    knows: dict[str, str]
    manner: str | None = None
    # A scenario's own, which may be in another language.
    yeses: list[str] = field(default_factory=list)
    screen: bool = False
    interrupts_after: float | None = None
    staff: Literal["approve", "reject"] | None = None
    max_turns: int = DEFAULT_TURNS

    @property
    def all_words(self) -> str:
        requests = (request.words for request in self.requests)
        return ". ".join([self.words, *requests, *self.knows.values()])

    def lacking(self, heard: Sequence[Event]) -> set[str]:
        """The tools that have yet to do their part."""
        found = standings(heard).values()
        reached = {(each.tool, each.status) for each in found}
        lacking = {
            tool
            for tool, statuses in self.needs.items()
            if not any((tool, status) in reached for status in statuses)
        }
        for want in self.wants or ():
            enough = ANSWERED | self.needs.get(want.call, frozenset())
            if not any(fits(want, each) and each.status in enough for each in found):
                lacking.add(want.call)
        return lacking


def fits(want: Call, found: Standing) -> bool:
    wanted, given = (
        {name: value.casefold() if isinstance(value, str) else value for name, value in a.items()}
        for a in (want.args, found.arguments)
    )
    return want.call == found.tool and not (wanted and differs(wanted, given, ""))


def goal_of(imports: ScenarioImports) -> Goal:
    task = imports.source.scenario
    needs = {
        each.tool: DONE if each.status in DONE else frozenset({each.status})
        for each in task.expect.outcomes
        if each.status not in _IN_PASSING
    }
    if not isinstance(task, Task):
        return _implied(imports, needs)
    return Goal(
        words=task.goal,
        requests=[Request(words) for words in task.says or [task.goal]],
        wants=task.wants,
        needs=needs,
        knows=task.knows,
        manner=task.manner,
        screen=task.screen,
        interrupts_after=task.interrupts_after,
        staff=task.staff,
        max_turns=task.max_turns,
    )


def _implied(imports: ScenarioImports, listed: dict[str, frozenset[str]]) -> Goal:
    steps, yeses = imports.source.scenario.steps, intent.yeses(imports)
    wants = intent.agreed_to(imports)
    requests: list[Request] = []
    words: list[str] = []
    for number, step in enumerate(steps, 1):
        if step.words and number not in yeses:
            words.append(step.words)
        elif step.batch and not (requests and step.batch in requests[-1].batches[-1:]):
            if words or not requests:
                requests.append(Request(" ".join(words) or "Can you help me?"))
            requests[-1].batches.append(step.batch)
            words = []
    called = {call.call for step in steps for call in step.batch}
    needs = {
        tool.name: ANSWERED
        for tool in imports.tools
        if tool.name in called and not tool.policy.confirm_by
    }
    approves, rejects = (any(getattr(s, name) for s in steps) for name in ("approve", "reject"))
    keyed = [step.digits for step in steps if step.digits]
    return Goal(
        words="Get what these words ask for: " + " ".join(r.words for r in requests),
        requests=requests,
        wants=wants,
        needs=needs | listed,
        knows={f"digits {number}": digits for number, digits in enumerate(keyed, 1)},
        yeses=[steps[number - 1].words or "" for number in sorted(yeses)],
        screen=any(step.tap for step in steps),
        staff="reject" if rejects else "approve" if approves else None,
        max_turns=DEFAULT_TURNS + 3 * len(requests),
    )
