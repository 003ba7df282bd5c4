"""`--diff` against real git."""

import base64
import json
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from tests.migrate.conftest import NEW, OLD
from tests.migrate.test_files import BEFORE

PLAIN = f'import os\nMODEL = "{OLD}"\nprint(MODEL)\n'
CELLS = {"cells": [{"cell_type": "code", "source": BEFORE.splitlines(keepends=True)}]}
SAVED = {
    "plain.py": PLAIN.encode(),
    "crlf.py": PLAIN.replace("\n", "\r\n").encode(),
    "cr.py": PLAIN.replace("\n", "\r").encode(),
    "cut.py": f'MODEL = "{OLD}"'.encode(),
    "cut after.py": PLAIN.rstrip().encode(),
    "bom.py": PLAIN.encode("utf-8-sig"),
    "far/bom.py": f"\n\n{PLAIN}".encode("utf-8-sig"),
    "far/two.py": (PLAIN + "pass\n" * 9 + PLAIN).encode(),
    "latin.py": f"# coding: latin-1\n{BEFORE}".encode("latin-1"),
    "far/windows.py": BEFORE.replace("\n", "\r\n").encode("utf-8-sig"),
    'my café/a "b"\t\\.py': PLAIN.encode(),
    "my café/голос.py": BEFORE.encode(),
    "lines.ipynb": json.dumps(CELLS, indent=1).encode(),
    "one.ipynb": json.dumps(CELLS | {"image": "A" * 100_000}).encode(),
    "wide.env": f"KEY=é\r\nMODEL={OLD}\r\n".encode("utf-16"),
    "far/.env": f"KEY=a\nMODEL={OLD}\nPASS=b".encode(),
}


def git(*arguments, patch=None, cwd=None):
    quiet = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PATH": os.environ["PATH"],
    }
    done = subprocess.run(["git", *arguments], input=patch, cwd=cwd, env=quiet, capture_output=True)
    assert done.returncode == 0, done.stderr


def contents(top):
    return {name: (top / name).read_bytes() for name in SAVED}


@pytest.mark.parametrize(
    ("repository", "folder", "path", "applied_in"),
    [
        (True, ".", ".", "."),
        pytest.param(False, ".", ".", ".", marks=pytest.mark.slow),
        (True, "far", ".", "far"),
        pytest.param(True, "far", "..", ".", marks=pytest.mark.slow),
    ],
)
def test_applying_gives_the_bytes_that_fix_gives(
    tree, monkeypatch, repository, folder, path, applied_in
):
    top = Path.cwd()
    if repository:
        git("init")
    for name, data in SAVED.items():
        tree.put(name, data)
    monkeypatch.chdir(folder)
    result = tree.run("--diff", path)
    assert (result.exit_code, contents(top)) == (1, SAVED)
    assert (f"Run git apply in {top}:" in result.stderr) == (folder != applied_in)
    tree.run("--fix", path)
    fixed = contents(top)
    changed = {name for name in SAVED if fixed[name] != SAVED[name]}
    assert changed == {name for name in SAVED if Path(name).is_relative_to(applied_in)}
    for name, data in SAVED.items():
        (top / name).write_bytes(data)
    git("apply", patch=result.stdout_bytes, cwd=top / applied_in)
    assert contents(top) == fixed


@pytest.mark.slow
def test_the_patch_survives_a_pipe_in_any_locale(tree):
    for name, data in SAVED.items():
        tree.put(name, data)
    command = [sys.executable, "-m", "meantime", "migrate", "--diff"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True
    )
    assert done.stdout == tree.run("--diff").stdout_bytes
    git("apply", patch=done.stdout)
    assert tree.run("--diff").exit_code == 0


def test_harmless_lines_make_an_ordinary_hunk(tree):
    tree.write(PLAIN)
    assert tree.run("--diff").stdout == (
        "diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -1,3 +1,3 @@\n"
        f' import os\n-MODEL = "{OLD}"\n+MODEL = "{NEW}"\n print(MODEL)\n'
    )


def test_the_binary_form_holds_no_secret_once_unpacked(tree):
    tree.put(".env", f"ABOVE=hunter2\nMODEL={OLD}\nBELOW=hunter2\n")
    tree.put("run.sh", f"up {OLD} hunter2 {OLD}\n")
    shown = tree.run("--diff").stdout
    assert f"# -MODEL={OLD}\n# +MODEL={NEW}\n" in shown
    bodies = re.findall(r"^delta \d+\n(.*?)\n\n", shown, re.MULTILINE | re.DOTALL)
    assert len(bodies) == 2
    for body in bodies:
        delta = zlib.decompress(b"".join(base64.b85decode(row[1:]) for row in body.split("\n")))
        assert b"live" in delta
        assert b"hunter" not in delta
