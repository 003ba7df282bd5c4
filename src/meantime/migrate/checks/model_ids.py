"""Old model ids, and code whose meaning depends on them."""

import re
from collections.abc import Iterator

import libcst as cst

from meantime.migrate import edits, files, ids
from meantime.migrate.analysis import syntax
from meantime.migrate.analysis.program import Program
from meantime.migrate.analysis.python_file import PythonFile
from meantime.migrate.analysis.sessions import Session, Style
from meantime.migrate.analysis.strings import model_ids, pieces
from meantime.migrate.analysis.syntax import Node, last_name, positional, receiver, string
from meantime.migrate.analysis.values import Value
from meantime.migrate.checks import id_uses
from meantime.migrate.rules import NEW_MODEL
from meantime.migrate.source import Edit, Finding, Lines, Source, finding_at

_Text = cst.SimpleString | cst.FormattedStringText

_COMMENT = re.compile(r"(?:^|\s)(?:#|//)|^\s*(?:;|/?\*|<!--|(?i:rem) )")
_QUOTED = re.compile(r"\"[^\"]*(?:\"|$)|(?<!\w)'[^']*(?:'|$)")
_AS_KEY = re.compile(r"[\"']\s*:|[\"']\.|[\"']?[ \t]*(?::(?:\s|$|[{\[\"\d])|=(?!=))")
_RENAMED = re.compile(r"[\"']?[ \t]*[:=][ \t]*[\"']?(?:models/)?(gemini-[\w.-]+)")
# The name of a section, or what `sed` looks for.
_AS_NAME = re.compile(r"^\[[^=,]*$|\bs[/|#](?:models\\?/)?$")
_CASE_BEFORE = re.compile(r"\s*\(?(?:[^\s=()|]+ ?\| ?)*[\"'*]*(?:models/)?")
_CASE_AFTER = re.compile(r"[\"'*]* ?[|)]")
_BLOCK_COMMENT = re.compile(r"^[ \t]*/\*(?:\s|\*).*?(?:\*/|\Z)", re.MULTILINE | re.DOTALL)
_C_COMMENTS = files.OTHER_CODE | {".tf", ".tfvars", ".hcl", ".jsonc"}
# After the closing quote: `+ suffix`, or an adjacent string that goes on with the id.
_CONTINUED = re.compile(r"\{|[\"']{1,3}(?:\s|\\|#[^\r\n]*+)*+(?:\+|f?[\"']{1,3}[-{])")
_COMPARED = re.compile(r"(?:[=!]=|=~|\s(?:=|-eq|-ne)\s+(?=\S*$))\s*[\"'*]*(?:models/)?$")
# An id this far into a JSON string is in a log or a document, not a setting.
_PROSE = 90
_MATCHERS = ("startswith", "endswith", "find", "count")


def check_text(source: Source) -> Iterator[Finding]:
    """A file that is not Python, or that did not parse. Nothing but the id is ever quoted."""
    suffix = source.path.suffix.lower()
    is_settings = files.is_settings(source)
    blocks = _BLOCK_COMMENT.finditer(source.text) if suffix in _C_COMMENTS else ()
    comments = [range(*block.span()) for block in blocks]
    for match in ids.old_ids(source.text):
        start, end = match.span()
        before = source.text[max(source.lines.start(start), start - 500) : start]
        after = source.text[end : end + 20]
        is_prose = suffix == ".json" and (len(re.split(r'(?<!\\)"', before)[-1]) > _PROSE)
        is_comment = _COMMENT.search(_QUOTED.sub('""', before))
        if is_prose or is_comment or any(start in comment for comment in comments):
            continue
        renamed = _RENAMED.match(source.text, end)
        if renamed and renamed[1] != match[0] and ids.is_live(renamed[1]):
            continue
        is_test = _COMPARED.search(before) and re.search(r"[=!]=|\b(?:el)?if\b|\[ ", before)
        if _CASE_AFTER.match(after) and "esac" in source.text:
            is_test = is_test or _CASE_BEFORE.fullmatch(before)
        rule = "model-id-test" if is_test else "old-model-id"
        is_key = _AS_KEY.match(after) or (suffix != ".json" and _AS_NAME.search(before))
        fixable = is_settings and ids.is_whole(match) and not (is_key or is_test)
        fix = (Edit(source.path, start, end, NEW_MODEL),) if fixable else ()
        if not source.lines.ignores(start, rule):
            yield finding_at(source, start, rule, _message(match[0], rule), fix)


def _message(model: str, rule: str = "old-model-id") -> str:
    if rule == "model-id-test":
        return f"This test names {model} and does not accept {NEW_MODEL}"
    return f"{model} is an old Live model"


