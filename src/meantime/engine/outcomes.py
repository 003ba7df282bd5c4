"""Words every outcome for the model. Only allow-listed data and `ToolError` text get through."""

import json
import logging
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from meantime.core.errors import InvalidArgument, NoResults, ToolError
from meantime.core.outcome import Outcome
from meantime.core.text import sendable, shortened
from meantime.tools.decorator import Tool
from meantime.tools.results.output import plain
from meantime.tools.results.reported_status import Reported, reported_status
from meantime.tools.results.trim import RECORD_FIELDS, fit

log = logging.getLogger("meantime")

_MAX_MESSAGE = 1_000
_MAX_DETAIL_BYTES = 2_000
_COUNTER = re.compile(r"(total_?)?(total|count|available|results)|\w+_count|found|has_?more", re.I)
_PAGING = re.compile(r"page|page_?size|per_?page|limit|offset", re.I)
_DEEPEST_ENVELOPE = 3

DENIED = Outcome(
    "denied",
    "This caller may not do that, or it is not theirs. Do not try again, and do not say whether "
    "it exists.",
)
UNIDENTIFIED = Outcome("denied", "The caller must be identified before this can be done.")
BUSY = Outcome(
    "busy",
    "The system is too busy, so this was not run. Tell the caller, and try again if they wish.",
    retryable=True,
)
FAILED = Outcome(
    "failed", "The system had a fault and gave no answer. Tell the caller; do not guess."
)
LEAVING = Outcome("ok", "The caller is leaving you. Say a short goodbye, unless you already have.")
STILL_RUNNING = Outcome("pending", "This is still in progress. A notice will bring the outcome.")
SUPERSEDED = Outcome("superseded", "The caller no longer wants this lookup. Do not mention it.")
SWEEPING = Outcome(
    "call_limit",
    "This was not run, because your last searches found nothing. Tell the caller what you tried "
    "and ask how to go on.",
)
OVER_BUDGET = Outcome(
    "call_limit", "No more tools can be used in this conversation. Tell the caller so."
)


def subject(tool: str, arguments: Mapping[str, Any]) -> str:
    """Names a call, so that two answers from one tool cannot be taken for each other."""
    listed = ", ".join(f"{key}={json.dumps(v, ensure_ascii=False)}" for key, v in arguments.items())
    return sendable(f"{tool}({shortened(listed, 160)})")


def unknown_tool(name: str, offered: Iterable[str]) -> Outcome:
    message = f"There is no tool named {sendable(shortened(name, 128))}."
    return from_error(InvalidArgument(message, reason_code="unknown_tool", valid_options=offered))


def not_in_stage(name: str, stage: str | None, offered: Iterable[str]) -> Outcome:
    return Outcome(
        "denied",
        f'{name} was not run, because the call is in the stage "{stage}". Call it again only once '
        "the call is in a stage that has it.",
        reason_code="wrong_stage",
        valid_options=list(offered),
    )


def keying(prompt: str) -> Outcome:
    return Outcome(
        "pending",
        "The caller must use their keypad: a notice will bring the outcome, so do not call again. "
        "Now read them the words in say, and wait in silence.",
        read_back=prompt,
        say=prompt,
    )


def timed_out(what: str) -> Outcome:
    return Outcome(
        "timeout",
        f"{what} took too long, so its answer is not known. Tell the caller, and try again only "
        "if they wish.",
        retryable=True,
    )


def from_read(tool: Tool, arguments: Mapping[str, Any], value: Any, max_bytes: int) -> Outcome:
    if _is_empty(value):
        return from_error(NoResults(), tool.name, arguments)
    # Read before the allow-list, which may hide it. Only our own word for it is sent.
    status = reported_status(value)
    try:
        result = filtered(tool, value, max_bytes)
    except Unsendable:
        if not status:
            return FAILED
        result = None
    if status := status or reported_status(result):
        return _as_reported(status, result, tool.name, arguments, max_bytes)
    message = f"The result of {subject(tool.name, arguments)}."
    if tool.output.paths is not None and _lost_every_field(value, result):
        # Something was found, so this is not no_results.
        return Outcome("ok", f"{message} None of its details may be shared; do not guess them.")
    if _is_empty(result):
        return from_error(NoResults(), tool.name, arguments)
    return success(message, result, max_bytes)


def _as_reported(
    status: Reported, allowed: Any, tool: str, arguments: Mapping[str, Any], max_bytes: int
) -> Outcome:
    """As if the tool had raised it. What has no field in an outcome stays in `result`."""
    rest = dict(allowed) if isinstance(allowed, dict) else {}
    rest.pop("status", None)
    rest.pop("retryable", None)

    def take(name: str, kind: type = object) -> Any:
        return rest.pop(name, None) if isinstance(rest.get(name), kind) else None

    message = " ".join(filter(None, [take("message", str), take("guidance", str)]))
    error: ToolError
    if status == "invalid_argument":
        error = InvalidArgument(
            message,
            reason_code=take("reason_code", str) or take("reason", str) or "invalid_value",
            valid_options=take("valid_options", list) or (),
        )
    else:
        hint = take("retry_hint") or "Widen the search."
        error = NoResults(
            message,
            search_criteria=take("search_criteria"),
            search_scope=take("search_scope", str),
            suggested_next_step=take("suggested_next_step", str),
            retry_hint=hint if status == "no_results_in_range" else None,
        )
    outcome = from_error(error, tool, arguments)
    if _is_empty(rest):
        return outcome
    result, cuts = fit(rest, max_bytes)
    return replace(outcome, result=result, truncated=[*(outcome.truncated or ()), *cuts] or None)


