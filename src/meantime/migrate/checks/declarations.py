"""Tools that do not say whether the model waits for them."""

from collections.abc import Iterator

import libcst as cst
from libcst.helpers import get_full_name_for_node

from meantime.migrate import edits
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.names import bindings_of
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.python_file import PythonFile
from meantime.migrate.analysis.sessions import UNTRACED, Session, Style
from meantime.migrate.analysis.syntax import Node, is_name, last_name, string
from meantime.migrate.analysis.values import Field, Item, Ref, Value, entries
from meantime.migrate.source import Finding

RULE = "implicit-blocking"
_BUILT_IN = (
    "google_search",
    "google_search_retrieval",
    "google_maps",
    "retrieval",
    "code_execution",
    "url_context",
)
_BUILT_IN_NAMES = ("search", "url_context", "urlcontext", "preload", "code_execution", "grounding")


def function_tools(program: Program, session: Session) -> list[Node]:
    """The places where a session is given tools that the program itself must run."""
    sessions = program.sessions
    given = sessions.fields(session.records, "tools")
    if session.style is Style.LIVEKIT:
        agents = sessions.constructed(r"livekit\.agents\.(.*\.)?(Agent|AgentSession)")
        given += sessions.fields(agents, "tools")
    elif session.style is Style.PIPECAT:
        contexts = sessions.constructed(r"pipecat\..*LLMContext")
        home = program.file(session.node)
        given += sessions.fields([c for c in contexts if program.file(c) is home], "tools")
    found = [
        f.holder for f in given if any(_is_own(program, v) for v in program.flow.each(f.value))
    ]
    if session.style is Style.LIVEKIT:
        found += livekit_tools(program)
        return [node for node in found if _serves(program, node, session)]
    if session.style is Style.PIPECAT:
        registered = program.flow.calls("register_function", "register_direct_function")
        found += [
            call
            for call in registered
            if session.node in program.flow.origins(syntax.receiver(call))
        ]
    return found


def _serves(program: Program, node: Node, session: Session) -> bool:
    """False if the node is in a file that sets up a session of its own, as in a folder of demos."""
    file = program.file(node)
    return (
        file is program.file(session.node)
        or not (file.calls.get("RealtimeModel") or file.calls.get("AgentSession"))
        or not program.file(session.node).calls.get("AgentSession")
    )


def livekit_tools(program: Program) -> list[cst.FunctionDef]:
    return [
        function
        for file in program.project.scope
        for function in file.all(cst.FunctionDef)
        for decorator in function.decorators
        if last_name(decorator.decorator) in ("function_tool", "ai_callable")
        and "livekit" in file.code
    ]


def _is_own(program: Program, tool: Value) -> bool:
    fields = program.sessions.fields
    if found := fields([tool], "function_declarations", "standard_tools"):
        return any(program.flow.each(each.value) for each in found)
    names = [tool.name] if isinstance(tool, Ref) else []
    if isinstance(tool, cst.Call):
        names += program.flow.externals(tool.func)
    built_in = any(
        name.startswith(("google.", "livekit.")) and word in name.lower()
        for name in names
        for word in (*_BUILT_IN_NAMES, "not_given")
    )
    return not (built_in or fields([tool], *_BUILT_IN, "custom_tools"))


def check(program: Program) -> Iterator[Finding]:
    for session in program.sessions.all:
        if not (places := function_tools(program, session)):
            continue
        if session.is_direct:
            for found in program.sessions.fields(session.records, "tools"):
                yield from _direct(program, found)
        elif session.style is Style.LIVEKIT:
            yield from _livekit(program, session)
        elif session.style is Style.PIPECAT:
            if not program.sessions.keyed("cancel_on_interruption"):
                message = (
                    "Older Pipecat releases declare no behavior. In recent ones, "
                    "cancel_on_interruption=True declares BLOCKING"
                )
                yield from program.finding(places[0], RULE, message)
        elif not _sets_behavior(program, session):
            message = "ADK declares no behavior for a tool unless the tool sets one"
            yield from program.finding(places[0], RULE, message)


def _sets_behavior(program: Program, session: Session) -> bool:
    tools = program.sessions.values(session.records, "tools")
    return all(program.flow.fields(tool, "behavior") for tool in tools if _is_own(program, tool))


def _direct(program: Program, tools: Field) -> Iterator[Finding]:
    for tool in program.flow.each(tools.value):
        if isinstance(tool, syntax.Function):
            message = (
                "A plain function is declared with no behavior. Wrap it in "
                "FunctionDeclaration.from_callable"
            )
            yield from program.finding(tools.holder, RULE, message)
        elif lists := program.flow.fields(tool, "function_declarations"):
            for found in lists:
                for declaration in program.flow.each(found.value):
                    yield from _declaration(program, declaration, found)
        elif _is_own(program, tool):
            yield from _declaration(program, tool, tools)


