"""Each assumption, against a service where it is true and one where it is false."""

import json

import pytest

from meantime import ModelError, Risk, events, tool
from meantime.emulator import Emulator, Quirks, Script
from meantime.models.gemini import endpoint
from meantime.probe.assumptions import ASSUMPTIONS
from tests.harness import THINKING, V2_5, V3_1, V3_8, call, content, speech
from tests.probe.support import SCRIPT, findings, probe_of, service, transcribing

pytestmark = [pytest.mark.slow, pytest.mark.looptime]

NO_SCHEDULING, NO_RESUMPTION = "Gemini(scheduling=False)", "Gemini(resumption=False)"
KEYPAD = 'confirm=Confirm(template, by=["keypad", "tap"])'


def replacing(old, new):
    return lambda message: [(0, json.loads(json.dumps(message).replace(old, new)))]


def without(key):
    return lambda message: [] if key in message else [(0, message)]


def late_agent_words(message):
    words = message.get("serverContent", {}).pop("outputTranscription", None)
    return [(0, message), *([(1, content(outputTranscription=words))] if words else [])]


def answering_history(message):
    return [(0, message), *([(1, speech(1, "Hello."))] if "setupComplete" in message else [])]


FAULTS = [
    ("defaults", {"setup_field_refused": "languageCodes"}, None),
    ("notices", {"audio_after_content_closes": True}, 'Gemini(text_channel="realtime")'),
    ("notices", {"client_content": "ignored"}, 'Gemini(text_channel="realtime")'),
    ("notices", {"client_content": "refused"}, 'Gemini(text_channel="realtime")'),
    ("notices", {"empty_replies": 9}, None),
    ("history", {"seeding_refused": True}, 'Gemini(history_channel="instructions")'),
    ("history", {"down": replacing("pineapple", "a secret")}, None),
    ("history", {"down": answering_history}, None),
    ("silent", {"scheduling_refused": True}, NO_SCHEDULING),
    ("silent", {"up": replacing("SILENT", "WHEN_IDLE")}, NO_SCHEDULING),
    ("when_idle", {"scheduling_refused": True}, NO_SCHEDULING),
    ("when_idle", {"up": replacing("WHEN_IDLE", "INTERRUPT")}, NO_SCHEDULING),
    ("interrupt", {"up": replacing("INTERRUPT", "WHEN_IDLE")}, NO_SCHEDULING),
    ("results", {"speaks_after_result": False}, None),
    ("schemas", {"up": replacing('"anyOf"', '"nullable": true, "anyOf"')}, None),
    ("schemas", {"up": replacing('"description": "One of', '"enum": [""], "title": "')}, None),
    ("audio_during_call", {"audio_during_call_closes": True}, None),
    ("speech_cancels_blocking", {"down": without("toolCallCancellation")}, None),
    ("text_cancels_blocking", {"text_cancels_blocking_call": False}, None),
    ("speech_spares_non_blocking", {"speech_cancels_non_blocking_calls": True}, None),
    ("crossed_result", {"stray_result": "refused"}, None),
    ("caller_transcript", {"down": transcribing(delay=2.5)}, KEYPAD),
    ("caller_transcript", {"down": without("nothing")}, KEYPAD),
    ("agent_transcript", {"down": late_agent_words}, "@tool(..., blocking=True)"),
    ("resume", {"resume": "not_found"}, NO_RESUMPTION),
    ("resume", {"resume": "invalid"}, NO_RESUMPTION),
    ("resume", {"resume": "mute"}, NO_RESUMPTION),
    ("resume", {"handles": "never"}, NO_RESUMPTION),
    ("call_ids", {"call_ids_survive_resume": True}, None),
    ("lost_call", {"resume": "mute"}, NO_RESUMPTION),
]


def verdicts(found):
    return {name: finding.verdict for name, finding in found.items()}


@pytest.mark.parametrize(
    ("model", "settings", "skipped"),
    [
        (V3_8, {}, ["region"]),
        (V3_8, {"vertexai": True, "language": "de-DE"}, ["region"]),
        (V3_1, {}, ["region", "silent", "when_idle", "interrupt", "speech_spares_non_blocking"]),
    ],
)
async def test_all_hold_on_a_service_that_is_as_assumed(model, settings, skipped):
    async with service(down=transcribing(announced=model != V3_1)) as (_, url):
        probe = probe_of(url, model=model, **settings)
        found = await findings(probe)
    assert verdicts(found) == {a.name: "holds" for a in ASSUMPTIONS if a.name not in skipped}
    assert probe.skipped == skipped
    assert probe.budget.spent < probe.budget.bound * 0.6, "there must be room for second attempts"


@pytest.mark.parametrize(
    ("model", "settings"),
    [(THINKING, {"thinking_level": "low"}), (V2_5, {}), (V3_8, {"activity_detection": "manual"})],
)
async def test_other_models_and_modes_raise_no_false_alarm(model, settings):
    async with service(down=transcribing(announced=model == THINKING)) as (_, url):
        found = await findings(probe_of(url, model=model, **settings))
    # 2.5 gives no handle while a call is open.
    unclear = {"call_ids", "lost_call"} if model == V2_5 else set()
    assert verdicts(found) == {n: "inconclusive" if n in unclear else "holds" for n in found}


