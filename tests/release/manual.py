"""Reads the README and the docs. As a program, it runs the Python blocks of one page."""

import ast
import asyncio
import re
import sys
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def python_blocks(page):
    """Each block, after enough blank lines that a traceback gives its line in the page."""
    return [
        "\n" * (token.map[0] + 1) + token.content
        for token in _tokens(page)
        if token.type == "fence" and re.match(r"py(thon3?)?\b", token.info.strip().lower())
    ]


def relative_links(page):
    """The file and the anchor of each link or image that names no other site."""
    spans = [span for token in _tokens(page) for span in token.children or ()]
    targets = filter(None, (span.attrGet("href") or span.attrGet("src") for span in spans))
    return [
        ((page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment))
        for url in map(urlsplit, targets)
        if not url.scheme
    ]


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    tokens = _tokens(page)
    titles = [
        "".join(span.content for span in tokens[index + 1].children)
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    return [
        f"{file.name}#{anchor}" if anchor else file.name
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


def _stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise RuntimeError(f"An example may not reach {host}.")


def _run(page):
    sys.addaudithook(_stay_on_loopback)
    # A page may import the files that it tells its reader to copy.
    sys.path += [str(file.parent) for file, _ in relative_links(page) if file.suffix == ".py"]
    # Type hints are resolved through the module that a function names.
    module = sys.modules["example"] = ModuleType("example")
    with asyncio.Runner() as runner:
        for block in python_blocks(page):
            code = compile(block, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if awaiting := eval(code, vars(module)):
                runner.run(awaiting)


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
