"""What the system instruction lacks, and what it should lose."""

import re
from collections.abc import Iterator

from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.sessions import Session, Style
from meantime.migrate.analysis.strings import pieces, prompt_files
from meantime.migrate.analysis.values import Field
from meantime.migrate.checks.declarations import function_tools
from meantime.migrate.source import Finding, finding_at
from meantime.migrate.thinking_hacks import NEVER, describe_hack, find_hack

_HACK_RULE = "prompt-thinking-hack"
_FEW = r"(?:\d+|one|two|three|once|twice)"
_RETRY_LIMIT = re.compile(
    rf"{NEVER}[^.]{{0,60}}\b(?:retry|retries|retrying|re-?run|repeated searches)"
    rf"|\b(?:more than|at most|maximum of|up to) {_FEW}\b[^.]{{0,30}}(?:tool|function) calls"
    rf"|\bretr(?:y|ies)\b[^.]{{0,30}}\b(?:at most|only|more than|up to) {_FEW}\b"
    rf"|\bconsecutive (?:tool|function) calls",
    re.IGNORECASE,
)


def check(program: Program) -> Iterator[Finding]:
    for session in program.sessions.all:
        given = _instructions(program, session)
        found = pieces(program.flow, (each.value for each in given))
        sources = prompt_files(program.flow, found)
        for piece in found:
            opening = piece.node.value.index(piece.text) if hasattr(piece.node, "value") else 0
            if match := find_hack(piece.text):
                inside = opening + match.start()
                yield from program.finding(
                    piece.node, _HACK_RULE, describe_hack(match), inside=inside
                )
        for source in sources:
            match = find_hack(source.text)
            if match and not source.lines.ignores(match.start(), _HACK_RULE):
                yield finding_at(source, match.start(), _HACK_RULE, describe_hack(match))
        if not (tools := function_tools(program, session)):
            continue
        found.sort(key=lambda piece: program.file(piece.node).order[piece.node])
        text = " ".join([*(piece.text for piece in found), *(source.text for source in sources)])
        if _RETRY_LIMIT.search(re.sub(r"(?:\s|\\n)+", " ", text)):
            continue
        if not given:
            message = "The session has tools, and no system instruction to limit retries"
        elif " " in "".join(piece.text for piece in found) or sources:
            message = "The session has tools, and its system instruction sets no limit on retries"
        else:
            message = "The system instruction is made at run time. Check that it limits retries"
        yield from program.finding(
            given[0].holder if given else tools[0], "no-retry-policy", message
        )


def _instructions(program: Program, session: Session) -> list[Field]:
    sessions = program.sessions
    keys = ("system_instruction", "instruction", "instructions", "global_instruction")
    given = sessions.fields(session.records, *keys, "static_instruction")
    home = program.file(session.node)
    if session.style is Style.LIVEKIT:
        agents = sessions.constructed(r"livekit\.agents\.(.*\.)?Agent")
        given += sessions.fields([a for a in agents if program.file(a) is home] or agents, *keys)
    elif session.style is Style.PIPECAT:
        for call in sessions.constructed(r"pipecat\..*LLMContext"):
            if program.file(call) is home:
                first = [arg for arg in call.args[:1] if not arg.keyword]
                given += [Field("messages", arg.value, arg) for arg in first]
                given += sessions.fields([call], "messages")
    return given
