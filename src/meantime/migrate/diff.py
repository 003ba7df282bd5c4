"""The fixes as a unified diff that gives no secret away.

Unchanged lines are left out, since a key is often written next to the model id. On a changed line,
any value could be a secret whatever its name, so only what is known to be harmless is shown.
"""

import difflib
import re
from collections.abc import Iterator

from meantime.migrate import files, ids
from meantime.migrate.analysis.python_file import TOKEN
from meantime.migrate.notebook import Notebook
from meantime.migrate.report import printable, shown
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


def unified(before: Source, after: Source) -> Iterator[str]:
    name = printable(shown(before.path))
    yield from (f"--- {name}", f"+++ {name}")
    (old, old_masked), (new, new_masked) = _lines(before), _lines(after)
    for tag, a, a_end, b, b_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield f"@@ -{_range(a, a_end)} +{_range(b, b_end)} @@"
            yield from (f"-{printable(line)}" for line in old_masked[a:a_end])
            yield from (f"+{printable(line)}" for line in new_masked[b:b_end])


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
