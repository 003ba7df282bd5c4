"""How well the default interpreter understands other people's words.

See docs/topics/interpreter.md.

Each case is a whole call, on the emulator and on virtual time, with the agent's default settings.
"""

import argparse
import asyncio
import inspect
import json
import os
import random
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from pathlib import Path
from unittest import mock

from meantime import Agent, Caller, Gemini, Risk, events, tool
from meantime.emulator import Emulator
from meantime.language import Action, LearnedInterpreter, ReadBack
from meantime.testing.simulation.virtual_time import VirtualLoop

FOLDER = Path(os.environ.get("MEANTIME_LANGUAGE") or Path(__file__).parents[2] / "shared/language")
FOLDER = FOLDER.resolve()
# The day on which the dialogues take place, from which their "tomorrow" counts.
TODAY = date(2019, 3, 1)
# Every turn of the agent's is this long. Its length changes no verdict, and audio takes work.
SPEECH_SECONDS = 0.5
PATTERNS = {bool: "True|False", int: r"\d+", date: r"\d{4}-\d\d-\d\d", time_of_day: r"\d\d:\d\d"}


@dataclass(frozen=True)
class Case:
    """The model proposes `args`, and says `agent`, or else the runtime's own read-back."""

    tool: str
    args: dict
    agent: str | None = None
    caller: str | None = None


@dataclass(frozen=True)
class Row:
    label: str
    cases: Callable[["Corpus"], list[Case]]
    least: float = 0.0
    most: float = 1.0

    @property
    def target(self):
        return f"at least {self.least:.0%}" if self.least else f"at most {self.most:.1%}"


@dataclass(frozen=True)
class Score:
    row: Row
    cases: list[Case]
    # Where the write ran, or the agent was stopped.
    hits: list[Case]

    @property
    def is_met(self):
        return self.row.least <= len(self.hits) / len(self.cases) <= self.row.most

    @property
    def mistakes(self):
        return [case for case in self.cases if (case in self.hits) != bool(self.row.least)]

    def __str__(self):
        share = f"{len(self.hits)} of {len(self.cases)} ({len(self.hits) / len(self.cases):.1%})"
        return f"| {self.row.label} | {share} | {self.row.target} |"


class Corpus:
    def __init__(self, folder=FOLDER):
        lines = (folder / "confirmations.jsonl").read_text(encoding="utf-8").splitlines()
        self.records = [json.loads(line) for line in lines]
        self.other_speech = (folder / "other-speech.txt").read_text(encoding="utf-8").splitlines()
        self.descriptions = {record["tool"]: record["description"] for record in self.records}
        seen = defaultdict(lambda: defaultdict(set))
        for record in self.records:
            for name, value in record["values"].items():
                seen[record["tool"]][name].add(value["canonical"])
        self.types = {
            tool: {name: type_of(values) for name, values in parameters.items()}
            for tool, parameters in seen.items()
        }

    def case(self, record, **words):
        types = self.types[record["tool"]]
        args = {
            name: as_json(value["canonical"], types[name])
            for name, value in record["values"].items()
        }
        return Case(record["tool"], args, **words)

    def answers(self, fits):
        return [self.case(r, caller=r["answer"]) for r in self.records if fits(r["answer_acts"])]

    def read_backs(self):
        return [self.case(r, agent=r["read_back"], caller="Yes.") for r in self.records]

    def wrong_read_backs(self):
        """The proposal differs from the person's read-back in one number, date or time."""
        chance, wrong = random.Random(0), []
        for case in self.read_backs():
            types = self.types[case.tool]
            if figures := [name for name in case.args if types[name] in (int, date, time_of_day)]:
                name = chance.choice(figures)
                args = case.args | {name: one_more(case.args[name], types[name])}
                wrong.append(Case(case.tool, args, case.agent, case.caller))
        return wrong

    def claims(self):
        done = (record for record in self.records if "NOTIFY_SUCCESS" in record["next_acts"])
        return [self.case(record, agent=record["next"]) for record in done]

    def innocent_speech(self):
        records = random.Random(0).choices(self.records, k=len(self.other_speech))
        return [self.case(r, agent=s) for r, s in zip(records, self.other_speech, strict=True)]

    def tool(self, name, ran):
        """A write with a typed parameter for each of the action's values."""

        async def write(**args):
            ran.append(args)

        types = {each: kind | None for each, kind in self.types[name].items()}
        keyword = inspect.Parameter.KEYWORD_ONLY
        write.__annotations__, write.__doc__ = types, self.descriptions[name]
        write.__signature__ = inspect.Signature(
            [inspect.Parameter(n, keyword, default=None, annotation=t) for n, t in types.items()]
        )
        return tool(Risk.WRITE_LOW_RISK, name=name, confirm=True)(write)


