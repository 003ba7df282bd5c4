"""What must hold inside any framework. A subclass gives `join`, which starts one conversation."""

import asyncio
from contextlib import asynccontextmanager
from typing import Literal

import pytest
from pydantic import BaseModel

from meantime import Approval, Caller, ConfigError, Context, Engine, Risk, events, tool
from meantime.emulator import Quirks
from tests.adapters.inside import stage_cases
from tests.adapters.inside.support import find
from tests.harness import THINKING, V2_5, V3_1, V3_8, content, speech, tool_call
from tests.support.writes import TWENTY, Bank, agreed, confirmed, notice, propose, say

EXTENDED_THINKING = {"model": THINKING, "thinking": {"thinking_level": "LOW"}}


async def running(line, bank):
    """The id of a call whose write has begun."""
    bank.seconds = 3
    await agreed(line)
    call_id = await line.model.call("refund", TWENTY)
    await asyncio.sleep(1.5)
    assert bank.refunds
    return call_id


async def check_a_write_spoken_over_before_it_starts(call, cancels):
    async def slowly(ctx, args):
        await asyncio.sleep(1.5)
        return True

    bank = Bank()
    bank.seconds = 3
    quirks = Quirks(speech_cancels_non_blocking_calls=cancels, reissues_cancelled_call=False)
    tool = bank.tool(Risk.WRITE_LOW_RISK, confirm=False, allow=slowly)
    async with call(tool, quirks=quirks) as line:
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(0.2)
        await line.model.caller_says("Hello?", seconds=0.5)
        await say(line, "I am here.")
        assert (await line.result())["scheduling"] == "SILENT"
        assert (await notice(line))["outcome"]["status"] == "ok"
        await say(line, "It is done.")
        await asyncio.sleep(30)
        assert line.statuses() == ["ok"]
    assert len(bank.refunds) == 1


async def check_unions_and_empty_choices(call):
    @tool(Risk.READ_FAST)
    async def pick(shelf: Literal["", "top"], code: int | str | None = 5):
        return [shelf, code]

    async with call(pick) as line:
        assert (await line.ask("pick", shelf="", code="A"))["result"] == ["", "A"]


