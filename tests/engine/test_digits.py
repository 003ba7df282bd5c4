"""Digits that the caller keys in for a tool."""

import asyncio
import base64
import json
import logging
from dataclasses import replace

import pytest

from meantime import ConfigError, Context, Risk, ToolError, events, tool
from meantime.dialogue.consent.digit_entry import MAX_KEYS
from tests.harness import CUSTOMER, THINKING, V2_5, V3_1, call, now, tool_call
from tests.support.key_tones import tone
from tests.support.writes import TWENTY, Bank

pytestmark = pytest.mark.looptime
PROMPT, PIN = "Key in your PIN.", "73914682"
VOICE = b"\x00\x20" * 1600


class Desk:
    """A tool that asks `times` for digits, and keeps them."""

    def __init__(self, times=1, *, then=None, policy=None, **how):
        self.got, self.time_left = [], None

        @tool(Risk.READ_FAST, **policy or {})
        async def ask(ctx: Context, who: str = "") -> str:
            """Check who is calling."""
            for _ in range(times):
                self.got.append(await ctx.collect_digits(PROMPT, **how))
            self.time_left = ctx.time_left
            return await then(self.got[-1]) if then else "checked"

        self.tool = ask


async def key(line, keys, gap=0.4):
    for each in keys:
        line.conversation.press(each)
        await asyncio.sleep(gap)


async def prompted(line):
    call_id = await line.model.call("ask", {})
    await heard_prompt(line)
    return call_id


async def heard_prompt(line):
    async with asyncio.timeout(20):
        while not line.conversation._coordinator.status.awaits_digits:
            await asyncio.sleep(0.1)
    await asyncio.sleep(0.01)
    assert line.said("agent")[-1] == PROMPT


async def timed_out(line):
    """For a silent model."""
    await line.model.call("ask", {})
    await line.model.next_text()
    await line.model.say(PROMPT, seconds=0.5)
    await line.until(events.DigitsFinished)


def endings(line):
    return [event.reason for event in line.of(events.DigitsFinished)]


def uplink(line):
    sent = (each["audio"]["data"] for each in line.sent("realtimeInput") if "audio" in each)
    return b"".join(map(base64.b64decode, sent))


@pytest.mark.parametrize(
    ("how", "keys", "got", "ending"),
    [
        ({"length": 4}, "0468", "0468", "entered"),
        ({"length": 4}, "13*24*2468", "2468", "entered"),
        ({"length": 4}, "2A468", "2468", "entered"),
        ({"length": 4, "end": None}, "24#68", "2468", "entered"),
        ({}, "123456#", "123456", "entered"),
        ({}, "123456", "123456", "entered"),
        ({"length": 4}, "24#", None, "too_short"),
        ({}, "#", None, "too_short"),
        ({"length": 4}, "246", None, "timeout"),
        ({}, "24*", None, "timeout"),
        ({}, "7" * 65, None, "too_long"),
        ({}, "*" * (MAX_KEYS + 1), None, "too_long"),
    ],
    ids=lambda value: str(value)[:24],
)
async def test_how_an_entry_ends(how, keys, got, ending):
    desk = Desk(**how)
    async with call(desk.tool) as line:
        await prompted(line)
        await key(line, keys, gap=0.4 if len(keys) < 20 else 0)
        outcome = (await line.result())["response"]
        assert (desk.got, endings(line)) == ([got] if got else [], [ending])
        assert (outcome["status"], outcome["retryable"]) == (
            ("ok", False) if got else ("failed", True)
        )


@pytest.mark.slow
async def test_the_digits_are_nowhere_but_in_the_tool(tmp_path, caplog):
    async def fail(digits):
        raise KeyError(digits)

    caplog.set_level(logging.DEBUG, "meantime")
    desk = Desk(length=len(PIN), then=fail, policy={"retries": 0})
    places = {"ledger": f"sqlite:///{tmp_path}/ledger.db", "record": tmp_path, "record_audio": True}
    async with call(desk.tool, Bank().tool(), **places) as line:
        await prompted(line)
        await key(line, PIN)
        assert (await line.result())["response"]["status"] == "failed"
        await line.until(events.Idle)
    assert desk.got == [PIN] and "KeyError" in caplog.text
    assert [event.count for event in line.of(events.DigitsChanged)] == list(range(1, 9))
    files = [path.read_text("latin-1") for path in tmp_path.glob("*.*")]
    assert any('"digits"' in text for text in files)
    for place in (repr(line.events), json.dumps(line.model.received), caplog.text, *files):
        assert PIN not in place and '"pressed"' not in place


