import ast

import pytest

from tests.release import manual

EXAMPLE = manual.ROOT / "examples" / "retail"
TUTORIAL = manual.ROOT / "docs" / "tutorial.md"


def test_the_tutorials_blocks_add_up_to_the_example():
    _, *example = ast.parse((EXAMPLE / "agent.py").read_text()).body
    built = ast.parse("".join(manual.python_blocks(TUTORIAL))).body
    assert list(map(ast.unparse, built)) == list(map(ast.unparse, example))
    assert (EXAMPLE / "return.scenario.yaml").read_text() in TUTORIAL.read_text()


def test_the_agent_is_short_and_uses_only_public_names():
    source = (EXAMPLE / "agent.py").read_text()
    assert len(source.splitlines()) < 250
    nodes = list(ast.walk(ast.parse(source)))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert modules == {"typing", "shop", "meantime"}
    assert not [n.attr for n in nodes if isinstance(n, ast.Attribute) and n.attr.startswith("_")]


@pytest.mark.slow
async def test_it_passes_its_check_with_no_warning(run):
    result = await run("check", EXAMPLE / "agent.py")
    assert result.code == 0 and "Warning" not in result.out + result.err


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_its_scenarios_pass_their_storms(run):
    result = await run("test", EXAMPLE, "--faults")
    assert result.code == 0, result.out + result.err
