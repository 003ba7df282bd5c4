"""From a validated call to the operation that the ledger would store, and back again."""

import enum
import json
import logging
import unicodedata
import uuid
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

from meantime.core import checks
from meantime.core.context import Context
from meantime.core.errors import InvalidArgument
from meantime.core.protocols.interpreter import UNDETERMINED, ReadBack
from meantime.core.text import sendable
from meantime.core.writes.identity import digest, subject_of
from meantime.core.writes.operation import Operation
from meantime.engine.runner import Runner
from meantime.engine.writes import preparing
from meantime.language.phrases import ENGLISH, is_built_in, phrases_in
from meantime.language.translations import base_of
from meantime.tools.decorator import Tool
from meantime.tools.results.output import plain
from meantime.tools.spoken import wording
from meantime.tools.spoken.template import Template

log = logging.getLogger("meantime")

MAX_ARGUMENT_BYTES = 16_000


def outline(tool: Tool, ctx: Context, given: dict[str, Any], args: SimpleNamespace) -> Operation:
    """Enough to recognise a repeat, without any of the application's code. It has no read-back."""
    if len(json.dumps(given)) > MAX_ARGUMENT_BYTES:
        raise InvalidArgument("The arguments are too long.", reason_code="too_long")
    return Operation(
        id=uuid.uuid4().hex,
        fingerprint=fingerprint(tool, subject_of(ctx.caller, ctx._first_conversation_id), args),
        subject=subject_of(ctx.caller, ctx._first_conversation_id),
        caller=ctx.caller,
        conversation_id=ctx.conversation_id,
        call_id=sendable(ctx.call_id),
        tool=tool.name,
        formerly=list(tool.policy.formerly),
        identity=list(_identifying(tool)),
        given=given,
        arguments=plain(vars(args)),
        binding="",
        resource=None,
        read_back="",
        language=ctx.language,
        needs_confirmation=bool(tool.policy.confirm_by),
        approvals_needed=0,
        approver_role=None,
        approval_seconds=0.0,
    )


async def draft(
    runner: Runner,
    tool: Tool,
    ctx: Context,
    given: dict[str, Any],
    args: SimpleNamespace,
    language: str,
) -> Operation:
    op = outline(tool, ctx, given, args)
    if tool.policy.prepare:
        stored = await preparing.prepare(runner, tool, ctx, args)
        op = replace(op, prepared=stored.values, prepared_types=stored.types)
        ctx.prepared = preparing.values_of(op)
    approval = tool.policy.approval if await _needs_approval(runner, tool, ctx, args) else None
    return replace(
        op,
        binding=_binding(tool, op),
        resource=await _resource(runner, tool, ctx, args),
        read_back=sendable(_question(tool, op, args, language)[0]),
        approvals_needed=approval.count if approval else 0,
        approver_role=approval.role if approval else None,
        approval_reason=approval.reason if approval else None,
        approval_seconds=checks.seconds("expires", approval.expires) if approval else 0.0,
    )


def differs(draft: Operation, op: Operation) -> bool:
    """Whether the same request, by its `identity`, might be read back otherwise than it was."""
    if draft.read_back:
        return not op.read_back.endswith(draft.read_back)
    return bool(canonical_value(draft.arguments) != canonical_value(op.arguments))


def fingerprint(tool: Tool, subject: str, args: SimpleNamespace) -> str:
    """Stored fingerprints depend on this function and on `canonical_value`: change neither."""
    names = _identifying(tool)
    return digest(
        subject, tool.name, {name: canonical_value(getattr(args, name)) for name in names}
    )


def _identifying(tool: Tool) -> tuple[str, ...]:
    return tool.signature.names if tool.policy.identity is None else tool.policy.identity


def fingerprints(tool: Tool, op: Operation, args: SimpleNamespace, stranger: str) -> set[str]:
    """Its own, and the one it had if it was asked for before the caller was identified."""
    return {op.fingerprint, fingerprint(tool, stranger, args)}


def is_bound(tool: Tool, op: Operation) -> bool:
    """Whether the tool has the parameters that it had when it stored these arguments."""
    return _binding(tool, op) == op.binding


def stored_arguments(tool: Tool, op: Operation) -> SimpleNamespace | None:
    """What was consented to, or None if the tool or the record has changed since."""
    if not (is_bound(tool, op) and preparing.fits(tool, op)):
        return None
    try:
        return tool.signature.validate(op.given, stored=True)
    except Exception:
        return None


