import json
import re

import pytest

pytestmark = pytest.mark.slow

SHOP = '''
from meantime import Agent, Context, Risk, Stage, tool

@tool(Risk.READ_FAST)
async def begin(ctx: Context) -> None:
    """Go on."""
    ctx.enter_stage("orders")

@tool(Risk.READ_FAST)
async def bye(ctx: Context) -> None:
    """Hang up."""

agent = Agent("Help.", tools=[bye], stages=[
    Stage("welcome", "Greet.", [begin]), Stage("orders", "Help."), Stage("survey", "Ask."),
])
'''


async def test_check_prints_the_stages_and_names_one_that_no_call_can_reach(run, tmp_path):
    shop = tmp_path / "shop.py"
    shop.write_text(SHOP)
    done = await run("check", "shop.py")
    assert re.search(r"welcome +bye, begin +orders", done.out)
    assert re.findall(r"Warning: .*enter_stage\('(\w+)'\)", done.out) == ["survey"]

    shop.write_text(SHOP.replace('stage("orders")', 'stage("sur" + ctx.state["x"])'))
    report = json.loads((await run("check", "shop.py", "--format", "json")).out)
    assert (report["stages"][0]["leads_to"], report["warnings"]) == ([None], [])

    shop.write_text(SHOP.replace('stage("orders")', 'stage("order")'))
    done = await run("check", "shop.py")
    assert done.code == 1 and "begin enters 'order', which is no stage" in done.err


async def test_the_demo_takes_a_keyed_pin_in_the_terminal(run):
    done = await run("call", stdin="I am customer 7\n/press 9*\n24 68\n")
    assert re.search(r"agent +Please key in.*\n.*keypad +entered", done.out)
    assert "Thank you, Sam Sample" in done.out and "2468" not in done.out