class CommonCases:
    @asynccontextmanager
    async def call(self, *tools, **options):
        async with Engine(tools) as engine, self.join(engine, **options) as line:
            yield line

    async def test_stages(self):
        await stage_cases.check_stages(self.join)

    async def test_reads_get_informative_answers(self):
        async with self.call(find) as line:
            assert (await line.ask("find", query="bell"))["result"] == {"found": "bell"}
            await say(line, "I found a bell.")
            assert (await line.ask("find", query="hang"))["status"] == "timeout"
            await say(line, "That took too long.")
            assert (await line.ask("find", wrong=1))["status"] == "invalid_argument"
            await say(line, "What was that?")
            assert (await line.ask("find", query="none"))["status"] == "no_results"
            assert (await line.ask("find", query="other"))["status"] == "call_limit"

    async def test_a_prepared_write_and_the_engines_hooks(self):
        bank, kinds, ended = Bank(), [], []

        async def on_event(ctx, event):
            kinds.append(type(event))

        async def on_ended(ctx, call):
            ended.append(call)

        async def quote(ctx, args):
            return {"fee": 2}

        refund = bank.tool(prepare=quote, confirm="Refund {amount:USD}, less {fee:USD}?")
        hooks = {"on_event": on_event, "on_ended": on_ended}
        async with Engine([refund], **hooks) as engine, self.join(engine) as line:
            assert (await confirmed(line))["status"] == "ok"
        assert ended[0].transcript[0].text == "Refund 20 dollars, less 2 dollars?"
        assert [(write.status, write.prepared) for write in ended[0].writes] == [("ok", {"fee": 2})]
        assert events.ConfirmationRequested in kinds and kinds[-1] is events.Ended

    async def test_unions_and_empty_choices(self):
        await check_unions_and_empty_choices(self.call)

    async def test_a_rich_schema_is_declared_whole(self):
        class Item(BaseModel):
            size: Literal["small", "large"]
            note: str | None = None

        @tool(Risk.READ_FAST)
        async def quote(items: list[Item], code: int | str):
            return items[0].size

        @tool(Risk.READ_FAST)
        async def hours():
            return "nine to five"

        async with self.call(quote, hours) as line:
            declared = line.model.setup["tools"][0]["functionDeclarations"][0]["parameters"]
            item = declared["properties"]["items"]["items"]["properties"]
            assert item["size"]["enum"] == ["small", "large"]
            assert "INTEGER" in str(declared["properties"]["code"])
            assert (await line.ask("quote", items=[{"size": "small"}], code=1))["status"] == "ok"
            assert (await line.ask("hours"))["status"] == "ok"

    async def test_a_quick_result_waits_neither_for_a_slow_one_nor_for_speech(self):
        async with self.call(find) as line:
            calls = tool_call(("a", "find", {"query": "slow"}), ("b", "find", {"query": "bell"}))
            await line.model.send(calls)
            await line.model.send(speech(5, "Let me look."))
            async with asyncio.timeout(1):
                assert (await line.result())["id"] == "b"

    async def test_a_dropped_lookup_is_answered_silently(self):
        async with self.call(find) as line:
            await line.model.call("find", {"query": "slow"})
            await line.model.call("cancel_lookup")
            assert [(await line.result())["scheduling"] for _ in range(2)] == ["SILENT"] * 2

    async def test_the_caller_decides_what_is_allowed(self):
        async with self.call(Bank().tool(roles="manager"), caller=Caller("clerk")) as line:
            assert (await line.ask("refund", **TWENTY))["status"] == "denied"

    @pytest.mark.parametrize("model", [V3_8, V3_1, V2_5, THINKING])
    async def test_a_spoken_yes_releases_one_write(self, model):
        bank = Bank()
        options = EXTENDED_THINKING if model == THINKING else {"model": model}
        async with self.call(bank.tool(), **options) as line:
            await propose(line)
            assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
            assert not bank.refunds
            assert (await confirmed(line))["status"] == "ok"
            await say(line, "It is done.")
            assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
            assert line.said("caller") == ["Yes, please."]
            assert line.said("agent")[-1] == "It is done."
            assert not line.statuses()
        assert len(bank.refunds) == 1

    async def test_a_yes_over_the_read_back_is_no_consent(self):
        bank = Bank()
        async with self.call(bank.tool()) as line:
            outcome = await line.ask("refund", **TWENTY)
            # All of the audio arrives at once, and would still be playing.
            await line.model.send(speech(5, outcome["read_back"]))
            await line.model.send(content(turnComplete=True))
            await line.model.caller_says("Yes.")
            assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert not bank.refunds

    async def test_a_read_back_cut_off_by_a_barge_in_is_no_consent(self):
        bank = Bank()
        async with self.call(bank.tool()) as line:
            outcome = await line.ask("refund", **TWENTY)
            await line.model.say(outcome["read_back"], seconds=5)
            await line.model.caller_says("Yes.", seconds=6)
            assert (await line.ask("refund", **TWENTY))["status"] == "needs_confirmation"
        assert not bank.refunds

    async def test_a_typed_yes_counts(self):
        async with self.call(Bank().tool()) as line:
            await propose(line)
            line.bridge.typed("yes")
            assert (await line.ask("refund", **TWENTY))["status"] == "ok"

    @pytest.mark.parametrize("options", [{}, EXTENDED_THINKING])
    async def test_a_write_outlives_a_barge_in_and_comes_as_one_notice(self, options):
        bank = Bank()
        quirks = Quirks(speech_cancels_non_blocking_calls=True)
        async with self.call(bank.tool(), quirks=quirks, **options) as line:
            await running(line, bank)
            await line.model.caller_says("Hello?", seconds=0.5)
            await say(line, "I am here.")
            assert (await notice(line))["outcome"]["status"] == "ok"
            await say(line, "It is done.")
            await asyncio.sleep(30)
            assert line.statuses() == ["ok"]
        assert len(bank.refunds) == 1

    @pytest.mark.parametrize("options", [{}, EXTENDED_THINKING])
    async def test_an_outcome_that_crossed_a_barge_in_comes_as_a_notice(self, options):
        bank = Bank()
        quirks = Quirks(speech_cancels_non_blocking_calls=True)
        async with self.call(bank.tool(), quirks=quirks, **options) as line:
            await running(line, bank)
            # The client cannot know whether this answer arrived before the speech cancelled it.
            await line.result()
            await line.model.caller_says("Hello?", seconds=0.5)
            await say(line, "I am here.")
            assert (await notice(line))["outcome"]["status"] == "ok"
            await say(line, "It is done.")
            await line.model.caller_says("Thanks.")
            await say(line, "You are welcome.")
            await asyncio.sleep(30)
            assert line.statuses() == ["ok"]
        assert len(bank.refunds) == 1

    async def test_a_write_that_ends_while_the_caller_speaks_comes_as_a_notice(self):
        bank = Bank()
        quirks = Quirks(speech_cancels_non_blocking_calls=True)
        async with self.call(bank.tool(), quirks=quirks) as line:
            await running(line, bank)
            await line.model.caller_says("Hello, are you there?", seconds=4)
            await say(line, "I am here.")
            assert (await notice(line))["outcome"]["status"] == "ok"

    @pytest.mark.parametrize("cancels", [True, False])
    async def test_a_write_spoken_over_before_it_starts_is_told_once(self, cancels):
        await check_a_write_spoken_over_before_it_starts(self.call, cancels)

    async def test_an_outcome_that_was_told_is_not_told_again(self):
        async with self.call(Bank().tool()) as line:
            await confirmed(line)
            await say(line, "It is done.")
            await line.model.caller_says("Thanks.")
            await say(line, "You are welcome.")
            await asyncio.sleep(30)
            assert not line.statuses()

    async def test_a_conversation_ends_with_its_engine(self, caplog):
        engine = await Engine([find]).__aenter__()
        async with self.join(engine) as line:
            await engine.__aexit__()
            async with asyncio.timeout(10):
                await line.over
            assert line.events[-1].reason == "error"
        assert "The engine stopped during a conversation" in caplog.text

    async def test_a_key_pressed_late_in_the_read_back_confirms(self):
        bank = Bank()
        async with self.call(bank.tool(Risk.FINANCIAL), confirm_by="keypad") as line:
            outcome = await line.ask("refund", **TWENTY)
            await line.model.say(outcome["read_back"], seconds=20)
            await asyncio.sleep(7)
            assert line.bridge.press("1")
            await asyncio.sleep(2)
            assert bank.refunds and not line.statuses()
            assert (await notice(line))["outcome"]["status"] == "ok"

    async def test_a_key_does_not_confirm_a_wrong_read_back(self):
        async with self.call(Bank().tool(Risk.FINANCIAL), confirm_by="keypad") as line:
            outcome = await line.ask("refund", **TWENTY)
            await line.model.say(outcome["read_back"].replace("20", "90"), seconds=20)
            await asyncio.sleep(7)
            assert not line.bridge.press("1")

    async def test_a_tap_confirms(self):
        async with self.call(Bank().tool(Risk.FINANCIAL), confirm_by="tap") as line:
            await propose(line)
            assert line.bridge.confirm(line.of(events.ConfirmationRequested)[0].operation_id)
            assert (await notice(line))["outcome"]["status"] == "ok"

    async def test_a_later_approval_comes_as_a_notice(self, admin):
        async with self.call(Bank().tool(approval=Approval())) as line:
            assert (await confirmed(line))["status"] == "pending_approval"
            await say(line, "That needs approval.")
            await asyncio.sleep(20)
            admin.approve(admin.awaiting_approval(tenant=None, limit=1)[0].id, "operator", [])
            assert (await notice(line))["outcome"]["status"] == "ok"

    async def test_a_notice_waits_for_the_agents_own_tool(self):
        async def own_tool() -> str:
            """One that meantime knows nothing of."""
            await asyncio.sleep(20)
            return "finished"

        options = {"confirm_by": "keypad", "own_tools": [own_tool]}
        async with self.call(Bank().tool(Risk.FINANCIAL), **options) as line:
            await propose(line)
            await line.model.call("own_tool")
            assert line.bridge.press("1")
            assert "finished" in str(await line.model.next_result())
            await asyncio.sleep(1)
            assert not line.statuses()
            assert (await notice(line))["outcome"]["status"] == "ok"

    @pytest.mark.parametrize("how", ["dropped", "sent away", "dropped after the answer"])
    async def test_a_write_outlives_its_connection(self, how):
        bank = Bank()
        async with self.call(bank.tool()) as line:
            await running(line, bank)
            if how == "dropped after the answer":
                await line.result()
            if how == "sent away":
                await line.model.go_away(5)
            else:
                line.model.drop()
            line.model = await line.emulator.session()
            assert line.model.resumed
            assert (await notice(line))["outcome"]["status"] == "ok"
        assert len(bank.refunds) == 1

    async def test_an_unheard_outcome_reaches_the_callers_next_conversation(self):
        bank = Bank()
        async with Engine([bank.tool()]) as engine:
            async with self.join(engine) as line:
                await running(line, bank)
            assert line.events[-1].reason == "closed"
            async with self.join(engine) as line:
                assert (await notice(line))["outcome"]["status"] == "ok"
            await asyncio.sleep(1)
            assert not [t for t in asyncio.all_tasks() if "adapter" in t.get_name()]
        assert len(bank.refunds) == 1

    @pytest.mark.parametrize("reason", ["hung_up", "transferred"])
    async def test_a_tool_ends_the_session_after_the_goodbye(self, reason):
        @tool(Risk.READ_FAST)
        async def leave(ctx: Context):
            ctx.hang_up() if reason == "hung_up" else ctx.transfer("+15550100")

        async with self.call(leave) as line:
            await line.ask("leave")
            await line.model.say("Goodbye.", seconds=2)
            async with asyncio.timeout(10):
                await line.over
                await line.model.closed()
            goodbye = line.of(events.Transcript)[-1]
            assert (goodbye.text, goodbye.final, goodbye.interrupted) == ("Goodbye.", True, False)
            assert line.events[-1].reason == reason

    async def test_a_write_that_hangs_up_is_told_before_the_goodbye(self):
        @tool(Risk.WRITE_HIGH_RISK, confirm="Close your account?")
        async def close_account(ctx: Context):
            ctx.hang_up()
            await asyncio.sleep(0.2)

        async with self.call(close_account, confirm_by="tap") as line:
            await say(line, (await line.ask("close_account"))["read_back"])
            assert line.bridge.confirm()
            assert "goodbye" in (await notice(line))["outcome"]["message"]
            await line.model.say("Your account is closed. Goodbye.", seconds=2)
            async with asyncio.timeout(10):
                await line.over
            goodbye = line.of(events.Transcript)[-1]
            assert goodbye.text.endswith("Goodbye.") and not goodbye.interrupted

    @pytest.mark.parametrize(
        ("options", "named"),
        [
            ({"thinking": {"thinking_level": "LOW"}}, "no thinking settings"),
            ({"thinking": {"thinking_budget": 0}}, "no thinking settings"),
            ({"model": THINKING}, "Set thinking_level"),
            ({"enable_affective_dialog": False}, "Remove enable_affective_dialog"),
            ({"proactive": True}, "Remove proactivity"),
            ({"output_audio_transcription": None}, "turn on both transcripts"),
            ({"input_audio_transcription": None}, "turn on both transcripts"),
            ({"caller": "customer-7"}, "takes a Caller"),
        ],
    )
    async def test_what_cannot_work_is_refused_before_connecting(self, options, named):
        with pytest.raises(ConfigError, match=named):
            async with self.call(Bank().tool(), **options):
                pass

    async def test_older_models_keep_their_settings(self):
        async with self.call(find, model=V2_5, enable_affective_dialog=True) as line:
            assert line.model.setup["generationConfig"]["enableAffectiveDialog"]

    async def test_a_tool_whose_consent_cannot_be_had_is_refused(self):
        with pytest.raises(ConfigError, match="refund is confirmed by keypad or tap"):
            async with self.call(Bank().tool(Risk.FINANCIAL)):
                pass
