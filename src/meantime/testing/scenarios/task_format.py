"""The task format: a scenario's setting and expectations, with a goal in place of its steps."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from meantime.testing.scenarios.format import Call, Expectations, Scenario, Seconds, Step, Text

SUFFIXES = (".task.yaml", ".task.yml")
DEFAULT_TURNS = 12

Texts = Annotated[list[Text], Field(max_length=50)]


class Task(Scenario):
    """What a caller wants from a meantime agent, and what must be true afterwards."""

    goal: Text
    """What the caller wants, in words."""
    knows: Annotated[dict[Text, Text], Field(max_length=100)] = Field(default={})
    """What they can tell or key when they are asked, by name."""
    manner: Text | None = None
    """How they talk."""
    says: Texts = Field(default=[])
    """The rule-driven caller's requests, in order. By default it says the goal."""
    wants: Annotated[list[Call], Field(max_length=50)] | None = None
    """The writes that the rule-driven caller agrees to. `args` may leave out arguments."""
    screen: bool = False
    """Whether they see proposals on a screen, and can tap."""
    interrupts_after: Seconds | None = None
    """They may break in once the agent has talked for this many seconds."""
    staff: Literal["approve", "reject"] | None = None
    """What operators do with a write that awaits approval. By default they leave it waiting."""
    max_turns: Annotated[int, Field(ge=1, le=100)] = DEFAULT_TURNS
    """The caller gives up after this many turns."""
    questions: Texts = Field(default=[])
    """For the judge. A yes is the good answer."""
    script: Text | None = None
    """An emulator script, relative to this file, that answers when no other model can."""
    steps: SkipJsonSchema[list[Step]] = Field(default=[])
    expect: Expectations

    @field_validator("steps", mode="before")
    @classmethod
    def _no_steps(cls, steps: Any) -> Any:
        raise ValueError("a task has a goal and no steps; name a scenario *.scenario.yaml")

    @field_validator("says", "questions", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        expect = self.expect
        if expect.state is None and not (
            expect.outcomes or expect.heard or expect.ended or expect.stages or expect.webhooks
        ):
            raise ValueError("expect needs state, outcomes, heard or ended, or any call would pass")
        return self
