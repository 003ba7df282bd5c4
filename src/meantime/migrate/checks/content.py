"""Client content and realtime input."""

import re
from collections.abc import Iterator
from itertools import takewhile

import libcst as cst

from meantime.migrate import edits
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.sessions import Session, Style
from meantime.migrate.analysis.syntax import Node, is_name, last_name, string
from meantime.migrate.analysis.traffic import Message
from meantime.migrate.analysis.values import Value, entries
from meantime.migrate.source import Finding

_FLAG = "initial_history_in_client_content"
_HISTORY = re.compile(
    r"history|seed|prior|previous|replay|restor|past_|transcript_so", re.IGNORECASE
)
_Loop = cst.For | cst.While


def check(program: Program) -> Iterator[Finding]:
    for message in program.traffic.contents:
        yield from _roles(program, message)
        if _is_history(program, message):
            yield from _history(program, message)
        elif not _is_opening(program, message.node):
            text = "Client content is sent after the start of the session"
            if last_name(message.node) == "send":
                text = "The deprecated send() makes this client content, after the session's start"
            yield from program.finding(message.node, "mid-session-client-content", text)
    yield from _media(program)


def _roles(program: Program, message: Message) -> Iterator[Finding]:
    for found in program.sessions.fields(message.items, "role"):
        for role in map(string, program.flow.origins(found.value)):
            if role in ("system", "assistant", "developer"):
                yield from program.finding(found.holder, "system-role", f"A turn has role {role}")


def _is_history(program: Program, message: Message) -> bool:
    node = message.node
    if last_name(node) == "send_content" or _repeats(program, node):
        return False
    roles = program.sessions.values(message.items, "role")
    function = program.function(node)
    named = [*syntax.words(node), *(last_name(n) for n in syntax.walk(node))]
    named += [
        w for n in program.within(node) if isinstance(n, cst.For) for w in syntax.words(n.iter)
    ]
    named += [function.name.value] if isinstance(function, cst.FunctionDef) else []
    suggested = any(_HISTORY.search(word) for word in named if " " not in word)
    if suggested or "model" in map(string, roles):
        return not _follows_reading(program, node) or _is_opening(program, node)
    turns = _turns(program, message)
    several = any(
        isinstance(v, cst.ListComp) or len(getattr(v, "elements", ())) > 1
        for v in turns
        if not isinstance(v, cst.Dict)
    )
    left_open = any(
        is_name(v, "False") for v in program.sessions.values(message.records, "turn_complete")
    )
    return (several or left_open) and _is_opening(program, node)


def _opens(program: Program, node: Node) -> bool:
    """Whether a function, or a block, opens a session."""
    below = set(syntax.walk(node, into_functions=False))
    return any(session.node in below for session in program.sessions.all) or any(
        last_name(each) in ("LiveRequestQueue", "connect")
        for each in below
        if isinstance(each, cst.Call)
    )


def _repeats(program: Program, node: Node) -> bool:
    """In a loop that runs during the session, not one that reconnects or lists turns."""
    for loop in program.within(node):
        lasting = isinstance(loop, cst.While) or (isinstance(loop, cst.For) and loop.asynchronous)
        if lasting and not _opens(program, loop):
            return True
    return False


def _follows_reading(program: Program, node: Node) -> bool:
    file = program.file(node)
    function = program.function(node)
    return any(
        isinstance(each, cst.For) and each.asynchronous and file.order[each] < file.order[node]
        for each in syntax.walk(function, into_functions=False)
    )


def _is_opening(program: Program, node: Node, depth: int = 0) -> bool:
    """Sent once, straight after connecting."""
    if depth > 3 or _follows_reading(program, node):
        return False
    if any(isinstance(n, _Loop) and not _opens(program, n) for n in program.within(node)):
        return False
    function = program.function(node)
    if _opens(program, function):
        return True
    callers = program.flow.callers(function)
    return bool(callers) and all(
        isinstance(program.parents[call], cst.Await) and _is_opening(program, call, depth + 1)
        for call in callers
    )


def _history(program: Program, message: Message) -> Iterator[Finding]:
    node, sessions = message.node, program.sessions
    followed = program.traffic.sessions_of(node) if isinstance(node, cst.Call) else []
    direct = sessions.of(Style.SDK if isinstance(node, cst.Call) else Style.SOCKET)
    nearby = [session for session in direct if program.file(session.node) is program.file(node)]
    candidates = followed or nearby or direct
    for session in candidates:
        flags = sessions.values(sessions.values(session.records, "history_config"), _FLAG)
        if any(not is_name(flag, "False") for flag in flags):
            return
    fix = _seed(program, message, followed[0]) if len(followed) == 1 else ()
    text = f"History is sent, and the setup does not set {_FLAG}"
    yield from program.finding(node, "history-without-config", text, fix)


