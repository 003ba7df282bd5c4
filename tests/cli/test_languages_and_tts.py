import json

import pytest

from meantime import Agent, ConfigError, Confirm, Gemini, GeminiTTS, PiperTTS
from meantime.cli.commands import check
from meantime.cli.emulated_model import lend_piper, stand_in
from meantime.cli.options import Format
from meantime.language import ChatInterpreter
from tests.support.continuity import lookup
from tests.support.writes import Bank

NOWHERE = {"api_key": "dummy", "base_url": "http://127.0.0.1:9"}
BOTH = {"en": "Refund {amount}?", "es": "¿Reembolsar {amount}?"}
CLAIMS = {"en": "refunded", "es": "he reembolsado"}


def refund(**options):
    return Bank().tool(roles="customer", idempotent=True, **options)


@pytest.fixture
def checked(monkeypatch, capsys):
    def checked(*tools, output=Format.JSON, **options):
        agent = Agent("Help.", tools=tools, **{"model": Gemini(**NOWHERE)} | options)
        monkeypatch.setattr(check, "load_agent", lambda *_: agent)
        check.check(output=output)
        printed = capsys.readouterr().out
        if output is Format.TEXT:
            return printed
        return [each for each in json.loads(printed)["warnings"] if "docstring" not in each]

    return checked


def test_a_complete_agent_has_no_warning_and_is_told_what_covers_each_language(checked):
    tool, greeting = refund(confirm=BOTH, claims=CLAIMS), {"en": "Hi.", "es-MX": "Hola."}
    assert checked(tool, language="en-US", greeting=greeting) == []
    printed = checked(tool, output=Format.TEXT)
    assert "In Spanish (es), spoken consent is read by the built-in interpreter, and the" in printed
    assert printed.count("only claims= phrases and figures") == 1


@pytest.mark.parametrize(
    ("tools", "options", "warning"),
    [
        ([refund(confirm=BOTH, claims=CLAIMS)], {"greeting": "Hi."}, "The greeting has no transl"),
        ([refund(confirm={"en": "Go?"}, claims=CLAIMS)], {}, "refund's confirm has no translation"),
        ([refund(confirm=True, claims=CLAIMS)], {}, "The tool's name and its parameters' names"),
        ([lookup(waiting={"en": "Wait."}, expose="key")], {"language": "fr"}, "into French (fr)"),
        ([refund(confirm=BOTH)], {}, "In Spanish (es), nothing stops the agent from"),
        ([], {"language": "es", "model": Gemini(language="en-US", **NOWHERE)}, "holds its speech"),
        ([], {"model": Gemini(voice="Kore", **NOWHERE), "tts": GeminiTTS()}, "the model as Kore"),
    ],
)
def test_check_names_the_one_thing_that_is_missing(checked, tools, options, warning):
    (found,) = checked(*tools, **options)
    assert warning in found


@pytest.mark.slow
def test_check_says_when_nothing_understands_a_yes(checked):
    def warns(**options):
        return "is not understood" in str(checked(refund(), language="it", **options))

    assert warns()
    assert not warns(consent_words={"it": {"yes": ["va bene"]}})
    assert not warns(interpreter=ChatInterpreter("http://127.0.0.1:9", "any"))


def test_check_refuses_a_verbatim_read_back_that_nothing_can_speak(checked):
    with pytest.raises(ConfigError, match="Give the agent tts="):
        checked(refund(confirm=Confirm(verbatim=True)))


async def test_with_the_emulator_gemini_is_not_dialled_for_speech_and_any_other_tts_stays():
    async def own(text, language): ...

    for tts, is_kept in ((GeminiTTS(**NOWHERE), False), (own, True), (None, True)):
        agent = Agent("Help.", tts=tts)
        async with stand_in(agent, speech=False):
            assert (agent._tts is tts) == is_kept
        assert agent._tts is tts


@pytest.mark.slow
async def test_with_speech_the_emulators_piper_stands_in_for_gemini(run, speech, tmp_path):
    (tmp_path / "shop.py").write_text(
        "import asyncio\nfrom meantime import *\n"
        "@tool(Risk.FINANCIAL, confirm=Confirm('Pay the bill?', verbatim=True))\n"
        "async def pay(): ...\n"
        "agent = Agent('Help.', tools=[pay], tts=GeminiTTS(base_url='http://127.0.0.1:9'))\n"
    )
    done = await run("call", "shop.py", "--speech", "--say", "/call pay", "--say", "/press 1")
    assert "Pay the bill? Press 1 to confirm or 2 to cancel." in done.out
    assert "pay is done" in done.out and "GeminiTTS" not in done.err


@pytest.mark.slow
def test_beside_a_real_model_piper_is_lent_only_if_it_is_here_and_needed(speech):
    def after_lending(**options):
        lend_piper(agent := Agent("Help.", model=Gemini(**NOWHERE), **options))
        return agent._tts

    own = GeminiTTS(**NOWHERE)
    assert isinstance(after_lending(), PiperTTS)
    assert after_lending(tts=own) is own
    assert after_lending(language="it") is None
    assert after_lending(tools=[refund(confirm=Confirm(verbatim=True))]) is None