def leaves_in_doubt(tool: Tool, value: Any) -> bool:
    """Whether a write returned a payload that says it got nowhere.

    To call that done would be a false claim. But only ToolError promises that nothing happened,
    and a write that is wrongly called failed may be made twice.
    """
    if status := reported_status(value):
        log.error(
            "Write %s returned a status that means %s, so it may or may not have happened. "
            "Raise NoResults or InvalidArgument when nothing was done.",
            tool.name,
            status,
        )
    return status is not None


def success(message: str, result: Any, max_bytes: int) -> Outcome:
    result, cuts = fit(result, max_bytes)
    if cuts:
        message += " It was too long and was cut as `truncated` says; more exists."
    return Outcome("ok", message, result=result, truncated=cuts or None)


class Unsendable(Exception):
    """A result did not fit its return type, or is not JSON."""


def filtered(tool: Tool, value: Any, max_bytes: int) -> Any:
    try:
        result = tool.output.apply(value, max_bytes)
    except Exception as error:
        # The error's own text would quote the result, hidden fields and all.
        problem = type(error).__name__
        if isinstance(error, ValidationError):
            problem = ", ".join(f"{e['loc']}: {e['type']}" for e in error.errors()[:5])
        log.error(
            "Tool %s returned a %s that does not fit its return type or is not JSON data (%s).",
            tool.name,
            type(value).__name__,
            problem,
        )
        raise Unsendable from None
    # An empty answer, or one that reports a failure, is not expected to have the usual fields.
    usual = not (_is_empty(value) or reported_status(value))
    if usual and (paths := tool.output.misses.new_in({} if result is None else result)):
        log.warning(
            "Nothing that tool %s returned matches %s in its expose list. "
            "A map's keys are written *, as in variants.*.price.",
            tool.name,
            ", ".join(paths),
        )
    return result


def from_error(
    error: ToolError, tool: str = "", arguments: Mapping[str, Any] | None = None
) -> Outcome:
    text = sendable(shortened(str(error.message), _MAX_MESSAGE))
    if isinstance(error, InvalidArgument):
        options, cuts = fit(plain(error.valid_options), _MAX_DETAIL_BYTES)
        return Outcome(
            "invalid_argument",
            text or "An argument is not valid. Ask the caller to clarify; do not guess.",
            reason_code=_detail(error.reason_code),
            valid_options=options,
            truncated=[cut.replace("result", "valid_options", 1) for cut in cuts] or None,
        )
    if not isinstance(error, NoResults):
        return Outcome("failed", text or FAILED.message, retryable=bool(error.retryable))
    criteria = _detail(error.search_criteria or arguments or {})
    if error.retry_hint is not None:
        return Outcome(
            "no_results_in_range",
            text or "Nothing was found in that range. You may search once more, as the hint says.",
            retryable=True,
            retry_hint=_detail(error.retry_hint),
            search_criteria=criteria,
            search_scope=_detail(error.search_scope),
            suggested_next_step=_detail(error.suggested_next_step),
        )
    return Outcome(
        "no_results",
        text or "Nothing was found, and varying the search will not help. Tell the caller.",
        search_criteria=criteria,
        search_scope=_detail(error.search_scope or f"everything that {tool} covers"),
        suggested_next_step=_detail(error.suggested_next_step or "ask_the_caller_how_to_go_on"),
    )


def _detail(value: Any) -> Any:
    return fit(plain(value), _MAX_DETAIL_BYTES)[0]


def _is_empty(value: Any, depth: int = 0) -> bool:
    """Nothing, or an envelope around nothing such as `{"results": [], "page": 1, "total": 0}`."""
    if not isinstance(value, Mapping) or depth > _DEEPEST_ENVELOPE:
        return value is None or (isinstance(value, list | tuple | Set | str) and not value)
    if len(value) > RECORD_FIELDS:
        return all(_is_empty(member, depth + 1) for member in value.values())
    rest = {str(key): member for key, member in value.items() if not _is_empty(member, depth + 1)}
    return not rest or (
        len(rest) < len(value)
        and all(
            isinstance(member, int)
            and (_PAGING.fullmatch(key) or (_COUNTER.fullmatch(key) and not member))
            for key, member in rest.items()
        )
        and any(isinstance(member, list) for member in value.values())
    )


def _lost_every_field(value: Any, result: Any) -> bool:
    items = result if isinstance(result, list) else [result]
    return not any(items) or (_is_empty(result) and _was_emptied(value, result))


def _was_emptied(value: Any, result: Any) -> bool:
    """Whether the allow-list left nothing of some record that held something."""
    if not (isinstance(value, Mapping) and isinstance(result, dict)):
        return False
    if not result:
        return not _is_empty(value)
    return any(_was_emptied(value.get(key), member) for key, member in result.items())
