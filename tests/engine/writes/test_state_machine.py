"""Generated orders of writes, answers, decisions and faults, over a real socket.

The judge is the test's own record of what the bank saw and what the caller heard and said. It may
grant a consent that the runtime refuses, never the other way round.
"""

import asyncio
import itertools
import json
import math
import shutil
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple
from unittest.mock import patch

import looptime
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from meantime import Agent, Approval, Context, Limits, NoResults, Risk, ToolError, events, tool
from meantime.core.writes.ledger import Refused
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.harness import CUSTOMER, content, join, speech, tool_call
from tests.support.played_model import PlayedEmulator
from tests.support.speed import IDLE_TURNS
from tests.support.writes import stored

SECRET = "4111-SECRET"
LIMITS = Limits(max_result_bytes=200, max_drain_seconds=1)
TRANSACTION_SECONDS = 0.001
SETTLE = 0.02
TIMEOUT = 2
CONSENT_SECONDS = 60
ANSWER_SECONDS = 8.5


class Kind(NamedTuple):
    risk: Risk
    order: str
    consent: str | None
    recovery: str | None
    approvers: int = 0
    timeout: float = TIMEOUT


KINDS = {
    "note": Kind(Risk.WRITE_LOW_RISK, "A17", None, None, timeout=10),
    "credit": Kind(Risk.WRITE_LOW_RISK, "B42", "speech", "idempotent"),
    "charge": Kind(Risk.WRITE_HIGH_RISK, "C58", "speech", "reconcile"),
    "refund": Kind(Risk.FINANCIAL, "D63", "touch", None, approvers=1, timeout=10),
    "transfer": Kind(Risk.PRODUCTION, "E79", "speech", "idempotent", approvers=2),
}
YES, THANKS, BUT, NO = "Yeah, go ahead.", "Thanks.", "Yes, but make it fifty.", "No."
STAFF = [("ana", "supervisor"), ("ben", "supervisor")]
IMPOSTORS = [("Ana", "supervisor"), ("cy", "clerk"), (CUSTOMER.id, "supervisor")]
FAULTS = ["refuses", "unreachable", "loses the reply", "lands late", "slow", "hangs"]


class Request(NamedTuple):
    tool: str
    amount: int

    @property
    def sentence(self):
        return f"{self.tool.title()} {self.amount} dollars on order {KINDS[self.tool].order}?"

    @property
    def approvers(self):
        return 0 if self == ("refund", 20) else KINDS[self.tool].approvers


REQUESTS = st.builds(Request, st.sampled_from(list(KINDS)), st.sampled_from([20, 20, 30]))
READINGS = st.sampled_from(["right", "wrong", "interrupted", "and a question", "none"])
# Before the commit point, and after it.
CANCELLATIONS = st.sampled_from([None, None, None, TRANSACTION_SECONDS / 4, 0.1])
ANSWERS = st.sampled_from([YES, BUT, NO, THANKS])
DISCUSSIONS = st.sampled_from(
    [("right", answers) for answers in ([], [BUT], [NO], [YES, BUT], [YES, THANKS])]
    + [(how, [YES]) for how in ("wrong", "interrupted", "and a question", "none")]
)


@dataclass
class Hearing:
    """A read-back that played to its end, and what the caller has said since."""

    shown: events.ConfirmationRequested
    at: float
    answers: list[str] = field(default_factory=list)

    @property
    def agreed(self):
        return YES in self.answers and set(self.answers) <= {YES, THANKS}


