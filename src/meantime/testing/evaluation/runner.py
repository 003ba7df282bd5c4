"""Makes an evaluation's calls, within its caps, keeping each as it ends."""

import json
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from meantime.core.errors import ConfigError
from meantime.core.usage import Usage
from meantime.emulator.speech import files
from meantime.telemetry import cost
from meantime.testing.evaluation import chat_models, plans
from meantime.testing.evaluation.call import Helpers, make_call, model_name
from meantime.testing.evaluation.options import Options
from meantime.testing.evaluation.plans import LoadedTask, Plan
from meantime.testing.evaluation.records import CallRecord, Journal, read_calls, writing
from meantime.testing.evaluation.results import Evaluation, Thresholds
from meantime.testing.simulation import network

INTERRUPTED = "The run was interrupted."
_MOST_ERRORS_IN_A_ROW = 3


class Progress:
    """Is told how the run goes. This one shows none of it."""

    def began(self, models: Sequence[str], caller: str) -> None: ...

    def advanced(self, calls: Sequence[CallRecord], total: int) -> None: ...


def run_all(
    paths: Iterable[str | os.PathLike[str]],
    options: Options,
    *,
    thresholds: Thresholds,
    out: Path | None,
    resume: bool,
    baseline: Path | None,
    progress: Progress,
) -> Evaluation:
    """With `out`, the reports are written there, after an interruption too."""
    if resume and not out:
        raise ConfigError("resume needs out, the folder of the run to go on with.")
    thresholds.check(options.trials)
    tasks = plans.load_all(paths, options)
    earlier = read_calls(baseline) if baseline else None
    if earlier is not None and not {c.task for c in earlier} & {task.name for task in tasks}:
        raise ConfigError(f"{baseline} holds none of these tasks, so nothing can be compared.")
    with ExitStack() as stack:
        helpers = stack.enter_context(_helpers(options))
        _check_prices(tasks, options, helpers)
        journal = Journal(out) if out else None
        last = journal.begin(resume=resume) if journal else []
        if earlier is None and journal and journal.previous.exists():
            earlier = read_calls(journal.previous)
        chat = helpers.chats.get("caller")
        caller = chat.name if chat else "rule-driven"
        progress.began(sorted({model_name(task, helpers) for task in tasks}), caller)
        run = _Run(tasks, options, helpers, last if resume else [], journal, progress)
        try:
            run.make_calls(stack)
        except KeyboardInterrupt:
            if not out:
                raise
            run.stopped = INTERRUPTED
    order = {task.name: place for place, task in enumerate(tasks)}
    evaluation = Evaluation(
        calls=sorted(run.calls, key=lambda c: (order[c.task], c.fault or "", c.trial)),
        trials=options.trials,
        caller=caller,
        stopped=run.stopped,
        baseline=earlier or [],
        thresholds=thresholds,
    )
    if out:
        _write_reports(evaluation, out)
    return evaluation


