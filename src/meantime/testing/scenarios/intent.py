"""Works out which of the caller's words mean yes, from the scenario and with no interpreter."""

from collections import Counter
from dataclasses import dataclass, field

from meantime.testing.scenarios.format import Call, Step
from meantime.testing.scenarios.plain_yes import is_plain_yes
from meantime.testing.scenarios.scenario_imports import ScenarioImports

# Each of these shows that a write had the caller's consent.
_GONE_AHEAD = ("ok", "failed", "unknown")


@dataclass(slots=True)
class _Request:
    """A call that needs consent, and the steps until the model asks for another write."""

    call: Call
    steps: dict[int, Step] = field(default_factory=dict)


def yeses(imports: ScenarioImports) -> set[int]:
    """The numbers of the steps whose words mean yes."""
    scenario = imports.source.scenario
    found = {number for number, step in enumerate(scenario.steps, 1) if _says_yes(step)}
    owed = Counter(each.tool for each in scenario.expect.outcomes if each.status in _GONE_AHEAD)
    unanswered = []
    for request in _requests(imports):
        steps = request.steps
        if found & steps.keys() or any(step.confirms for step in steps.values()):
            owed[request.call.call] -= 1
        else:
            unanswered.append(request)
    # A caller corrects a request before they agree to it, so the later ones come first.
    for request in reversed(unanswered):
        is_decided = any(step.approve or step.reject for step in request.steps.values())
        if (is_decided or owed[request.call.call] > 0) and (number := _answer_to(request)):
            owed[request.call.call] -= 1
            found.add(number)
    return found


def agreed_to(imports: ScenarioImports) -> list[Call]:
    """The writes that the caller confirms."""
    found = yeses(imports)
    return [
        request.call
        for request in _requests(imports)
        if found & request.steps.keys() or any(step.confirms for step in request.steps.values())
    ]


def _says_yes(step: Step) -> bool:
    return step.means == "yes" if step.means else is_plain_yes(step.words or "")


def _requests(imports: ScenarioImports) -> list[_Request]:
    requests: list[_Request] = []
    for number, step in enumerate(imports.source.scenario.steps, 1):
        for call in step.batch:
            tool = imports.tools.get(call.call)
            if tool and tool.policy.confirm_by and not (requests and requests[-1].call == call):
                requests.append(_Request(call))
        if requests:
            requests[-1].steps[number] = step
    return requests


def _answer_to(request: _Request) -> int | None:
    """The caller's last words before the write goes ahead, unless they declare what they mean."""
    steps = request.steps
    spoken = [number for number, step in steps.items() if step.words]
    if not spoken:
        return None
    after = {number: step for number, step in steps.items() if number > spoken[0]}
    repeats = [number for number, step in after.items() if request.call in step.batch]
    decisions = [number for number, step in after.items() if step.approve or step.reject]
    lines = [number for number, step in after.items() if step.model]
    end = next(iter(repeats[-1:] + decisions + lines), max(steps) + 1)
    last = max(number for number in spoken if number < end)
    return None if steps[last].means else last
