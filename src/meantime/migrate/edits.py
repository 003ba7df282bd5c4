"""Edits that add or remove one key and leave every other character alone.

Each function returns no edits when the change cannot be made cleanly.
"""

import re

import libcst as cst

from meantime.migrate.analysis.python_file import PythonFile
from meantime.migrate.analysis.syntax import Node, children, last_name, walk
from meantime.migrate.source import NEWLINE, Edit

Edits = tuple[Edit, ...]


def replace(file: PythonFile, node: Node, text: str) -> Edits:
    start, end = file.span(node)
    return (file.edit(start, end, text),) if file.is_exact(start) else ()


def rename(file: PythonFile, holder: Node, key: str) -> Edits:
    if isinstance(holder, cst.Arg) and holder.keyword:
        return replace(file, holder.keyword, key)
    if isinstance(holder, cst.DictElement) and isinstance(holder.key, cst.SimpleString):
        return replace(file, holder.key, f"{holder.key.quote}{key}{holder.key.quote}")
    return ()


def remove(file: PythonFile, holder: Node) -> Edits:
    start, end = file.span(holder)
    if not (file.is_exact(start) and file.is_exact(end)):
        return ()
    if any(map(_has_effect, walk(holder))):
        return ()
    if isinstance(holder, cst.Arg | cst.DictElement):
        return _remove_element(file, holder)
    if isinstance(holder, cst.Call) and isinstance(line := file.parents[holder], cst.Expr):
        return _remove_statement(file, line)
    return _remove_statement(file, holder) if isinstance(holder, cst.Assign) else ()


def _has_effect(node: Node) -> bool:
    """Whether later code plainly depends on its having run, as on `kwargs.pop("key")`."""
    if isinstance(node, cst.Call):
        return last_name(node) in ("pop", "popleft", "next")
    return isinstance(node, cst.NamedExpr | cst.Yield)


def _remove_element(file: PythonFile, element: cst.Arg | cst.DictElement) -> Edits:
    start, end = file.span(element)
    comma = isinstance(element.comma, cst.Comma)
    if isinstance(element.comma, cst.Comma):
        end = file.span(element.comma)[1]
    if _is_alone(file, start, end):
        return _remove_lines(file, start, end)
    if _comments(file, start, end):
        return ()
    rest = file.code[end : file.lines.end(end)]
    before = file.code[file.lines.start(start) : start]
    if comma and rest.strip()[:1] not in "#)}":
        end += len(rest) - len(rest.lstrip())
    elif before.strip():
        kept = before.rstrip() if comma else before.rstrip().removesuffix(",")
        start -= len(before) - len(kept)
    return (file.edit(start, end, ""),)


def _remove_statement(file: PythonFile, statement: cst.Assign | cst.Expr) -> Edits:
    if isinstance(statement, cst.Assign) and len(statement.targets) > 1:
        return ()
    start, end = file.span(statement)
    block = file.parents.get(file.parents[statement])
    is_last = isinstance(block, cst.IndentedBlock) and len(block.body) == 1
    if not is_last and _is_alone(file, start, end):
        # Claiming the block's start makes a second removal from it wait for the next pass,
        # which then sees that it would leave the block empty.
        claim = [file.span(block)[0]] if isinstance(block, cst.IndentedBlock) else []
        return (*_remove_lines(file, start, end), *(file.edit(at, at, "") for at in claim))
    if is_last and block and _is_idle_if(file, branch := file.parents[block]):
        return _remove_lines(file, file.span(branch)[0], end)
    return () if _comments(file, start, end) else (file.edit(start, end, "pass"),)


def _is_idle_if(file: PythonFile, node: Node) -> bool:
    """An `if` that does nothing once its body is gone, among statements that will stay."""
    if not isinstance(node, cst.If) or node.orelse or re.search(r"[(]|:=", file.text(node.test)):
        return False
    block = file.parents[node]
    stays = cst.Return | cst.With | cst.For | cst.While | cst.Try | cst.FunctionDef
    siblings = [line for each in children(block) for line in (each, *children(each))]
    return isinstance(block, cst.Module) or (
        isinstance(block, cst.IndentedBlock) and any(isinstance(each, stays) for each in siblings)
    )


def _is_alone(file: PythonFile, start: int, end: int) -> bool:
    before, after = file.code[file.lines.start(start) : start], file.code[end : file.lines.end(end)]
    return not before.strip() and after.strip()[:1] in ("", "#")


def _remove_lines(file: PythonFile, start: int, end: int) -> Edits:
    first, last = file.lines.start(start), file.lines.end(end)
    indent = file.code[first:start]
    if comments := _comments(file, start, last):
        kept = _newline(file, start).join(indent + comment for comment in comments)
        return (file.edit(first, last, kept),)
    return (file.edit(first, file.lines.after(end), ""),)


def _comments(file: PythonFile, start: int, end: int) -> list[str]:
    return [text for at, text in file.comments if start <= at < end]


def _newline(file: PythonFile, offset: int) -> str:
    match = NEWLINE.search(file.code, offset)
    return match[0] if match else file.tree.default_newline


def quote(record: Node) -> str:
    """The quotation mark that the code nearby uses."""
    strings = (n for element in children(record) for n in children(element))
    return next((n.quote[0] for n in strings if isinstance(n, cst.SimpleString)), '"')


def add(file: PythonFile, record: Node, key: str, value: str) -> Edits:
    """Add a last keyword to a call, or a last entry to a dict."""
    siblings: list[cst.Arg | cst.BaseDictElement]
    if isinstance(record, cst.Call):
        text, siblings = f"{key}={value}", [*record.args]
    elif isinstance(record, cst.Dict):
        text, siblings = f"{quote(record)}{key}{quote(record)}: {value}", [*record.elements]
    else:
        return ()
    close = file.span(record)[1] - 1
    if file.code[close] not in ")}" or not file.is_exact(close):
        return ()
    if not siblings:
        return (file.edit(close, close, text),)
    start, end = file.span(siblings[-1])
    comma = getattr(siblings[-1], "comma", None)
    after = file.span(comma)[1] if isinstance(comma, cst.Comma) else end
    if not file.is_exact(end):
        return ()
    if not _is_alone(file, start, after):
        return (file.edit(end, end, f", {text}"),)
    line_end = file.lines.end(after)
    line = _newline(file, after) + file.code[file.lines.start(start) : start] + text
    if after > end:
        return (file.edit(line_end, line_end, f"{line},"),)
    return (file.edit(end, line_end, f",{file.code[end:line_end]}{line}"),)


def add_import(file: PythonFile, before: Node, statement: str) -> Edits:
    """Add an import above another that stands at the top level."""
    line = file.parents[file.parents[before]]
    start = file.span(line)[0]
    if file.parents.get(line) is not file.tree:
        return ()
    return (file.edit(start, start, statement + _newline(file, start)),)
