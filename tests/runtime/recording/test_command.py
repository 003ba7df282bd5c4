"""`meantime scenario`, and the files that people hand it."""

import asyncio
import codecs
import json
import shutil
from pathlib import Path

import looptime
import pytest
import yaml
from typer.testing import CliRunner

from meantime import Caller, ConfigError
from meantime.cli import app
from meantime.testing.scenarios.from_recording import convert
from tests.runtime.recording import shop
from tests.runtime.recording.support import KEY, incident, recorded, recording, say


def on_virtual_time(coroutine):
    with asyncio.Runner() as runner:
        looptime.patch_event_loop(runner.get_loop())
        return runner.run(coroutine)


async def record_the_incident():
    """Returns the handles that the service gave out."""
    async with recorded() as line:
        first = line.model
        line.conversation.send_audio(bytes(3200))
        await incident(line)
    assert shop.refunds == [20]
    updates = [m.get("sessionResumptionUpdate", {}) for m in (*first.sent, *line.model.sent)]
    return [update["newHandle"] for update in updates if "newHandle" in update]


@pytest.fixture(scope="module")
def kept():
    return {}


@pytest.fixture
def original(kept):
    """The bytes of one recording, which is made once."""
    if not kept:
        kept["handles"] = on_virtual_time(record_the_incident())
        kept["bytes"] = recording().read_bytes()
    return kept["bytes"]


def converted(data, **options):
    Path("call.jsonl").write_bytes(data)
    return convert(Path("call.jsonl"), **options)


@pytest.mark.slow
def test_an_incident_becomes_a_test_that_fails_when_the_tool_regresses(original, kept, run):
    text = original.decode()
    assert len(kept["handles"]) > 1
    assert not [secret for secret in (KEY, *kept["handles"]) if secret in text]
    assert '"inlineData"' in text and '"data"' not in text

    def meantime(*arguments):
        return asyncio.run(run(*arguments, PYTHONDONTWRITEBYTECODE="1"))

    Path("call.jsonl").write_bytes(original)
    agent = Path(shutil.copy(shop.__file__, "shop.py"))
    out = "tests/incident.scenario.yaml"
    made = meantime("scenario", "call.jsonl", "--agent", agent, "--out", out)
    assert (made.code, made.out) == (0, ""), made.err
    assert "Warning" not in made.err
    steps = yaml.safe_load(Path(out).read_text())["steps"]
    assert {"drop", "interrupt", "call"} <= {action for step in steps for action in step}
    passed = meantime("test", "tests")
    assert passed.code == 0, passed.out + passed.err
    assert "1 run, 0 failed" in passed.out

    agent.write_text(agent.read_text().replace("amount > 500", "amount > 5"))
    failed = meantime("test", "tests")
    assert failed.code == 1
    assert "did not receive refund: ok" in failed.out


def each_line(change):
    return lambda data: b"".join(change(line) + b"\n" for line in data.splitlines())


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(),
        each_line(lambda line: line + b" \n"),
        each_line(lambda line: json.dumps(json.loads(line), sort_keys=True).encode()),
        each_line(lambda line: line[:-1] + b',"added_later":1}'),
        lambda data: data + b'{"at":999,"kind":"added_later"}\n',
    ],
)
def test_a_resaved_recording_gives_the_same_scenario(original, resave):
    assert converted(resave(original)) == converted(original)


def with_line(number, line):
    def change(data):
        lines = data.splitlines()
        return b"\n".join([*lines[: number - 1], line, *lines[number - 1 :]])

    return change


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "does not begin as a recording does"),
        (lambda data: data.decode().encode("utf-16"), "UTF-8"),
        (lambda data: data.replace(b",", b",\n"), "one JSON object on each line"),
        (lambda data: data.partition(b"\n")[2], "its first line kept"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "version 2, and this"),
        (lambda data: data.replace(b'"caller":', b'"who":', 1), "line 1 is damaged.*caller"),
        (lambda data: data.partition(b"\n")[0], "Nobody said or did anything"),
        (lambda data: data + data, "another recording begins"),
        (with_line(3, b'{"at":0,"ki'), "line 3 is damaged"),
        (with_line(3, b"[" * 100_000), "line 3 is damaged"),
        (with_line(2, b'{"at":99,"kind":"idle"}'), "line 3 is damaged: its time is before"),
        (with_line(2, b'{"at":0,"kind":"sent","message":{"toolResponse":7}}'), "line 2 is damaged"),
        (with_line(2, b'{"at":0,"kind":"pressed","key":"x"}'), "does not fit a scenario"),
        (with_line(2, b'{"at":0,"kind":"typed","text":"a"}\n' * 501), "500 steps.*--until"),
    ],
)
def test_a_spoilt_recording_is_refused_with_the_cause(original, spoil, message):
    with pytest.raises(ConfigError, match=message):
        converted(spoil(original))


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_a_recording_cut_anywhere_gives_its_beginning_and_says_so(original, ending):
    whole = yaml.safe_load(converted(original).yaml)["steps"]
    for size in range(original.index(b'"kind":"spoke"') + 100, len(original) - 2, 1499):
        part = converted(original[:size] + ending)
        steps = yaml.safe_load(part.yaml)["steps"]
        assert steps[:-1] == whole[: len(steps) - 1]
        assert "breaks off" in part.warnings[0]


def test_until_and_results(original):
    part = converted(original, until=8, results=True)
    assert part.warnings == []
    expected = {"tool": "track", "status": "ok"}
    outcomes = yaml.safe_load(part.yaml)["expect"]["outcomes"]
    assert outcomes == [expected | {"result": {"place": "the depot"}}]
    assert yaml.safe_load(converted(original).yaml)["expect"]["outcomes"][0] == expected


def test_what_a_scenario_cannot_take_over_is_named():
    async def talk():
        async with recorded(caller=Caller("c-1", claims={"plan": "gold"})) as line:
            await say(line, "Refund 900 dollars.")
            await say(line, "Yes.")
            await line.model.call("track", {"order_id": "1"})
            running = await line.model.call("track", {"order_id": "2"})
            await asyncio.sleep(0.1)
            line.conversation.cancel(running)

    on_virtual_time(talk())
    warnings = " ".join(convert(recording()).warnings)
    for named in ("needed: plan", "cancel()", "side by side", "refund: failed"):
        assert named in warnings


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "Cannot read missing.jsonl"),
        (["call.jsonl", "--out", "call.jsonl"], "End the name"),
        (["call.jsonl", "--out", "mine.scenario.yaml"], "may hold your edits"),
        (["call.jsonl", "--agent", "missing.py:agent"], "no Python file"),
    ],
)
def test_the_command_refuses_and_loses_nothing(original, arguments, message):
    Path("call.jsonl").write_bytes(original)
    Path("mine.scenario.yaml").write_text("mine")
    result = CliRunner().invoke(app, ["scenario", *arguments])
    assert isinstance(result.exception, ConfigError) and message in str(result.exception)
    assert Path("mine.scenario.yaml").read_text() == "mine"
    assert Path("call.jsonl").read_bytes() == original


def test_standard_output_holds_the_scenario_alone(original):
    expected = converted(original).yaml
    result = CliRunner().invoke(app, ["scenario", "call.jsonl"])
    assert result.stdout == expected
    assert "names no agent" in result.stderr
