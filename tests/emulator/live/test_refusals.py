"""What the service refuses, with its close codes, and near misses that it accepts."""

import pytest

from meantime.emulator import Emulator, Quirks
from tests.emulator.peer import (
    ALPHA,
    DEVELOPER,
    MANUAL,
    THINKING,
    V25,
    V31,
    V38,
    VERTEX,
    audio,
    dial,
    order,
    result,
    setup,
    typed,
)

pytestmark = pytest.mark.looptime

SEEDING = {"historyConfig": {"initialHistoryInClientContent": True}}
START, END = ({"realtimeInput": {name: {}}} for name in ("activityStart", "activityEnd"))
PAUSE = {"realtimeInput": {"audioStreamEnd": True}}
PDF = [{"inlineData": {"mimeType": "application/pdf", "data": ""}}]
BLOCKING = [{"functionDeclarations": [{"name": "pay", "behavior": "BLOCKING"}]}]


def config(model=V38, **fields):
    return setup(model, generationConfig=fields)


def thinking(model, **fields):
    return config(model, thinkingConfig=fields)


def voice(name):
    return config(speechConfig={"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": name}}})


def function(name="f", **properties):
    parameters = {"type": "OBJECT", "properties": properties}
    return setup(tools=[{"functionDeclarations": [{"name": name, "parameters": parameters}]}])


def history(**part):
    return {"clientContent": {"turns": [{"role": "user", "parts": [part]}]}}


def recording(rate):
    return history(inlineData={"mimeType": f"audio/pcm;rate={rate}", "data": "AAAA"})


async def outcome(first, *later, path=DEVELOPER, headers=None, **options):
    async with (
        Emulator(**options) as emulator,
        dial(emulator, path, additional_headers=headers) as peer,
    ):
        await peer.send(first)
        if later:
            await peer.until("setupComplete")
        for message in later:
            await peer.send(message)
        return await peer.close_frame()


def case(code, phrase, *messages, **options):
    return pytest.param(code, phrase, messages, options, id=phrase)


