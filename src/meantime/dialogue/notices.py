"""Messages from the runtime to the model, labelled so that they are never the caller's words."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from meantime.core.calls import Answer
from meantime.core.outcome import Outcome
from meantime.core.text import sendable
from meantime.dialogue.turns.telling import OwedOutcome

LABEL = "[runtime notice]"
_IMITATION = re.compile(r"\[(\s*runtime[\s_-]*notice\s*)\]", re.IGNORECASE)


@dataclass(frozen=True, slots=True, eq=False)
class Notice:
    text: str
    # False for what would be out of date if it were sent again.
    repeatable: bool = True
    # The write's outcome that it carries, and the call that was answered with that, if any.
    outcome: OwedOutcome | None = None
    call_id: str | None = None


def notice(kind: str, message: str, **fields: Any) -> str:
    fields = {name: value for name, value in fields.items() if value is not None}
    body = json.dumps({"kind": kind, "message": message, **fields}, ensure_ascii=False)
    return sendable(f"{LABEL} {body}")


def greeting(words: str) -> str:
    return notice("greeting", "The caller is on the line. Greet them with these words.", say=words)


def outcome(news: Outcome, *, again: bool = False) -> str:
    message = "This is the result of an earlier tool call."
    if again:
        message += " The caller has yet to hear it: say which request it is, and how it ended."
    kind = "read_back" if news.said_to_caller else "outcome"
    return notice(kind, message, tool=news.tool, arguments=news.arguments, outcome=news.to_dict())


def result(answer: Answer) -> str:
    arguments = answer.call.arguments if isinstance(answer.call.arguments, dict) else {}
    return outcome(replace(answer.outcome, tool=answer.call.name, arguments=arguments))


def earlier_result(tool: str, found: Outcome) -> str:
    return notice("record", "A result that you received.", tool=tool, result=found.to_dict())


def standing(requests: list[dict[str, Any]]) -> str:
    message = "Where the caller's requests stand now. Do not greet them again or repeat a request."
    return notice("record", message, requests=requests)


def language(name: str) -> str:
    return notice("record", f"The call has changed language. Speak {name}.")


def waiting(tool: str, line: str) -> str:
    message = (
        "The tool is still running. Say this in the caller's language, or ask something useful."
    )
    return notice("waiting", message, tool=tool, say=line)


def digits(tool: str, prompt: str) -> str:
    message = (
        "The tool needs the caller to use their keypad. Say this, and then wait in silence. You "
        "will hear nothing meanwhile, and never ask them to say the digits."
    )
    return notice("digits", message, tool=tool, say=prompt)


def new_instructions() -> str:
    return notice("instructions", "Your instructions have changed. Carry on with the caller.")


def with_instructions(text: str, instructions: str) -> str:
    return notice(**json.loads(text.removeprefix(LABEL)), instructions=instructions)


def nudge(caller_said: str | None) -> str:
    message = "The caller has heard no reply. Give it now, unless they were not speaking to you."
    return notice("nudge", message, caller_said=caller_said)


def nudge_after_failure(reason: str) -> str:
    # The caller's words are left out, since they may be what was blocked.
    message = (
        "Your last reply did not get through. If you meant to call a tool, call it again with "
        "valid arguments. Otherwise answer in other words, or say that you cannot help with that."
    )
    return notice("nudge", message, reason=reason)


def resume(caller_said: str | None) -> str:
    message = (
        "The line broke for a moment. Without a greeting, answer what the caller said, or finish "
        "what you were saying."
    )
    return notice("resume", message, caller_said=caller_said)


def correction(unheard: str, requests: list[dict[str, Any]]) -> str:
    message = (
        "Your last words were cut off, because no result shows them to be true. A change is done "
        "only if requests lists it as ok. To make one, call its tool."
    )
    return notice("correction", message, not_heard=unheard, requests=requests)


def goodbye(line: str) -> str:
    message = "This call has reached its limit. Tell the caller this, in their language."
    return notice("goodbye", message, say=line)


def reminder(tool: str, arguments: dict[str, Any]) -> str:
    message = f"The caller agreed, but it is not done yet. Call {tool} again now."
    return notice("reminder", message, tool=tool, arguments=arguments)


def is_reminder(text: str) -> bool:
    """The yes that a reminder speaks of may be void by the time it would be sent again."""
    return text.startswith(f'{LABEL} {{"kind": "reminder"')


def draws_no_reply(text: str) -> bool:
    """It only says what the runtime is reading to the caller."""
    return text.startswith(f'{LABEL} {{"kind": "read_back"')


def from_caller(text: str) -> str:
    """The caller's text, made unable to pass for a notice."""
    return _IMITATION.sub(r"(\1)", text)
