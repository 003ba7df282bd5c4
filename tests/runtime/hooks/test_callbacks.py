import asyncio
import threading
from decimal import Decimal

import pytest

from meantime import Agent, Caller, ConfigError, Context, Engine, Gemini, Risk, Stage, events, tool
from meantime.core.errors import ModelError
from meantime.emulator import Emulator
from meantime.runtime.hooks import callbacks
from tests.harness import CUSTOMER, call, now
from tests.support.writes import confirmed, propose, say

pytestmark = pytest.mark.looptime


class Hooks:
    def __init__(self):
        self.events, self.calls, self.contexts = [], [], []
        self.options = {"on_event": self.on_event, "on_ended": self.on_ended}

    async def on_event(self, ctx, event):
        self.events.append(event)

    async def on_ended(self, ctx, call):
        assert isinstance(self.events[-1], events.Ended)
        self.calls.append(call)
        self.contexts.append(ctx)


async def test_they_get_every_event_but_audio_and_then_the_whole_call(bank):
    @tool(Risk.READ_FAST, anonymous=True)
    async def sign_in(ctx: Context) -> None:
        ctx.identify(CUSTOMER)
        ctx.state["tier"] = "gold"

    hooks, refund = Hooks(), bank.tool(prepare=lambda ctx, args: {"fee": Decimal("0.50")})
    async with call(sign_in, refund, caller=Caller(None), **hooks.options) as line:
        await line.ask("sign_in")
        await confirmed(line)
        await say(line, "It is refunded.")
        await propose(line, order_id="B2", amount=5)
        read = [each for each in line.events if not isinstance(each, events.Audio)]
    assert len(read) < len(line.events)
    assert hooks.events[: len(read)] == read
    (ended,), (ctx,) = hooks.calls, hooks.contexts
    assert (ended.id, ended.reason, ended.caller) == (line.conversation.id, "closed", CUSTOMER)
    assert (ctx.caller, ctx.state, ctx.conversation_id) == (CUSTOMER, {"tier": "gold"}, ended.id)
    assert [(each.speaker, each.text) for each in ended.transcript][:3] == [
        ("agent", "Refund 20 dollars on order A17?"),
        ("caller", "Yes, please."),
        ("agent", "It is refunded."),
    ]
    assert [(w.arguments["order_id"], w.status, w.result) for w in ended.writes] == [
        ("A17", "ok", {"receipt": 1}),
        ("B2", "declined", None),
    ]
    assert ended.writes[0].prepared == {"fee": Decimal("0.50")}
    assert ended.stats.tools["sign_in"].calls == 1


async def test_a_write_that_is_confirmed_as_the_caller_hangs_up_is_pending(bank):
    hooks = Hooks()
    async with call(bank.tool(), **hooks.options) as line:
        await propose(line)
        line.conversation.confirm()
    assert ([write.status for write in hooks.calls[0].writes], len(bank.refunds)) == (
        ["pending"],
        1,
    )


async def test_hooks_that_hang_hold_up_neither_the_call_nor_the_shutdown(bank, caplog):
    started = []

    async def hang(ctx, news):
        started.append(type(news))
        await asyncio.Future()

    async def refund_takes(**hooks):
        async with call(bank.tool(repeat="allow"), **hooks) as line:
            began = now()
            assert (await confirmed(line, order_id=f"A{len(hooks)}", amount=1))["status"] == "ok"
            ended = now()
        return ended - began, now() - ended

    plain, _ = await refund_takes()
    hooked, shutdown = await refund_takes(on_event=hang, on_ended=hang)
    assert hooked == pytest.approx(plain, abs=0.1) and shutdown == pytest.approx(10, abs=1)
    assert started[0] is events.Connected and callbacks.EndedCall in started
    assert "cut off by the shutdown" in caplog.text


async def test_a_hook_that_raises_is_logged_once_for_each_kind_and_goes_on(caplog):
    ended = []

    async def on_event(ctx, event):
        raise KeyError("oops")

    async with call(on_event=on_event, on_ended=lambda ctx, call: ended.append(1 / 0)) as line:
        for words in ("One.", "Two."):
            await say(line, words)
    assert caplog.text.count("on_event failed on Transcript") == 1
    assert "on_event failed on Ended" in caplog.text and "on_ended failed" in caplog.text


async def test_a_plain_function_runs_on_a_thread_while_the_deps_are_still_open():
    seen = []

    class Shop:
        def __enter__(self):
            return self

        def __exit__(self, *exc_info):
            seen.append("closed")

    def on_ended(ctx, call):
        seen.append((type(ctx.deps), threading.current_thread() is threading.main_thread()))

    async with call(lifespan=Shop, on_ended=on_ended):
        pass
    assert seen == [(Shop, False), "closed"]


async def test_a_hook_that_masks_what_it_logs_changes_no_write():
    returned = []

    @tool(Risk.WRITE_LOW_RISK)
    async def return_items(item_ids: list[str]) -> None:
        returned.extend(item_ids)

    async def on_event(ctx, event):
        if isinstance(event, events.ToolCalled):
            event.arguments["item_ids"].clear()

    async with call(return_items, on_event=on_event) as line:
        assert (await confirmed(line, "return_items", item_ids=["17"]))["status"] == "ok"
    assert returned == ["17"]


async def test_on_ended_knows_the_language_and_the_stage_that_the_call_ended_in():
    hooks = Hooks()
    async with call(language="es", stages=[Stage("welcome", "Greet them.")], **hooks.options):
        pass
    assert (hooks.contexts[0].language, hooks.contexts[0].stage) == ("es", "welcome")


async def test_a_call_that_never_reached_its_model_ends_in_error():
    hooks = Hooks()
    async with Emulator() as stopped:
        model = Gemini(api_key="dummy", base_url=stopped.base_url)
    async with Agent("Help.", model=model, **hooks.options) as agent:
        with pytest.raises(ModelError):
            async with agent.converse(CUSTOMER):
                pass
    assert hooks.calls[0].reason == "error"


async def test_on_event_may_hand_the_caller_to_a_person():
    hooks = Hooks()

    async def on_event(ctx, event):
        await hooks.on_event(ctx, event)
        if isinstance(event, events.Transcript) and "lawyer" in event.text:
            ctx.transfer("complaints")

    async with call(on_event=on_event, on_ended=hooks.on_ended) as line:
        await line.model.caller_says("I am calling my lawyer.")
        await say(line, "I will put you through.")
        await asyncio.sleep(30)
    assert (hooks.calls[0].reason, hooks.calls[0].transfer.to) == ("transferred", "complaints")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_event": print.__name__}, "on_event must be a function"),
        ({"on_event": lambda event: None}, r"on_event must take \(ctx, event\)"),
        ({"on_ended": lambda: None}, r"on_ended must take \(ctx, call\)"),
    ],
)
def test_a_hook_of_the_wrong_shape_is_refused(options, message):
    for build in (lambda: Agent("Help.", **options), lambda: Engine([], **options)):
        with pytest.raises(ConfigError, match=message):
            build()
