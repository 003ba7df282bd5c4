"""The fixes as a patch for `git apply` that gives no secret away.

A hunk must quote its lines and their neighbours whole. Any value there could be a secret whatever
its name, so a hunk is written only if all of it is known to be harmless. Otherwise the change goes
in git's binary form, which refers to the old bytes by position, under a masked copy for the reader.
"""

import difflib
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

from meantime.migrate import files, git_delta, ids
from meantime.migrate.analysis.python_file import TOKEN
from meantime.migrate.notebook import Notebook
from meantime.migrate.report import printable
from meantime.migrate.source import NEWLINE, Source

_MASK = "***"
_LONG_LINE = 500
# A line that sets one value, which is the model id.
_ONE_SETTING = re.compile(
    r"\s*(?:(?:export|ENV|ARG|set|%env|-) +)?(?:[\"']?[\w.$:-]{1,80}[\"']?\s*[=: ]\s*)?[\"']?"
    r"(?:\$\{\w+:?[-=])?(?:models/|google/)?gemini-[\w.-]+\}?[\"']?[,;]?\s*\\?"
)
_HARMLESS = re.compile(
    r"(?:models/|google/)?gemini-[\w.-]+|(?:NON_)?BLOCKING|INTERRUPT(?:ED)?|WHEN_IDLE|SILENT"
    r"|AUDIO|TEXT|id|name|user|model|(?:audio|image)/\w+(?:;rate=\d+)?|"
)
_WORD = re.compile(r"[A-Za-z_]\w{0,60}")
_BEFORE_KEY = re.compile(r"(?:[{,]|[\r\n])\s*$")
# A subscript, the name of an environment variable, or the name of a tool.
_BEFORE_NAME = re.compile(r"(?:[\w\]]\[|(?:getenv|\.get)\(|\bname[\"']?\s*[=:])\s*$")


def root(paths: Sequence[Path]) -> Path:
    """The folder that the patch's paths start from. Git takes them from a repository's top."""
    top = files.repository_of(Path.cwd()) or Path.cwd()
    if all(path.is_relative_to(top) for path in paths):
        return top
    common = Path(os.path.commonpath([path.parent for path in paths]))
    return files.repository_of(common) or common


def patch(before: Source, after: Source, top: Path) -> bytes:
    name = before.path.relative_to(top).as_posix()
    a, b = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    header = b"diff --git %s %s\n" % (a, b)
    old, new = before.encode(), after.encode()
    (old_lines, old_masked), (new_lines, new_masked) = _lines(before), _lines(after)
    harmless = {printable(line).encode() for line in ("", *old_masked, *new_masked)}
    split = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    hunks = list(difflib.diff_bytes(difflib.unified_diff, *split, a, b, n=1))
    quoted = (line[1:] for line in hunks[2:] if not line.startswith(b"@@"))
    if harmless.issuperset(line.removesuffix(b"\n").removesuffix(b"\r") for line in quoted):
        cut = b"\n\\ No newline at end of file\n"
        return header + b"".join(line if line.endswith(b"\n") else line + cut for line in hunks)
    shown = [f"{name}, with its values masked:"]
    for tag, i, i_end, j, j_end in difflib.SequenceMatcher(
        None, old_lines, new_lines
    ).get_opcodes():
        if tag != "equal":
            shown.append(f"@@ -{_range(i, i_end)} +{_range(j, j_end)} @@")
            shown += [f"-{line}" for line in old_masked[i:i_end]]
            shown += [f"+{line}" for line in new_masked[j:j_end]]
    comment = "".join(f"# {printable(line)}\n" for line in shown)
    return comment.encode() + header + git_delta.binary_patch(old, new)


def _quoted(name: str) -> bytes:
    plain = os.fsencode(name)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], plain)
    return b'"%s"' % escaped if escaped != plain or b" " in plain else plain


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _lines(source: Source) -> tuple[list[str], list[str]]:
    """The lines as they are, and as they may be shown. Of a notebook, only the code."""
    suffix = source.path.suffix.lower()
    if suffix not in files.PYTHON:
        lines = NEWLINE.split(source.text)
        return lines, [_setting(line) for line in lines]
    typed = code = source.text
    if suffix == ".ipynb":
        notebook = Notebook(source.text)
        typed, code = notebook.typed, notebook.code
    lines, masked = NEWLINE.split(typed), NEWLINE.split(TOKEN.sub(_token, code))
    rows = zip(lines, NEWLINE.split(code), masked, strict=True)
    return lines, [safe if line == python else _setting(line) for line, python, safe in rows]


def _setting(line: str) -> str:
    alone = len(line) <= _LONG_LINE and _ONE_SETTING.fullmatch(line.lstrip("\ufeff"))
    return line if alone else _only_ids(line)


def _only_ids(text: str) -> str:
    models = [model for model in ids.ids_in(text) if ids.is_live(model)]
    return " ".join([_MASK, *models, _MASK]) if models else _MASK


def _token(token: re.Match[str]) -> str:
    text, code = token[0], token.string
    if text.startswith("#"):
        return f"# {_MASK}"
    if not token["string"]:
        return text
    opening = text[: token.end("quote") - token.start()]
    inside = text[len(opening) :].removesuffix(token["quote"])
    before = code[max(0, token.start() - 100) : token.start()]
    is_key = code.startswith(":", token.end()) and _BEFORE_KEY.search(before)
    is_name = _WORD.fullmatch(inside) and (is_key or _BEFORE_NAME.search(before))
    if is_name or _HARMLESS.fullmatch(inside):
        return text
    return opening + re.sub(r"[^\r\n]+", lambda line: _only_ids(line[0]), inside) + token["quote"]
