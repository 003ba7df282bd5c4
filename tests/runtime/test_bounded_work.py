"""What a caller types and a tool returns is read for figures only as far as a check needs."""

import asyncio

import pytest

from meantime import Risk, tool
from meantime.language.values import tokens
from tests.harness import call
from tests.support.writes import Bank, propose

pytestmark = pytest.mark.looptime

DATES = " ".join(f"{2020 + n % 9}-{n % 12 + 1:02}-{n % 28 + 1:02}" for n in range(1_800))


@tool(Risk.READ_SLOW, timeout=600)
async def look_up(seconds: int, rows: int):
    await asyncio.sleep(seconds)
    return [{"id": f"SKU-{48213 + n}", "price": 24.5 + n, "due": "2027-03-14"} for n in range(rows)]


@pytest.fixture
def read(monkeypatch):
    """The length of each text that is read for figures, which all begins with its tokens."""
    lengths, real = [], tokens.Tokens.__init__

    def counted(self, text, *args, **kwargs):
        lengths.append(len(text))
        real(self, text, *args, **kwargs)

    monkeypatch.setattr(tokens.Tokens, "__init__", counted)
    return lengths


async def test_a_result_is_not_read_until_a_figure_must_be_checked(read):
    async with call(look_up) as line:
        assert len((await line.ask("look_up", seconds=0, rows=30))["result"]) == 30
        await line.model.say("The first is 24.50.", seconds=0.1)
        await asyncio.sleep(1)
        assert sum(read) < 100


@pytest.mark.parametrize(
    ("meanwhile", "most"), [("idle", 200), ("proposal", 2_000), ("read", 3_000)]
)
@pytest.mark.slow
async def test_long_turns_of_dates_are_read_only_in_part(read, meanwhile, most):
    async with call(look_up, Bank().tool()) as line:
        if meanwhile == "proposal":
            await propose(line)
        elif meanwhile == "read":
            await line.model.call("look_up", {"seconds": 500, "rows": 1})
        for turn in range(10):
            read.clear()
            line.conversation.send_text(f"{turn}{DATES}")
            await asyncio.sleep(0.1)
            await line.model.say(f"Is that March {turn + 11}, 2031?", seconds=0.1)
            await asyncio.sleep(0.5)
            assert sum(read) < most
        assert read or meanwhile != "read"
