"""What a function response holds."""

from collections.abc import Iterator
from itertools import takewhile

import libcst as cst

from meantime.migrate import edits
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.names import bindings_of
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.sessions import Style
from meantime.migrate.analysis.strings import spelled
from meantime.migrate.analysis.syntax import Node, is_name, last_name, lookup, positional, string
from meantime.migrate.analysis.values import Field, Value, entries
from meantime.migrate.checks.declarations import livekit_tools
from meantime.migrate.source import Finding

_EXPLAINS = ("status", "message", "error", "reason", "guidance", "detail", "retryable")
_SCHEDULES = ("INTERRUPT", "INTERRUPTED", "WHEN_IDLE", "SILENT")
_FRAMEWORK_SCHEDULING = ("tool_response_scheduling", "response_scheduling")


def check(program: Program) -> Iterator[Finding]:
    for response in _responses(program):
        yield from _identity(program, response)
        for found in program.flow.fields(response, "scheduling"):
            yield from _interrupt(program, found)
        for found in program.flow.fields(response, "response"):
            yield from _nested(program, response, found)
            yield from _empty(program, found.value, direct=True)
    yield from _frameworks(program)


def _responses(program: Program) -> list[cst.Call | cst.Dict]:
    sessions = program.sessions
    found = [item for message in program.traffic.replies for item in message.items]
    if any(not _is_response(program, item) for item in found):
        # They reach the session by a way that was not followed. History for other APIs is in Parts.
        found += [
            call
            for call in sessions.constructed(r"google\.genai\.types\.FunctionResponse")
            if not any(program.file(call).calls.get(name) for name in ("generate_content", "Part"))
        ]
    records = (value for value in dict.fromkeys(found) if isinstance(value, cst.Call | cst.Dict))
    return [record for record in records if _is_response(program, record)]


def _is_response(program: Program, value: Value) -> bool:
    plain = isinstance(value, cst.Dict) or last_name(value) == "dict"
    if plain and program.flow.fields(value, "response"):
        return True
    return program.sessions.is_sdk(value, r"(FunctionResponse|Part\.from_function_response)")


def _identity(program: Program, response: cst.Call | cst.Dict) -> Iterator[Finding]:
    if not all(isinstance(part, cst.Dict) for part in program.flow.parts(response)[1:]):
        return
    file = program.file(response)
    for key in ("id", "name"):
        given = program.flow.fields(response, key)
        if any(not is_name(f.value, "None") and string(f.value) != "" for f in given):
            continue
        fix = edits.Edits()
        takes_it = last_name(response) != "from_function_response"
        if takes_it and (text := _from_call(program, response, key)):
            fix = (
                edits.replace(file, given[0].value, text)
                if given
                else edits.add(file, response, key, text)
            )
            fix = fix if all(found in entries(response) for found in given) else ()
        message = f"The function response has no {key}"
        yield from program.finding(response, "missing-response-id", message, fix)


def _from_call(program: Program, response: cst.Call | cst.Dict, key: str) -> str | None:
    """Source text for the id or name of the call that a response answers, if only one can be."""
    around = program.within(response)
    loops = [n.for_in if isinstance(n, cst.ListComp) else n for n in around]
    calls: dict[str, bool] = {}  # By name, whether it is an object and not a dict.
    for node in syntax.walk(program.function(response), into_functions=False):
        if isinstance(node, cst.For | cst.CompFor):
            read, name = lookup(node.iter), last_name(node.target)
            if node in loops and name and read and syntax.snake(read[1]) == "function_calls":
                calls[name] = _reads_attribute(node.iter)
        elif (read := lookup(node)) and read[1] in ("id", "name", "args"):
            base = read[0]
            known = isinstance(base, cst.Name) and program.traffic.is_call(base)
            if known and _is_current(program, cst.ensure_type(base, cst.Name), response, loops):
                calls[last_name(base)] = _reads_attribute(node)
    if len(calls) != 1:
        return None
    (name, is_object), mark = calls.popitem(), edits.quote(response)
    targets = [syntax.words(n.target) for n in loops if isinstance(n, cst.For | cst.CompFor)]
    inner = takewhile(lambda target: syntax.snake(name) not in target, targets)
    others = {word for target in inner for word in target}
    for found in program.flow.fields(response, "id", "name"):
        read, used = lookup(found.value), syntax.words(found.value)
        if used & others and syntax.snake(name) not in used:
            return None  # It answers one of the things that another loop goes through.
        if read and read[1] in ("id", "name") and not is_name(read[0], name):
            return None  # It answers some other call.
    return f"{name}.{key}" if is_object else f"{name}[{mark}{key}{mark}]"


def _reads_attribute(read: Node) -> bool:
    return isinstance(read, cst.Attribute) or last_name(read) == "getattr"


def _is_current(program: Program, name: cst.Name, response: Node, loops: list[Node]) -> bool:
    """Whether a name holds the call being answered. After its loop, it holds only the last."""
    file, around = program.file(response), program.within(response)
    for binding in bindings_of(file, name):
        holder = file.parents[binding]
        if isinstance(holder, cst.For | cst.CompFor):
            if holder not in loops:
                return False
        elif not isinstance(binding, cst.Param):
            block = next(
                n for n in file.ancestors(binding) if isinstance(n, cst.BaseSuite | cst.Module)
            )
            if block not in around or file.order[binding] > file.order[response]:
                return False
    return True


def _interrupt(program: Program, found: Field) -> Iterator[Finding]:
    if any(spelled(value).startswith("INTERRUPT") for value in program.flow.origins(found.value)):
        message = "INTERRUPT no longer talks over the user"
        yield from program.finding(found.holder, "interrupt-scheduling", message)