def _declaration(program: Program, value: Value, given: Field) -> Iterator[Finding]:
    flow, sessions = program.flow, program.sessions
    parts = flow.parts(value)
    stated = flow.fields(value, "behavior")
    if any(not is_name(found.value, "None") for found in stated):
        if isinstance(value, cst.Call) and [arg.star for arg in value.args] == ["**"]:
            # Each dict that is unpacked here is a tool of its own.
            for each in flow.origins(value.args[0].value):
                if isinstance(each, cst.Dict):
                    yield from _declaration(program, each, given)
        return
    typed = sessions.is_sdk(value, r"FunctionDeclaration(\.from_callable\w*)?")
    named = flow.fields(value, "name")
    plain = (isinstance(value, cst.Dict) or last_name(value) == "dict") and named
    if not (typed or plain) or isinstance(value, Ref | Item):
        if not any(
            file.keys.get("behavior") or file.stores.get("behavior")
            for file in program.project.scope
        ):
            message = "These declarations are built at run time, and nothing sets their behavior"
            yield from program.finding(given.holder, RULE, message)
        return
    names = [string(found.value) for found in named if found in entries(value)]
    subject = names[0] if names and names[0] and names[0].isidentifier() else "This declaration"
    message, fix = f"{subject} has no behavior", edits.Edits()
    if value in sessions.untraced:
        message += UNTRACED
    elif value in sessions.shared:
        message += ", and is also sent where behavior may be refused"
    elif _is_spread(program, value):
        message += ", and is also unpacked into a call that may not take it"
    elif not stated and all(isinstance(part, cst.Dict) or part is value for part in parts):
        fix = edits.add(program.file(value), value, "behavior", _blocking(value, typed))
    yield from program.finding(value, RULE, message, fix)


def _is_spread(program: Program, declaration: Node) -> bool:
    return any(
        last_name(call) != "dict" and not _takes_behavior_from_dicts(program, call)
        for file in program.project.around(declaration)
        for call in file.all(cst.Call)
        for arg in call.args
        if arg.star == "**" and declaration in program.flow.origins(arg.value)
    )


def _takes_behavior_from_dicts(program: Program, call: cst.Call) -> bool:
    """Otherwise the call has the keyword or is about to get it, and a second is a TypeError."""
    stated = program.flow.fields(call, "behavior")
    spread = bool(stated) and not any(found in entries(call) for found in stated)
    return spread and program.sessions.is_sdk(call, "FunctionDeclaration")


def _blocking(record: Node, typed: bool) -> str:
    if typed and isinstance(record, cst.Call):
        dotted = get_full_name_for_node(record.func) or ""
        if module := dotted.partition(".FunctionDeclaration")[0].removesuffix(dotted):
            return f"{module}.Behavior.BLOCKING"
    return f"{edits.quote(record)}BLOCKING{edits.quote(record)}"


def _is_usable(file: PythonFile, alias: cst.ImportAlias, use: Node) -> bool:
    """Whether an import has run before the use, and its name means nothing else there."""
    _, _, block, *_ = file.ancestors(alias)
    name = alias.evaluated_alias or alias.evaluated_name
    others = (b for scope in file.ancestors(use) for b in file.bindings.get((scope, name), ()))
    return (
        block is file.tree
        and file.order[alias] < file.order[use]
        and all(isinstance(binding, cst.ImportAlias) for binding in others)
    )


def _livekit(program: Program, session: Session) -> Iterator[Finding]:
    call = cst.ensure_type(session.node, cst.Call)
    if program.flow.fields(call, "tool_behavior"):
        return
    file, fix = program.file(call), edits.Edits()
    # LiveKit wants the enum, not its name.
    imports = [alias for alias in file.all(cst.ImportAlias) if _is_usable(file, alias, call)]
    names = {
        alias.evaluated_alias or alias.evaluated_name: value.name
        for alias in imports
        for value in program.flow.bound(alias)
        if isinstance(value, Ref)
    }
    spellings = {"google.genai.types": "{}.Behavior", "google.genai.types.Behavior": "{}"}
    known = [spellings[full].format(name) for name, full in names.items() if full in spellings]
    root = next(node for node in syntax.walk(call.func) if isinstance(node, cst.Name))
    if known:
        fix = edits.add(file, call, "tool_behavior", f"{known[0]}.BLOCKING")
    elif (above := [b for b in bindings_of(file, root) if b in imports]) and (
        "Behavior" not in syntax.words(file.tree)
    ):
        imported = edits.add_import(file, above[0], "from google.genai.types import Behavior")
        added = edits.add(file, call, "tool_behavior", "Behavior.BLOCKING")
        fix = imported and added and imported + added
    message = "The model has tools and no tool_behavior"
    if call in program.sessions.shared:
        message, fix = message + UNTRACED, ()
    elif any(arg.star for arg in call.args) or program.flow.callees(call):
        fix = ()
    yield from program.finding(call, RULE, message, fix)
