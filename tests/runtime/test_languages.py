import asyncio
from dataclasses import fields
from datetime import date
from string import Formatter

import pytest

from meantime import (
    Agent,
    Approval,
    Caller,
    ConfigError,
    Confirm,
    Context,
    Engine,
    Limits,
    Risk,
    events,
    tool,
)
from meantime.language.phrases import BUILT_IN, ENGLISH, Phrases
from tests.harness import call
from tests.support.continuity import lookup, notices, reconnected
from tests.support.writes import TWENTY, Bank, confirmed, notice, propose, say

pytestmark = pytest.mark.looptime

REFUND = {
    "en": "Refund {amount} dollars on order {order_id}?",
    "es": "¿Reembolsar {amount} dólares del pedido {order_id}?",
    "fr": "Rembourser {amount} dollars sur la commande {order_id} ?",
    "de": "Soll ich {amount} Dollar für die Bestellung {order_id} erstatten?",
    "pt": "Reembolsar {amount} dólares do pedido {order_id}?",
}
YES = {"en": "Yes.", "es": "Sí, adelante.", "fr": "Oui.", "de": "Ja, bitte.", "pt": "Sim."}
IN_SPANISH = "¿Reembolsar 20 dólares del pedido A17?"


@tool(Risk.READ_FAST)
def speak(ctx: Context, language: str) -> str:
    ctx.set_language(language)
    return ctx.language


async def agree_to(line, language, **args):
    outcome = await propose(line, **args)
    await line.model.caller_says(YES[language])
    assert (await line.ask("refund", **args))["status"] == "ok", outcome["read_back"]
    await say(line, "OK.")
    return outcome["read_back"]


@pytest.mark.parametrize("language", BUILT_IN)
@pytest.mark.slow
async def test_each_built_in_language_carries_a_write_a_second_copy_and_a_neighbour(language):
    bank, phrases = Bank(), BUILT_IN[language]
    async with call(bank.tool(confirm=REFUND, resource="order_id"), language=language) as line:
        question = await agree_to(line, language, **TWENTY)
        assert question == REFUND[language].format(**TWENTY)
        assert (await line.ask("refund", **TWENTY))["status"] == "already_done"
        await say(line, "OK.")
        await line.model.caller_says("+1")
        again = await agree_to(line, language, **TWENTY)
        assert again == f"{phrases.additional.format(ago=phrases.just_now)} {question}"
        other = await agree_to(line, language, order_id="A17", amount=35)
        assert phrases.just_now in other
    assert bank.refunds == [("A17", 20), ("A17", 20), ("A17", 35)]


@pytest.mark.parametrize(("language", "names_it"), [("en", True), ("es", False)])
async def test_a_preface_cannot_be_taken_for_news_of_a_write_that_awaits_approval(
    language, names_it
):
    approval = Approval(role="supervisor", when=lambda ctx, args: args.amount > 100)
    refund = Bank().tool(confirm=REFUND, resource="order_id", approval=approval)
    async with call(refund, language=language) as line:
        for amount in (20, 240):
            await say(line, (await line.ask("refund", order_id="A17", amount=amount))["say"])
            line.conversation.confirm()
            await asyncio.sleep(4)
        assert line.of(events.WriteChanged)[-1].outcome.status == "pending_approval"
        await line.ask("refund", order_id="A17", amount=35)
        _, second, third = line.of(events.ConfirmationRequested)
        assert second.preface
        assert "amount 20" in third.preface if names_it else not third.preface


@pytest.mark.parametrize("language", BUILT_IN)
@pytest.mark.slow
async def test_a_read_back_with_no_template_and_the_words_about_keys_can_be_confirmed(language):
    bank, phrases = Bank(), BUILT_IN[language]
    async with call(bank.tool(Risk.FINANCIAL, confirm=True), language=language) as line:
        asked = await line.ask("refund", **TWENTY)
        assert asked["read_back"].startswith(phrases.question.partition("{")[0])
        assert asked["say"].startswith(f"{asked['read_back']} {phrases.press_to_confirm[:-1]}")
        await say(line, asked["say"])
        assert line.conversation.press("1")
        await asyncio.sleep(4)
    assert bank.refunds == [("A17", 20)]