def check(program: Program) -> Iterator[Finding]:
    tested = _allow_lists(program)
    compared, keys = id_uses.telling_apart(program, tested), id_uses.keys(program)
    renamed = id_uses.renamed(program)
    for file in program.project.scope:
        strings = [node for node in file.all(cst.SimpleString) if node not in renamed]
        nodes: list[_Text] = [*strings, *file.all(cst.FormattedStringText)]
        yield from _literals(program, file, nodes, tested, compared, keys)
        yield from _magics(file)
        yield from _substring_tests(program, file)
    for session in program.sessions.all:
        yield from _shared_ids(program, session)
        if session.style in (Style.LIVEKIT, Style.PIPECAT) and not session.model:
            yield from _default(program, session)


def _allow_lists(program: Program) -> set[object]:
    """Collections that a value must be in."""
    nodes: list[Node] = [entry.value for entry in program.sessions.keyed("choices")]
    for file in program.project.scope:
        if any(ids.old_ids(file.code)) or "model" in file.code.lower():
            nodes += [
                target.comparator
                for target in file.all(cst.ComparisonTarget)
                if isinstance(target.operator, cst.In | cst.NotIn)
            ]
    return {value for node in nodes for value in program.flow.origins(node)}


def _literals(
    program: Program,
    file: PythonFile,
    nodes: list[_Text],
    tested: set[object],
    compared: set[Value],
    keys: set[Value],
) -> Iterator[Finding]:
    for node in nodes:
        for match in ids.old_ids(node.value):
            around = (n for n in (node, *file.ancestors(node)) if isinstance(n, syntax.String))
            whole = list(around)[-1]
            parent = file.parents[whole]
            if isinstance(parent, cst.Expr):
                continue  # A docstring.
            group = file.parents[parent]
            is_key = isinstance(parent, cst.DictElement) and parent.key is whole
            listed = (is_key or isinstance(parent, cst.Element)) and group in tested
            if isinstance(parent, cst.Index):
                group = file.parents[group]
                listed = isinstance(group, cst.Subscript) and last_name(group.value) == "Literal"
            is_test = listed or _is_compared(file, whole)
            if (is_test or is_key) and _knows_new(program, group, constants=listed or is_key):
                continue
            is_test = is_test or whole in compared
            rule = "model-id-test" if is_test else "old-model-id"
            start = file.span(node)[0] + match.start()
            is_whole = ids.is_whole(match) and not _CONTINUED.match(
                file.code, start + len(match[0])
            )
            is_name = is_key or _is_looked_up(file, whole) or _is_one_of_enum(file, whole)
            fixable = (
                is_whole and not (is_test or is_name or whole in keys) and file.is_exact(start)
            )
            fix = (file.edit(start, start + len(match[0]), NEW_MODEL),) if fixable else ()
            message = _message(match[0], rule)
            if whole in keys and not (is_name or is_test):
                message += f", and a key into a table that needs a row for {NEW_MODEL}"
            yield from program.finding(node, rule, message, fix, inside=match.start())
    yield from _split(program, file)


def _knows_new(program: Program, group: Node, *, constants: bool) -> bool:
    """Whether a table or a test names 3.8 beside the old id."""
    while isinstance(program.parents[group], cst.BooleanOperation):
        group = program.parents[group]
    nodes = (node for node in syntax.walk(group) if constants or isinstance(node, syntax.String))
    return any(NEW_MODEL in id_uses.named_ids(program, node) for node in nodes)


def _split(program: Program, file: PythonFile) -> Iterator[Finding]:
    """An id written across adjacent strings."""
    for node in file.all(cst.ConcatenatedString):
        left, right = string(node.left), string(node.right)
        if left and right and not any(ids.old_ids(f"{left} {right}")):
            for match in ids.old_ids(left + right):
                yield from program.finding(node, "old-model-id", _message(match[0]))


def _is_compared(file: PythonFile, node: Node) -> bool:
    parent = file.parents[node]
    if isinstance(parent, cst.Element) and isinstance(file.parents[parent], cst.Tuple):
        group = file.parents[parent]
        return isinstance(file.parents[group], cst.Arg) and _is_compared(file, group)
    if isinstance(parent, cst.Arg):
        call = file.parents[parent]
        is_first = isinstance(call, cst.Call) and node in positional(call)[:1]
        return is_first and last_name(call) in (*_MATCHERS, "replace")
    return isinstance(parent, cst.Comparison | cst.ComparisonTarget | cst.MatchValue)


def _is_looked_up(file: PythonFile, node: Node) -> bool:
    """A key that is read must go on matching the table's, which is not replaced."""
    parent = file.parents[node]
    if isinstance(parent, cst.Arg) and isinstance(call := file.parents[parent], cst.Call):
        return last_name(call) in ("get", "pop", "setdefault") and node in positional(call)[:1]
    return isinstance(parent, cst.Index)


