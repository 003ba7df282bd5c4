import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from meantime.migrate.rules import RULES
from tests.migrate.conftest import NEW, OLD, connect

PROGRAM = connect('{"proactivity": {}, "response_modalities": ["TEXT"]}', model=f'"{OLD}"')


def test_text_gives_the_place_the_reason_and_a_checklist(tree):
    tree.write(PROGRAM)
    result = tree.run()
    lines = result.stdout.splitlines()
    assert result.exit_code == 1
    assert lines[0] == f"app.py:7:47 old-model-id {OLD} is an old Live model [*]"
    assert PROGRAM.splitlines()[6][46:].startswith(OLD)
    assert (lines[1][:6], lines[2][:5]) == ("  Why:", "  Do:")
    assert {"  [ ] Supported settings: 2 findings", "  [x] Tool call ID matching"} <= set(lines)
    assert lines[-1].endswith("3 errors, 0 warnings. --fix handles the 2 marked [*].")
    assert Path("app.py").read_text() == PROGRAM


def test_the_checklist_does_not_tick_what_was_not_run(tree):
    tree.write(PROGRAM)
    assert "[-] Model id: not fully checked" in tree.run("--ignore", "old-model-id").stdout


def test_fix_reports_what_is_left(tree):
    tree.write(PROGRAM)
    result = tree.run("--fix")
    assert result.exit_code == 1
    assert result.stdout.endswith("Fixed 2 in 1 file. Left: 1 error, 0 warnings.\n")
    assert tree.run("--ignore", "text-modality").exit_code == 0


def test_json_and_sarif(tree):
    tree.put("my app.py", PROGRAM)
    (row,) = tree.findings("--select", "proactivity")
    assert row.pop("message").startswith("3.8 does not take proactivity. ")
    assert row == {
        "path": "my app.py",
        "line": 7,
        "rule": "proactivity",
        "severity": "error",
        "fixable": True,
    }
    (run,) = json.loads(tree.run("--format", "sarif").stdout)["runs"]
    first = run["results"][0]
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app.py"},
        "region": {"startLine": 7, "startColumn": 47},
    }


@pytest.mark.parametrize("option", ["--diff", "--format=text", "--format=json", "--format=sarif"])
def test_no_output_holds_a_secret(tree, option):
    tree.put(".env", f"ABOVE=hunter2\nMODEL={OLD} # hunter2\nBELOW=hunter2\n")
    tree.put("run.sh", f"up --env API_KEY=hunter2,M={OLD} --token hunter2 db://me:hunter2@host\n")
    tree.put("all.json", f'{{"dsn":"hunter2","model":"{OLD}"}}')
    tree.put("app.py", f'above = "hunter2"\nLive(api_key="hunter2", model="{OLD}")\n')
    tree.put("two.py", f'Live("AIzahunter2hunter2", "{OLD}")\n')
    tree.put("bad.py", 'from google import genai\nkey = "hunter2" (((\n')
    result = tree.run(option)
    assert result.output.count(OLD) == 5
    assert "hunter2" not in result.output


def test_a_diff_of_python_masks_every_string_and_comment_whatever_its_name(tree):
    code = (
        f'run(os.getenv("MODEL", "{OLD}"), pw="hunter2", auth=("me", b"hunter2"))  # hunter2\n'
        f'if pw == "hunter2": run({{"pw": f"hunter2{{x}}", "model": "{OLD}"}})\n'
        f'env = """\nMODEL={OLD} PASS=hunter2\n"""\n'
    )
    cells = [
        {"cell_type": "code", "source": source, "outputs": ["hunter2"]}
        for source in (code, f"!run {OLD} --pw hunter2")
    ]
    tree.write(code, demo_ipynb=json.dumps({"cells": cells}))
    shown = tree.run("--diff").output
    assert "hunter2" not in shown
    assert shown.count(NEW) == 7
    assert f'+run(os.getenv("MODEL", "{NEW}"), pw="***", auth=("***", b"***"))  # ***' in shown


def test_ignore_comments_stop_the_finding_and_its_fix(tree):
    code = f'''
        a = "{OLD}"  # meantime: ignore
        b = "{OLD}"  # noqa: E501  # meantime: ignore[proactivity, old-model-id]
        c = "{OLD}"  # !
        d = "{OLD}"  # meantime: ignore[proactivity]  # !
        # meantime: ignore[old-model-id]
        e = """
        {OLD}
        """
        '''
    tree.expect("old-model-id", code, a_env=f"# meantime: ignore\nA={OLD}\nB={OLD} # !\n")
    assert tree.fixed("old-model-id").count(OLD) == 3


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["--select", "proactive"], "proactivity"),
        (["--select", ""], "rule"),
        (["missing"], "does not exist"),
        (["--diff", "--format", "json"], "--diff"),
    ],
)
def test_a_mistake_in_the_command_exits_with_2(tree, arguments, hint):
    result = tree.run(*arguments)
    assert result.exit_code == 2
    assert hint in result.stderr


def test_a_large_tree_shows_progress(tree):
    for number in range(1000):
        tree.put(f"lib/m{number}.py", "voice = None")
    tree.write(PROGRAM)
    result = tree.run("--format", "json")
    assert "Reading: 0 of 1,001 files" in result.stderr
    assert {row["path"] for row in json.loads(result.stdout)} == {"app.py"}


@pytest.mark.slow
def test_without_the_extra_one_line_says_what_to_install(tmp_path):
    code = "import sys; sys.modules['libcst'] = None; from meantime.cli import main; main()"
    command = [sys.executable, "-c", code, "migrate"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert "meantime[migrate]" in line


def test_the_manual_lists_every_rule_with_its_severity():
    page = (Path(__file__).parents[2] / "docs" / "connect" / "migrate.md").read_text()
    listed = re.findall(r"^\| `([a-z-]+)` \| (error|warning) \|", page, re.MULTILINE)
    assert dict(listed) == {name: rule.severity for name, rule in RULES.items()}
