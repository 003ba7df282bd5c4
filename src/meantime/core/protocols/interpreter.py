"""What reads language for the runtime. Timing, figures and what is true stay in code."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol, runtime_checkable

Verdict = Literal["yes", "no", "unclear", "nothing"]

# The language code for a call that names no language.
UNDETERMINED = "und"
# Ends a transcript whose last sentence is still being spoken.
UNFINISHED = " …"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadBack:
    """What the agent must put to the caller before a write.

    Attributes:
        text: The whole read-back, as the runtime worded it.
        action: The words of the tool's name, which say what is done with the values.
        description: The tool's description.
        values: What any rewording must keep. Dates are ISO, and times are on a 24-hour clock.
        flags: The names, in words, of the boolean arguments that are true.
        flags_off: The names of those that are false. They need not be said, but not as if true.
        additional: Whether the caller must hear that the same was already done.
        today: The day from which "tomorrow" counts.
    """

    text: str
    action: tuple[str, ...] = ()
    description: str = ""
    values: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    flags_off: tuple[str, ...] = ()
    additional: bool = False
    today: date | None = None
    # The items of each list that it says, in words.
    _lists: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, slots=True)
class Action:
    """A tool, as far as an interpreter needs to know it. `phrases` are its `claims=`."""

    tool: str
    description: str = ""
    phrases: tuple[str, ...] = ()
    is_write: bool = True


@dataclass(frozen=True, slots=True)
class Claim:
    """A sentence that says an action was carried out. One that claims two actions gives two.

    Attributes:
        sentence: The words, as they stand in the transcript.
        tools: Any of these would bear it out. It is empty if the words name no tool's action.
        unlisted: Whether it names an action that no tool performs.
    """

    sentence: str
    tools: frozenset[str] = frozenset()
    unlisted: bool = False


@runtime_checkable
class Interpreter(Protocol):
    """Reads answers, read-backs and claims. An error or a timeout is never taken for a yes.

    `language` is a BCP 47 code, or "und" if the call names none. The audit records the
    interpreter's `name` and `version` attributes, where it has them.
    """

    async def answer(self, question: str, words: str, language: str) -> Verdict:
        """What all the caller's `words` since the read-back amount to.

        "nothing" is for hesitations, which leave the question open.
        """

    async def states(self, read_back: ReadBack, words: str, language: str) -> bool:
        """Whether the agent's `words` put the read-back, so that a yes answers nothing else."""

    async def claims(self, words: str, actions: Sequence[Action], language: str) -> Sequence[Claim]:
        """Where the agent's `words` say that an action has been carried out."""
