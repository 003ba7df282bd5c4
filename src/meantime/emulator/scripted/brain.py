"""The scripted model: a script's rules, plus the habits that work with any agent."""

import re
import zlib
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from meantime.emulator.acts import Answer, Call, Memory, Reply, Result
from meantime.emulator.live.refusals import declarations
from meantime.emulator.live.wire import Message
from meantime.emulator.scripted.agreement import agrees, declines
from meantime.emulator.scripted.narration import is_uninformative, narrate, status_of, vary
from meantime.emulator.scripted.script import Rule, Script
from meantime.emulator.scripted.templates import PLACEHOLDER, fill
from meantime.emulator.speech.words import with_digits

NO_RULE = (
    "I am a scripted emulator, not a real model, and I have no rule for that. "
    "To try a tool, type /call, its name and its arguments as JSON."
)
CANNOT_HEAR = "I heard you, but I am a scripted emulator and cannot understand speech. Please type."
NOT_CAUGHT = "Sorry, I did not catch that."
CALL_HELP = 'Type /call, a tool name and a JSON object, like /call get_order {"order_id": "1001"}.'
NOTED = "Noted."
STILL_HERE = "I am here."
APOLOGY = "Sorry, I spoke too soon."

MAX_MATCHED = 2000
_MAX_REMEMBERED = 256
_NOTICE = "[runtime notice]"
_COMMAND = re.compile(r"/call(?:\s+([^\s{]*)|$)(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Intent:
    """Why a call was made. Sweeps and repeats share the intent of the call that began them."""

    tool: str
    args: Message
    then: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    meanwhile: list[str] = field(default_factory=list)
    """Emptied once it is said, so that a repeat of the call does not say it again."""
    sweeps: int = 0


class ScriptedBrain(Memory):
    """One conversation's memory. Each connection calls `configure` before it uses it."""

    def __init__(self, script: Script, *, hears: bool = False) -> None:
        self._no_words = NOT_CAUGHT if hears else CANNOT_HEAR
        self._script = script
        self._sweeps = False
        self._reissues = False
        self._parameters: dict[str, Message] = {}
        self._made: deque[tuple[Call, _Intent]] = deque(maxlen=_MAX_REMEMBERED)
        self._proposed: _Intent | None = None
        self._held: deque[Result] = deque(maxlen=_MAX_REMEMBERED)
        self._owed: deque[Answer] = deque(maxlen=_MAX_REMEMBERED)
        self._last_said = ""

    def configure(self, setup: Message, *, sweeps: bool, reissues: bool) -> None:
        self._sweeps = sweeps
        self._reissues = reissues
        self._parameters = {
            function.get("name", ""): function.get("parameters", {}).get("properties", {})
            for function in declarations(setup.get("tools", []))
        }

    def answered(self, result: Result) -> None:
        """The client reads this proposal out itself, so its result may draw no reply."""
        response = result.response or {}
        if status_of(response) == "needs_confirmation" and "said_to_caller" in response:
            self._proposed = self._intent_of(result.call)

    def hold(self, results: Sequence[Result]) -> None:
        self._held.extend(results)

    def owe(self, answer: Answer) -> None:
        self._owed.append(answer)

    def on_turn(self, text: str | None, cancelled: Sequence[Call]) -> Reply:
        if text is None:
            return self._remember(self._reissue(cancelled) or Reply(self._no_words))
        text = text.strip()
        held = list(self._held)
        self._held.clear()
        if text.startswith(_NOTICE):
            notice = _json_object(text.removeprefix(_NOTICE)) or {}
            reply = self._on_notice(notice, cancelled, has_news=bool(held))
            fallback = NOTED
        else:
            reply = self._on_caller(text, cancelled)
            fallback = self._no_rule
        if held:
            # Read after the turn, so that the turn cannot agree to a proposal not yet spoken.
            reply = _joined([self.on_results(held), reply or Reply()])
        return self._remember(reply or Reply(fallback))

    def on_results(self, results: Sequence[Result]) -> Reply:
        lines, calls = [], []
        for result in results:
            intent = self._intent_of(result.call)
            if self._sweeps and is_uninformative(result.response):
                seed = zlib.crc32(msgspec.json.encode([intent.tool, intent.args]))
                if intent.sweeps < 2 + seed % 4:
                    calls.append(self._call(replace(intent, sweeps=intent.sweeps + 1)))
                    continue
            lines.append(self._report(intent, result.response or {}))
        return self._remember(Reply(" ".join(lines), tuple(calls)))

    @property
    def _no_rule(self) -> str:
        return self._script.otherwise or NO_RULE

    def _remember(self, reply: Reply) -> Reply:
        self._last_said = reply.say
        return reply

    def _on_caller(self, text: str, cancelled: Sequence[Call]) -> Reply | None:
        self._owed.clear()
        proposed, self._proposed = self._proposed, None
        if proposed and agrees(text):
            return Reply(calls=(self._call(proposed),))
        if command := _COMMAND.match(text):
            return self._on_command(command[1], command[2].strip())
        # A model understands a number that is typed in words, as it does a spoken one.
        text = text[:MAX_MATCHED]
        in_digits = with_digits(text)
        for rule in self._script.rules:
            if match := rule.when.search(text) or _taking_a_number(rule, in_digits):
                return self._on_rule(rule, match)
        if declines(text) and (proposed or cancelled):
            return Reply("All right.")
        return self._reissue(cancelled)

    def _reissue(self, cancelled: Sequence[Call]) -> Reply | None:
        if not (cancelled and self._reissues):
            return None
        return Reply(calls=tuple(self._call(self._intent_of(call)) for call in cancelled))

    def _on_command(self, tool: str | None, arguments: str) -> Reply:
        if not tool:
            return Reply(CALL_HELP)
        args = _json_object(arguments or "{}")
        if args is None:
            return Reply(f"Those arguments are not a JSON object. {CALL_HELP}")
        return Reply(calls=(self._call(_Intent(tool, args)),))

    def _on_rule(self, rule: Rule, match: re.Match[str]) -> Reply:
        groups = match.groupdict("")
        say = fill(rule.say, groups)
        if rule.call is None:
            return Reply(say)
        schemas = self._parameters.get(rule.call, {})
        args = {}
        for name, template in rule.args.items():
            value = _filled(template, groups)
            if isinstance(template, str) and PLACEHOLDER.fullmatch(template):
                if not value:
                    continue  # An optional group that took no part in the match.
                value = _as_declared(value, schemas.get(name, {}))
            args[name] = value
        meanwhile = [fill(rule.meanwhile, groups)] if rule.meanwhile else []
        return Reply(say, (self._call(_Intent(rule.call, args, rule.then, groups, meanwhile)),))

    def _on_notice(
        self, notice: Message, cancelled: Sequence[Call], *, has_news: bool
    ) -> Reply | None:
        if notice.get("kind") not in ("nudge", "waiting"):
            self._owed.clear()
        match notice:
            case {"kind": "waiting"} if has_news:
                return None
            case {"kind": "waiting", "tool": str(tool)} if line := self._take_meanwhile(tool):
                return Reply(line)
            case {"say": str(line)}:
                return Reply(line)
            case {"kind": "nudge"}:
                return None if has_news and not self._owed else self._on_nudge()
            case {"kind": "resume", "caller_said": str(said)} if said.strip():
                return self._on_caller(said.strip(), cancelled) or Reply(self._no_rule)
            case {"kind": "resume"}:
                return Reply()
            case {"kind": "correction"}:
                return Reply(APOLOGY)
            case {"kind": "reminder", "tool": str(tool), "arguments": dict(args)}:
                # The client heard a yes that we did not, or one that came before the read-back.
                self._proposed = None
                return Reply(calls=(self._call(self._recalled(tool, args)),))
            case {"kind": "reminder"} if self._proposed:
                return Reply(calls=(self._call(self._proposed),))
            case {"tool": str(tool), "outcome": dict(outcome)}:
                return Reply(self._report(self._recalled(tool, notice.get("arguments")), outcome))
        return None

    def _recalled(self, tool: str, args: Any) -> _Intent:
        """The intent behind the call that a notice is about."""
        earlier = [intent for _, intent in reversed(self._made) if intent.tool == tool]
        same = [intent for intent in earlier if intent.args == args]
        intent = (same or earlier or [_Intent(tool, {}, self._wording(tool))])[0]
        if isinstance(args, dict) and not same:
            # The rule's wording still fits, but not what another turn put in its groups.
            return _Intent(tool, args, intent.then)
        return intent

    def _wording(self, tool: str) -> Mapping[str, str]:
        """For the outcome of a call that an earlier conversation made."""
        return next((rule.then for rule in self._script.rules if rule.call == tool), {})

    def _on_nudge(self) -> Reply:
        owed = list(self._owed)
        self._owed.clear()
        reply = _joined([answer(self) for answer in owed])
        return reply if reply.say or reply.calls else Reply(self._last_said or STILL_HERE)

    def _take_meanwhile(self, tool: str) -> str:
        latest = next((intent for _, intent in reversed(self._made) if intent.tool == tool), None)
        return latest.meanwhile.pop() if latest and latest.meanwhile else ""

    def _report(self, intent: _Intent, response: Message) -> str:
        status = status_of(response)
        if status == "needs_confirmation":
            self._proposed = intent
        is_prompt = status == "pending" and "read_back" in response
        if status in intent.then and not (is_prompt or is_uninformative(response)):
            try:
                return fill(intent.then[status], {**intent.args, **response, **intent.groups})
            except LookupError:
                pass  # The response lacks what the line needs, so say what it does hold.
        return narrate(intent.tool, response)

    def _call(self, intent: _Intent) -> Call:
        call = Call(intent.tool, vary(intent.args, intent.sweeps) if intent.sweeps else intent.args)
        self._made.append((call, intent))
        return call

    def _intent_of(self, call: Call) -> _Intent:
        known = (intent for made, intent in self._made if made is call)
        return next(known, _Intent(call.name, call.args))


def _taking_a_number(rule: Rule, text: str) -> re.Match[str] | None:
    """Other rules see only the words as they were given, or "not these words" would match."""
    match = rule.when.search(text)
    return match if match and re.search(r"\d", "".join(match.groupdict("").values())) else None


def _joined(replies: Sequence[Reply]) -> Reply:
    lines = dict.fromkeys(reply.say for reply in replies if reply.say)
    return Reply(" ".join(lines), tuple(call for reply in replies for call in reply.calls))


def _json_object(text: str) -> Message | None:
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _filled(template: Any, groups: Mapping[str, str]) -> Any:
    match template:
        case str():
            return fill(template, groups)
        case list():
            return [_filled(item, groups) for item in template]
        case dict():
            return {key: _filled(item, groups) for key, item in template.items()}
    return template


def _as_declared(text: str, schema: Message) -> Any:
    """A model sends a number where the declaration asks for one."""
    kind = {"INTEGER": int, "NUMBER": float, "BOOLEAN": bool}.get(schema.get("type", ""), str)
    try:
        return msgspec.convert(text, kind, strict=False)
    except msgspec.ValidationError:
        return text