@pytest.mark.parametrize(("name", "fault", "setting"), FAULTS)
async def test_a_false_assumption_fails_and_names_its_setting(name, fault, setting):
    async with service(**fault) as (_, url):
        finding = (await findings(probe_of(url, name)))[name]
    assert (finding.verdict, finding.setting) == ("fails", setting), finding.seen
    assert finding.effect


def test_every_assumption_is_shown_to_fail():
    shown = {"region", *(name for name, _, _ in FAULTS)}
    assert shown == {assumption.name for assumption in ASSUMPTIONS}


@pytest.mark.parametrize(("key", "verdict"), [("dummy-key", "holds"), ("another", "fails")])
async def test_a_vertex_key_is_tried_in_the_region_and_then_at_the_global_host(
    monkeypatch, key, verdict
):
    async with Emulator(api_key=key) as regional, Emulator() as everywhere:
        hosts = {"us-central1": regional.base_url, "global": everywhere.base_url}
        monkeypatch.setattr(endpoint, "_host", lambda _, location: hosts[location])
        found = await findings(probe_of(None, "region", "defaults", vertexai=True))
    assert verdicts(found) == {"region": verdict, "defaults": "holds"}


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("caller_transcript", {"down": transcribing(delay=1.5)}),
        ("lost_call", {"call_ids_survive_resume": True}),
        ("resume", {"handles": "once"}),
        ("results", {"usage_snapshots": True}),
    ],
)
async def test_a_difference_that_meantime_allows_for_is_no_failure(name, fault):
    async with service(**fault) as (_, url):
        assert verdicts(await findings(probe_of(url, name))) == {name: "holds"}


async def test_the_checks_go_on_without_defaults_that_are_refused():
    async with service(setup_field_refused="turnCoverage") as (_, url):
        found = await findings(probe_of(url, "defaults", "history"))
    assert verdicts(found) == {"defaults": "fails", "history": "holds"}


async def test_the_named_settings_cure_the_failures():
    names = "notices", "history", "silent", "results"
    faults = {"client_content": "refused", "seeding_refused": True, "scheduling_refused": True}
    cures = {"text_channel": "realtime", "history_channel": "instructions", "scheduling": False}
    async with service(**faults) as (_, url):
        before = await findings(probe_of(url, *names))
        after = await findings(probe_of(url, *names, **cures))
    # The last is tried on the text channel that the first found to work.
    assert list(verdicts(before).values()) == ["fails", "fails", "fails", "holds"]
    assert verdicts(after) == {"notices": "holds", "history": "holds", "results": "holds"}


@pytest.mark.parametrize(
    ("name", "fault", "seen"),
    [
        ("results", {"empty_replies": 1}, "did not call the tool"),
        ("call_ids", {"resume": "mute"}, "did not answer"),
        ("call_ids", {"resume": "not_found"}, "1008"),
        ("results", {"connection_seconds": 0.7, "go_away_seconds": 0}, "1008"),
        ("speech_spares_non_blocking", {"up": without("realtimeInput")}, "no sign of having heard"),
    ],
)
async def test_a_check_that_could_not_be_made_is_inconclusive(name, fault, seen):
    async with service(**fault) as (_, url):
        finding = (await findings(probe_of(url, name)))[name]
    assert (finding.verdict, finding.setting) == ("inconclusive", None)
    assert seen in finding.seen


async def test_one_bad_conversation_is_not_a_failure():
    slips = iter([True])

    def once(message):
        forgets = "pineapple" in json.dumps(message) and next(slips, False)
        return replacing("pineapple", "a secret")(message) if forgets else [(0, message)]

    async with service(down=once) as (_, url):
        finding = (await findings(probe_of(url, "resume")))["resume"]
    assert finding.verdict == "inconclusive"
    assert "one of two attempts" in finding.seen


@pytest.mark.parametrize("name", ["defaults", "notices", "history"])
async def test_a_wrong_key_is_an_error_and_no_verdict(name):
    async with Emulator(Script.load(SCRIPT), api_key="another-key") as emulator:
        with pytest.raises(ModelError, match="API key"):
            await findings(probe_of(emulator.base_url, name))


@pytest.mark.parametrize("scheduling", [True, False])
async def test_turning_scheduling_off_spares_a_call_its_reconnect(scheduling):
    @tool(Risk.READ_SLOW)
    async def find_parcel() -> str:
        """Finds it."""
        return "at the depot"

    quirks, gemini = Quirks(scheduling_refused=True), {"scheduling": scheduling}
    async with call(find_parcel, script=Script.load(SCRIPT), quirks=quirks, gemini=gemini) as line:
        await line.turn("Please look up my parcel.")
    assert "Your parcel is at the depot." in line.said("agent")
    assert len(line.of(events.Reconnected)) == scheduling