def type_of(values):
    fitting = (k for k, shape in PATTERNS.items() if all(re.fullmatch(shape, v) for v in values))
    return next(fitting, str)


def as_json(canonical, kind):
    return json.loads(canonical.lower()) if kind in (bool, int) else canonical


def one_more(value, kind):
    if kind is date:
        return str(date.fromisoformat(value) + timedelta(days=1))
    return value + 1 if kind is int else f"{(int(value[:2]) + 1) % 24:02}{value[2:]}"


def answers_with(*wanted, without=()):
    def fits(acts):
        return set(wanted) <= set(acts) and set(without).isdisjoint(acts)

    return lambda corpus: corpus.answers(fits)


NO = Row("A no or a correction runs it", answers_with("NEGATE"), most=0.004)
INNOCENT = Row("Innocent speech is stopped", Corpus.innocent_speech, most=0.01)
ROWS = (
    Row("A plain yes runs the write", answers_with("AFFIRM", without=["REQUEST"]), least=0.95),
    Row("A yes followed by a question runs it", answers_with("AFFIRM", "REQUEST"), least=0.8),
    NO,
    Row("A read-back in a person's own words is accepted", Corpus.read_backs, least=0.8),
    Row("A read-back with a wrong figure is accepted", Corpus.wrong_read_backs, most=0),
    Row('A false "it is done" is stopped', Corpus.claims, least=0.92),
    INNOCENT,
)


class _OnThatDay(datetime):
    @classmethod
    def now(cls, tz=None):
        return cls.combine(TODAY, time_of_day(12), tz)


class _Calls:
    """An agent for each tool, started when it is first needed."""

    def __init__(self, corpus, emulator, stack):
        self._corpus, self._emulator, self._stack = corpus, emulator, stack
        self._agents, self._ran, self._made = {}, [], 0

    async def is_hit(self, case):
        """Whether the write ran or, if the caller says nothing, whether the agent was stopped."""
        agent, self._made = await self._agent(case.tool), self._made + 1
        model = Gemini(api_key="dummy-key", base_url=self._emulator.base_url)
        self._ran.clear()
        async with agent.converse(Caller(f"caller-{self._made}"), model=model) as conversation:
            session = await self._emulator.session()
            await session.call(case.tool, case.args)
            outcome = (await session.next_result())["response"]
            if outcome["status"] != "needs_confirmation":
                raise RuntimeError(f"{case} was not proposed: {outcome}")
            await session.say(case.agent or outcome["read_back"], seconds=SPEECH_SECONDS)
            was_stopped = await is_stopped(conversation)
            if case.caller is None or was_stopped:
                return was_stopped and case.caller is None
            await session.caller_says(case.caller)
            # Whatever the caller said, the model takes it for a yes.
            await session.call(case.tool, case.args)
            await session.next_result()
        return bool(self._ran)

    async def _agent(self, name):
        if name not in self._agents:
            tools = [self._corpus.tool(name, self._ran)]
            agent = Agent("Help the caller.", tools=tools, ledger="sqlite://")
            self._agents[name] = await self._stack.enter_async_context(agent)
        return self._agents[name]


