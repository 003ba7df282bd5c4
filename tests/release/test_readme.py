import asyncio
import re

import pytest

from meantime import events
from meantime.demo.shop import Shop
from tests.demo.address_changes import on_the_demo
from tests.release import manual


@pytest.mark.looptime
async def test_the_readmes_call_happens_as_it_is_shown(monkeypatch):
    readme = (manual.ROOT / "README.md").read_text(encoding="utf-8")
    request, _, repeat = re.findall(r"^Caller  (.*)", readme, re.MULTILINE)
    query, payments = Shop.query, []

    async def losing_the_reply(shop, sql, *values, **options):
        rows = await query(shop, sql, *values, **options)
        if "INTO refunds" in sql:
            payments.append(values)
            raise ConnectionResetError
        return rows

    monkeypatch.setattr(Shop, "query", losing_the_reply)
    async with on_the_demo() as line:
        await line.turn(request)
        line.conversation.press("1")
        await asyncio.sleep(1.2)
        line.model.drop()
        await asyncio.sleep(20)
        line.conversation.send_text(repeat)
        await asyncio.sleep(10)
        assert line.of(events.Reconnected) and len(payments) == 1
        assert line.said("agent") == re.findall(r"^Agent   (.*)", readme, re.MULTILINE)
