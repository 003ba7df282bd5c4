"""The scenario format. Descriptions here are what editors show, through the JSON Schema."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from meantime.core.outcome import Status
from meantime.core.webhook_messages import Type as WebhookType

MAX_STEPS = 500
ACTIONS = (
    *("caller", "interrupt", "type", "press", "digits", "tap", "pause", "hang_up"),
    *("model", "call", "calls", "cancel", "drop", "go_away", "approve", "reject"),
)

# An editor's YAML reads `press: 1` and `id: 7` as numbers.
_OR_NUMBER = Field(json_schema_extra={"type": ["string", "number"]})
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000), _OR_NUMBER
]
Keys = Annotated[str, StringConstraints(pattern=r"^[0-9*#A-D]{1,32}$"), _OR_NUMBER]
Language = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}$")]
Digits = Annotated[str, StringConstraints(pattern=r"^[0-9*#A-D]{1,256}$"), _OR_NUMBER]
Seconds = Annotated[float, Field(ge=0, le=3600)]


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


class Call(Part):
    call: Text
    """The tool's name."""
    args: dict[str, Any] = {}
    """Its arguments, as the model sends them."""


class Step(Part):
    """One action. It waits for its turn, unless it has `after`."""

    model_config = ConfigDict(
        json_schema_extra={"oneOf": [{"required": [action]} for action in ACTIONS]}
    )

    caller: Text | None = None
    """The caller says this."""
    interrupt: Text | None = None
    """The caller says this over the agent's speech, or while a tool runs."""
    type: Text | None = None
    """The caller types this."""
    means: Literal["yes", "no"] | None = None
    """Whether the caller's words agree to the proposal. The consent check goes by this."""
    press: Keys | None = None
    """The caller presses these keys: 1 confirms and 2 declines."""
    digits: Digits | None = None
    """The caller keys these in for a tool, once they have heard its prompt."""
    tap: Literal["confirm", "decline"] | None = None
    """The caller answers a proposal on the screen."""
    pause: Seconds | None = None
    """The caller stays silent for this many seconds."""
    hang_up: Literal[True] | None = None
    """The caller hangs up."""
    model: Text | None = None
    """The model says this. {result.name} is filled from the latest outcome."""
    call: Text | None = None
    """The model calls this tool."""
    args: dict[str, Any] = {}
    """The arguments of `call`."""
    calls: Annotated[list[Call], Field(min_length=1, max_length=64)] | None = None
    """The model calls these tools in one message."""
    cancel: Text | None = None
    """The service cancels the open calls to this tool."""
    drop: Literal[True] | None = None
    """The connection to the model is cut."""
    go_away: Seconds | None = None
    """The service announces that it will close the connection in this many seconds."""
    approve: Text | None = None
    """The operator of this name approves the writes that await it."""
    reject: Text | None = None
    """The operator of this name rejects them."""
    after: Seconds | None = None
    """Act this many seconds after the previous step, whatever is going on."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        given = [name for name in ACTIONS if getattr(self, name) is not None]
        if not given:
            if empty := self.model_fields_set.intersection(ACTIONS):
                raise ValueError(f"{min(empty)} has no value; quote text that starts with #")
            raise ValueError(f"a step needs one of {', '.join(ACTIONS)}")
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} are separate steps; start each with '- '")
        if self.args and not self.call:
            raise ValueError("args has no use without call")
        if self.means and not self.words:
            raise ValueError("means has no use without caller, interrupt or type")
        return self

    @property
    def words(self) -> str | None:
        return self.caller or self.interrupt or self.type

    @property
    def confirms(self) -> bool:
        return self.press == "1" or self.tap == "confirm"

    @property
    def action(self) -> str:
        return next(name for name in ACTIONS if getattr(self, name) is not None)

    @property
    def batch(self) -> list[Call]:
        return [Call(call=self.call, args=self.args)] if self.call else self.calls or []


class Identity(Part):
    id: Text | None
    """Who the application says is calling. null is an anonymous caller."""
    roles: list[Text] = []
    tenant: Text | None = None
    claims: dict[str, Any] = {}


class ExpectedOutcome(Part):
    tool: Text
    status: Status
    result: Any = None
    """What the result must hold. A mapping may leave out keys."""


class ExpectedWebhook(Part):
    type: WebhookType
    data: dict[str, Any] = {}
    """What its data must hold. A mapping may leave out keys."""


class Expectations(Part):
    outcomes: list[ExpectedOutcome] = []
    """The model received these, in this order. Others may come between."""
    heard: list[Text] = []
    """The caller heard each of these, in any letter case."""
    not_heard: list[Text] = []
    """The caller heard none of these."""
    max_silence: Seconds | None = None
    """The longest dead air allowed, in seconds."""
    state: Any = None
    """What the state function returns afterwards. A mapping may leave out keys."""
    stages: list[Text] | None = None
    """The call went through exactly these stages, the first included."""
    ended: Literal["hung_up", "transferred", "budget"] | None = None
    """The agent ended the call, for this reason."""
    webhooks: list[ExpectedWebhook] = []
    """The agent's webhooks were sent these, in any order. Nothing reaches their URLs."""


class Scenario(Part):
    """A conversation with a meantime agent, and what must be true afterwards."""

    name: Text | None = None
    """For reports. By default the file's name."""
    agent: Text | None = None
    """file.py[:name], relative to this file, or module[:name]."""
    lifespan: Text | None = None
    """file.py:name or module:name of a lifespan to use in place of the agent's."""
    reset: Text | None = None
    """file.py:name or module:name of a function that restores the business state."""
    state: Text | None = None
    """file.py:name or module:name of a function that returns the business state."""
    caller: Identity = Identity(id="caller")
    """Who is on the line."""
    language: Language | None = None
    """The language that the call begins in, such as es. By default the agent's."""
    time: Literal["virtual", "real"] = "virtual"
    """Tools that await real I/O need real time."""
    secrets: list[Text] = []
    """Text that must never reach the model or the ledger."""
    shared: list[Text] = []
    """Tools whose ids belong to nobody, so that another caller may use the same ones."""
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)]
    expect: Expectations = Expectations()


def json_schema(kind: type[Scenario] = Scenario) -> dict[str, Any]:
    schema = kind.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
