import asyncio
import logging
import re
from contextlib import asynccontextmanager

import pytest

from meantime import Agent, Gemini, demo
from meantime.cli.emulated_model import stand_in
from meantime.core.errors import ConfigError
from meantime.emulator import Emulator
from meantime.emulator.acts import Call, Result
from meantime.emulator.chat import client, history
from meantime.emulator.chat.brain import FAILED
from meantime.emulator.chat.client import Chat
from tests.emulator.chat.chat_server import is_well_formed, says
from tests.emulator.peer import calls, dial, notice, result, setup, transcript, typed

KEY = "sk-dummy-1234"


@asynccontextmanager
async def talking(server, speed=100, **fields):
    async with (
        Chat(server.url, key=KEY) as chat,
        Emulator(speed=speed, _chat=chat) as emulator,
        dial(emulator) as peer,
    ):
        await peer.send(setup(**fields))
        await peer.until("setupComplete")
        yield peer


async def turn(peer, message, until="turnComplete"):
    await peer.send(message)
    return await peer.until(until)


async def test_a_users_own_agent_is_run_with_its_instructions_and_tools(run, tmp_path, chat_server):
    (tmp_path / "shop.py").write_text(
        "from meantime import Agent, Risk, tool\n"
        "@tool(Risk.READ_FAST)\n"
        "def stock(parts: list[str]):\n"
        "    'Count parts.'\n"
        "    return 7 * len(parts)\n"
        "agent = Agent('Sell bells.', tools=[stock])\n"
    )
    chat_server.answers = [says(None, ("stock", '{"parts": ["a", "b"]}')), says("Fourteen.")]
    url = chat_server.url.removesuffix("/v1")
    done = await run(
        "call", "shop.py", "--brain-url", url, "--say", "Stock?", MEANTIME_BRAIN_KEY=KEY
    )
    assert re.search(r"agent +Fourteen", done.out) and KEY not in done.out + done.err
    assert set(chat_server.keys) == {f"Bearer {KEY}"}
    request = chat_server.requests[-1]
    assert request["model"] == "small"
    assert request["messages"][0]["content"].startswith("Sell bells.")
    [tool] = request["tools"]
    assert tool["function"]["description"] == "Count parts."
    parameters = tool["function"]["parameters"]
    assert (parameters["type"], parameters["required"]) == ("object", ["parts"])
    assert parameters["properties"]["parts"] == {"type": "array", "items": {"type": "string"}}
    assert chat_server.conversation() == [
        ("user", "Stock?"),
        ("assistant", "", "stock"),
        ("tool", "ok"),
    ]
    assert '"result":14' in request["messages"][-1]["content"]


async def test_talk_goes_on_during_a_call_and_its_result_comes_as_tool_output(chat_server):
    chat_server.answers = [says("Looking.", ("look", {"q": 1})), says("Soon."), says("Found.")]
    waiting = notice(kind="waiting", say="Soon.")
    async with talking(chat_server) as peer:
        [call] = calls(await turn(peer, typed("Find it")))
        assert call["args"] == {"q": 1}
        assert transcript(await turn(peer, waiting)) == "Soon."
        assert transcript(await turn(peer, result(call["id"]))) == "Found."
    assert chat_server.conversation() == [
        ("user", "Find it"),
        ("assistant", "Looking.", "look"),
        ("tool", "pending"),
        ("user", '[runtime notice] {"kind": "waiting", "say": "Soon."}'),
        ("assistant", "Soon.", "look"),
        ("tool", "ok"),
    ]


async def test_a_silent_result_draws_no_reply_but_is_known(chat_server):
    chat_server.answers = [says("", ("look", "")), says("<think>Hm.</think> Yes.")]
    async with talking(chat_server) as peer:
        [call] = calls(await turn(peer, typed("Find it")))
        await peer.send(result(call["id"], scheduling="SILENT"))
        assert transcript(await turn(peer, typed("Well?"))) == "Yes."
    assert chat_server.conversation()[2:] == [("tool", "ok"), ("user", "Well?")]


