"""How a brain reads what has been added since its last response.

Live hands a brain one cue at a time. Here a response covers whatever came before it, and nothing
says which results were meant to be spoken, so these are the habits of a sensible model.
"""

from collections.abc import Callable, Sequence

from meantime.emulator.acts import Brain, Call, Reply, Result
from meantime.emulator.realtime.items import Words
from meantime.emulator.realtime.wire import Message

_NOTICE = "[runtime notice]"


def sort(
    unread: Sequence[Words | Result], remember: Callable[[Message], None]
) -> tuple[list[Words], list[Result]]:
    """The turns and results to answer. The rest goes to `remember`, as a turn of history."""
    words = [each for each in unread if isinstance(each, Words)]
    callers = [each for each in words if each.role == "user" and not _kind(each)]
    turns: list[Words] = []
    for each in words:
        if kind := _kind(each):
            is_turn = kind != "record" and (kind != "waiting" or each is unread[-1])
        else:
            is_last = bool(callers) and each is callers[-1]
            is_turn = is_last and (each.is_spoken or not each.is_early or each is words[-1])
        if is_turn:
            turns.append(each)
        elif each.text:
            role = "model" if each.role == "assistant" else "user"
            remember({"role": role, "parts": [{"text": each.text}]})
    results: list[Result] = []
    for result in (each for each in unread if isinstance(each, Result)):
        is_twin = any(_same(result, other) for other in results)
        if not (is_twin or _status(result) == "superseded" or result.call.name == "cancel_lookup"):
            results.append(result)
    news = [result for result in results if _status(result) != "pending"]
    return turns, news if news or turns else results


def answer(brain: Brain, turns: list[Words], results: list[Result], cut: Sequence[Call]) -> Reply:
    # Turns first, so that none can agree to a proposal that has not been spoken.
    replies = [brain.on_turn(turn.text, cut if turn is turns[-1] else ()) for turn in turns]
    if results:
        replies.insert(0, brain.on_results(results))
    if (slow := next((each.later for each in replies if each.later), None)) is None:
        return _joined(replies)

    async def later() -> Reply:
        return _joined([await slow(), *replies])

    return Reply(later=later)


def for_brain(session: Message) -> Message:
    """Brains read Live's setup."""
    functions = [
        {
            "name": tool["name"],
            "description": tool.get("description", ""),
            "parameters": _in_capitals(tool.get("parameters", {})),
            "parametersJsonSchema": tool.get("parameters", {}),
        }
        for tool in session["tools"]
    ]
    instructions = {"parts": [{"text": session["instructions"]}]}
    return {"systemInstruction": instructions, "tools": [{"functionDeclarations": functions}]}


def _in_capitals(parameters: Message) -> Message:
    """A script needs only each parameter's type."""
    firsts = {n: (s.get("anyOf") or [s])[0] for n, s in parameters.get("properties", {}).items()}
    return {"properties": {n: {"type": str(s.get("type")).upper()} for n, s in firsts.items()}}


def _joined(replies: Sequence[Reply]) -> Reply:
    lines = dict.fromkeys(reply.say for reply in replies if reply.say)
    calls = tuple(call for reply in replies for call in reply.calls)
    return Reply(" ".join(lines), calls)


def _kind(words: Words) -> str | None:
    """Of the runtime's notice, if it is one."""
    if words.is_spoken or not (words.text or "").startswith(_NOTICE):
        return None
    return (words.text or "").partition('"kind":')[2].lstrip(' "').partition('"')[0] or "other"


def _status(result: Result) -> object:
    return result.response.get("status") if isinstance(result.response, dict) else None


def _same(one: Result, other: Result) -> bool:
    is_same_call = (one.call.name, one.call.args) == (other.call.name, other.call.args)
    return is_same_call and _status(one) == _status(other)
