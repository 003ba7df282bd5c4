"""Generated orders of calls, cancellations, timeouts and speech, over a real socket."""

import asyncio
import json
from contextlib import AsyncExitStack
from unittest.mock import patch

import looptime
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pydantic import BaseModel

from meantime import Context, Limits, NoResults, Risk, events, tool
from meantime.dialogue.output import playback
from tests.harness import call, content, speech, tool_call
from tests.support.speed import IDLE_TURNS

SECRET = "4111-SECRET"
LIMITS = Limits(max_queued_tools=2, max_result_bytes=200)
ARGUMENTS = st.fixed_dictionaries(
    {
        "does": st.sampled_from(["ok", "ok", "empty", "narrow", "raise", "huge", "misfit", 7]),
        "seconds": st.sampled_from([0, 0.5, 3, 99]),
    },
    optional={"replaces_previous": st.just(True)},
)
NAMES = st.sampled_from(["listed", "typed", "blocks", "guarded", "unknown", "cancel_lookup"])
SETTLE = 0.001
# Small enough for a few steps to fill.
BUFFER_SECONDS = 2


class Public(BaseModel):
    status: str


class Calls(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop = looptime.patch_event_loop(asyncio.new_event_loop(), noop_cycles=IDLE_TURNS)
        self.stack = AsyncExitStack()
        self.stack.enter_context(patch.object(playback, "MAX_BUFFERED_SECONDS", BUFFER_SECONDS))
        self.running = self.peak = 0
        self.issued = {}
        self.cancelled_while_open = set()
        self.line = self.run(self.stack.enter_async_context(call(*self.tools(), limits=LIMITS)))

    def run(self, work):
        return self.loop.run_until_complete(work)

    def send(self, message):
        self.run(self.line.model.send(message))
        self.run(asyncio.sleep(SETTLE))

    def tools(self):
        async def work(ctx: Context, does: str, seconds: float):
            self.running += 1
            self.peak = max(self.peak, self.running)
            try:
                await asyncio.sleep(seconds)
            finally:
                self.running -= 1
            if does == "raise":
                raise RuntimeError(SECRET)
            if does == "narrow":
                raise NoResults(retry_hint="Wider.")
            status = {"ok": {"status": "ok"}, "huge": {"status": "x" * 5000}}.get(does, {})
            return None if does == "empty" else status | {"card": SECRET}

        async def typed(ctx: Context, does: str, seconds: float) -> Public:
            return await work(ctx, does, seconds)

        async def allow(ctx, args):
            await asyncio.sleep(0.2)
            if args.does == "raise":
                raise RuntimeError(SECRET)
            return args.does != "empty"

        return [
            tool(Risk.READ_SLOW, name="listed", expose="status", latest_wins=True)(work),
            tool(Risk.READ_SLOW, scheduling="interrupt", concurrency=1)(typed),
            tool(Risk.READ_FAST, name="blocks", expose="status", blocking=True)(work),
            tool(Risk.READ_SLOW, name="guarded", expose="status", allow=allow)(work),
        ]

    @rule(batch=st.lists(st.tuples(NAMES, ARGUMENTS), min_size=1, max_size=7))
    def model_calls(self, batch):
        calls = [(f"c{len(self.issued) + n}", *item) for n, item in enumerate(batch)]
        self.issued |= {call[0]: call for call in calls}
        self.send(tool_call(*calls))

    @precondition(lambda self: self.issued)
    @rule(back=st.integers(1, 6), how=st.sampled_from(["server", "application", "envelope"]))
    def a_recent_call_is_cancelled_or_sent_again(self, back, how):
        call_id = list(self.issued)[-min(back, len(self.issued))]
        if how == "envelope":
            self.send(tool_call(self.issued[call_id]))
        elif how == "application":
            self.line.conversation.cancel(call_id)
            self.run(asyncio.sleep(SETTLE))
        else:
            # Odd, so that no tool finishes in the very instant of the cancellation.
            self.run(asyncio.sleep(0.00037))
            if call_id not in self.line.answers():
                self.cancelled_while_open.add(call_id)
            self.send({"toolCallCancellation": {"ids": [call_id]}})

    @rule(seconds=st.sampled_from([0.1, 0.5, 2, 11]))
    def time_passes(self, seconds):
        self.run(asyncio.sleep(seconds))

    @rule(kind=st.sampled_from(["ACTIVITY_START", "ACTIVITY_END"]))
    def caller_speaks(self, kind):
        self.send({"voiceActivity": {"type": kind}})

    @rule(
        message=st.sampled_from(
            [
                speech(0.5, "Well. "),
                speech(1.5, "Well, well. "),
                content(interrupted=True),
                content(turnComplete=True),
                content(inputTranscription={"text": "Hello?"}),
            ]
        )
    )
    def the_turn_moves(self, message):
        self.send(message)

    @invariant()
    def no_call_is_answered_twice_or_after_its_cancellation(self):
        assert not self.cancelled_while_open & self.line.answers().keys()
        for result in self.line.model.results:
            assert result["name"] == self.issued[result["id"]][1]
            assert result["response"].keys() >= {"status", "retryable", "message"}

    @invariant()
    def nothing_outside_the_allow_list_reaches_the_model(self):
        assert SECRET not in repr([self.line.model.received, self.line.conversation.facts])

    @invariant()
    def every_buffer_is_within_its_bound(self):
        coordinator = self.line.conversation._coordinator
        assert self.peak <= LIMITS.max_parallel_tools
        assert len(coordinator._tools._reads._pending) <= 3 + LIMITS.max_queued_tools
        assert coordinator._turns.playback._buffered <= BUFFER_SECONDS * 48_000
        for outcome in self.line.answers().values():
            assert len(json.dumps(outcome.get("result"), separators=",:")) <= 200

    def teardown(self):
        try:
            self.send({"voiceActivity": {"type": "ACTIVITY_END"}})
            self.run(asyncio.sleep(90))
            assert self.line.answers().keys() == self.issued.keys() - self.cancelled_while_open
            assert self.line.error is None
            assert isinstance(self.line.events[-1], events.Idle | events.UsageReported)
            self.model_calls([("listed", {"does": "ok", "seconds": 99})])
        finally:
            self.run(self.stack.aclose())
            survivors = asyncio.all_tasks(self.loop)
            self.loop.close()
        assert not survivors and self.running == 0


@pytest.mark.parametrize("runs", [12, pytest.param(80, marks=pytest.mark.slow)])
def test_the_invariants_hold_in_any_order(runs):
    some = settings(
        # Shrinking a failure would take minutes.
        phases=["generate"],
        report_multiple_bugs=False,
        database=None,
        deadline=None,
        max_examples=runs,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(0)(lambda: Calls()), settings=some)