async def test_a_cancelled_call_is_told_as_cancelled_and_its_finished_sibling_is_kept(chat_server):
    chat_server.answers = [says("", ("pay", "{}"), ("pay", "{}")), says("Stopped.")]
    async with talking(chat_server) as peer:
        first, second = calls(await turn(peer, typed("Pay both"), "toolCall"))
        await peer.send(result(first["id"]))
        cancellation = (await turn(peer, typed("Stop"), "toolCallCancellation"))[-1]
        assert cancellation["toolCallCancellation"]["ids"] == [second["id"]]
        await peer.until("generationComplete")
    assert chat_server.conversation()[2:] == [
        ("tool", "ok"),
        ("tool", "cancelled"),
        ("user", "Stop"),
    ]


async def test_a_new_turn_abandons_the_request_and_keeps_the_words(chat_server):
    chat_server.answers = [asyncio.Future(), says("Blue.")]
    async with talking(chat_server) as peer:
        await peer.send(typed("Red"))
        await chat_server.asked.wait()
        await turn(peer, typed("No, blue"))
        assert transcript(await peer.until("turnComplete")) == "Blue."
        await asyncio.wait_for(chat_server.hung_up.wait(), 10)
    assert chat_server.conversation() == [("user", "Red\nNo, blue")]


async def test_what_was_cut_off_is_not_remembered_as_said_or_called(chat_server):
    chat_server.answers = [says("word " * 400, ("pay", "{}")), says("Yes?")]
    async with talking(chat_server, speed=1) as peer:
        sent = await turn(peer, typed("Go"), "speech")
        sent += await turn(peer, typed("Wait"))
        await peer.until("speech")
    assert chat_server.conversation()[1:] == [("assistant", transcript(sent)), ("user", "Wait")]


async def test_a_nudge_does_not_restart_a_slow_model(chat_server):
    chat_server.answers = [slow := asyncio.Future()]
    async with talking(chat_server) as peer:
        await peer.send(typed("Think"))
        await chat_server.asked.wait()
        await peer.send(notice(kind="nudge"))
        await (await peer.socket.ping())
        await asyncio.sleep(0.05)
        slow.set_result(says("At last."))
        assert transcript(await peer.until("turnComplete")) == "At last."


async def test_seeded_history_is_read_and_a_resume_keeps_it(chat_server):
    chat_server.answers = [says("Sam."), says("Still Sam.")]
    turns = [
        {"role": "user", "parts": [{"text": "I am Sam"}]},
        {"role": "model", "parts": [{"text": "Hello."}, {"functionCall": {"name": "look"}}]},
        {
            "role": "user",
            "parts": [{"functionResponse": {"name": "look", "response": {"status": 1}}}],
        },
    ]
    seeding = {"historyConfig": {"initialHistoryInClientContent": True}, "sessionResumption": {}}
    async with Chat(chat_server.url) as chat, Emulator(speed=100, _chat=chat) as emulator:
        async with dial(emulator) as peer:
            update = (await turn(peer, setup(**seeding), "sessionResumptionUpdate"))[-1]
            await peer.send({"clientContent": {"turns": turns, "turnComplete": True}})
            await turn(peer, typed("Who am I?"))
        async with dial(emulator) as peer:
            handle = {"handle": update["sessionResumptionUpdate"]["newHandle"]}
            await turn(peer, setup(sessionResumption=handle), "setupComplete")
            await turn(peer, typed("And now?"))
    assert chat_server.conversation() == [
        ("user", "I am Sam"),
        ("assistant", "Hello.", "look"),
        ("tool", 1),
        ("user", "Who am I?"),
        ("assistant", "Sam."),
        ("user", "And now?"),
    ]
    assert set(chat_server.keys) == {None}


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((200, b"<html>Welcome</html>"), "OpenAI's format"),
        ((200, b'{"choices": [{"message": {"content": 5}}]}'), "OpenAI's format"),
        ((200, b'{"choices": []}'), "no choices"),
        ((200, b" " * (client.MAX_RESPONSE_BYTES + 1)), "more than 1,048,576 bytes"),
        (says("", ("look", "{broken")), "called look with arguments that are not"),
        (says("", ("look", "[1]")), "called look with arguments that are not"),
        (says("", *[("look", "{}")] * 17), "more than 16 tools"),
        ((500, f"no memory for {KEY}".encode()), "500 for /chat/completions: no memory for [key]"),
        ((401, b"bad key sk-dummy-12**"), "401. Put its key in MEANTIME_BRAIN_KEY"),
        ("never", "did not answer within 0.3 seconds"),
    ],
    ids=range(10),
)
async def test_junk_is_explained_and_the_call_goes_on(
    chat_server, caplog, monkeypatch, answer, complaint
):
    caplog.set_level(logging.DEBUG)
    chat_server.answers = [asyncio.Future() if answer == "never" else answer, says("Back.")]
    async with talking(chat_server) as peer:
        with monkeypatch.context() as patch:
            patch.setattr(client, "REPLY_SECONDS", 0.3 if answer == "never" else 60)
            assert transcript(await turn(peer, typed("Hi"))) == FAILED
        assert transcript(await turn(peer, typed("Hi"))) == "Back."
    assert complaint in caplog.text and "sk-dummy" not in caplog.text


