"""The loop that reads the session: what holds it up, and what it overlooks."""

import re
from collections.abc import Iterator

import libcst as cst

from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.sessions import Style
from meantime.migrate.analysis.strings import made_from
from meantime.migrate.analysis.syntax import Node, last_name, receiver
from meantime.migrate.analysis.values import Ref
from meantime.migrate.checks.declarations import function_tools
from meantime.migrate.source import Finding

MAX_FUNCTIONS = 100

_SPAWNS = frozenset(
    {"create_task", "ensure_future", "start_soon", "submit", "run_coroutine_threadsafe"}
    | {"async_create_task", "async_create_background_task"}
)
_READS = ("receive", "_receive", "recv", "__anext__")
_TAKES = ("get", "get_nowait", "popleft", "pop")
_PUTS = ("put", "put_nowait", "append", "appendleft")
_NOT_WORK = re.compile(
    r"_*(?:safe_)?(?:send|put|emit|broadcast|notify|publish|log|print|write|drain|close|flush|get$)"
)
_REPLIES = re.compile(r"(?:send|submit|return)_(?:tool|function)")
_ABOUT_CALLS = frozenset({"tool_call", "function_calls", "function_call", "tool_calls"})


def check(program: Program) -> Iterator[Finding]:
    replies = {message.node for message in program.traffic.replies}
    direct = program.sessions.of(Style.SDK, Style.SOCKET)
    # With a config in plain sight that declares no function, no call ever comes.
    known = all(program.sessions.fields(s.records, "response_modalities") for s in direct)
    if not replies or (direct and known and not any(function_tools(program, s) for s in direct)):
        return
    replies |= set(_queued(program, replies))
    answered: set[Node] = set()
    for loop in _readers(program):
        inline = list(_inline(program, loop, set(), handling=False))
        if replies.intersection(node for node, _ in inline):
            work = (n for n, handling in inline if handling and _is_work(program, n, replies))
            if (first := next(work, None)) and first not in answered:
                answered.add(first)
                message = "The tool runs inside the loop that reads the session"
                yield from program.finding(first, "blocking-call-in-receive-loop", message)
    yield from _cancellation(program)


def _queued(program: Program, replies: set[Node]) -> Iterator[cst.Call]:
    """Where replies are put in a queue, for another task to send."""
    flow = program.flow
    sent = (node for reply in replies for node in syntax.walk(reply))
    for take in made_from(flow, sent):
        if not isinstance(take, cst.Call) or last_name(take) not in _TAKES:
            continue
        if any(map(syntax.string, syntax.positional(take))) or _feeds_work(program, take, replies):
            continue
        queues = set(flow.origins(queue := receiver(take)))
        is_traced = any(isinstance(each, cst.Call) for each in queues)
        for put in flow.calls(*_PUTS):
            same_name = not is_traced and last_name(receiver(put)) == last_name(queue)
            if same_name or queues.intersection(flow.origins(receiver(put))):
                yield put


def _feeds_work(program: Program, take: cst.Call, replies: set[Node]) -> bool:
    """Whether the queue holds calls for a worker to run, and not their results."""
    return any(
        isinstance(call, cst.Call)
        and isinstance(program.parents[call], cst.Await)
        and take not in program.flow.origins(call)
        and take in made_from(program.flow, (arg.value for arg in call.args))
        and _is_work(program, call, replies)
        for call, _ in _inline(program, program.function(take), set(), handling=True)
    )


def _readers(program: Program) -> Iterator[cst.For | cst.While]:
    for file in program.project.scope:
        for loop in file.all(cst.For):
            if loop.asynchronous:
                yield loop
        for waiting in file.all(cst.While):
            calls = (
                n for n in syntax.walk(waiting, into_functions=False) if isinstance(n, cst.Call)
            )
            if any(last_name(call) in _READS for call in calls):
                yield waiting