def _seed(program: Program, message: Message, session: Session) -> edits.Edits:
    """With the flag set, all content up to the first `turn_complete` is history and gets no reply.

    So the fix is certain only where every connection starts with this one message, which expects
    no reply and is not a resumption.
    """
    call, sessions = message.node, program.sessions
    path = [n for n in program.within(call) if isinstance(n, cst.BaseCompoundStatement | cst.IfExp)]
    opened = [n for n in program.within(session.node) if isinstance(n, cst.With)]
    if not (path and opened and path[0] is opened[0]) or len(session.roots) != 1:
        return ()
    config, file = session.roots[0], program.file(call)
    sent = [m for m in program.traffic.contents if path[0] in program.project.ancestors(m.node)]
    users = [each for each in sessions.all if config in each.records]
    handles = sessions.fields(sessions.values([config], "session_resumption"), "handle")
    if min(sent, key=lambda m: file.order[m.node]) is not message or len(users) > 1 or handles:
        return ()
    if sum(_is_history(program, each) for each in sent) > 1 or config in sessions.shared:
        return ()
    if not _comes_first(program, call, opened[0], session):
        return ()
    typed = sessions.is_sdk(config, "LiveConnectConfig")
    if not isinstance(config, cst.Dict | cst.Call) or not (typed or isinstance(config, cst.Dict)):
        return ()
    if sessions.fields([config], "history_config") or not all(
        isinstance(part, cst.Dict) for part in program.flow.parts(config)[1:]
    ):
        return ()
    mark = edits.quote(config)
    flag = edits.add(
        program.file(config), config, "history_config", f"{{{mark}{_FLAG}{mark}: True}}"
    )
    ends = [entry.value for entry in entries(call) if entry.key == "turn_complete"]
    if ends and is_name(ends[0], "False"):
        closed = edits.replace(file, ends[0], "True")
        return flag and closed and flag + closed
    return (
        flag
        if all(is_name(end, "True") for end in ends) and _ends_with_model(program, message)
        else ()
    )


def _comes_first(program: Program, call: Node, block: cst.With, session: Session) -> bool:
    """Whether nothing before the call can leave the block, or use the session."""
    for node in takewhile(lambda each: each is not call, syntax.walk(block.body)):
        if isinstance(node, cst.Return | cst.Continue | cst.Break | cst.Yield):
            return False
        if isinstance(node, cst.Call):
            used = (syntax.receiver(node), *(arg.value for arg in node.args))
            if any(session.node in program.flow.origins(each) for each in used):
                return False
    return True


def _ends_with_model(program: Program, message: Message) -> bool:
    given = _turns(program, message)
    if len(given) != 1 or not isinstance(turns := given[0], cst.List):
        return False
    if not turns.elements or len(message.items) != len(turns.elements):
        return False
    last = program.flow.origins(turns.elements[-1].value)
    return [string(role) for role in program.sessions.values(last, "role")] == ["model"]


def _media(program: Program) -> Iterator[Finding]:
    sessions, traffic = program.sessions, program.traffic
    for node in traffic.media:
        text = "The deprecated send() puts audio and images in media_chunks"
        yield from program.finding(node, "media-chunks", text)
    for call in traffic.methods("send_realtime_input"):
        for found in (entry for entry in entries(call) if entry.key == "media"):
            kind = _kind(program, found.value)
            fixable = kind and not sessions.fields([call], kind)
            fix = edits.rename(program.file(call), found.holder, kind) if kind and fixable else ()
            yield from program.finding(
                found.holder, "media-chunks", "media= is sent as media_chunks", fix
            )
    for entry in traffic.on_socket("realtime_input"):
        for found in sessions.fields(program.flow.origins(entry.value), "media_chunks"):
            yield from program.finding(found.holder, "media-chunks", "The input is in media_chunks")


def _kind(program: Program, blob: Node) -> str | None:
    """The SDK holds `audio` and `video` to their MIME types, so the type must be written here.

    One that is followed through a queue or a caller may be only one of those that arrive.
    """
    for entry in entries(blob):
        if entry.key == "mime_type":
            value: object = entry.value
            if last_name(value).isupper() and len(found := program.flow.origins(entry.value)) == 1:
                value = found[0]
            first = (
                value.parts[0] if isinstance(value, cst.FormattedString) and value.parts else value
            )
            text = first.value if isinstance(first, cst.FormattedStringText) else string(first)
            return {"audio": "audio", "image": "video"}.get((text or "").partition("/")[0])
    return None


def _turns(program: Program, message: Message) -> list[Value]:
    given = program.sessions.fields(message.records, "turns")
    return [value for found in given for value in program.flow.origins(found.value)]