@pytest.mark.parametrize("field", [each.name for each in fields(Phrases)])
def test_no_language_leaves_a_phrase_in_english_or_adds_a_placeholder(field):
    def names(text):
        return {name for _, name, _, _ in Formatter().parse(str(text)) if name}

    texts = [getattr(phrases, field) for phrases in BUILT_IN.values()]
    assert len(set(texts)) == 5
    assert all(names(text) <= names(getattr(ENGLISH, field)) for text in texts)


async def test_a_change_reaches_the_model_the_events_and_later_read_backs():
    async with call(speak, Bank().tool(confirm=REFUND), language="en") as line:
        assert "English (en)" in str(line.model.received[0])
        outcome = await line.ask("speak", language="ES_mx")
        assert (outcome["result"], outcome["language"]) == ("es-MX", "es-MX")
        assert "Spanish (es-MX)" in outcome["message"]
        assert (await propose(line))["read_back"] == IN_SPANISH
        assert [each.language for each in line.of(events.LanguageChanged)] == ["es-MX"]
        assert line.conversation.language == "es-MX"


async def test_no_answer_counts_for_a_read_back_in_the_language_that_was_left():
    bank = Bank()
    async with call(speak, bank.tool(confirm=REFUND), language="en") as line:
        await propose(line)
        assert "dropped" in (await line.ask("speak", language="es"))["message"]
        await line.model.caller_says("Sí.")
        assert not line.conversation.press("1")
        await asyncio.sleep(4)
        assert not bank.refunds
        assert await agree_to(line, "es", **TWENTY) == IN_SPANISH
    assert bank.refunds == [("A17", 20)]


@pytest.mark.slow
async def test_another_region_of_the_same_language_leaves_the_proposal_open():
    bank = Bank()
    async with call(speak, bank.tool(confirm=REFUND), language="es") as line:
        await propose(line)
        await line.ask("speak", language="es-AR")
        assert line.conversation.confirm()
        await asyncio.sleep(2)
    assert bank.refunds == [("A17", 20)]


@pytest.mark.slow
async def test_values_are_spoken_in_the_language_of_the_template_that_stands_in():
    def booking(name, confirm):
        @tool(Risk.WRITE_LOW_RISK, name=name, confirm=confirm)
        async def book(day: date): ...

        return book

    tools = booking("a", {"es": "¿El {day}?", "de": "Am {day}?"}), booking("b", "On {day}?")
    async with call(speak, *tools, language="en") as line:
        await line.ask("speak", language="fr")
        assert "enero" in (await line.ask("a", day="2027-01-02"))["read_back"]
        assert "January" in (await line.ask("b", day="2027-01-02"))["read_back"]


async def test_the_greeting_follows_a_language_that_depends_on_the_caller():
    greeting = {"en": "Hello.", "es": lambda caller: f"Hola, {caller.id}."}
    caller = Caller("Ana", claims={"locale": "es-CO"})
    options = {"greeting": greeting, "language": lambda caller: caller.claims["locale"]}
    async with call(caller=caller, **options) as line:
        await asyncio.sleep(0.1)
        assert notices(line.model, "greeting")[0]["say"] == "Hola, Ana."


async def test_waiting_lines_and_the_goodbye_are_in_the_calls_language():
    slow = lookup(9, waiting={"en": "Checking.", "es": ["Lo estoy mirando."]})
    async with call(slow, language="es", limits=Limits(max_seconds=12)) as line:
        await line.ask("lookup")
        await asyncio.sleep(20)
        said = [each["say"] for each in notices(line.model) if "say" in each]
    spanish = BUILT_IN["es"]
    assert said == ["Lo estoy mirando.", spanish.later_lines[0], spanish.out_of_time]


