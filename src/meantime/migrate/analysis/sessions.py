"""Finds where a program sets up a Live session, in each of five styles."""

import enum
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import libcst as cst

from meantime.migrate import ids
from meantime.migrate.analysis import models
from meantime.migrate.analysis.flow import Flow
from meantime.migrate.analysis.strings import model_ids, pieces
from meantime.migrate.analysis.syntax import Node, last_name, lookup, positional, receiver, string
from meantime.migrate.analysis.values import Field, Ref, Value

UNTRACED = ", and the model is not known to be 3.8"

_NESTED = ("generation_config", "params", "settings", "generate_content_config", "planner", "extra")
_ONLY_LIVE = (
    "enable_affective_dialog",
    "proactivity",
    "input_audio_transcription",
    "output_audio_transcription",
    "realtime_input_config",
    "session_resumption",
    "context_window_compression",
)
_OTHER_APIS = (
    *("generate_content", "generate_content_stream", "generate_content_async", "count_tokens"),
    *("create", "send_message", "send_message_stream", "GenerativeModel", "stream"),
)
_LIVEKIT = r"livekit\.plugins\.google\..*RealtimeModel"
_PIPECAT = r"pipecat\.services\..*\.Gemini\w*Live\w*LLMService"
_TEXT_MODELS = r"google\.genai\..*GenerateContentConfig|livekit\..*\.LLM|pipecat\..*LLMService"
_ADK_AGENT = r"google\.adk\.(.*\.)?(Llm)?Agent"


class Style(enum.Enum):
    SDK = enum.auto()
    SOCKET = enum.auto()
    LIVEKIT = enum.auto()
    PIPECAT = enum.auto()
    ADK = enum.auto()


@dataclass(eq=False)
class Session:
    style: Style
    node: Node
    roots: list[Value]
    """The config, the setup or the constructor call."""
    records: list[Value] = field(default_factory=list)
    """The roots and the groups of settings inside them."""
    model: list[Node] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)

    @property
    def is_direct(self) -> bool:
        return self.style in (Style.SDK, Style.SOCKET)

    @property
    def other_ids(self) -> set[str]:
        return set(filter(ids.is_other, self.ids))

    @property
    def is_elsewhere(self) -> bool:
        live = set(filter(ids.is_live, self.ids))
        return bool(live) and live == self.other_ids


