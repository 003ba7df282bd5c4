"""Chooses the files to parse, from their text alone. A parsed file takes far more memory."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from meantime.migrate import files, ids
from meantime.migrate.analysis.project import Project, module_name
from meantime.migrate.source import Unreadable

# Text that makes a file worth parsing. Nothing is reported on this evidence alone.
_LIVE = re.compile(
    r"\.live\b|LiveConnect|live_connect|BidiGenerateContent|RealtimeModel|Gemini\w*Live|run_live"
    r"|native.audio|NATIVE.AUDIO|[rR]esponse_?[mM]odalities|gemini[\w.-]{0,20}-live"
    r"|client_?[cC]ontent|tool_?[rR]esponse|realtime_?[iI]nput|LiveRequestQueue"
    r"|[cC]all_?[cC]ancellation"
)
_NEARBY = re.compile(
    r"genai|google\.adk|livekit|pipecat|[fF]unction_?[dD]eclaration|end_of_turn"
    r"|function_?[cC]alls|[gG]emini-|GEMINI\w*MODEL"
)
_HINTS = (
    *("live", "gemini", "genai", "google.adk", "pipecat", "bidi", "native", "realtime", "modalit"),
    *("client_content", "clientcontent", "tool", "function", "cancellation", "end_of_turn"),
)
_IMPORT = re.compile(r"(?:from +([\w.]+) +)?import +(\([^()]*\)|(?:[\w., *]|\\\r?\n)+)")
_DEFINED = re.compile(r"(?:def|class) +(?!__)(\w+)")
_ASSIGNED = re.compile(r"^[ \t]*(?:def +|self\.|[\"'])?(\w+)(?:[\"']?[ \t]*[:=]|\()", re.MULTILINE)


def is_about_live(text: str) -> bool:
    return _matches(_LIVE, text)


def _matches(pattern: re.Pattern[str], text: str) -> bool:
    # Plain searches are many times faster than the patterns, and rule out most files.
    lower = text.lower()
    return any(hint in lower for hint in _HINTS) and bool(pattern.search(text))


def choose(project: Project) -> set[Path]:
    """The files about Live, their callers, and the Gemini code that shares a module with them."""
    python = {p: s.text for p, s in project.sources.items() if p.suffix.lower() in files.PYTHON}
    live = {path: text for path, text in python.items() if is_about_live(text)}
    if not live:
        return set()
    # A caller can hand over the config, and its own caller the tools.
    callers = _importers(project, {path: _names_of_model(text) for path, text in live.items()})
    chosen = live | callers
    defined = {name for text in chosen.values() for name in _DEFINED.findall(text)}
    defined |= {name for text in live.values() for name in _names_of_model(text) or ()}
    chosen |= _importers(project, dict.fromkeys(callers, defined))
    used, fresh = set(chosen), set(chosen)
    for _ in range(3):
        fresh = {found for p, text in _texts(fresh) for found in _imports(project, p, text)} - used
        used |= fresh
    return chosen.keys() | {
        path
        for path, text in _texts(project.python)
        if _matches(_NEARBY, text)
        and (path in used or not used.isdisjoint(_imports(project, path, text)))
    }


def _names_of_model(text: str) -> set[str] | None:
    """What may hold the id, in a file such as `config.py` that has no more to do with Live."""
    models = [model for model in ids.ids_in(text) if ids.is_live(model)]
    if not models or is_about_live(re.sub(r"gemini-[\w.-]+", "", text)):
        return None
    names = {n for n in _ASSIGNED.findall(text) if re.search("model|live", n, re.IGNORECASE)}
    for before in re.split("|".join(map(re.escape, set(models))), text)[:-1]:
        names.update(_ASSIGNED.findall(before)[-1:])
    return names


def _importers(project: Project, wanted: dict[Path, set[str] | None]) -> dict[Path, str]:
    """The files that import a wanted one, and mention one of its names if it is given any."""
    stems = set(map(module_name, wanted))
    found = {}
    for path, text in _texts(project.python - wanted.keys() if wanted else ()):
        # A relative import reaches a package without naming it.
        if "from ." in text or any(stem in text for stem in stems):
            for names in (wanted[p] for p in _imports(project, path, text) if p in wanted):
                if names is None or not names.isdisjoint(re.findall(r"\w+", text)):
                    found[path] = text
    return found


def _imports(project: Project, path: Path, text: str) -> Iterator[Path]:
    for base, listed in _IMPORT.findall(text):
        names = re.findall(r"[A-Za-z_][\w.]*", re.sub(r" as +\w+|#.*", "", listed))
        if base:
            names = [base, *(f"{base}{'' if base.endswith('.') else '.'}{name}" for name in names)]
        for name in names:
            if name.endswith(".") or project.has_module(name.rpartition(".")[2]):
                yield from filter(None, [project.locate(path.parent, name)])


def _texts(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Read again each time, so that no file is held for being in the tree."""
    for path in paths:
        try:
            yield path, files.read(path).text
        except Unreadable:
            continue