@pytest.mark.parametrize(
    ("code", "phrase", "messages", "options"),
    [
        case(1007, "Invalid JSON", "{"),
        case(1007, "Invalid JSON", b"\xff"),
        case(1007, "Invalid JSON", "[" * 100_000),
        case(1007, "too deep", "[" * 150 + "]" * 150),
        case(1007, "Invalid value", "[]"),
        case(1007, "one kind", setup(), {}),
        case(1007, "one kind", setup(), typed("a") | PAUSE),
        case(1007, "must be setup", typed("hi")),
        case(1007, "only once", setup(), setup()),
        case(1007, 'Unknown name "colour"', setup(colour=1)),
        case(1007, 'Unknown name "éé', setup(**{"é" * 200: 1})),
        case(1007, 'Unknown name "responseModalities"', setup(responseModalities=["AUDIO"])),
        case(1007, 'Unknown name "pcm"', setup(), {"realtimeInput": {"pcm": ""}}),
        case(1008, "is not found for API version v1beta", setup("models/gemini-2.5-flash")),
        case(1008, "is not found", setup("models/gemini-3.8-live-typo")),
        case(1008, "is not found", setup("gemini-3.8-live")),
        case(1008, "is not found", setup("models/gemini-live-2.5-flash")),
        case(1008, "was not found", setup(f"projects/p/locations/global/{V38}"), path=VERTEX),
        case(1008, "session not found", setup(sessionResumption={"handle": "old"})),
        case(1007, "API key not valid", setup(), api_key="right"),
        case(1007, "API key not valid", setup(), api_key="right", headers={"x-goog-api-key": "no"}),
        case(1008, "credentials", setup(), api_key="right", path=VERTEX),
        *(case(1007, "(TEXT)", config(m, responseModalities=["TEXT"])) for m in (V25, V31, V38)),
        case(1007, "LOW is not supported", thinking(V38, thinkingLevel="LOW")),
        case(1007, "LOW is not supported", thinking(V25, thinkingLevel="LOW")),
        case(1007, "must be specified", thinking(THINKING)),
        case(1007, "MINIMAL is not supported", thinking(THINKING, thinkingLevel="MINIMAL")),
        case(1007, "budget", thinking(THINKING, thinkingLevel="LOW", thinkingBudget=5)),
        case(1007, "BLOCKING", setup(THINKING, tools=BLOCKING)),
        case(1007, "BLOCKING", thinking("models/gemini-4-live", thinkingLevel="HIGH")),
        case(1007, "AffectiveDialog", config(V31, enableAffectiveDialog=True)),
        case(1007, "invalid argument", config(enableAffectiveDialog=True), typed("hi")),
        case(1007, '"proactivity"', setup(V25, proactivity={"proactiveAudio": True})),
        case(1007, "proactive audio", setup(proactivity={"proactiveAudio": False}), path=ALPHA),
        case(1007, "Code execution", setup(V25, tools=[{"codeExecution": {}}])),
        case(1007, "'kore' is not available", voice("kore")),
        case(1008, "'alloy' is not available", voice("alloy"), path=VERTEX),
        case(1008, "stopSequences", config(stopSequences=["x"]), path=VERTEX),
        case(1008, "googleSearch", setup(tools=[*BLOCKING, {"googleSearch": {}}]), path=VERTEX),
        case(1007, "explicitVadSignal", setup(explicitVadSignal=True)),
        case(1007, "transparent", setup(sessionResumption={"transparent": True})),
        case(
            1007,
            "customVocabulary",
            setup(inputAudioTranscription={"customVocabulary": ["a"] * 1001}),
        ),
        *(case(1007, "function name", function(name)) for name in ("1st", "a b", "x" * 129, "")),
        case(1007, "parameter name", function(**{"a-b": {"type": "STRING"}})),
        *(
            case(1007, f'Unknown name "{keyword}"', function(a={"items": {keyword: {}}}))
            for keyword in ("$ref", "oneOf", "const", "additionalProperties", "prefixItems")
        ),
        case(1007, "enum[0]", function(a={"type": "INTEGER", "enum": [1]})),
        case(1007, "(Type)", function(a={"type": ["STRING", "NULL"]})),
        case(1007, "role", setup(), typed("hi", role=None)),
        case(1007, "role", setup(), typed("hi", role="system")),
        case(1007, "control character", setup(), typed("a\x00b")),
        case(1007, "Invalid JSON", setup(), typed("\ud800")),
        case(1007, "function parts", setup(V25), history(functionCall={"name": "f"})),
        case(1007, "audio", setup(V25), recording(16000)),
        case(1008, "16 kHz", setup(**SEEDING), recording(24000)),
        case(1007, "seeded", setup(**SEEDING), typed("hi"), quirks=Quirks(seeding_refused=True)),
        case(
            1007, "only for seeding", setup(), typed("hi"), quirks=Quirks(client_content="refused")
        ),
        case(1007, "Activity markers", setup(), START),
        case(1007, "Activity markers", setup(), END),
        case(1007, "audioStreamEnd", setup(**MANUAL), PAUSE),
        case(1007, "Precondition check failed", setup(**MANUAL), START, END),
        case(1007, "mediaChunks", setup(V31), {"realtimeInput": {"mediaChunks": []}}),
        case(1007, "(bytes)", setup(), {"realtimeInput": {"audio": {"data": "not base64!"}}}),
        case(1007, "audio/mp3", setup(), {"realtimeInput": {"audio": {"mimeType": "audio/mp3"}}}),
        case(
            1007, "scheduling is not supported", setup(THINKING), result("1", scheduling="SILENT")
        ),
        case(1007, "INTERRUPTED", setup(), result("1", scheduling="INTERRUPTED")),
        case(1007, "willContinue", setup(), result("1", willContinue=True), path=VERTEX),
        case(1007, "results in one", setup(), {"toolResponse": {"functionResponses": [{}] * 1025}}),
        case(1007, "(object)", setup(), result("1", [])),
        case(1007, "application/pdf", setup(), result("1", parts=PDF)),
        case(1007, "no open call", setup(), result("1"), quirks=Quirks(stray_result="refused")),
    ],
)
async def test_refused(code, phrase, messages, options):
    closed = await outcome(*messages, **options)
    assert closed is not None
    assert closed[0] == code
    assert phrase in closed[1]


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        ([setup()], {"api_key": "right", "headers": {"X-Goog-Api-Key": "right"}}),
        ([setup()], {"api_key": "right", "path": f"{DEVELOPER}?key=right"}),
        ([setup()], {"api_key": "t", "path": VERTEX, "headers": {"Authorization": "Bearer t"}}),
        ([setup("models/gemini-4-live"), result("1", scheduling="SILENT")], {}),
        ([setup("models/gemini-3.10-flash-live-preview")], {}),
        ([setup("publishers/google/models/gemini-live-2.5-flash-native-audio")], {"path": VERTEX}),
        ([thinking(V31, thinkingLevel="MINIMAL")], {}),
        ([thinking(V25, thinkingBudget=0)], {}),
        ([config(enableAffectiveDialog=True)], {}),
        ([config(V25, enableAffectiveDialog=True), typed("hi")], {}),
        ([setup(proactivity={"proactiveAudio": True})], {"path": ALPHA}),
        ([voice("Kore")], {}),
        ([function("a.b:c-d", oneOf={"type": "STRING", "nullable": True, "default": None})], {}),
        ([setup(**SEEDING), recording(16000), history(functionCall={"name": "f"})], {}),
        ([setup(**SEEDING), typed("hi")], {"quirks": Quirks(client_content="refused")}),
        ([setup(**MANUAL), START, audio(0.02), END], {}),
        ([setup(), typed("two\nlines\t"), PAUSE, result("1", willContinue=True)], {}),
    ],
)
async def test_accepted(messages, options):
    assert await outcome(*messages, **options) is None


async def test_sending_before_setup_is_complete_closes_the_socket():
    async with Emulator() as emulator, dial(emulator) as peer:
        await peer.send(setup())
        await peer.send(typed("too soon"))
        code, reason = await peer.close_frame()
    assert code == 1007
    assert "setupComplete" in reason


async def test_setup_can_be_made_to_hang():
    async with Emulator(quirks=Quirks(setup_completes=False)) as emulator, dial(emulator) as peer:
        assert order(await peer.exchange(setup())) == []
        assert (await emulator.session()).setup["model"] == V38
