import asyncio
import json

import pytest

from meantime import ConfigError, Gemini
from meantime.emulator import Emulator, Quirks, Script
from meantime.probe.run import Probe
from tests.probe.support import SCRIPT


@pytest.fixture
async def emulator():
    async with Emulator(Script.load(SCRIPT), speed=10) as running:
        yield running


@pytest.fixture
def probe(run, emulator):
    def probe(*arguments, key="dummy-key", **options):
        url = emulator.base_url
        return run("probe", *arguments, GEMINI_API_KEY=key, GOOGLE_GEMINI_BASE_URL=url, **options)

    return probe


async def assert_nothing_was_dialled(emulator):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(emulator.session(), 0.01)


async def test_it_refuses_without_credentials(probe, emulator):
    result = await probe("--yes", key="")
    assert (result.code, result.out) == (1, "")
    assert "Set GEMINI_API_KEY" in result.err
    await assert_nothing_was_dialled(emulator)


async def test_it_shows_the_bound_and_dials_nothing_without_consent(probe, emulator):
    result = await probe("--max-dollars", "0.3", stdin="")
    assert result.code == 1
    assert "at most $0.30 at list prices" in result.err
    assert "pass --yes" in result.err
    await assert_nothing_was_dialled(emulator)


async def test_json_is_alone_on_standard_output(probe):
    result = await probe("--only", "results", "--format", "json", stdin="y\n")
    report = json.loads(result.out)
    assert [(c["name"], c["verdict"]) for c in report["checks"]] == [("results", "holds")]
    assert report["emulator"] is True
    assert 0 < report["estimated_dollars"] < report["max_dollars"]
    assert result.code == 0
    assert "dummy-key" not in result.out + result.err


@pytest.mark.slow
async def test_it_uses_the_agents_settings_and_names_the_one_to_change(probe, emulator, tmp_path):
    emulator.quirks = Quirks(client_content="refused")
    (tmp_path / "shop.py").write_text(
        "from meantime import Agent, Gemini\n"
        "agent = Agent('Help.', model=Gemini(text_channel='client_content', resumption=False))\n"
    )
    result = await probe("shop.py", "--yes", "--only", "notices", "--only", "resume")
    assert result.code == 1
    assert 'Setting to change: Gemini(text_channel="realtime")' in result.out
    assert "its settings: resume." in result.out
    assert "says nothing about the real service" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"only": ["notice"]}, "Did you mean notices"),
        ({"only": ["resume"]}, "nothing relies on resume"),
        ({"max_dollars": float("nan")}, "positive number"),
        ({"max_dollars": 0}, "positive number"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ConfigError, match=message):
        Probe(Gemini(resumption=False), **{"max_dollars": 1} | arguments)
