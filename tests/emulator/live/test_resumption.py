"""Handles, and what a conversation keeps and loses between connections."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from meantime.emulator import Emulator, Quirks, Script, conversations
from tests.emulator.peer import (
    DEVELOPER,
    SILENT_TURN,
    V25,
    V31,
    V38,
    VERTEX,
    audio,
    calls,
    dial,
    notice,
    order,
    result,
    setup,
    talk,
    transcript,
    typed,
)

pytestmark = pytest.mark.looptime

UPDATE = "sessionResumptionUpdate"
PROPOSAL = {"status": "needs_confirmation", "read_back": "Pay?"}
SCRIPT = Script(otherwise="Pardon?")


def updates(messages):
    return [message[UPDATE] for message in messages if UPDATE in message]


def handles(session):
    return [update["newHandle"] for update in updates(session.sent) if update["resumable"]]


def events(messages):
    return [name for name in order(messages) if name != UPDATE]


@asynccontextmanager
async def join(emulator, handle=None):
    async with dial(emulator) as peer:
        await peer.send(setup(sessionResumption={"handle": handle} if handle else {}))
        await peer.until(UPDATE)
        yield peer, await emulator.session()


async def refusal(emulator, handle):
    async with dial(emulator) as peer:
        await peer.send(setup(sessionResumption={"handle": handle}))
        return await peer.close_frame()


async def drop_with_call_open(emulator, tool="look"):
    async with join(emulator) as (_, session):
        id = await session.call(tool)
        session.drop()
    return handles(session)[-1], id


@pytest.mark.parametrize(
    ("model", "asked", "cadence", "count"),
    [
        (V38, True, "each_turn", 3),
        (V31, True, "each_turn", 3),
        (V38, True, "once", 1),
        (V38, True, "never", 0),
        (V38, False, "each_turn", 1),
        (V38, False, "never", 0),
        (V31, False, "each_turn", 0),
    ],
)
async def test_how_many_handles_come_in_two_turns(model, asked, cadence, count):
    first = setup(model, sessionResumption={}) if asked else setup(model)
    async with talk(first, script=SCRIPT, quirks=Quirks(handles=cadence)) as (peer, session):
        for _ in range(2):
            await peer.exchange(typed("Hello"))
    assert len(set(handles(session))) == len(updates(session.sent)) == count


@pytest.mark.parametrize(("model", "withheld"), [(V25, True), (V38, False)])
async def test_2_5_is_not_resumable_while_it_generates_or_has_a_call_open(model, withheld):
    async with talk(setup(model, sessionResumption={}), script=SCRIPT) as (peer, _):
        messages = await peer.exchange(typed("/call look"))
        assert (updates(messages) == [{"resumable": False}] * 2) == withheld
        *during, after = updates(await peer.exchange(result(calls(messages)[0]["id"])))
    assert during == [{"resumable": False}] * withheld
    assert after["resumable"]
    assert after["newHandle"]


async def test_transparent_updates_count_messages_afresh_on_each_connection():
    config = {"transparent": True}
    async with Emulator() as emulator:
        for _ in range(2):
            async with dial(emulator, VERTEX) as peer:
                await peer.send(setup(sessionResumption=config))
                seen = updates(await peer.until(UPDATE))
                for _ in range(8):
                    await peer.send(audio(0.02, amplitude=0))
                    await asyncio.sleep(0.3)
                seen += updates(await peer.settle())
            assert [update["lastConsumedClientMessageIndex"] for update in seen] == ["0", "4", "8"]
            config["handle"] = seen[-1]["newHandle"]


@pytest.mark.parametrize("path", [DEVELOPER, VERTEX])
async def test_input_alone_draws_no_update_unless_transparent(path):
    async with talk(setup(sessionResumption={}), path=path) as (peer, session):
        assert await peer.exchange(audio(0.02, amplitude=0)) == []
    assert [set(update) for update in updates(session.sent)] == [{"newHandle", "resumable"}]


@pytest.mark.parametrize("resumes", [True, False])
async def test_even_the_first_handle_brings_back_a_proposal_and_the_context(resumes):
    async with Emulator(SCRIPT) as emulator:
        async with join(emulator) as (peer, old):
            [call] = calls(await peer.exchange(typed('/call look {"n": 1}')))
            before = await peer.exchange(result(call["id"], PROPOSAL))
        async with join(emulator, handles(old)[0] if resumes else None) as (peer, new):
            after = await peer.exchange(typed("yes"))
    assert (old.resumed, new.resumed) == (False, resumes)
    assert [each["args"] for each in calls(after)] == [{"n": 1}] * resumes
    earlier, later = (
        next(m["usageMetadata"]["promptTokenCount"] for m in turn if "usageMetadata" in m)
        for turn in (before, after)
    )
    assert (later > earlier) == resumes


@pytest.mark.parametrize("seconds", [0.1, 0.6], ids=["thinking", "speaking"])
async def test_a_generation_is_not_continued_but_a_nudge_brings_it_back(seconds):
    async with Emulator(SCRIPT) as emulator:
        async with join(emulator) as (peer, old):
            [call] = calls(await peer.exchange(typed("/call look")))
            await peer.send(result(call["id"]))
            await asyncio.sleep(seconds)
            old.drop()
        async with join(emulator, handles(old)[-1]) as (peer, _):
            assert await peer.settle() == []
            assert transcript(await peer.exchange(notice(kind="nudge"))) == "Done."


@pytest.mark.parametrize(
    ("resume", "code", "reason"),
    [("not_found", 1008, "session not found"), ("invalid", 1007, "invalid argument")],
)
async def test_a_good_handle_can_be_refused_until_the_quirks_change(resume, code, reason):
    async with Emulator(quirks=Quirks(resume=resume)) as emulator:
        handle, _ = await drop_with_call_open(emulator)
        closed = await refusal(emulator, handle)
        assert closed[0] == code
        assert reason in closed[1]
        emulator.quirks = Quirks()
        assert await refusal(emulator, handle) is None


async def test_a_handle_that_was_never_issued_or_is_forgotten_is_not_found(monkeypatch):
    monkeypatch.setattr(conversations, "MAX_CONVERSATIONS", 2)
    async with Emulator() as emulator:
        oldest, _, newest = [(await drop_with_call_open(emulator))[0] for _ in range(3)]
        for handle in oldest, newest[:-1] + "9", newest[:-1], "é":
            assert await refusal(emulator, handle) == (
                1008,
                "BidiGenerateContent session not found",
            )
        assert await refusal(emulator, newest) is None


async def test_a_mute_session_transcribes_and_only_a_test_can_make_it_speak():
    async with Emulator(SCRIPT, quirks=Quirks(resume="mute")) as emulator:
        async with join(emulator) as (peer, old):
            assert transcript(await peer.exchange(typed("Hello"))) == "Pardon?"
        async with join(emulator, handles(old)[-1]) as (peer, new):
            await new.caller_says("Hello")
            heard = ["ACTIVITY_START", "inputTranscription", "ACTIVITY_END"]
            assert order(await peer.exchange(notice(kind="nudge"))) == heard
            await new.say("Directed.")
            assert transcript(await peer.settle()) == "Directed."


@pytest.mark.parametrize(("setting", "code"), [("refused", 1011), ("accepted", None)])
async def test_resuming_while_the_old_socket_is_open(setting, code):
    async with Emulator(quirks=Quirks(resume_while_open=setting)) as emulator:
        async with join(emulator) as (peer, old):
            closed = await refusal(emulator, handles(old)[0])
            assert (closed and closed[0]) == code
            assert await peer.close_frame() is None
        assert await refusal(emulator, handles(old)[0]) is None


@pytest.mark.parametrize("tool", ["look", "pay"])
@pytest.mark.parametrize("survive", [True, False])
async def test_a_result_for_a_call_from_before_the_drop(tool, survive):
    async with Emulator(SCRIPT, quirks=Quirks(call_ids_survive_resume=survive)) as emulator:
        handle, id = await drop_with_call_open(emulator, tool)
        async with join(emulator, handle) as (peer, _):
            messages = await peer.exchange(result(id))
            assert events(messages) == ["speech"] * survive + SILENT_TURN
            assert transcript(await peer.exchange(typed("Hello"))) == "Pardon?"


@pytest.mark.parametrize("kind", ["typed", "notice", "spoken"])
@pytest.mark.parametrize("survive", [True, False])
async def test_an_unanswered_call_from_before_the_drop_swallows_one_turn(kind, survive):
    async with Emulator(SCRIPT, quirks=Quirks(call_ids_survive_resume=survive)) as emulator:
        handle, _ = await drop_with_call_open(emulator)
        async with join(emulator, handle) as (peer, session):
            if kind == "spoken":
                await session.caller_says("first")
            else:
                await peer.send(typed("first") if kind == "typed" else notice(say="first"))
            assert bool(transcript(await peer.settle())) == survive
            assert transcript(await peer.exchange(typed("second"))) == "Pardon?"
            assert ("first" in await session.next_text()) == (survive and kind != "spoken")


async def test_in_a_fresh_session_an_old_id_is_a_stray():
    quirks = Quirks(call_ids_survive_resume=True, stray_result="refused")
    async with Emulator(quirks=quirks) as emulator:
        _, id = await drop_with_call_open(emulator)
        async with join(emulator) as (peer, _):
            await peer.send(result(id))
            assert (await peer.close_frame())[0] == 1007
