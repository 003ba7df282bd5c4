"""An evaluation's figures as tables, for the terminal and for the HTML report."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2

from meantime.testing.evaluation.records import COUNTS
from meantime.testing.simulation.trace import Json

_LEFT_OUT = {
    "caller_failed": "Left out: the simulated caller failed",
    "not_struck": "Left out: the fault did not strike",
    "error": "Left out: the call could not be made",
}
_MOST_PASS_ROWS = 10


class Table(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


def tables(report: Json) -> list[Table]:
    rates = ("Passed", "Rate", "95% interval")
    tasks = [*report["tasks"].items(), ("All", report["overall"])]
    questions = [(q, *map(str, counts.values())) for q, counts in report["questions"].items()]
    changes = [
        (
            each["name"],
            f"{each['before']:.0%}",
            f"{each['now']:.0%}",
            "{:+.0f} to {:+.0f} points".format(*(100 * end for end in each["interval"])),
            each["verdict"],
        )
        for each in report["changes"]
    ]
    everything = [
        Table("Tasks", ("Task", *rates), [_rate(*each) for each in tasks]),
        Table("Under faults", ("Fault", *rates), [_rate(*e) for e in report["faults"].items()]),
        Table("Figures", ("Figure", "Value"), list(_figures(report))),
        Table("The judge's answers", ("Question", "Yes", "No", "Unanswered"), questions),
        Table(
            "Change from the earlier run",
            ("Compared", "Earlier", "Now", "95% interval of the change", "Verdict"),
            changes,
        ),
    ]
    return [table for table in everything if table.rows]


def page(report: Json) -> str:
    source = (files(__package__) / "report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return str(template.render(report=report, tables=tables(report)))


def _rate(name: str, rate: Json) -> tuple[str, ...]:
    if not rate["calls"]:
        return name, "0 of 0", "", ""
    interval = "{:.0%} to {:.0%}".format(*rate["interval"])
    return name, f"{rate['passed']} of {rate['calls']}", f"{rate['share']:.0%}", interval


def _figures(report: Json) -> Iterator[tuple[str, ...]]:
    figures, trials = report["figures"], report["trials"]
    shares = [f"pass^{k}" for k in range(1, trials + 1) if k < _MOST_PASS_ROWS or k == trials]
    forms = {
        **{name: (name, "{:.0%}") for name in shares},
        "pass_under_faults": ("Passed under faults", "{:.0%}"),
        **{name: (label, "{}") for name, label in COUNTS.items()},
        "longest_dead_air": ("Longest dead air", "{:.1f} s"),
        "turns": ("Caller's turns in a call", "{:.1f}"),
        "tokens": ("Tokens", "{:,}"),
        "dollars": ("Estimated cost", "${:.4f}"),
    }
    for name, (label, form) in forms.items():
        if figures[name] is not None:
            yield label, form.format(figures[name])
    for verdict, label in _LEFT_OUT.items():
        if count := report["verdicts"].get(verdict):
            yield label, str(count)
