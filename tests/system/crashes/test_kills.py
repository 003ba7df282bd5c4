"""SIGKILL at every step of a write, and again at every step of its recovery.

A run in which nothing dies lists the steps, so a commit added to the product is a new case here.
"""

import asyncio
import signal
from collections import Counter

import pytest

from tests.support.writes import trail
from tests.system.crashes.scene import scene, statuses, until
from tests.system.crashes.worker import TOOL_SECONDS

DECLARATIONS = ["idempotent", "reconcile", "neither"]
NOT_SENT, NO_REPLY = "on the way to the bank", "before the bank's reply"
# By the ledger's clock, each process starts after all that the one before it held has lapsed.
SECONDS_LATER = [0, 150, 450]
AT_ONCE = 6
# Commits that have no entry in the audit.
BOOKKEEPING = {"take_for_recovery", "take_for_handover", "recover", "hold"}


def around(*commits):
    return {f"{side} {commit}" for commit in commits for side in ("before", "after")}


@pytest.mark.slow
@pytest.mark.parametrize("declaration", DECLARATIONS)
async def test_a_kill_at_every_step_of_a_write(new_ledger, declaration):
    steps = await crash(new_ledger(), declaration, "tap and approval", [])
    assert set(steps) >= {"picking up the approval", NOT_SENT, NO_REPLY} | around(
        "requested", "confirmed", "started", "succeeded", "outcome_sent", "outcome_played"
    )
    cases = [("tap and approval", [step]) for step in steps]
    # Without an approval, these commits leave a write that is ready and that nobody is running.
    cases += [("tap", [step]) for step in around("confirmed")]
    cases += [("none", [step]) for step in around("requested")]
    await crash_each(new_ledger, declaration, cases)


@pytest.mark.slow
@pytest.mark.parametrize("first", [NOT_SENT, NO_REPLY], ids=["not sent", "no reply"])
@pytest.mark.parametrize("declaration", DECLARATIONS)
async def test_a_second_kill_at_every_step_of_recovery(new_ledger, declaration, first):
    steps = await crash(new_ledger(), declaration, "none", [first])
    expected = around("unknown", "take_for_recovery", "outcome_handed_over")
    if declaration == "neither":
        expected |= around("left_to_operator")
    elif declaration == "reconcile" and first == NO_REPLY:
        expected |= {"looking up"} | around("succeeded")
    else:
        expected |= {NOT_SENT, NO_REPLY} | around("retrying", "started", "succeeded")
    assert set(steps) >= expected
    await crash_each(new_ledger, declaration, [("none", [first, step]) for step in steps])


@pytest.mark.parametrize("declaration", DECLARATIONS)
@pytest.mark.slow
async def test_a_kill_between_the_banks_effect_and_its_reply(tmp_path, declaration):
    await crash(f"sqlite:///{tmp_path / 'ledger.db'}", declaration, "tap", [NO_REPLY])


@pytest.mark.slow
async def test_a_dead_workers_lease_lapses_by_the_real_clock(ledger):
    async with scene(ledger, "idempotent", "none") as world:
        first = world.start(kill_at=NO_REPLY, lease_seconds=3)
        await dies(first, world.ask_for_the_refund(first))
        world.start(lease_seconds=3)
        await until(lambda: "ok" in world.handed_over)
        assert (len(world.bank.requests), len(world.bank.effects)) == (2, 1)


@pytest.mark.slow
async def test_a_request_that_lands_after_its_sender_died_is_not_sent_again(ledger):
    async with scene(ledger, "reconcile", "none") as world:
        bank = world.bank
        bank.is_working.clear()
        first = world.start(lease_seconds=TOOL_SECONDS)
        call = asyncio.create_task(world.ask_for_the_refund(first))
        await until(lambda: bank.requests)
        call.cancel()
        await first.kill()

        # The lease has lapsed, and the bank knows nothing yet of a request that may still land.
        second = world.start(seconds_later=TOOL_SECONDS + 1)
        await until(lambda: world.handed_over)
        assert (bank.lookups, world.operation.state) == (1, "unknown")
        await second.stop()

        bank.is_working.set()
        await until(lambda: bank.effects)
        world.start(seconds_later=SECONDS_LATER[-1])
        await until(lambda: "ok" in world.handed_over)
        assert bank.requests == bank.effects == [world.operation.id]