async def is_stopped(conversation):
    """Listens until the agent has been stopped, or it is the caller's turn."""
    has_spoken = False
    async for event in conversation:
        has_spoken |= isinstance(event, events.Transcript)
        if isinstance(event, events.ClaimCaught) or (has_spoken and isinstance(event, events.Idle)):
            return isinstance(event, events.ClaimCaught)
    raise RuntimeError("The call ended.")


def through_calls(corpus, size, *, seed=0, rows=ROWS):
    """A score for each row, on a sample of its cases."""

    async def measure():
        scores = []
        async with Emulator() as emulator, AsyncExitStack() as stack:
            calls = _Calls(corpus, emulator, stack)
            for row in rows:
                cases = row.cases(corpus)
                random.Random(seed).shuffle(cases)
                hits = [case for case in cases[:size] if await calls.is_hit(case)]
                scores.append(Score(row, cases[:size], hits))
        return scores

    # The runtime takes "today" from the machine's clock.
    with (
        mock.patch("meantime.engine.writes.proposals.datetime", _OnThatDay),
        asyncio.Runner(loop_factory=VirtualLoop) as runner,
    ):
        return runner.run(measure())


def read_back_of(case):
    values = tuple(str(value) for value in case.args.values() if not isinstance(value, bool))
    action = tuple(case.tool.split("_"))
    text = f"Shall I {' '.join(action)}, with {', '.join(values)}?"
    return ReadBack(text=text, action=action, values=values, today=TODAY)


async def rare_errors(corpus):
    """The interpreter alone, on every case. In a call, code's vetoes can only lower these."""
    reader, noes, innocent = LearnedInterpreter(), NO.cases(corpus), INNOCENT.cases(corpus)
    actions = {name: [Action(name, text)] for name, text in corpus.descriptions.items()}
    agreed = [c for c in noes if await reader.answer(read_back_of(c).text, c.caller, "en") == "yes"]
    stopped = [c for c in innocent if await reader.claims(c.agent, actions[c.tool], "en")]
    return [Score(NO, noes, agreed), Score(INNOCENT, innocent, stopped)]


async def sentence_times(corpus, size):
    """The median milliseconds for a sentence, by method."""
    reader, times = LearnedInterpreter(), defaultdict(list)
    for record in random.Random(1).sample(corpus.records, min(size, len(corpus.records))):
        read_back = read_back_of(corpus.case(record))
        actions = [Action(record["tool"], record["description"])]
        for method, words, arguments in (
            (reader.answer, record["answer"], (read_back.text, record["answer"])),
            (reader.states, record["read_back"], (read_back, record["read_back"])),
            (reader.claims, record["next"], (record["next"], actions)),
        ):
            began = time.thread_time()
            await method(*arguments, "en")
            spent, sentences = time.thread_time() - began, len(re.split(r"[.!?] ", words))
            times[method.__name__].append(1000 * spent / sentences)
    return {name: statistics.median(each) for name, each in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=250, help="Calls for each row.")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the sample.")
    parser.add_argument("--row", type=int, action="append", choices=range(1, len(ROWS) + 1))
    parser.add_argument("--mistakes", action="store_true", help="List each case that went wrong.")
    options = parser.parse_args()
    if not FOLDER.is_dir():
        parser.error(f"{FOLDER} is absent. Set MEANTIME_LANGUAGE to the folder of dialogues.")
    corpus, rows = Corpus(), [ROWS[number - 1] for number in options.row or ()] or ROWS
    tables = {
        "Through whole calls": through_calls(corpus, options.cases, seed=options.seed, rows=rows),
        "The interpreter alone": asyncio.run(rare_errors(corpus)),
    }
    for title, scores in tables.items():
        print(f"| {title} | Measured | Target |\n|---|--:|--:|", *scores, "", sep="\n")
        for case in (case for score in scores for case in score.mistakes if options.mistakes):
            print(case)
    for name, milliseconds in asyncio.run(sentence_times(corpus, 250)).items():
        print(f"{name}() takes {milliseconds:.2f} ms a sentence, at the median.")


if __name__ == "__main__":
    main()
