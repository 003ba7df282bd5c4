"""Which files are read, and what a fix preserves."""

import json
import os
from pathlib import Path

import pytest

from meantime.migrate import files
from meantime.migrate.run import Run
from tests.migrate.conftest import NEW, OLD, connect

BEFORE = f"""\
config = {{
    "system_instruction": "Café",  # thé
    "proactivity": {{}},
    "tools": [{{"function_declarations": [{{
        "name": "é",
    }}]}}],
}}
live = "é", client.aio.live.connect(model="{OLD}", config=config)"""
AFTER = (
    BEFORE.replace(OLD, NEW)
    .replace('    "proactivity": {},\n', "")
    .replace('"é",\n', '"é",\n        "behavior": "BLOCKING",\n')
)


@pytest.mark.parametrize(
    ("header", "encoding", "newline"),
    [
        ("", "utf-8", "\n"),
        ("", "utf-8-sig", "\r\n"),
        ("", "utf-8", "\r"),
        ("# coding: latin-1\n", "latin-1", "\n"),
        ("", "cp1252", "\r\n"),
        ("\x0c\n# \u2028\n", "utf-8", "\n"),
    ],
)
def test_python_keeps_its_encoding_line_ends_and_mode(tree, header, encoding, newline):
    def saved(text):
        return (header + text).replace("\n", newline).encode(encoding)

    tree.put("app.py", saved(BEFORE))
    Path("app.py").chmod(0o751)
    tree.run("--fix")
    assert Path("app.py").read_bytes() == saved(AFTER)
    assert Path("app.py").stat().st_mode & 0o777 == 0o751
    assert [path.name for path in Path().iterdir()] == ["app.py"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-32-le"])
def test_settings_keep_their_encoding_and_byte_order_mark(tree, encoding):
    text = "\ufeffNAME=é\r\nMODEL={}\r\n"
    tree.put(".env", text.format(OLD).encode(encoding))
    tree.run("--fix")
    assert Path(".env").read_bytes() == text.format(NEW).encode(encoding)


def test_a_file_that_would_not_be_written_back_exactly_is_only_reported(tree):
    data = f"\ufeffMODEL={OLD}".encode("utf-16-be")
    tree.put(".env", data)
    assert [row["fixable"] for row in tree.findings("--fix")] == [False]
    assert Path(".env").read_bytes() == data


@pytest.mark.parametrize("options", [{"indent": 1}, {"indent": 2, "ensure_ascii": False}, {}])
@pytest.mark.parametrize("as_lines", [True, False])
def test_a_notebook_is_fixed_in_place(tree, options, as_lines):
    def notebook(code, model):
        first, second = code.split("\nlive")
        sources = [f"!pip install x\n%env MODEL={model}\n# 🎙", first, f"live{second}", "%%bash\n("]
        cells = [
            {
                "source": source.splitlines(keepends=True) if as_lines else source,
                "cell_type": "code",
                "outputs": [{"source": OLD, "text": [OLD]}],
            }
            for source in sources
        ]
        return json.dumps({"cells": [{"cell_type": "markdown", "source": OLD}, *cells]}, **options)

    tree.put("demo.ipynb", notebook(BEFORE, OLD))
    (row,) = tree.findings("--select", "proactivity")
    assert "proactivity" in Path("demo.ipynb").read_text().splitlines()[row["line"] - 1]
    tree.run("--fix")
    assert Path("demo.ipynb").read_text() == notebook(AFTER, NEW)


def test_syntax_newer_than_the_running_python_is_read(tree):
    before = 'type Id = str\ndef first[T](x: T): return f"{x["a"]}"\nc = {"proactivity": 1}  # !'
    tree.expect("proactivity", connect("c", before=before))


def test_the_program_is_never_run(tree):
    tree.write(connect("CONFIG", before="from trap import CONFIG"), trap_py='open("ran", "w")')
    assert tree.run("--fix").exit_code == 0
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("bad.py", "def f(:", "Not valid Python"),
        ("bad.py", "x = '\\N{nothing}' b''", "Not valid Python"),
        ("bad.py", "x = " + "[" * 50_000, "brackets deep"),
        ("bad.py", "x = f'{" + "(" * 50_000 + "}'", "brackets deep"),
        ("bad.py", "x = " + "-" * 50_000 + "1", "A chain"),
        ("bad.py", "x = " + "lambda a, b: " * 50_000 + "1", "A chain"),
        ("bad.py", "x = 1\n" * 200_000, "1 MiB"),
        ("bad.py", "# coding: nothing", "encoding"),
        ("bad.ipynb", "[" * 50_000, "Not a notebook"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_is_reported_and_the_rest_go_on(tree, name, text, reason):
    tree.put(name, f"{text}\nfrom google import genai\nimport app\n")
    tree.write(f'MODEL = "{OLD}"\n')
    (row,) = tree.findings("--fix")
    assert (row["path"], row["rule"]) == (name, "unreadable-file")
    assert reason in row["message"]
    assert NEW in Path("app.py").read_text()


def test_a_file_that_does_not_parse_is_reported_though_nothing_is_about_live(tree):
    tree.write("x = 1\ndef f(:\n", cut_ipynb="{", newer_py="type Id = str", fine_py='"\\d"')
    tree.put("deep.py", "x = " + "-" * 50_000 + "1")
    found = [(row["path"], row["rule"]) for row in tree.findings("--fix")]
    assert found == [(name, "unreadable-file") for name in ("app.py", "cut.ipynb", "deep.py")]
    assert tree.run().exit_code == 1
    assert tree.run("--ignore", "unreadable-file").exit_code == 0


def test_a_long_prompt_in_adjacent_strings_is_within_the_limits(tree):
    prompt = "(\n" + '"Be kind. "\n' * 900 + '"Think step by step."  # !\n)'
    tree.expect("prompt-thinking-hack", connect(f'{{"system_instruction": {prompt}}}'))


def test_gitignore_virtual_environments_links_and_exclude(tree):
    skipped = [
        "build/a.py",
        "app/b.gen.py",
        "app/.env",
        "env/c.py",
        "old/d.py",
        "node_modules/e.js",
    ]
    for name in [*skipped, "app/keep.gen.py", "app/main.py"]:
        tree.put(name, f'm = "{OLD}"\n')
    tree.put(".git/HEAD", "")
    tree.put(".gitignore", "\ufeffbuild/\r\n*.gen.py\n.env\n!\n")
    tree.put("app/.gitignore", "!keep.gen.py\n")
    tree.put("env/pyvenv.cfg", "")
    Path("app/link.py").symlink_to("../build/a.py")
    Path("app/loop").symlink_to("..")

    def paths(*arguments):
        return [row["path"] for row in tree.findings(*arguments)]

    assert paths("--exclude", "old/") == paths("app") == ["app/keep.gen.py", "app/main.py"]
    assert paths("app/.env", "build") == ["app/.env", "build/a.py"]
    assert "git ignores them: app/.env" in tree.run().stdout


def test_an_imported_file_that_was_not_named_is_read_but_not_changed(tree):
    settings = 'CONFIG = {"proactivity": 1}\n'
    tree.write(connect("CONFIG", before="from settings import CONFIG"), settings_py=settings)
    assert "imported files: settings.py" in tree.run("--fix", "app.py").stdout
    assert Path("settings.py").read_text() == settings


def test_a_failed_write_leaves_the_file_whole(tree, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    tree.write(BEFORE)
    result = tree.run("--fix")
    assert result.exit_code == 2
    assert "app.py was not fixed. No space left" in result.stderr
    assert "old-model-id" in result.stdout
    assert [path.read_text() for path in Path().iterdir()] == [BEFORE]


def test_a_read_only_file_is_not_replaced(tree):
    tree.write(BEFORE)
    Path("app.py").chmod(0o444)
    assert "read-only" in tree.run("--fix").stderr
    assert Path("app.py").read_text() == BEFORE


def test_a_file_edited_during_the_run_is_not_overwritten(tree):
    tree.write(BEFORE)
    run = Run([Path()], rules=["old-model-id"])
    run.fix()
    tree.write("edited = True")
    assert len(run.write()) == 1
    assert Path("app.py").read_text() == "edited = True"


def test_an_oversized_program_is_reported_and_oversized_data_is_not(tree, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    tree.write("x = 1234567890", data_json="[1234567890]")
    assert [row["path"] for row in tree.findings()] == ["app.py"]


def test_gits_own_exclude_file_is_respected(tree):
    tree.put(".git/info/exclude", "/sub/mine.yaml\n")
    tree.write(sub__mine_yaml=f"model: {OLD}", sub__ours_yaml=f"model: {OLD}")
    for folder in (".", "sub"):
        assert [row["path"] for row in tree.findings(folder)] == ["sub/ours.yaml"]