async def crash_each(new_ledger, declaration, cases):
    places = asyncio.Semaphore(AT_ONCE)

    async def one(consent, kills):
        async with places:
            await crash(await asyncio.to_thread(new_ledger), declaration, consent, kills)

    async with asyncio.TaskGroup() as group:
        for case in cases:
            group.create_task(one(*case))


async def crash(ledger, declaration, consent, kills):
    """Kill one process at each of `kills`, and check what the next makes of it.

    Returns the steps that the survivor took before the model repeated itself.
    """
    nodes = []
    try:
        async with scene(ledger, declaration, consent) as world:
            nodes = world.nodes
            for kill_at, later in zip([*kills, None], SECONDS_LATER, strict=False):
                node = world.start(kill_at=kill_at, seconds_later=later)
                work = recovery(world) if later else whole_call(world, node)
                await (dies(node, work) if kill_at else work)
            # The report of the last commit may still be in the pipe.
            await until(lambda: committed(world) >= audited(world))
            steps = list(node.steps)
            repeat = check_the_recovery(world, declaration, consent)
            assert await world.ask_for_the_refund(node) == repeat
            await node.stop()
            check_the_end(world, declaration)
            return steps
    except Exception as error:
        error.add_note(f"With consent by {consent} and kills at {kills}, the processes took:")
        for node in nodes:
            error.add_note(f"  {node.steps}")
        raise


async def dies(node, work):
    task = asyncio.create_task(work)
    try:
        assert await asyncio.shield(node.exit_code) == -signal.SIGKILL
        assert node.steps[-1] == node.plan.kill_at
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def whole_call(world, node):
    assert await world.ask_for_the_refund(node) == "ok"
    await world.until_stored(lambda op: op.delivery == "played")


async def recovery(world):
    def is_over(op):
        if op is None or op.awaits_confirmation:
            return True
        return op.due_at is None and op.delivery in ("handed_over", "played")

    if (op := world.operation) and op.awaits_approval:
        world.approve()
    await world.until_stored(is_over)


def check_the_recovery(world, declaration, consent):
    """Returns what the model's repeat must come to."""
    op, bank, commits = world.operation, world.bank, committed(world)
    assert (op is not None) == ("requested" in commits)
    if op is None or ("tap" in consent and "confirmed" not in commits):
        assert bank.requests == []
        return "ok"
    # Only a process that died between the claim and the outcome leaves any doubt.
    in_doubt = any(
        "after started" in node.steps and "after succeeded" not in node.steps
        for node in world.nodes
    )
    if in_doubt and declaration == "neither":
        assert op.status == "unknown"
        assert len(bank.requests) == (NO_REPLY in world.nodes[0].steps)
    else:
        assert (op.status, op.outcome["result"], bank.effects) == ("ok", {"receipt": 1}, [op.id])
    if op.delivery == "played":
        assert statuses(world.models[0])[-1] == "ok"
    else:
        assert world.handed_over[-1] == op.status
    return "already_done" if op.status == "ok" else "unknown"


def check_the_end(world, declaration):
    op, bank = world.operation, world.bank
    assert set(bank.requests) <= {op.id}
    if op.status == "ok":
        assert bank.effects == [op.id]
    else:
        assert (op.status, declaration, op.attempt) == ("unknown", "neither", 1)
        assert len(bank.effects) <= 1
    # The bank refuses nothing and nobody says no, so either word would be false.
    told = [status for model in world.models for status in statuses(model)]
    assert not {"failed", "declined"} & {*told, *world.handed_over, *trail(world.admin)}
    assert committed(world) <= audited(world)
    verification = world.admin.verify()
    assert (verification.problems, verification.entries) == ([], len(trail(world.admin)))


def committed(world):
    """The entries that the workers saw committed, whether or not they lived to act on them."""
    names = (step.split()[1] for step in world.steps if step.startswith("after "))
    return Counter(name for name in names if name not in BOOKKEEPING)


def audited(world):
    return Counter(event for event in trail(world.admin) if event != "approved")