async def test_the_model_hears_nothing_during_an_entry_and_no_tone_before_it():
    desk = Desk(length=2)
    async with call(desk.tool) as line:
        # The tone comes before the news of its key, and both before the tool has asked.
        line.conversation.send_audio(tone("4") + bytes(3200))
        await key(line, "4")
        await line.model.call("ask", {})
        await asyncio.sleep(0.1)
        line.conversation.send_audio(VOICE + bytes(3200))
        await key(line, "2", gap=0.1)
        line.conversation.send_audio(VOICE + bytes(3200))
        await asyncio.sleep(1)
        assert desk.got == ["42"] and len(uplink(line)) > 3 * 6400 and not any(uplink(line))
        line.conversation.send_audio(VOICE + bytes(3200))
        await asyncio.sleep(1)
        assert VOICE in uplink(line)


async def test_the_callers_time_runs_from_the_prompt_and_the_tools_stands_still(caplog):
    desk = Desk(length=3, timeout=5)
    async with call(desk.tool) as line:
        await prompted(line)
        sounds = len(line.of(events.Audio))
        await asyncio.sleep(4.5)
        await key(line, "12", gap=4.5)
        assert len(line.of(events.Audio)) == sounds, "a tone or a waiting line came meanwhile"
        await key(line, "3")
        assert (desk.got, desk.time_left) == (["123"], pytest.approx(2, abs=0.1))
        assert line.conversation.stats.dead_air.longest < 1.5
    assert "still running" not in caplog.text


async def test_the_tools_timeout_goes_on_afterwards():
    async with call(Desk(length=1, then=lambda _: asyncio.sleep(60)).tool) as line:
        await prompted(line)
        await key(line, "1", gap=0)
        began = now()
        assert (await line.result())["response"]["status"] == "timeout"
        assert now() - began == pytest.approx(2, abs=0.2)


async def test_a_retry_gets_the_same_digits_and_the_next_call_does_not():
    faults = [ConnectionError()]

    async def flaky(digits):
        if faults:
            raise faults.pop()
        return "checked"

    desk = Desk(length=2, then=flaky)
    async with call(desk.tool) as line:
        for keys in ("12", "34"):
            await prompted(line)
            await key(line, keys)
            await line.until(events.Idle)
        assert (desk.got, endings(line)) == (["12", "12", "34"], ["entered", "entered"])


async def test_a_model_that_never_says_the_prompt_cannot_hold_the_keypad():
    async with call(Desk(timeout=5).tool, silent=True) as line:
        await line.model.call("ask", {})
        assert (await line.until(events.DigitsFinished)).at < 36


@pytest.mark.parametrize(
    ("ahead", "wait", "later", "got", "prompts"),
    [
        ("1234", 1, "", ["12", "34"], 0),
        ("12#34#", 1, "", ["12", "34"], 0),
        ("1", 0, "2#34", ["12", "34"], 0),
        # Whoever hears the prompt starts from the beginning.
        ("9", 1, " 12 34", ["12", "34"], 2),
        ("9999", 11, " 12 34", ["12", "34"], 2),
    ],
)
@pytest.mark.slow
async def test_type_ahead(ahead, wait, later, got, prompts):
    desk = Desk(2, length=2)
    async with call(desk.tool) as line:
        await key(line, ahead)
        await asyncio.sleep(wait)
        await line.model.call("ask", {})
        await asyncio.sleep(0.1)
        for index, keys in enumerate(later.split(" ")):
            if index:
                await heard_prompt(line)
            await key(line, keys, gap=0)
        await line.result()
        assert desk.got == got
        assert line.said("agent").count(PROMPT) == prompts


async def test_a_digit_too_many_does_not_begin_the_next_try():
    desk = Desk(length=2)
    async with call(desk.tool) as line:
        await prompted(line)
        await key(line, "1234")
        await line.model.say("That was wrong.", seconds=0.5)
        await prompted(line)
        await key(line, "56")
        assert desk.got == ["12", "56"]


@pytest.mark.parametrize("is_ahead", [True, False])
async def test_a_digit_too_many_never_goes_to_the_tool_that_is_next_in_line(is_ahead):
    desk = Desk(length=2)
    async with call(desk.tool) as line:
        await key(line, "1234" if is_ahead else "")
        await line.model.send(tool_call(("a", "ask", {"who": "a"}), ("b", "ask", {"who": "b"})))
        await asyncio.sleep(0.1)
        await key(line, "" if is_ahead else "1234")
        assert desk.got == ["12"]
        await heard_prompt(line)
        await key(line, "56")
        assert desk.got == ["12", "56"]