def _is_one_of_enum(file: PythonFile, node: Node) -> bool:
    """Members that end up with one value become aliases, which `@unique` refuses."""
    owner = file.scope(node)
    if not isinstance(owner, cst.ClassDef):
        return False
    if not any(last_name(base.value).endswith("Enum") for base in owner.bases):
        return False
    held = (model for each in syntax.walk(owner) for model in ids.ids_in(string(each) or ""))
    return len({model for model in held if ids.is_old(model) or ids.is_new(model)}) > 1


def _magics(file: PythonFile) -> Iterator[Finding]:
    """A notebook can set the id with `%env` or in a shell line."""
    typed = Lines(file.notebook.typed if file.notebook else "")
    for match in ids.old_ids(typed.text):
        start = match.start()
        if file.code[start] != " " or typed.text[typed.start(start) : start].lstrip()[:1] == "#":
            continue
        if not typed.ignores(start, "old-model-id"):
            fix = (file.edit(*match.span(), NEW_MODEL),) if ids.is_whole(match) else ()
            yield file.finding(match.start(), "old-model-id", _message(match[0]), fix)


def _substring_tests(program: Program, file: PythonFile) -> Iterator[Finding]:
    tests: list[tuple[Node, Node | None, Node | None]] = [
        (node, node.left, node.comparisons[0].comparator)
        for node in file.all(cst.Comparison)
        if isinstance(node.comparisons[0].operator, cst.In | cst.NotIn)
    ]
    for name in (*_MATCHERS, "search", "match"):
        for call in file.calls.get(name, ()):
            first, second, *_ = *positional(call), None, None
            tests.append((call, first, receiver(call) if name in _MATCHERS else second))
    for node, needle, subject in tests:
        texts = [string(value) or "" for value in program.flow.each(needle)] if needle else []
        changed = [text for text in texts if _only_in_old_ids(text)]
        if not (changed and subject) or any(text and text in NEW_MODEL for text in texts):
            continue
        held = model_ids(program.flow, [subject])
        certain = "native-audio" in changed[0] or "live" in changed[0]
        is_ready = _also_tests_new(program, node) or id_uses.replacement(program, node)
        if (certain or any(map(ids.is_live, held))) and not is_ready:
            message = f'"{changed[0]}" is in the old model ids and not in {NEW_MODEL}'
            yield from program.finding(node, "model-id-test", message)


def _only_in_old_ids(text: str) -> bool:
    fits = len(text) > 2 and any(text in model for model in ids.SAMPLE_IDS)
    return fits and text not in f"models/{NEW_MODEL}" and not any(ids.old_ids(text))


def _also_tests_new(program: Program, test: Node) -> bool:
    while isinstance(program.parents[test], cst.BooleanOperation):
        test = program.parents[test]
    texts = (string(node) or "" for node in syntax.walk(test))
    return any(len(text) > 2 and text in NEW_MODEL and text != "gemini" for text in texts)


def _shared_ids(program: Program, session: Session) -> Iterator[Finding]:
    for piece in pieces(program.flow, session.model):
        for model in filter(ids.is_shared, ids.ids_in(piece.text)):
            # A constant may name the model for text requests too.
            file, fix = program.file(piece.node), edits.Edits()
            if piece.node in session.model:
                fix = edits.replace(
                    file, piece.node, file.text(piece.node).replace(model, NEW_MODEL)
                )
            yield from program.finding(piece.node, "old-model-id", _message(model), fix)


def _default(program: Program, session: Session) -> Iterator[Finding]:
    call = cst.ensure_type(session.node, cst.Call)
    settings = program.sessions.values([call], "settings")
    holder = settings[0] if settings else call
    # The model may come from a caller, a subclass, or settings that cannot be followed.
    if last_name(call) == "__init__" or not isinstance(holder, cst.Call) or len(settings) > 1:
        return
    if any(arg.star for each in (call, holder) for arg in each.args):
        return
    for function in program.flow.callees(call):
        if "model" in syntax.words(function):
            return
    if session.style is Style.LIVEKIT:
        model, message = NEW_MODEL, "With no model, LiveKit's plugin uses a 2.5 model"
    else:
        model = ("google/" if program.sessions.is_a(call, r".*Vertex.*") else "models/") + NEW_MODEL
        message = "With no model, Pipecat's default applies, which in many releases is a 2.5 model"
    mark = edits.quote(holder)
    fix = edits.add(program.file(holder), holder, "model", mark + model + mark)
    is_own = program.flow.callees(call) or program.flow.callees(holder)
    yield from program.finding(call, "old-model-id", message, () if is_own else fix)