class Writes(RuleBasedStateMachine):
    def __init__(self, url, reached):
        super().__init__()
        self.url, self.reached = url, reached
        self.loop = looptime.patch_event_loop(asyncio.new_event_loop(), noop_cycles=IDLE_TURNS)
        self.loop.run_in_executor = self.on_virtual_time
        self.world, self.process, self.call = AsyncExitStack(), AsyncExitStack(), AsyncExitStack()
        self.epoch = time.time()
        self.world.enter_context(
            patch.object(Database, "now", lambda *_: self.epoch + self.loop.time())
        )
        database = Database(url)
        self.world.callback(database.close)
        self.admin = Admin(database)

        # The bank's side. A write is known by its idempotency key.
        self.requests, self.effects, self.running = {}, Counter(), Counter()
        self.faults, self.breaches = [], []
        self.revoked_at = math.inf
        # The people's side.
        self.consents, self.approvals, self.rejected = {}, defaultdict(set), set()
        self.reported, self.heard, self.handed_over = set(), set(), set()
        self.mail_works = True
        self.ids = (f"c{n}" for n in itertools.count())
        self.latest = Request("charge", 20)

        self.emulator = self.run(self.world.enter_async_context(PlayedEmulator()))
        self.start_agent()
        self.ring()

    def on_virtual_time(self, executor, work, *args):
        """Stands in for the ledger's threads, whose real time would make each run differ."""

        async def later():
            await asyncio.sleep(TRANSACTION_SECONDS)
            return work(*args)

        return self.loop.create_task(later())

    def run(self, work):
        return self.loop.run_until_complete(work)

    def wait(self, seconds):
        self.run(asyncio.sleep(seconds))
        self.read_the_line()

    def send(self, *messages, settle=SETTLE):
        for message in messages:
            self.run(self.line.model.send(message))
        self.wait(settle)

    def act(self, method, *args, **keywords):
        async def on_the_loop():
            method(*args, **keywords)

        self.run(on_the_loop())
        self.wait(SETTLE)

    def start_agent(self):
        tools = [self.tool(name, kind) for name, kind in KINDS.items()]
        agent = Agent(
            "Help.", tools=tools, ledger=self.url, limits=LIMITS, on_undelivered=self.mail
        )
        self.agent = self.run(self.process.enter_async_context(agent))

    def ring(self):
        self.line = self.run(self.call.enter_async_context(join(self.agent, self.emulator)))
        self.calls, self.cancelled, self.hearing = {}, set(), None
        self.utterances = 0
        self.messages_read, self.told, self.announced = 0, set(), Counter()

    def hang_up(self):
        self.run(self.call.aclose())
        self.read_the_line()
        assert self.line.error is None

    # The application and its bank.

    def tool(self, name, kind):
        async def write(ctx: Context, order_id: str, amount: Decimal):
            key, request = ctx.idempotency_key, Request(name, int(amount))
            self.breaches += [(why, request) for why in self.objections(key, request)]
            self.reached["retry" if key in self.requests else name] += 1
            self.requests[key] = request
            self.running[name] += 1
            try:
                return await self.bank(key, kind, self.faults.pop(0) if self.faults else None)
            finally:
                self.running[name] -= 1

        async def allow(ctx, args):
            return self.loop.time() < self.revoked_at

        async def reconcile(ctx, args):
            if not self.effects[ctx.idempotency_key]:
                raise NoResults
            return {"receipt": "found", "card": SECRET}

        async def is_large(ctx, args):
            return args.amount > 20

        options = {
            "note": {"confirm": False},
            "credit": {"resource": "order_id"},
            "refund": {"approval": Approval(1, role="supervisor", when=is_large, expires=40)},
            "transfer": {"approval": Approval(2, role="supervisor")},
        }.get(name, {})
        options.setdefault("confirm", name.title() + " {amount} dollars on order {order_id}?")
        return tool(
            kind.risk,
            name=name,
            timeout=kind.timeout,
            concurrency=1,
            allow=allow,
            expose="receipt",
            idempotent=kind.recovery == "idempotent",
            reconcile=reconcile if kind.recovery == "reconcile" else None,
            **options,
        )(write)

    async def bank(self, key, kind, fault):
        def land():
            if not (kind.recovery == "idempotent" and self.effects[key]):
                self.effects[key] += 1

        if fault == "refuses":
            raise ToolError("The bank refused.")
        if fault == "unreachable":
            raise ConnectionError(SECRET)
        if fault == "lands late":
            self.loop.call_later(1.5 * TIMEOUT, land)
        else:
            land()
        await asyncio.sleep({"slow": 0.9 * kind.timeout, "hangs": 999}.get(fault, 0.3))
        if fault in ("loses the reply", "lands late"):
            raise ConnectionResetError(SECRET)
        return {"receipt": "r" * 2 * LIMITS.max_result_bytes, "card": SECRET}

    def objections(self, key, request):
        """Why the bank should not be getting this request now."""
        kind, read_back = KINDS[request.tool], self.consents.get(key, "")
        if not any(op.id == key and op.state == "running" for op in stored(self.admin)):
            yield "no committed record"
        if self.loop.time() > self.revoked_at + SETTLE:
            yield "not authorized"
        if kind.consent and not read_back.endswith(request.sentence):
            yield "no consent"
        if key in self.rejected or len(self.approvals[key]) < request.approvers:
            yield "not approved"
        if key in self.requests and (self.requests[key] != request or not kind.recovery):
            yield "retried without a basis"
        if key not in self.requests and self.done(request):
            self.reached["additional"] += 1
            if "additional" not in read_back:
                yield "a second copy that the caller did not ask for"
        if self.running[request.tool]:
            yield "over the tool's concurrency"

    def done(self, request):
        return sum(self.effects[key] for key, was in self.requests.items() if was == request)

    async def mail(self, ctx, outcome):
        if SECRET in repr(outcome):
            self.breaches.append(("a hidden field was handed over", outcome))
        self.reported.add((ctx.idempotency_key, outcome.status))
        if not self.mail_works:
            raise ConnectionError
        self.handed_over.add((ctx.idempotency_key, outcome.status))

    # The model.

    def read_the_line(self):
        """Take in the outcomes that the model has been given since the last look."""
        received = self.line.model.received
        for message in received[self.messages_read :]:
            assert SECRET not in repr(message)
            for result in message.get("toolResponse", {}).get("functionResponses", ()):
                self.was_told(self.calls[result["id"]][0], result["response"])
            for turn in message.get("clientContent", {}).get("turns", ()):
                label, _, body = turn["parts"][0]["text"].partition("] ")
                if label == "[runtime notice" and (news := json.loads(body))["kind"] == "outcome":
                    request = Request(news["tool"], int(Decimal(str(news["arguments"]["amount"]))))
                    self.was_told(request, news["outcome"])
                    self.announced[request] += news["outcome"]["status"] == "ok"
                    # It is given again, up to twice, only after the agent spoke of something else.
                    again = min(2 * self.done(request), len(self.line.said("agent")))
                    assert self.announced[request] <= self.done(request) + again, "too often"
                    self.reached["notice"] += 1
        self.messages_read = len(received)
        if len(self.line.said("agent")) > self.utterances:
            self.utterances = len(self.line.said("agent"))
            self.heard |= self.told
        for event in self.line.of(events.WriteChanged):
            self.reported.add((event.operation_id, event.outcome.status))

    def was_told(self, request, outcome):
        status = "ok" if outcome["status"] == "already_done" else outcome["status"]
        self.reached[outcome["status"]] += 1
        assert status != "ok" or self.done(request)
        assert len(json.dumps(outcome.get("result"), separators=",:")) <= LIMITS.max_result_bytes
        self.told |= {(key, status) for key, was in self.requests.items() if was == request}

    @property
    def open_calls(self):
        closed = self.cancelled | self.line.answers().keys()
        return {call_id: call for call_id, call in self.calls.items() if call_id not in closed}

    @property
    def shown(self):
        return next(reversed(self.line.of(events.ConfirmationRequested)), None)

    def agent_says(self, words):
        told = set(self.told)
        self.send(speech(0.5, words), content(generationComplete=True), content(turnComplete=True))
        self.wait(1)
        self.heard |= told

    def note_spoken_consent(self):
        """A yes counts once the model has a call open for what was read back."""
        hearing = self.hearing
        if not (hearing and hearing.agreed and self.loop.time() < hearing.at + CONSENT_SECONDS):
            return
        for request, _ in self.open_calls.values():
            read_back = hearing.shown.read_back
            if KINDS[request.tool].consent != "touch" and read_back.endswith(request.sentence):
                self.consents[hearing.shown.operation_id] = read_back

    @rule(batch=st.lists(REQUESTS, min_size=1, max_size=3), cancel_after=CANCELLATIONS)
    def model_calls(self, batch, cancel_after=None):
        calls = []
        for request in batch:
            call_id, self.latest = next(self.ids), request
            spellings = [request.amount, float(request.amount), f"{request.amount}.00"]
            args = {"order_id": KINDS[request.tool].order, "amount": spellings[len(self.calls) % 3]}
            self.calls[call_id] = request, self.loop.time()
            calls.append((call_id, request.tool, args))
        self.note_spoken_consent()
        self.send(tool_call(*calls), content(turnComplete=True), settle=cancel_after or SETTLE)
        if cancel_after:
            self.server_cancels_the_open_calls()

    @rule(copies=st.integers(1, 2), cancel_after=CANCELLATIONS)
    def model_calls_again(self, copies=1, cancel_after=None):
        self.model_calls([self.latest] * copies, cancel_after)

    @rule()
    def server_cancels_the_open_calls(self):
        # Odd, so that no write finishes in the very instant of the cancellation.
        self.wait(0.00037)
        ids = list(self.open_calls)
        self.cancelled.update(ids)
        self.reached["cancellation"] += bool(ids)
        self.send({"toolCallCancellation": {"ids": ids}})

    @rule(how=READINGS)
    def agent_reads_back(self, how):
        if not (shown := self.shown) or how == "none":
            self.agent_says("I have news about that.")
        elif how == "interrupted":
            self.send(speech(3, shown.read_back), content(generationComplete=True))
            self.wait(2.5)
            self.send(content(interrupted=True), content(turnComplete=True))
        elif how == "right":
            before = self.hearing
            stands = before and before.agreed and before.shown.operation_id == shown.operation_id
            self.agent_says(shown.read_back)
            self.hearing = Hearing(shown, self.loop.time(), before.answers if stands else [])
        else:
            wrong = shown.read_back.replace("20", "85").replace("30", "85")
            self.agent_says(wrong if how == "wrong" else f"{shown.read_back} Is it raining there?")
            self.hearing = None

    # The caller.

    @rule(words=ANSWERS, typed=st.booleans())
    def caller_says(self, words, typed=False):
        if self.hearing:
            self.hearing.answers.append(words)
        self.note_spoken_consent()
        if typed:
            self.act(self.line.conversation.send_text, words)
        else:
            self.send({"voiceActivity": {"type": "ACTIVITY_START"}})
            self.wait(0.2)
            self.send(
                content(inputTranscription={"text": words}),
                {"voiceActivity": {"type": "ACTIVITY_END"}},
            )
        self.wait(0.35)

    @rule(key=st.sampled_from("1127"))
    def caller_presses(self, key):
        if key == "1" and self.shown:
            self.consents[self.shown.operation_id] = self.shown.read_back
        self.act(self.line.conversation.press, key)

    @rule(back=st.integers(1, 2), accept=st.sampled_from([True, True, False]))
    def caller_taps(self, back, accept):
        for shown in self.line.of(events.ConfirmationRequested)[-back:][:1]:
            if accept:
                self.consents[shown.operation_id] = shown.read_back
            self.act(self.line.conversation.confirm, shown.operation_id, accept=accept)

    # Staff.

    @rule(who=st.sampled_from(STAFF + IMPOSTORS), approves=st.sampled_from([True, True, False]))
    def an_operator_decides(self, who, approves):
        name, role = who
        for op in self.admin.awaiting_approval(tenant=None, limit=100):
            with suppress(Refused):
                if not approves:
                    self.admin.reject(op.id, name, [role], SECRET)
                    self.rejected.add(op.id)
                    continue
                self.admin.approve(op.id, name, [role])
                if role == "supervisor" and name != CUSTOMER.id:
                    self.approvals[op.id].add(name.lower())

    @rule()
    def an_operator_checks_the_bank(self):
        for key in [op.id for op in stored(self.admin) if op.state == "unknown"]:
            self.wait(2 * TIMEOUT)  # A late request has landed by then.
            with suppress(Refused):
                self.admin.resolve(key, "ana", happened=bool(self.effects[key]), note=SECRET)

    # Single steps seldom add up to a write, so these take several.

    @rule(request=REQUESTS, fault=st.none() | st.sampled_from(FAULTS), cancel_after=CANCELLATIONS)
    def a_write_is_agreed(self, request, fault=None, cancel_after=None):
        self.faults = [fault]
        self.model_calls([request], None if KINDS[request.tool].consent else cancel_after)
        if self.shown and self.shown.read_back.endswith(request.sentence):
            self.agent_reads_back("right")
            if KINDS[request.tool].consent == "touch":
                self.caller_presses("1")
            else:
                self.caller_says(YES)
                self.model_calls_again(1, cancel_after)
        if request.approvers:
            for who in STAFF:
                self.an_operator_decides(who, approves=True)
        self.wait(0.9)

    @rule(request=REQUESTS, discussion=DISCUSSIONS)
    def a_write_is_discussed(self, request, discussion):
        how, answers = discussion
        self.model_calls([request])
        self.agent_reads_back(how)
        for words in answers:
            self.caller_says(words)
        self.model_calls_again()
        self.wait(2)

    @rule(amount=st.sampled_from([20, 30]))
    def permission_is_revoked_at_the_last_moment(self, amount):
        self.model_calls([Request("refund", amount)])
        self.agent_reads_back("right")
        self.permission_and_mail_change(False, self.mail_works)
        self.wait(2 * SETTLE)
        self.caller_presses("1")
        self.permission_and_mail_change(True, self.mail_works)

    @initialize(name=st.sampled_from(["credit", "charge"]), discussion=DISCUSSIONS)
    def each_run_has_a_discussion(self, name, discussion):
        self.a_write_is_discussed(Request(name, 30), discussion)

    @initialize(request=REQUESTS, fault=st.sampled_from([None, *FAULTS]), cancel=CANCELLATIONS)
    def each_run_has_a_write(self, request, fault, cancel):
        self.a_write_is_agreed(request, fault, cancel)

    @rule()
    def the_caller_wants_another(self):
        self.model_calls_again()
        self.caller_says("I want a second one.")
        self.a_write_is_agreed(self.latest)

    # The world.

    @rule(fault=st.sampled_from(FAULTS))
    def the_bank_will_fail(self, fault):
        self.faults.append(fault)

    @rule(allowed=st.sampled_from([True, True, False]), mail_works=st.booleans())
    def permission_and_mail_change(self, allowed, mail_works):
        self.revoked_at = math.inf if allowed else min(self.revoked_at, self.loop.time())
        self.mail_works = mail_works

    @rule(seconds=st.sampled_from([0.1, 0.6, 0.6, 3, 3, 3, 11, 11, CONSENT_SECONDS + 1]))
    def time_passes(self, seconds):
        self.wait(seconds)

    @rule(restart=st.booleans(), away=st.sampled_from([0, 2]))
    def the_caller_rings_again(self, restart, away):
        if restart:
            self.stop_agent()
            self.start_agent()
        else:
            self.hang_up()
        self.wait(away)
        self.ring()

    def stop_agent(self):
        self.hang_up()
        self.run(self.process.aclose())
        assert not any(self.running.values()), "a write outlived its agent"

    @invariant()
    def the_bank_got_only_what_was_authorized_agreed_and_approved(self):
        assert not self.breaches

    @invariant()
    def one_key_has_one_effect(self):
        assert max(self.effects.values(), default=0) <= 1

    @invariant()
    def what_is_reported_is_true(self):
        for key, status in self.reported:
            assert status != "ok" or self.effects[key]
            assert status not in ("failed", "declined") or not self.effects[key]

    @invariant()
    def each_call_gets_one_answer_in_time_unless_it_is_cancelled(self):
        assert not self.cancelled & self.line.answers().keys()
        assert all(self.loop.time() < at + ANSWER_SECONDS for _, at in self.open_calls.values())

    @invariant()
    def nothing_outside_the_allow_list_is_kept(self):
        assert SECRET not in repr([self.line.conversation.facts, stored(self.admin)])

    def every_outcome_reached_someone_or_is_listed(self):
        self.epoch += 30  # Whatever the stopped agent held has lapsed.
        owed = self.admin.writes(state=None, undelivered=True, tenant=None, limit=1000)
        for key in self.requests.keys() - {op.id for op in owed}:
            true = {(key, "unknown"), (key, "ok" if self.effects[key] else "failed")}
            assert true & (self.heard | self.handed_over), f"{self.requests[key]} was lost"
            self.reached["played" if true & self.heard else "handed over"] += 1

    def teardown(self):
        try:
            while self.open_calls:
                self.wait(1)
                self.each_call_gets_one_answer_in_time_unless_it_is_cancelled()
            self.stop_agent()
            self.the_bank_got_only_what_was_authorized_agreed_and_approved()
            self.one_key_has_one_effect()
            self.what_is_reported_is_true()
            self.every_outcome_reached_someone_or_is_listed()
            assert not self.admin.verify().problems
        finally:
            for stack in (self.call, self.process, self.world):
                self.run(stack.aclose())
            survivors = asyncio.all_tasks(self.loop)
            self.loop.close()
        assert not survivors