def read_back(tool: Tool, op: Operation, args: SimpleNamespace) -> ReadBack:
    flags = wording.flags_in(vars(args))
    # One that another release prepared differently will not start, whatever the caller says.
    values = _question(tool, op, args, UNDETERMINED)[1] if preparing.fits(tool, op) else []
    return ReadBack(
        text=op.read_back,
        action=tuple(wording.words(tool.name).lower().split()),
        description=tool.signature.description,
        values=tuple(values),
        # A proposal that an earlier release worded may not name them.
        flags=tuple(flag for flag in flags if wording.has_flag(op.question, flag)),
        flags_off=tuple(f for f in wording.flags_in(vars(args), state=False) if f not in flags),
        additional=op.additional,
        today=datetime.now().astimezone().date(),
        _lists=tuple(
            tuple(wording.spoken(item, language=op.language) for item in items)
            for items in wording.lists_in(vars(args) | preparing.by_name(op))
            if (facts := set(wording.facts_in(items))) and facts.issubset(values)
        ),
    )


def verbatim_in(tool: Tool, op: Operation) -> str | None:
    """The language of a read-back that the runtime is to speak. "und" is the agent's own."""
    # In a language that is not built in, the preface needs the model to translate it.
    if not tool.policy.verbatim or (op.preface and not is_built_in(op.language)):
        return None
    if templates := tool.policy.read_back:
        return templates.language_for(op.language)
    return base_of(op.language) if is_built_in(op.language) else None


def _question(
    tool: Tool, op: Operation, args: SimpleNamespace, language: str
) -> tuple[str, list[str]]:
    """The words, and the values in them. A lone template is taken to be in `language`."""
    arguments, prepared = vars(args), preparing.by_name(op)
    if templates := tool.policy.read_back:
        language = templates.language_for(op.language) if templates.languages else language
        text, values = templates.pick(language).spoken(arguments | prepared, language=language)
        english = base_of(language) == "en"
        return wording.with_flags(text, wording.flags_in(arguments), english=english), values
    # With `confirm=False`, the developer has not chosen to have the prepared values said.
    said = arguments | prepared if tool.policy.confirm_by else arguments
    if (phrases := phrases_in(op.language)) is ENGLISH:
        request = wording.request(tool.name, said)
    else:
        details = wording.spoken(said, language=op.language)
        request = ", ".join(filter(None, [wording.words(tool.name), details]))
    return phrases.question.format(request=request), list(wording.facts_in(said))


async def _needs_approval(runner: Runner, tool: Tool, ctx: Context, args: SimpleNamespace) -> bool:
    approval = tool.policy.approval
    if approval is None or approval.when is None:
        return approval is not None
    try:
        return bool(await runner.call(approval.when, ctx, args, timeout=tool.policy.timeout))
    except Exception:
        log.warning("The approval rule of %s gave no answer: needed.", tool.name, exc_info=True)
        return True


async def _resource(runner: Runner, tool: Tool, ctx: Context, args: SimpleNamespace) -> str | None:
    rule = tool.policy.resource
    if rule is None:
        return None
    if isinstance(rule, Template):
        key = rule.key(vars(args))
    else:
        key = await runner.call(rule, ctx, args, timeout=tool.policy.timeout)
    return None if key is None else digest(ctx.caller.tenant, canonical_value(key))


def _binding(tool: Tool, op: Operation) -> str:
    # So a release that knows nothing of prepared values cannot run a write that has them.
    prepared = [] if op.prepared is None else [op.prepared, op.prepared_types]
    schema = _undescribed(tool.signature.parameters)
    return digest(op.tool, op.given, op.arguments, schema, *prepared)


def _undescribed(schema: Any) -> Any:
    """Rewording a docstring must not void the approvals that are open."""
    if isinstance(schema, dict):
        kept = (
            item for item in schema.items() if item[0] != "description" or isinstance(item[1], dict)
        )
        return {key: _undescribed(value) for key, value in kept}
    return [_undescribed(item) for item in schema] if isinstance(schema, list) else schema


def canonical_value(value: Any) -> Any:
    match value:
        case None | bool():
            return value
        case enum.Enum():
            return canonical_value(value.value)
        case SecretStr() | SecretBytes() | Secret():
            return canonical_value(value.get_secret_value())
        case str():
            return " ".join(unicodedata.normalize("NFKC", value).split())
        case int() | float() | Decimal():
            return _canonical_number(Decimal(str(value)))
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).isoformat()
        case BaseModel() | Mapping():
            return {str(key): canonical_value(member) for key, member in dict(value).items()}
        case set() | frozenset():
            return sorted(map(canonical_value, value), key=json.dumps)
        case list() | tuple():
            return [canonical_value(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return canonical_value(asdict(value))
    return to_jsonable_python(value)


def _canonical_number(number: Decimal) -> str:
    # Decimal.normalize() would round a long id to 28 digits.
    sign, digits, exponent = number.as_tuple()
    significant = "".join(map(str, digits)).rstrip("0")
    if not (significant and isinstance(exponent, int)):
        return str(number) if number else "0"
    return f"{'-' * sign}{significant}e{exponent + len(digits) - len(significant)}"
