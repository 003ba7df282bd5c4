"""Calls are recorded, turned into scenarios, and replayed."""

import asyncio
from pathlib import Path

import pytest
import yaml

from meantime import events, testing
from meantime.emulator import Quirks
from meantime.testing.scenarios.from_recording import convert
from meantime.testing.scenarios.loading import load
from tests.harness import V2_5
from tests.runtime.recording import shop
from tests.runtime.recording.support import incident, recorded, recording, say, speaking

pytestmark = [
    pytest.mark.slow,
    pytest.mark.looptime,
    pytest.mark.usefixtures("clock"),
]


def actions(scenario):
    return " ".join(next(iter(step)) for step in scenario["steps"])


def statuses(scenario):
    return [outcome["status"] for outcome in scenario["expect"]["outcomes"]]


def replayed():
    """The scenario, once it has passed and has made the refunds that the call made."""
    refunds, path = shop.refunds.copy(), Path("call.scenario.yaml")
    path.write_text(text := convert(recording(), results=True).yaml)
    report = testing.run(path, agent=shop.agent, reset=shop.refunds.clear)
    assert not report.failures, f"{text}\n{report.failures[0]}"
    assert shop.refunds == refunds, text
    return yaml.safe_load(text)


async def test_an_incident_is_retold_step_by_step():
    async with recorded() as line:
        await incident(line)
    scenario = replayed()
    assert actions(scenario) == "caller call drop model interrupt call model caller call model"
    assert statuses(scenario) == ["ok", "needs_confirmation", "ok"]
    assert scenario["expect"]["heard"][-1] == "I have refunded 20 dollars."


@pytest.mark.parametrize(
    ("answer", "step", "last"),
    [
        (lambda talk: talk.press("1"), {"press": "1"}, "ok"),
        (lambda talk: talk.press("2"), {"press": "2"}, "declined"),
        (lambda talk: talk.confirm(), {"tap": "confirm"}, "ok"),
        (lambda talk: talk.confirm(accept=False), {"tap": "decline"}, "declined"),
        (lambda talk: talk.send_text("yes"), {"type": "yes"}, "ok"),
    ],
)
async def test_each_way_of_answering_a_proposal(answer, step, last):
    async with recorded() as line:
        await line.turn("Refund 20 dollars.")
        answer(line.conversation)
        await asyncio.sleep(8)
    scenario = replayed()
    assert step in scenario["steps"]
    assert statuses(scenario)[0] == "needs_confirmation"
    assert shop.refunds == ([20] if last == "ok" else [])


@pytest.mark.parametrize("typed", [False, True])
async def test_a_yes_that_cut_the_read_back_short_is_no_consent_in_the_replay_either(typed):
    async with recorded() as line:
        await line.model.caller_says("Refund 20 dollars.")
        await line.until(events.ConfirmationRequested)
        await speaking(line)
        await (line.turn("Yes.") if typed else say(line, "Yes."))
    assert statuses(replayed()) == ["needs_confirmation"] * 2
    assert shop.refunds == []


async def test_a_proposal_that_expired_in_a_silence_expires_again():
    async with recorded() as line:
        await say(line, "Refund 20 dollars.")
        await asyncio.sleep(400)
        await say(line, "Yes.")
    assert "pause" in actions(replayed())
    assert shop.refunds == []


@pytest.mark.parametrize("decision", ["approve", "reject"])
async def test_operators_decide_as_they_did(decision, admin):
    async with recorded() as line:
        await line.turn("Close my account.")
        line.conversation.press("1")
        await line.until(events.Idle)
        [op] = admin.awaiting_approval(tenant=None, limit=9)
        for name in ("first-name", "second-name") if decision == "approve" else ():
            admin.approve(op.id, name, [])
        if decision == "reject":
            admin.reject(op.id, "first-name", [], None)
        await line.until(events.Idle)
    scenario = replayed()
    assert statuses(scenario)[-2:] == [
        "pending_approval",
        "ok" if decision == "approve" else "declined",
    ]
    assert "first-name" not in recording().read_text()


@pytest.mark.parametrize("model", [None, V2_5])
async def test_speech_during_a_blocking_call(model):
    async with recorded(**({"model": model} if model else {})) as line:
        await line.model.caller_says("Any bells?")
        await asyncio.sleep(2)
        await say(line, "Sorry, any pumps?")
    scenario = replayed()
    assert actions(scenario) == "caller call interrupt call model"
    assert scenario["steps"][3]["args"] == {"item": "pumps"}


async def test_a_lookup_that_the_service_cancelled():
    async with recorded(quirks=Quirks(speech_cancels_non_blocking_calls=True)) as line:
        await line.model.caller_says("Where is order 17?")
        await asyncio.sleep(1)
        await say(line, "Any bells?")
    assert "cancel" in actions(replayed())


@pytest.mark.parametrize("moment", [0.2, 1, 3, 4.6, 5.2, 6, 12])
@pytest.mark.parametrize("how", ["drop", "go_away", "lost_session"])
async def test_a_lost_connection_at_any_moment(how, moment):
    quirks = Quirks(resume="not_found") if how == "lost_session" else None
    async with recorded(quirks=quirks) as line:
        await line.model.caller_says("Where is order 17?")
        await asyncio.sleep(moment)
        await line.model.go_away(1) if how == "go_away" else line.model.drop()
        await asyncio.sleep(20)
    scenario = replayed()
    assert actions(scenario).count("go_away" if how == "go_away" else "drop") == 1
    assert statuses(scenario) == ["ok"]


async def test_a_caller_who_hangs_up_during_a_write():
    async with recorded() as line:
        await line.turn("Refund 20 dollars.")
        line.conversation.press("1")
        # The key takes effect after a second.
        await asyncio.sleep(1.5)
    assert replayed()["steps"][-1] == {"hang_up": True, "after": 0.5}
    assert shop.refunds == [20]


async def test_an_agent_that_hangs_up():
    async with recorded() as line:
        line.conversation.send_text("Goodbye.")
        await line.until(events.Ended)
    assert replayed()["expect"]["ended"] == "hung_up"


async def test_text_that_yaml_or_a_template_would_misread_stays_text():
    odd = ["no", "10:30", "0123", "1e3", "null", "a: b, {c} #d", "línea\nnueva 話", "~", "*x"]
    async with recorded() as line:
        for text in odd:
            await line.turn(text)
        await line.model.say("Write {name} there.")
        await line.until(events.Idle)
        await line.model.call("track", {"order_id": "0123"})
        await line.until(events.Idle)
    replayed()
    steps = load("call.scenario.yaml").scenario.steps
    assert [step.type for step in steps if step.type] == odd
    assert [step.args for step in steps if step.call] == [{"order_id": "0123"}]