async def test_a_stray_key_from_a_while_ago_neither_begins_the_entry_nor_delays_its_prompt():
    desk = Desk(length=2)
    async with call(desk.tool, silent=True) as line:
        await key(line, "9", gap=5)
        await line.model.call("ask", {})
        async with asyncio.timeout(1):
            assert PROMPT in await line.model.next_text()
        await key(line, "12")
        assert desk.got == ["12"]


async def test_digits_typed_just_after_an_entry_stay_from_the_model_until_the_agent_has_spoken():
    async with call(Desk(length=4, timeout=5).tool, silent=True) as line:
        await timed_out(line)
        line.conversation.send_text("2468")
        await line.model.say("Which order?", seconds=0.5)
        await asyncio.sleep(1.5)
        line.conversation.send_text("5001")
        await asyncio.sleep(0.1)
        assert line.said("caller") == ["5001"]


async def test_a_pin_begun_as_its_entry_times_out_does_not_confirm_a_new_proposal():
    bank = Bank()
    async with call(Desk(timeout=5).tool, bank.tool(Risk.FINANCIAL), silent=True) as line:
        await timed_out(line)
        await line.model.call("refund", TWENTY)
        await line.until(events.ConfirmationRequested)
        await key(line, "1234", gap=2)
        assert not bank.refunds


async def test_a_config_error_is_logged_without_the_digits(caplog):
    async def fail(digits):
        raise ConfigError(f"There is no menu {digits}.") from KeyError(digits)

    async with call(Desk(length=len(PIN), then=fail).tool) as line:
        await prompted(line)
        await key(line, PIN)
        await line.result()
    assert "There is no menu ********." in caplog.text and PIN not in caplog.text


async def test_a_key_cuts_the_prompt_short():
    async with call(Desk(length=2).tool, silent=True) as line:
        await line.model.call("ask", {})
        assert PROMPT in await line.model.next_text()
        saying = asyncio.create_task(line.model.say(PROMPT, seconds=5))
        await asyncio.sleep(1)
        await key(line, "1", gap=5)
        await saying
        assert line.of(events.ClearPlayback) and line.seconds_heard() < 2


@pytest.mark.parametrize(
    ("how", "text", "got"),
    [({"length": 4}, "24 68", ["2468"]), ({}, "２４-６８.", ["2468"]), ({"length": 4}, "24", [])],  # noqa: RUF001
)
async def test_typed_digits_are_keys_and_words_lose_their_digits(how, text, got):
    desk = Desk(**how)
    async with call(desk.tool) as line:
        await prompted(line)
        line.conversation.press("9")
        line.conversation.send_text("It is 2468, I think.")
        line.conversation.send_text(text)
        await line.result()
        assert (desk.got, line.said("caller")) == (got, ["It is ****, I think."])
        assert "2468" not in json.dumps(line.sent("clientContent") + line.sent("toolResponse"))


@pytest.mark.parametrize("keys", ["1", "1111", "2"])
@pytest.mark.slow
async def test_a_pin_never_answers_a_proposal_even_when_it_is_late(keys):
    desk, bank = Desk(length=len(keys), timeout=5), Bank()
    async with call(desk.tool, bank.tool(Risk.FINANCIAL)) as line:
        read_back = (await line.ask("refund", **TWENTY))["read_back"]
        await line.model.say(read_back)
        await line.until(events.Idle)
        await prompted(line)
        await key(line, keys, gap=4)
        assert desk.got == [keys]
        await asyncio.sleep(10)
        await prompted(line)
        await line.until(events.DigitsFinished)
        await key(line, "1", gap=2)
        assert not bank.refunds
        # The proposal is still open, and is put to the caller again.
        await line.until(events.Idle)
        assert read_back in line.said("agent")[-1]
        await key(line, "1", gap=3)
        assert len(bank.refunds) == 1


async def test_a_1_just_before_an_entry_is_neither_consent_nor_a_digit():
    desk, bank = Desk(length=2), Bank()
    async with call(desk.tool, bank.tool(Risk.FINANCIAL)) as line:
        await line.model.say((await line.ask("refund", **TWENTY))["read_back"])
        await line.until(events.Idle)
        assert line.conversation.press("1")
        await prompted(line)
        await key(line, "34")
        assert (desk.got, bank.refunds) == (["34"], [])


async def test_a_proposal_and_a_second_entry_wait_for_the_keypad():
    desk = Desk(length=1)
    async with call(desk.tool, Bank().tool(Risk.FINANCIAL)) as line:
        batch = ("a", "ask", {"who": "a"}), ("b", "ask", {"who": "b"}), ("c", "refund", TWENTY)
        await line.model.send(tool_call(*batch))
        for digit in "12":
            await heard_prompt(line)
            assert not line.of(events.ConfirmationRequested)
            await key(line, digit, gap=0)
        await line.until(events.ConfirmationRequested)
        assert desk.got == ["1", "2"]