@pytest.mark.slow
async def test_the_claims_of_every_language_are_guarded_whichever_the_call_is_in():
    claims = {"en": "money is on its way", "es": "he reembolsado"}
    async with call(Bank().tool(claims=claims), language="en") as line:
        await line.ask("refund", **TWENTY)
        await say(line, "Ya le he reembolsado el dinero.")
        assert [each.tool for each in line.of(events.ClaimCaught)] == ["refund"]


async def test_a_new_session_is_told_the_language_that_the_call_has_moved_to():
    async with call(speak, language="en", gemini={"resumption": False}) as line:
        await line.ask("speak", language="de")
        await say(line, "Gern.")
        line.model.drop()
        await reconnected(line)
        assert "German (de)" in str(line.model.history)


@pytest.mark.slow
async def test_an_outcome_that_the_caller_missed_comes_with_their_language():
    bank, missed = Bank(), asyncio.Queue()

    def on_undelivered(ctx, outcome):
        missed.put_nowait(ctx.language)

    async with call(speak, bank.tool(confirm=REFUND), on_undelivered=on_undelivered) as line:
        await line.ask("speak", language="pt")
        await propose(line)
        line.conversation.confirm()
        await asyncio.sleep(0.2)
        line.conversation._coordinator.end("closed")
        async with asyncio.timeout(120):
            assert await missed.get() == "pt"


@pytest.mark.slow
async def test_an_agent_that_names_no_language_sends_none():
    async with call(Bank().tool()) as line:
        assert "language" not in await confirmed(line)
        assert line.conversation.language == "und"


async def test_a_language_that_is_no_code_fails_the_tool_and_changes_nothing():
    async with call(speak, language="en") as line:
        assert (await line.ask("speak", language="Spanish"))["status"] == "failed"
        assert line.conversation.language == "en"


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Agent("Help.", language="Spanish"), "language code.*'Spanish'"),
        (lambda: Agent("Help.", language=["en", "es"]), "language code"),
        (lambda: Engine([], language=""), "language code"),
        (lambda: Agent("Help.", greeting={"en": 7}), r"greeting\['en'\] is a string"),
        (lambda: Confirm({}), "empty mapping"),
        (lambda: Confirm({"en": "Go?", "EN": "Go on?"}), "en twice"),
        (lambda: Bank().tool(confirm={"english": "Go?"}), "key of confirm"),
        (lambda: Bank().tool(confirm={"es": "¿{importe}?"}), r"confirm\['es'\] uses \{importe\}"),
        (lambda: Bank().tool(confirm=REFUND | {"es": "¿{order_id}?"}), r"leaves out \{amount\}"),
        (lambda: lookup(waiting={"es": [1]}), r"waiting\['es'\] must be a string"),
    ],
)
def test_bad_configuration_names_its_cause(build, cause):
    with pytest.raises(ConfigError, match=cause):
        build()


@pytest.mark.parametrize(
    ("language", "gemini", "codes"),
    [
        ("es-MX", {}, ["es-MX", "en"]),
        (lambda caller: "fr", {}, ["fr", "en", "es"]),
        (None, {}, None),
        ("es", {"language": "es-US"}, ["es-US"]),
        ("es", {"setup": {"input_audio_transcription": {"language_codes": []}}}, []),
    ],
)
async def test_the_transcriber_is_told_which_languages_to_expect(language, gemini, codes):
    async with call(language=language, greeting={"en": "", "es": ""}, gemini=gemini) as line:
        assert line.model.setup["inputAudioTranscription"].get("languageCodes") == codes


async def test_an_outcome_that_is_told_later_names_the_language_that_the_call_is_in():
    async with call(Bank().tool(Risk.FINANCIAL), language="es") as line:
        await line.ask("refund", **TWENTY)
        await say(line, "Un momento.")
        assert line.conversation.confirm()
        told = (await notice(line))["outcome"]
        assert (told["status"], told["language"]) == ("ok", "es")
