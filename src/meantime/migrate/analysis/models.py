"""What can be told of the model that a session uses."""

import re

import libcst as cst

from meantime.migrate import files, ids
from meantime.migrate.analysis.flow import Flow
from meantime.migrate.analysis.strings import made_from, model_ids
from meantime.migrate.analysis.syntax import Node, index_of, positional, string
from meantime.migrate.analysis.values import Item, Ref, Value

_COMPUTED = cst.Call | cst.Attribute | cst.Subscript | Item
_COMMENT = re.compile(r"(?:^|\s)(?:#|//).*")


def traced(flow: Flow, nodes: list[Node]) -> set[str]:
    """The ids in the code, and those that settings files give the variables which it reads."""
    found = model_ids(flow, nodes)
    for name in filter(None, (_variable(flow, value) for value in made_from(flow, nodes))):
        setting = re.compile(rf"\b{re.escape(name)}[\"']?(?:\s+value)?[ \t]*[=:].*")
        for source in filter(files.is_settings, flow.project.sources.values()):
            found.update(ids.ids_in(" ".join(setting.findall(_COMMENT.sub("", source.text)))))
    return found


def _variable(flow: Flow, value: Value) -> str | None:
    """The environment variable that a value is read from."""
    if isinstance(value, cst.Subscript) and "os.environ" in flow.externals(value.value):
        return string(index_of(value))
    if isinstance(value, cst.Call) and {"os.getenv", "os.environ.get"} & {
        *flow.externals(value.func)
    }:
        return next(map(string, positional(value)), None)
    return None


def is_chosen_later(flow: Flow, nodes: list[Node]) -> bool:
    """Whether the model can come from data, such as a stored choice, whatever its default."""
    return any(
        value.name.partition(".")[0] != "os"
        if isinstance(value, Ref)
        else isinstance(value, _COMPUTED) and not _variable(flow, value)
        for value in made_from(flow, nodes)
    )


def on_offer(flow: Flow, dialled: list[Node]) -> bool:
    """Whether another Live model is named with no session traced to it, as in a menu."""
    project, used = flow.project, set(made_from(flow, dialled))
    texts = [
        node.value
        for file in project.scope
        for node in file.all(cst.SimpleString)
        if node not in used and not isinstance(file.parents[node], cst.Expr)
    ]
    rest = (s for s in project.sources.values() if s.path.suffix.lower() not in files.PYTHON)
    texts += [_COMMENT.sub("", source.text) for source in rest]
    # A name with no version, such as `gemini-live-demo`, is not a model's.
    return any("." in model and ids.is_other(model) for t in texts for model in ids.ids_in(t))
