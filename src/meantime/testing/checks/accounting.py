"""Asks whether the ledger accounts for the business state.

It does if the state is what comes of a reset followed by each successful write, run once with
nothing going wrong. An unknown write may be in or out.
"""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from meantime.core.context import Context
from meantime.core.writes.operation import Operation, State
from meantime.engine.outcomes import subject
from meantime.engine.runner import Runner
from meantime.engine.writes import preparing
from meantime.testing.checks.expectations import differs, shown
from meantime.testing.faults.tool_wrappers import keywords_of
from meantime.testing.scenarios.scenario_imports import ScenarioImports, call_with
from meantime.testing.simulation.trace import Attempt, Problem, Trace
from meantime.tools.results.output import plain

_MOST_HISTORIES = 48


async def unaccounted(imports: ScenarioImports, trace: Trace, deps: Any) -> list[Problem]:
    ops = {op.id: op for op in trace.operations}
    begun = sorted((a for a in trace.attempts if a.op and a.ending), key=lambda a: a.ended_at)
    first = {a.ctx.idempotency_key: a for a in reversed(begun)}
    writes = [a for a in begun if first[a.ctx.idempotency_key] is a]
    done = [a for a in writes if ops[a.ctx.idempotency_key].state is State.SUCCEEDED]
    doubtful = [a for a in writes if not ops[a.ctx.idempotency_key].is_settled]
    expected = []
    for history in itertools.islice(_histories(writes, done, doubtful), _MOST_HISTORIES):
        expected.append(await _state_after(imports, trace, deps, history))
        if expected[-1] == trace.state:
            return []
    # A write that stopped half way and is left to an operator can have done any part.
    if any(attempt.ending == "cut" for attempt in doubtful):
        return []
    ledger = "; ".join(f"{subject(op.tool, op.arguments)} {op.state}" for op in ops.values())
    difference = differs(expected[0], trace.state, "state") or f"state is {shown(trace.state)}"
    message = (
        f"The ledger does not account for the business state: {difference}. "
        f"It holds {ledger or 'no write'}. {_suspect(begun, ops)}"
    )
    return [Problem("accounting", message)]


def _histories(
    writes: list[Attempt], done: list[Attempt], doubtful: list[Attempt]
) -> Iterator[tuple[Attempt, ...]]:
    """The likeliest first: in the order in which they ended, then in others."""
    sizes = range(len(doubtful), -1, -1)
    subsets = (subset for size in sizes for subset in itertools.combinations(doubtful, size))
    choices = [
        [write for write in writes if write in done or write in subset]
        for subset in itertools.islice(subsets, _MOST_HISTORIES)
    ]
    yield from map(tuple, choices)
    for choice in choices:
        yield from itertools.islice(itertools.permutations(choice), 1, None)


async def _state_after(
    imports: ScenarioImports, trace: Trace, deps: Any, history: tuple[Attempt, ...]
) -> Any:
    assert imports.reset and imports.state
    await call_with(imports.reset, deps)
    runner = Runner()
    for attempt in history:
        ctx = Context(
            attempt.caller,
            deps=deps,
            state=dict(attempt.state),
            conversation_id=attempt.ctx.conversation_id,
            call_id=attempt.ctx.call_id,
            idempotency_key=attempt.ctx.idempotency_key,
            prepared=attempt.op and preparing.values_of(attempt.op),
            language=attempt.ctx.language,
        )
        # If it fails now, the states will differ.
        with suppress(Exception):
            await runner.invoke(attempt.tool.function, **keywords_of(attempt, ctx))
    if hand_over := imports.agent._engine._on_undelivered:
        for ctx, outcome in trace.handed_over:
            with suppress(Exception):
                await runner.invoke(hand_over, ctx, outcome)
    for hook, ctx, news in trace.hooked:
        ctx._host = None
        with suppress(Exception):
            await runner.invoke(hook, ctx, news)
    return plain(await call_with(imports.state, deps))


def _suspect(begun: list[Attempt], ops: dict[str, Operation]) -> str:
    keys = [attempt.ctx.idempotency_key for attempt in begun]
    for key, attempt in zip(keys, begun, strict=True):
        name = attempt.tool.name
        if keys.count(key) > 1 and attempt.tool.policy.idempotent:
            return f"{name} was retried as idempotent. Does it use ctx.idempotency_key?"
        if keys.count(key) > 1:
            return f"{name} was retried because reconcile found nothing. Was that true?"
        if attempt.ending == "refused" and ops[key].state is State.FAILED:
            return f"{name} raised ToolError, which says that nothing happened. Was that true?"
    return (
        "Does a read or a prepare write, does reset miss something, or does the state hold times "
        "or random ids?"
    )