@pytest.mark.parametrize("options", [{"model": V3_1}, {"policy": {"blocking": True}}])
async def test_a_model_that_waits_for_the_tool_is_let_say_the_prompt(options):
    desk = Desk(length=2, policy=options.pop("policy", None))
    async with call(desk.tool, **options) as line:
        await prompted(line)
        await key(line, "12")
        notice = json.loads((await line.model.next_text()).partition("] ")[2])
        assert [result["response"]["status"] for result in line.model.results] == ["pending"]
        assert (notice["outcome"]["result"], desk.got) == ("checked", ["12"])


@pytest.mark.parametrize(
    "options", [{"model": V2_5}, {"model": THINKING, "gemini": {"thinking_level": "LOW"}}]
)
@pytest.mark.slow
async def test_other_models_are_asked_for_the_prompt_at_once(options):
    async with call(Desk().tool, **options) as line:
        await line.model.call("ask", {})
        async with asyncio.timeout(1):
            assert PROMPT in await line.model.next_text()


@pytest.mark.parametrize("resumes", [True, False])
@pytest.mark.parametrize("mid_prompt", [True, False])
@pytest.mark.slow
async def test_an_entry_goes_on_through_a_reconnect(resumes, mid_prompt):
    desk = Desk(length=4)
    async with call(desk.tool) as line:
        if mid_prompt:
            await line.model.call("ask", {})
            await asyncio.sleep(0.015)
        else:
            await prompted(line)
            await key(line, "24")
        if not resumes:
            line.emulator.quirks = replace(line.emulator.quirks, resume="not_found")
        line.model.drop()
        await line.until(events.Reconnected)
        line.model = await line.emulator.session()
        if mid_prompt:
            await heard_prompt(line)
        await asyncio.sleep(4)
        await key(line, "2468" if mid_prompt else "68")
        await line.until(events.Idle)
        assert desk.got == ["2468"]
        assert "checked" in line.said("agent")[-1]


@pytest.mark.parametrize("how", ["hang_up", "cancel"])
async def test_a_call_that_ends_takes_its_entry_with_it(how, caplog):
    desk = Desk()
    async with call(desk.tool) as line:
        call_id = await prompted(line)
        await key(line, "24")
        if how == "cancel":
            await line.model.cancel(call_id)
        else:
            await line.model.call("ask", {"who": "next in line"})
            await asyncio.sleep(0.1)
            await line.conversation._driver.close("closed")
        await asyncio.sleep(30)
        assert (endings(line), desk.got, line.model.results) == (["cancelled"], [], [])
    assert not caplog.text


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"length": 0}, "length must be a whole number"),
        ({"length": 65}, "at most 64"),
        ({"end": "*"}, "starts over"),
        ({"timeout": -1}, "timeout must be a positive"),
    ],
)
async def test_bad_arguments_fail_the_tool_and_name_the_cause(how, message, caplog):
    async with call(Desk(**how).tool) as line:
        assert (await line.ask("ask"))["status"] == "failed"
    assert message in caplog.text


async def asks(ctx, args):
    return await ctx.collect_digits(PROMPT)


async def asks_itself(ctx: Context):
    await ctx.collect_digits(PROMPT)


def asks_on_a_thread(ctx: Context):
    return ctx.collect_digits(PROMPT)


async def has_its_own_method_of_that_name(ctx: Context):
    await ctx.deps.collect_digits()


def test_only_an_async_read_may_collect_digits():
    for risk, options, function in [
        (Risk.FINANCIAL, {}, asks_itself),
        (Risk.READ_FAST, {}, asks_on_a_thread),
        (Risk.READ_FAST, {"allow": asks}, asks_itself),
        (Risk.FINANCIAL, {"prepare": asks}, has_its_own_method_of_that_name),
    ]:
        with pytest.raises(ConfigError, match="only in the function of an async def read"):
            tool(risk, **options)(function)
    tool(Risk.FINANCIAL)(has_its_own_method_of_that_name)


async def test_a_write_that_asks_through_a_helper_gets_no_keypad(caplog):
    @tool(Risk.WRITE_LOW_RISK, confirm=False)
    async def pay(ctx: Context):
        await asks(ctx, None)

    async with call(pay) as line:
        assert (await line.ask("pay"))["status"] == "unknown"
        assert not line.of(events.DigitsRequested)
    assert "only in the function of an async def read" in caplog.text


async def test_without_a_call_there_are_no_digits():
    with pytest.raises(ToolError, match="no caller"):
        await Context(CUSTOMER).collect_digits(PROMPT)
