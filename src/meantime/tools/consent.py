"""The two ways to say who must agree to a write."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from typing import Any, Literal

from meantime.core import checks
from meantime.core.context import Context
from meantime.core.errors import ConfigError
from meantime.language.translations import Translations

Channel = Literal["speech", "keypad", "tap"]
CHANNELS = ("speech", "keypad", "tap")


@dataclass(frozen=True, slots=True)
class Confirm:
    """How the caller confirms a write.

    Args:
        template: The read-back, with `{argument}` placeholders, or a mapping of them by language.
            By default it is made from the tool's name and arguments.
        by: `speech`, `keypad`, `tap`, or several. By default the risk class decides. Whoever may
            confirm by speech may also use the keypad or tap.
        verbatim: Whether the agent's `tts` speaks the read-back, exactly, in place of the model.
    """

    template: str | Mapping[str, str] | None = None
    _: KW_ONLY
    by: Channel | Iterable[Channel] | None = None
    verbatim: bool = False

    def __post_init__(self) -> None:
        checks.flag("verbatim", self.verbatim)
        if self.template is not None:
            Translations.of("confirm", self.template, _check_sentence)
        if self.by is not None:
            by = tuple(checks.choice("by", way, CHANNELS) for way in checks.strings("by", self.by))
            if not by:
                raise ConfigError("by must name a way to confirm. For none, use confirm=False.")
            object.__setattr__(self, "by", by)


def _check_sentence(name: str, template: object) -> None:
    if not (isinstance(template, str) and template.strip()):
        raise ConfigError(f"A read-back template is a sentence, not {template!r}.")


@dataclass(frozen=True, slots=True)
class Approval:
    """How many operators must approve a write after the caller has confirmed it.

    Args:
        count: Distinct approvers. The caller never counts.
        role: A role that each must hold.
        when: `when(ctx, args)` says whether this write needs approval. By default all do.
        expires: How long approvers have, in seconds or as a timedelta.
        reason: Why such a write waits, for its approvers. The caller is not told it.
    """

    count: int = 1
    _: KW_ONLY
    role: str | None = None
    when: Callable[[Context, Any], Any] | None = None
    expires: float | timedelta = 86_400.0
    reason: str | None = None

    def __post_init__(self) -> None:
        checks.count("An approval's count", self.count, least=1)
        checks.function("when", self.when)
        checks.seconds("expires", self.expires)
        if self.role is not None and not (isinstance(self.role, str) and self.role.strip()):
            raise ConfigError(f"An approval's role is one name, not {self.role!r}.")
        if self.reason is not None and not (
            isinstance(self.reason, str) and self.reason.strip() and "\0" not in self.reason
        ):
            raise ConfigError(f"An approval's reason is a sentence, not {self.reason!r}.")