async def test_a_server_that_goes_down_is_named_in_a_call_and_at_the_start(chat_server, caplog):
    async with talking(chat_server) as peer:
        chat_server.stop()
        assert transcript(await turn(peer, typed("Hi"))) == FAILED
    assert f"{chat_server.url} cannot be reached" in caplog.text
    with pytest.raises(ConfigError, match="Check that it is running"):
        await stand_in(demo.agent, brain_url=chat_server.url).__aenter__()


async def test_the_label_names_the_model_and_a_choice_is_left_to_the_user(chat_server):
    async def label(**options):
        async with stand_in(demo.agent, speech=False, brain_url=url, **options) as running:
            return running.label

    url = f"{chat_server.url}/chat/completions/"
    assert await label() == "Emulator answering with small, typed input only"
    chat_server.listing = (200, b'{"data": [{"id": "a"}, {"id": "b"}]}')
    with pytest.raises(ConfigError, match=r"offers a, b\. Name one with --brain-model"):
        await label()
    chat_server.listing = (404, b"")
    assert "with mine," in await label(brain_model="mine")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"brain_url": "127.0.0.1:11434"}, "takes a URL"),
        ({"brain_url": "http://127.0.0.1:port"}, "takes a URL"),
        ({"brain_url": "http://me:secret@127.0.0.1:0/v1"}, "cannot hold a password"),
        ({"brain_model": "small"}, "needs --brain-url"),
    ],
)
async def test_wrong_options_are_refused(options, complaint):
    with pytest.raises(ConfigError, match=complaint) as refused:
        await stand_in(demo.agent, **options).__aenter__()
    assert "secret" not in str(refused.value)


def test_a_long_conversation_forgets_its_start_and_stays_well_formed():
    kept = history.History()
    kept.heard("first")
    kept.called([oldest := Call("look", {})])
    for n in range(150):
        kept.heard(f"{n} " + "x" * 1000)
        kept.called([call := Call("look", {"n": n})])
        kept.answered(Result(oldest if n == 149 else call, {"n": n}))
        messages = kept.to_answer()
        assert is_well_formed(messages) and messages[0]["role"] == "user"
        assert len(str(messages)) < history.MAX_CHARACTERS * 1.1
        assert messages[-1]["content"] == f'{{"n":{n}}}'


@pytest.mark.parametrize(("given", "deadline"), [(None, 120), (300, 300)])
async def test_a_brain_gets_longer_to_reply_unless_the_agent_says_how_long(
    chat_server, given, deadline
):
    agent = Agent("Help.", model=Gemini(reply_seconds=given))
    async with stand_in(agent, speech=False, brain_url=chat_server.url) as running:
        assert agent._checked(running.model).capabilities.reply_seconds == deadline
    assert agent._checked(agent._model).capabilities.reply_seconds == (given or 10)
