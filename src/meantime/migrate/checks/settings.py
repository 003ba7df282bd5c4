"""Settings that 3.8 refuses."""

from collections.abc import Iterator

import libcst as cst

from meantime.migrate import edits, ids
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.sessions import UNTRACED, Session, Style
from meantime.migrate.analysis.strings import model_ids, pieces, spelled
from meantime.migrate.analysis.syntax import Node, is_name, last_name, lookup, snake
from meantime.migrate.analysis.values import Field, Ref, Value, entries
from meantime.migrate.source import Finding

_REFUSED = {
    "thinking_config": "thinking-config",
    "thinking": "thinking-config",
    "thinking_level": "thinking-config",
    "thinking_budget": "thinking-config",
    "enable_affective_dialog": "affective-dialog",
    "proactivity": "proactivity",
}
_UNSUPPORTED_TOOLS = ("code_execution", "url_context")
_VERTEX_OPTIONS = ("project_id", "location", "credentials", "credentials_path", "vertexai")


def check(program: Program) -> Iterator[Finding]:
    for session in program.sessions.all:
        yield from _refused(program, session)
        yield from _text(program, session)
        yield from _built_in_tools(program, session)
    yield from _pipecat(program)


def _refused(program: Program, session: Session) -> Iterator[Finding]:
    for record in session.records:
        for found in program.flow.fields(record, *_REFUSED):
            if all(is_name(value, "None") for value in program.flow.origins(found.value) or [0]):
                continue
            owner = program.parents[found.holder]
            if isinstance(owner, cst.Call) and _is_parameter(program, owner, found.key):
                continue
            message = f"3.8 does not take {found.key}"
            needed = True
            if program.sessions.untraced.intersection([record, owner]):
                message += UNTRACED
            elif program.sessions.shared.intersection([record, owner]):
                message += ", and another model may use these settings too"
            elif _is_read(program, record, found):
                message += ", and other code reads it back"
            else:
                needed = last_name(owner) == "BuiltInPlanner"
            fix = () if needed else edits.remove(program.file(found.holder), found.holder)
            yield from program.finding(found.holder, _REFUSED[found.key], message, fix)


def _is_parameter(program: Program, call: cst.Call, key: str) -> bool:
    """A keyword that the project's own function names is checked where that function uses it."""
    return any(key in syntax.words(function.params) for function in program.flow.callees(call))


def _is_read(program: Program, record: Value, found: Field) -> bool:
    """Whether code that reads the key, such as `config["proactivity"]["x"] = 1`, would break."""
    for file in program.project.around(found.holder):
        stores = file.stores.get(found.key, ())
        gets = file.calls.get("get", ())
        chained = (c for c in gets if isinstance(file.parents[c], cst.Attribute | cst.Subscript))
        for node in (*file.all(cst.Subscript), *file.all(cst.Attribute), *chained):
            read = lookup(node)
            if not read or snake(read[1]) != found.key or node in stores:
                continue
            if set(program.flow.parts(record)) & set(program.flow.origins(read[0])):
                return True
        for call in file.calls.get("pop", ()):
            keys = [snake(syntax.string(arg) or "") for arg in syntax.positional(call)]
            if keys == [found.key] and record in program.flow.origins(syntax.receiver(call)):
                return True
    return False


def _text(program: Program, session: Session) -> Iterator[Finding]:
    for found in program.sessions.fields(session.records, "response_modalities", "modalities"):
        for value in program.flow.each(found.value):
            if spelled(value) == "TEXT":
                node = value if isinstance(value, Node) else _mention(program, found, value)
                yield from program.finding(node, "text-modality", "The session may ask for TEXT")


def _mention(program: Program, found: Field, member: Value) -> Node:
    """Where an enum member is written: in the setting, or in what the setting is taken from."""
    holders = [found.value, *(v for v in program.flow.origins(found.value) if isinstance(v, Node))]
    written = (node for holder in holders for node in syntax.walk(holder))
    return next(
        (n for n in written if isinstance(n, cst.Attribute) and member in program.flow.origins(n)),
        found.value,
    )


def _built_in_tools(program: Program, session: Session) -> Iterator[Finding]:
    for holder in program.sessions.fields(session.records, "tools"):
        for tool in program.flow.each(holder.value):
            used = [(f.key, f.holder) for f in program.flow.fields(tool, *_UNSUPPORTED_TOOLS)]
            if isinstance(tool, Ref) and tool.name.endswith(".url_context"):
                used.append(("url_context", holder.holder))
            for key, node in used:
                yield from program.finding(node, "unsupported-tool", f"3.8 has no {key} tool")


def _pipecat(program: Program) -> Iterator[Finding]:
    sessions = program.sessions
    for call in sessions.constructed(r"pipecat\.services\.google\..*Google(Vertex)?LLMService"):
        models = sessions.fields([call, *sessions.values([call], "settings")], "model")
        named = model_ids(program.flow, (found.value for found in models))
        if any(ids.is_live(model) and not ids.is_shared(model) for model in named):
            message = f"{last_name(call)} cannot open a Live session"
            yield from program.finding(call, "pipecat-service", message)
    for session in sessions.of(Style.PIPECAT):
        call = cst.ensure_type(session.node, cst.Call)
        if sessions.is_a(call, r".*Vertex.*"):
            continue
        names = (piece.text for piece in pieces(program.flow, session.model))
        on_vertex = any(entry.key in _VERTEX_OPTIONS for entry in entries(call)) or any(
            name.startswith(("google/", "projects/", "publishers/")) for name in names
        )
        # A subclass may add Vertex itself.
        if on_vertex and last_name(call) != "__init__" and not program.flow.callees(call):
            message = f"{last_name(call)} is given Vertex settings, but does not dial Vertex"
            yield from program.finding(call, "pipecat-service", message)