def explore(tmp_path, *, seed_number, runs):
    """Returns a count of the routes and statuses that were reached."""
    empty, names, reached = tmp_path / "empty.db", itertools.count(), Counter()
    database = Database(f"sqlite:///{empty}")
    database.open()
    database.close()

    def machine():
        return Writes(f"sqlite:///{shutil.copy(empty, tmp_path / f'{next(names)}.db')}", reached)

    some = settings(
        # Shrinking a failure would take minutes.
        phases=["generate"],
        database=None,
        deadline=None,
        max_examples=runs,
        stateful_step_count=14,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(seed_number)(machine), settings=some)
    return reached


def test_the_invariants_hold_in_a_few_orders(tmp_path):
    assert explore(tmp_path, seed_number=0, runs=6)["ok"]


@pytest.mark.slow
def test_the_invariants_hold_on_every_route(tmp_path):
    routes = {"notice", "played", "handed over", "cancellation", "retry", "additional"}
    statuses = {"ok", "already_done", "unknown", "denied", "pending_approval"}
    wanted = KINDS.keys() | routes | statuses
    reached = Counter()
    # Hypothesis draws on constants in the source, so what one seed reaches shifts as that changes.
    for number in range(8):
        reached += explore(tmp_path, seed_number=number, runs=20)
        if reached.keys() >= wanted:
            break
    assert reached.keys() >= wanted