class _Run:
    def __init__(
        self,
        tasks: list[LoadedTask],
        options: Options,
        helpers: Helpers,
        earlier: list[CallRecord],
        journal: Journal | None,
        progress: Progress,
    ) -> None:
        self.calls: list[CallRecord] = []
        self.stopped: str | None = None
        self._journal = journal
        self._tasks = {task.name: task for task in tasks}
        self._options, self._helpers, self._progress = options, helpers, progress
        self._earlier = {call.id: call for call in earlier if call.verdict != "error"}
        self._errors_in_a_row = self._total = 0
        self._pool: ProcessPoolExecutor | None = None
        for call in self._earlier.values():
            task = self._tasks.get(call.task)
            if task and (task.digest, model_name(task, helpers)) != (call.digest, call.model):
                raise ConfigError(
                    f"The task {call.task}, its agent or the options have changed since the run "
                    "began, so its calls cannot be mixed with new ones. Run it without --resume."
                )

    def make_calls(self, stack: ExitStack) -> None:
        options, tasks = self._options, list(self._tasks.values())
        if options.jobs > 1:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(options.jobs, context, _start_worker, (options,))
            stack.callback(self._pool.shutdown, cancel_futures=True)
        calm = plans.calm(tasks, options.trials)
        self._total = len(calm) * (1 + options.faults * len(plans.FAULTS))
        self._make(calm)
        if options.faults and not self.stopped:
            faulty = plans.faulty(tasks, self.calls, options)
            self._total = len(calm) + len(faulty)
            self._make(faulty)

    def _make(self, wanted: list[Plan]) -> None:
        self.calls += [self._earlier[plan.id] for plan in wanted if plan.id in self._earlier]
        self._progress.advanced(self.calls, self._total)
        waiting = deque(plan for plan in wanted if plan.id not in self._earlier)
        running: set[Future[CallRecord]] = set()
        while running or (waiting and self._may_go_on()):
            if waiting and len(running) < self._options.jobs and self._may_go_on():
                plan = waiting[0]
                task = self._tasks[plan.task]
                # Tools on real time reach something real, which two calls would share.
                if self._pool and task.imports.source.scenario.time == "virtual":
                    running.add(self._pool.submit(_in_worker, waiting.popleft(), self._options))
                    continue
                if not running:
                    self._keep(make_call(task, waiting.popleft(), self._options, self._helpers))
                    continue
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for job in done:
                try:
                    self._keep(job.result())
                except BrokenProcessPool:
                    self.stopped = "A process that was making calls died."

    def _keep(self, call: CallRecord) -> None:
        if self._journal:
            self._journal.add(call)
        self.calls.append(call)
        self._errors_in_a_row = self._errors_in_a_row + 1 if call.verdict == "error" else 0
        self._progress.advanced(self.calls, self._total)

    def _may_go_on(self) -> bool:
        """Asked only while calls are waiting, so a cap that the last call reaches stops nothing."""
        options, spent = self._options, [*self._earlier.values()]
        spent += [call for call in self.calls if call.id not in self._earlier]
        if options.max_dollars and sum(call.dollars for call in spent) >= options.max_dollars:
            self.stopped = f"The run stopped at its cap of ${options.max_dollars:g}."
        elif options.max_tokens and sum(call.tokens for call in spent) >= options.max_tokens:
            self.stopped = f"The run stopped at its cap of {options.max_tokens:,} tokens."
        elif self._errors_in_a_row >= _MOST_ERRORS_IN_A_ROW:
            self.stopped = f"The run stopped after {_MOST_ERRORS_IN_A_ROW} errors in a row."
        return not self.stopped


@contextmanager
def _helpers(options: Options) -> Iterator[Helpers]:
    try:
        speech = files.load(options.speech_models) if options.speech else None
    except files.SpeechUnavailable as error:
        raise ConfigError(str(error)) from None
    with chat_models.connected(options.servers) as chats:
        yield Helpers(chats, speech)


def _check_prices(tasks: list[LoadedTask], options: Options, helpers: Helpers) -> None:
    """A cap that cannot see what is spent would hold nothing back."""
    if options.max_dollars is None:
        return
    unpriced = [
        chat.name
        for role, chat in helpers.chats.items()
        if chat.dollars is None
        and not network.is_loopback(httpx.URL(options.servers[role].url.strip()).host)
    ]
    unpriced += [
        model.model
        for task in tasks
        for model in task.imports.agent._models
        if task.is_real and cost.dollars(model.model, Usage(), model._prices) is None
    ]
    if unpriced:
        raise ConfigError(f"{unpriced[0]} has no listed price. Use --max-tokens as the cap.")


def _write_reports(evaluation: Evaluation, folder: Path) -> None:
    reports = {
        "report.html": evaluation.to_html(),
        "report.json": json.dumps(evaluation.to_dict(), indent=2),
        "junit.xml": evaluation.to_junit(),
    }
    for name, text in reports.items():
        with writing(folder / name):
            (folder / name).write_text(text, encoding="utf-8")


# A worker keeps these until it exits.
_worker_stack = ExitStack()
_worker_helpers: list[Helpers] = []
_worker_tasks: dict[Path, LoadedTask] = {}


def _start_worker(options: Options) -> None:
    # What a tool prints must not end up in the report, and Ctrl-C should end a worker quietly.
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _worker_helpers.append(_worker_stack.enter_context(_helpers(options)))


def _in_worker(plan: Plan, options: Options) -> CallRecord:
    if plan.path not in _worker_tasks:
        _worker_tasks[plan.path] = plans.load(plan.path, options)
    return make_call(_worker_tasks[plan.path], plan, options, _worker_helpers[0])