def _inline(
    program: Program, block: Node, seen: set[Node], *, handling: bool
) -> Iterator[tuple[Node, bool]]:
    """What runs before the block can go on, and whether it runs on behalf of a tool call."""
    pending = [(node, handling) for node in reversed(syntax.children(block))]
    while pending:
        node, handling = pending.pop()
        if isinstance(node, syntax.Function) or _is_spawn(program, node):
            continue
        yield node, handling
        if isinstance(node, cst.If | cst.For):
            test = node.test if isinstance(node, cst.If) else node.iter
            about = handling or _is_about_calls(program, test)
            pending += [(node.orelse, handling)] if node.orelse else []
            pending += [(node.body, about), (test, handling)]
            continue
        pending += [(child, handling) for child in reversed(syntax.children(node))]
        for function in _may_run(program, node) if isinstance(node, cst.Call) else ():
            if function not in seen and len(seen) < MAX_FUNCTIONS:
                seen.add(function)
                named = isinstance(function, cst.FunctionDef) and "tool" in function.name.value
                yield from _inline(program, function, seen, handling=handling or named)


def _is_about_calls(program: Program, test: Node) -> bool:
    found = {word.lower() for word in syntax.words(test)}
    for value in program.flow.origins(test):
        found |= syntax.words(value) if syntax.lookup(value) and isinstance(value, Node) else set()
    return bool(found & _ABOUT_CALLS) or any("toolcall" in word.replace("_", "") for word in found)


def _is_spawn(program: Program, node: Node) -> bool:
    """A task, or a coroutine that is handed to something else to run."""
    if not isinstance(node, cst.Call):
        return False
    if last_name(node) in _SPAWNS:
        return True
    functions = program.flow.callees(node)
    if not (functions and all(getattr(function, "asynchronous", None) for function in functions)):
        return False
    return not any(isinstance(n, cst.Await) for n in program.within(node)) and not isinstance(
        program.parents[node], cst.For
    )


def _is_work(program: Program, node: Node, replies: set[Node]) -> bool:
    if not isinstance(node, cst.Call) or node in replies or _NOT_WORK.match(last_name(node)):
        return False
    functions = _may_run(program, node)
    below = [n for f in functions for n, _ in _inline(program, f, {f}, handling=True)]
    if replies.intersection(below):
        return False  # The handler. The work is inside it.
    if any(last_name(each) in _SPAWNS for each in below):
        return False  # It starts the work, or some of it, and returns.
    return any(_takes_time(program, call) for call in (node, *below) if isinstance(call, cst.Call))


def _may_run(program: Program, call: cst.Call) -> list[syntax.Function]:
    """Behind an interface for several vendors, only its name points to the method that replies."""
    name = last_name(call)
    namesakes = program.flow.methods.get(name, []) if _REPLIES.search(name) else []
    return list(dict.fromkeys([*program.flow.callees(call), *namesakes]))


def _takes_time(program: Program, call: cst.Call) -> bool:
    parent = program.parents[call]
    if _NOT_WORK.match(last_name(call)):
        return False
    if isinstance(parent, cst.Await):
        return True
    if not isinstance(parent, cst.Assign | cst.AnnAssign | cst.DictElement | cst.Arg | cst.Return):
        return False
    # A plain call counts if it is handed the call's arguments and is not a library's helper.
    if any(isinstance(value, Ref) for value in program.flow.origins(call.func)):
        return False
    functions = program.flow.callees(call)
    passed = {word for arg in call.args for word in syntax.words(arg)}
    return bool(functions or isinstance(call.func, cst.Name | cst.Subscript)) and bool(
        any("arg" in word for word in passed)
        or any(program.traffic.is_call(arg.value) for arg in call.args)
        or (functions and isinstance(parent, cst.Assign) and _is_result(parent))
    )


def _is_result(statement: cst.Assign) -> bool:
    return bool(re.search("res|out|data", last_name(statement.targets[0].target)))


def _cancellation(program: Program) -> Iterator[Finding]:
    scope, sessions = program.project.scope, program.sessions
    handlers = [
        file
        for file in scope
        if "ancellation" in file.code and "tool_call_cancellation" in syntax.words(file.tree)
    ]
    homes = {program.file(session.node) for session in sessions.of(Style.SDK, Style.SOCKET)}
    reported = set()
    for message in sorted(
        program.traffic.replies, key=lambda m: program.file(m.node).order[m.node]
    ):
        file = program.file(message.node)
        # Another script's own session does not cover this one.
        if file in reported or any(h is file or not {h, file} <= homes for h in handlers):
            continue
        reported.add(file)
        text = "Tool calls are answered, and tool_call_cancellation is never read"
        yield from program.finding(message.node, "ignores-cancellation", text)
