"""How the scripted model takes each kind of runtime notice."""

import re

import pytest

from meantime.emulator import Script
from meantime.emulator.scripted.script import Rule
from tests.emulator.peer import SILENT_TURN, calls, notice, order, result, talk, transcript, typed

pytestmark = pytest.mark.looptime

LOOK = Rule(when=re.compile(r"order (?P<n>\d+)"), call="look", meanwhile="Is {n} a gift?")
SCRIPT = Script((LOOK,), "Pardon?")


async def says(peer, message):
    return transcript(await peer.exchange(message))


async def test_a_nudge_repeats_words_but_never_a_call():
    async with talk(script=SCRIPT) as (peer, _):
        assert await says(peer, notice(kind="nudge")) == "I am here."
        await peer.exchange(typed("Hello"))
        assert await says(peer, notice(kind="nudge")) == "Pardon?"
        await peer.exchange(typed("order 1"))
        messages = await peer.exchange(notice(kind="nudge"))
    assert (transcript(messages), calls(messages)) == ("I am here.", [])


async def test_a_resume_notice_is_answered_only_if_the_caller_said_something():
    async with talk(script=SCRIPT) as (peer, _):
        assert order(await peer.exchange(notice(kind="resume"))) == SILENT_TURN
        assert await says(peer, notice(kind="resume", caller_said="Hello")) == "Pardon?"
        [call] = calls(await peer.exchange(notice(kind="resume", caller_said="order 1")))
    assert call["name"] == "look"


async def test_a_correction_draws_only_an_apology():
    correction = notice(kind="correction", tool="pay", outcome={"message": "Paid."})
    async with talk(script=SCRIPT) as (peer, _):
        assert await says(peer, correction) == "Sorry, I spoke too soon."


@pytest.mark.parametrize(
    ("scheduling", "words"), [("WHEN_IDLE", "I am still working on that."), ("SILENT", "")]
)
async def test_a_pending_result_gets_a_short_line(scheduling, words):
    pending = {"status": "pending", "message": "Do not say that it is done."}
    async with talk(script=SCRIPT) as (peer, _):
        [call] = calls(await peer.exchange(typed("order 1")))
        assert await says(peer, result(call["id"], pending, scheduling=scheduling)) == words


@pytest.mark.parametrize("kind", ["nudge", "resume", "correction", "waiting"])
async def test_a_proposal_outlasts_a_notice(kind):
    async with talk(script=SCRIPT) as (peer, _):
        [call] = calls(await peer.exchange(typed("/call pay")))
        await peer.exchange(result(call["id"], {"status": "needs_confirmation", "read_back": "A?"}))
        await peer.exchange(notice(kind=kind))
        assert [each["name"] for each in calls(await peer.exchange(typed("yes")))] == ["pay"]


async def test_meanwhile_replaces_the_first_waiting_line_of_each_call():
    async with talk(script=SCRIPT) as (peer, _):
        for n in 1, 2:
            await peer.exchange(typed(f"order {n}"))
            lines = [
                await says(peer, notice(kind="waiting", tool=tool, say="Wait."))
                for tool in ("pay", "look", "look")
            ]
            assert lines == ["Wait.", f"Is {n} a gift?", "Wait."]
