"""Lets the synchronous cores use an interpreter, which may take its time."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable, Sequence
from typing import Any, TypeVar, cast, get_args

from meantime.core.protocols.interpreter import (
    UNFINISHED,
    Action,
    Claim,
    Interpreter,
    ReadBack,
    Verdict,
)
from meantime.dialogue.consent.answers import Reading
from meantime.engine.runner import Runner, result_within
from meantime.language.values.text import finished_sentences

log = logging.getLogger("meantime")

DEADLINE_SECONDS = 5.0
_REMEMBERED = 128
_MOST_AT_ONCE = 8

T = TypeVar("T")
_Ask = Callable[[], Coroutine[Any, Any, T]]


class Interpreting:
    """One conversation's questions. Each is asked once, and is None until it has its answer.

    An answer is kept under the words that it is about, so a stale one is never used.
    `default` never waits, so it needs no task. It also finds claims when `interpreter` fails.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        *,
        default: Interpreter,
        language: str,
        runner: Runner,
        wake: Callable[[], None],
    ) -> None:
        self._instant = type(interpreter) is type(default)
        self._interpreter, self._default, self.language = interpreter, default, language
        self._runner, self._wake = runner, wake
        self._known: dict[Hashable, Any] = {}
        self._failed: set[Hashable] = set()
        self._asked: dict[Hashable, asyncio.Task[None]] = {}

    @property
    def identity(self) -> dict[str, str | None]:
        name = getattr(self._interpreter, "name", type(self._interpreter).__name__)
        version = getattr(self._interpreter, "version", None)
        return {"name": str(name), "version": None if version is None else str(version)}

    def answer(self, question: str, words: str) -> Reading | None:
        async def ask() -> Reading:
            verdict = await self._interpreter.answer(question, words, self.language)
            if verdict not in get_args(Verdict):
                raise TypeError("answer() must return yes, no, unclear or nothing.")
            return verdict

        return self._get(("answer", question, words), ask, on_failure=lambda: "failed")

    def states(self, read_back: ReadBack, words: str) -> bool | None:
        async def ask() -> bool:
            return await self._interpreter.states(read_back, words, self.language) is True

        return self._get(("states", read_back, words), ask, on_failure=lambda: False)

    def claims(
        self, words: str, actions: Sequence[Action], *, complete: bool
    ) -> Sequence[Claim] | None:
        """An interpreter that takes time is asked only about sentences that have ended."""
        if not complete:
            words = words + UNFINISHED if self._instant else finished_sentences(words)

        async def ask() -> Sequence[Claim]:
            found = list(await self._interpreter.claims(words, actions, self.language))
            if not all(isinstance(claim, Claim) for claim in found):
                raise TypeError("claims() must return Claim objects.")
            return found

        def by_default() -> Sequence[Claim]:
            return (
                []
                if self._instant
                else _at_once(self._default.claims(words, actions, self.language))
            )

        key = ("claims", words.strip())
        return self._get(key, ask, on_failure=by_default) if words.strip() else []

    def forget_failures(self) -> None:
        """The agent has spoken again, and the same words may follow. They get another chance."""
        while self._failed:
            self._known.pop(self._failed.pop(), None)

    def close(self) -> None:
        for task in self._asked.values():
            task.cancel()

    def _get(self, key: Hashable, ask: _Ask[T], *, on_failure: Callable[[], T]) -> T | None:
        if key not in self._known and key not in self._asked:
            answering = self._learn(key, ask, on_failure)
            if self._instant:
                _at_once(answering)
            elif len(self._asked) < _MOST_AT_ONCE:
                self._asked[key] = self._runner.spawn(answering, "the interpreter")
            else:
                # It is asked again when one of the others is answered.
                answering.close()
        return cast(T | None, self._known.get(key))

    async def _learn(self, key: Hashable, ask: _Ask[T], on_failure: Callable[[], T]) -> None:
        try:
            if self._instant:
                found = await ask()
            else:
                found = await result_within(
                    self._runner.spawn(ask(), "the interpreter"), DEADLINE_SECONDS
                )
        except Exception as error:
            # Its message could quote the caller, or a key.
            log.warning("The interpreter gave no answer: %s.", type(error).__name__)
            found = on_failure()
            self._failed.add(key)
        self._known[key] = found
        if len(self._known) > _REMEMBERED:
            del self._known[oldest := next(iter(self._known))]
            self._failed.discard(oldest)
        if self._asked.pop(key, None):
            self._wake()


def _at_once(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as done:
        return cast(T, done.value)
    raise RuntimeError("The default interpreter must not wait.")