class Sessions:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        found = [*self._sdk(), *self._sockets(), *self._frameworks(), *self._adk()]
        reached = {part for s in found for record in s.records for part in flow.parts(record)}
        found += self._unattached(reached)
        self.elsewhere = [session for session in found if session.is_elsewhere]
        """Sessions on another model, which have different rules."""
        self.all = [session for session in found if session not in self.elsewhere]
        self.untraced = self._given_to(self._untraced(found))
        """Records of sessions whose model is not known to be 3.8, or to become it."""
        self.shared = self._given_to(self._others(found)) | self.untraced
        """Records that something other than 3.8 may also receive. A fix would break that."""

    def of(self, *styles: Style) -> list[Session]:
        return [session for session in self.all if session.style in styles]

    def fields(self, records: Iterable[Value], *keys: str) -> list[Field]:
        return list(dict.fromkeys(f for r in records for f in self.flow.fields(r, *keys)))

    def values(self, records: Iterable[Value], *keys: str) -> list[Value]:
        found = (v for f in self.fields(records, *keys) for v in self.flow.each(f.value))
        return list(dict.fromkeys(found))

    def is_a(self, value: Value, pattern: str) -> bool:
        """Whether it is a call of something outside the project, known by its dotted name."""
        if not isinstance(value, cst.Call):
            return False
        return any(re.fullmatch(pattern, name) for name in self.flow.externals(value.func))

    def is_sdk(self, value: Value, name: str) -> bool:
        return self.is_a(value, rf"google\.genai\.types\.{name}(Dict)?")

    def constructed(self, pattern: str) -> list[cst.Call]:
        """Calls of a class under any alias, including those of a subclass and its `super()`."""
        calls = (call for file in self.flow.project.scope for call in file.all(cst.Call))
        return [
            call
            for call in calls
            if self._may_construct(call) and self.is_a(call, rf"(?:{pattern})(\.__init__)?")
        ]

    def _may_construct(self, call: cst.Call) -> bool:
        name = last_name(call)
        aliased = isinstance(call.func, cst.Name) and name in self.flow.project.file(call).aliases
        return name[:1].isupper() or name == "__init__" or aliased

    def _session(self, style: Style, node: Node, roots: Iterable[Value]) -> Session:
        session = Session(style, node, list(roots))
        session.records = self._nested(session.roots)
        holders = [node, *session.records]
        session.model = [found.value for found in self.fields(holders, "model")]
        session.ids = models.traced(self.flow, session.model)
        return session

    def _nested(self, roots: Iterable[Value]) -> list[Value]:
        records = list(roots)
        for record in records:
            records += [value for value in self.values([record], *_NESTED) if value not in records]
        return records

    def is_connect(self, value: Value) -> bool:
        if not isinstance(value, cst.Call) or last_name(value) != "connect":
            return False
        for each in self.flow.origins(receiver(value)):
            if isinstance(each, Ref) and each.name.endswith(".aio.live"):
                return True
            # The client is often a parameter or a global that cannot be followed.
            if (live := lookup(each)) and live[1] == "live":
                owners = map(lookup, self.flow.origins(live[0]))
                if any(owner and owner[1] == "aio" for owner in owners):
                    return True
        return False

    def _sdk(self) -> Iterator[Session]:
        calls = [call for call in self.flow.calls("connect") if self.is_connect(call)]
        holders: list[Node] = [
            *calls,
            *self.constructed(r"google\.genai\..*LiveConnectConstraints"),
        ]
        for found in self.keyed("live_connect_constraints"):
            holders += [v for v in self.flow.origins(found.value) if isinstance(v, cst.Dict)]
        for holder in holders:
            yield self._session(Style.SDK, holder, self.values([holder], "config"))

    def keyed(self, *keys: str) -> list[Field]:
        """Every dict entry and keyword in scope with one of these keys."""
        return [found for f in self.flow.project.scope for k in keys for found in f.keys.get(k, ())]

    def _sockets(self) -> Iterator[Session]:
        for found in self.keyed("setup", "bidi_generate_content_setup"):
            for setup in self.flow.origins(found.value):
                if isinstance(setup, Node) and self.fields([setup], "model"):
                    session = self._session(Style.SOCKET, setup, [setup])
                    if self.fields([setup], "generation_config") or (
                        any(map(ids.is_live, session.ids)) or self._dials_live()
                    ):
                        yield session

    def _dials_live(self) -> bool:
        return any("BidiGenerateContent" in file.code for file in self.flow.project.scope)

    def _frameworks(self) -> Iterator[Session]:
        for style, pattern in ((Style.LIVEKIT, _LIVEKIT), (Style.PIPECAT, _PIPECAT)):
            for call in self.constructed(pattern):
                yield self._session(style, call, [call])

    def _adk(self) -> Iterator[Session]:
        runs = [call for call in self.flow.calls("run_live") if not self.flow.callees(call)]
        holders = [value for run in runs for value in self.flow.origins(receiver(run))]
        for holder in holders:
            inside = self.values([holder], "app", "agent", "root_agent", "sub_agents")
            if isinstance(holder, cst.Call) and last_name(holder).endswith("Runner"):
                inside += [v for arg in positional(holder)[:1] for v in self.flow.origins(arg)]
            holders += [value for value in inside if value not in holders]
        agents = []
        for call in self.constructed(_ADK_AGENT):
            session = self._session(Style.ADK, call, [call])
            # A sub-agent on a text model is run through the text API.
            live = set(filter(ids.is_live, session.ids))
            if not all(map(ids.is_shared, live)) or (call in holders and (live or not session.ids)):
                agents.append(session)
        yield from agents
        passed = self.values(runs, "run_config")
        not_live = self.values(self.flow.calls("run_async", "run"), "run_config")
        for call in self.constructed(r"google\.adk\..*RunConfig"):
            if call in passed or (
                call not in not_live and (runs or self.fields([call], *_ONLY_LIVE))
            ):
                session = self._session(Style.ADK, call, [call])
                session.ids = {m for agent in agents for m in agent.ids if ids.is_live(m)}
                yield session

    def _unattached(self, reached: set[Value]) -> Iterator[Session]:
        """Configs that can only be for Live, though their way to a session was not found."""
        typed = self.constructed(r"google\.genai\..*(LiveConnectConfig|LiveClientSetup)(Dict)?")
        parents = self.flow.project.parents
        dicts = [parents[found.holder] for found in self.keyed("response_modalities")]
        plain = [d for d in dicts if isinstance(d, cst.Dict) and self.fields([d], *_ONLY_LIVE)]
        for record in (*typed, *plain):
            if record not in reached:
                reached.update(self.flow.parts(record))
                yield self._session(Style.SDK, record, [record])

    def _untraced(self, sessions: list[Session]) -> list[Value]:
        offered = models.on_offer(self.flow, [node for each in sessions for node in each.model])
        unknown = [
            session
            for session in self.all
            if session.model
            and (
                not any(map(ids.is_live, session.ids))
                or (offered and models.is_chosen_later(self.flow, session.model))
            )
        ]
        if unknown or offered or self.elsewhere:
            # Settings that name no model may be meant for any in the program.
            unknown += [s for s in self.all if not s.model and self._may_be_given_a_model(s)]
        return [record for session in unknown for record in session.records]

    def _may_be_given_a_model(self, session: Session) -> bool:
        if session.style is Style.ADK:
            return not session.ids
        calls = (record for record in session.records if isinstance(record, cst.Call))
        return session.is_direct or any(arg.star for call in calls for arg in call.args)

    def _others(self, sessions: list[Session]) -> list[Value]:
        calls = [call for call in self.flow.calls(*_OTHER_APIS) if call.args]
        records = [*calls, *self.values(calls, "config")]
        # The body of a request to the REST API.
        records += [self.flow.project.parents[found.holder] for found in self.keyed("contents")]
        records += self._other_models(sessions)
        for session in sessions:
            if self._serves_another(session):
                records += session.records
        # OpenAI's form of a tool.
        kinds = (found for found in self.keyed("type") if string(found.value) == "function")
        records += [self.flow.project.parents[found.holder] for found in kinds]
        bound = (arg for call in self.flow.calls("bind_tools") for arg in positional(call))
        return records + [tool for arg in bound for tool in self.flow.each(arg)]

    def _given_to(self, roots: list[Value]) -> set[Value]:
        """The records, and the settings and declarations in them."""
        records = self._nested(roots)
        records += self.values(records, "tools", "functions")
        records += self.values(records, "function_declarations", "function")
        return {part for record in records for part in self.flow.parts(record)}

    def _other_models(self, sessions: list[Session]) -> list[Node]:
        """Calls into any library that set up a model, and not one of these sessions."""
        calls = self.constructed(_TEXT_MODELS)
        for found in self.keyed("model"):
            call = self.flow.project.parents[found.holder]
            if isinstance(call, cst.Call) and self.flow.externals(call.func):
                named = model_ids(self.flow, [found.value])
                if not (self.flow.callees(call) or any(map(ids.is_live, named))):
                    calls.append(call)
        ours = {p for s in sessions for r in (s.node, *s.records) for p in self.flow.parts(r)}
        return [call for call in calls if call not in ours]

    def _serves_another(self, session: Session) -> bool:
        # One function often builds both the voice agent and its text sub-agents.
        if session.other_ids or (
            session.style is Style.ADK and not all(map(ids.is_live, session.ids))
        ):
            return True
        # An old id under an ignore comment is there to stay.
        old = (p.node for p in pieces(self.flow, session.model) if any(ids.old_ids(p.text)))
        places = ((self.flow.project.file(node), node) for node in old)
        return any(file.lines.ignores(file.span(n)[0], "old-model-id") for file, n in places)