def _nested(program: Program, response: cst.Call | cst.Dict, body: Field) -> Iterator[Finding]:
    file = program.file(response)
    for found in program.sessions.fields(program.flow.origins(body.value), "scheduling"):
        values = [spelled(value) for value in program.flow.origins(found.value)]
        if not any(value in _SCHEDULES for value in values):
            continue  # The tool's own data.
        fix = edits.Edits()
        if found in entries(body.value) and body in entries(response):
            fix = edits.remove(file, found.holder)
            if not program.flow.fields(response, "scheduling"):
                text = file.text(found.value)
                if string(found.value):
                    text = text.upper().replace("INTERRUPTED", "INTERRUPT")
                added = edits.add(file, response, "scheduling", text)
                simple = isinstance(found.value, cst.SimpleString | cst.Attribute | cst.Name)
                fix = fix + added if fix and added and simple else ()
        message = "scheduling is inside response, where it is only data"
        yield from program.finding(found.holder, "interrupt-scheduling", message, fix)


def _is_blank(program: Program, value: Value) -> bool:
    if isinstance(value, cst.List | cst.Tuple):
        return not program.flow.elements(value) and _is_final(program, value)
    if isinstance(value, cst.Dict):
        return not value.elements and _is_final(program, value)
    return is_name(value, "None")


def _is_final(program: Program, literal: Node) -> bool:
    """An empty container that is given a name is usually filled afterwards."""
    parent = program.parents[literal]
    if not isinstance(parent, cst.Assign | cst.AnnAssign):
        return True
    target = parent.targets[0].target if isinstance(parent, cst.Assign) else parent.target
    uses = [n for n in syntax.walk(program.function(literal)) if is_name(n, last_name(target))]
    return isinstance(target, cst.Name) and len(uses) == 2


def _is_unexplained(program: Program, value: Value) -> bool:
    """Such as `{"results": [], "total": 0}`."""
    if not isinstance(value, cst.Dict) or len(entries(value)) != len(value.elements):
        return False
    held = [entry.value for entry in entries(value)]
    blank = [_is_blank(program, each) or string(each) == "" for each in held]
    nothing = [is_name(each, "False") or getattr(each, "value", None) == "0" for each in held]
    if program.flow.fields(value, *_EXPLAINS) or not all(map(max, blank, nothing)):
        return False
    return any(blank) or any(entry.key == "found" for entry in entries(value))


def _empty(program: Program, given: Node, *, direct: bool = False) -> Iterator[Finding]:
    for value in program.flow.origins(given):
        if not isinstance(value, Node):
            continue
        if _is_unexplained(program, value):
            message = "This result is empty and does not say why"
            yield from program.finding(value, "empty-tool-response", message)
        elif _is_blank(program, value):
            if _is_sent(program, value, given):
                message = "The model may be sent this bare empty value as a result"
                yield from program.finding(value, "empty-tool-response", message)
        elif direct and len(entries(value)) == 1 and not program.flow.fields(value, *_EXPLAINS):
            yield from _empty(program, entries(value)[0].value)


def _is_sent(program: Program, blank: Node, given: Node) -> bool:
    """False for a starting value, a default, or one that the code tests for before it sends."""
    parent = program.parents[blank]
    while isinstance(parent, cst.IfExp | cst.BooleanOperation):
        blank, parent = parent, program.parents[parent]
    if blank is given:
        return True
    if isinstance(parent, cst.Assign):
        return _is_final(program, blank) and not _is_tested(program, parent)
    if not isinstance(parent, cst.Return):
        return False
    callers = program.flow.callers(program.function(blank))
    if any(isinstance(n, cst.BooleanOperation) for c in callers for n in program.within(c)):
        return False
    holders = [
        next((n for n in program.within(c) if isinstance(n, cst.Assign)), c) for c in callers
    ]
    return not any(_is_tested(program, node) for node in (given, *holders))


def _is_tested(program: Program, node: Node) -> bool:
    name = last_name(node.targets[0].target if isinstance(node, cst.Assign) else node)
    for each in syntax.walk(program.function(node)):
        parent = program.parents.get(each)
        if is_name(each, name) and (
            isinstance(parent, cst.If | cst.UnaryOperation | cst.Comparison | cst.BooleanOperation)
            or (isinstance(parent, cst.IfExp) and parent.test is each)
        ):
            return True
    return False


def _frameworks(program: Program) -> Iterator[Finding]:
    sessions, flow = program.sessions, program.flow
    tools = [tool for s in sessions.of(Style.ADK) for tool in sessions.values(s.records, "tools")]
    tools += [
        value
        for tool in tools
        if isinstance(tool, cst.Call) and last_name(tool).endswith("FunctionTool")
        for arg in tool.args[:1]
        for value in flow.origins(arg.value)
    ]
    for found in sessions.fields([*tools, *(s.node for s in sessions.all)], *_FRAMEWORK_SCHEDULING):
        yield from _interrupt(program, found)
    results = [r for tool in tools if isinstance(tool, cst.FunctionDef) for r in flow.results(tool)]
    if sessions.of(Style.LIVEKIT):
        # There, None asks for no reply.
        returned = (result for tool in livekit_tools(program) for result in flow.results(tool))
        results += [result for result in returned if not is_name(result, "None")]
    for file in dict.fromkeys(program.file(s.node) for s in sessions.of(Style.PIPECAT)):
        results += [a for call in file.calls.get("result_callback", ()) for a in positional(call)]
    for result in results:
        yield from _empty(program, result)
