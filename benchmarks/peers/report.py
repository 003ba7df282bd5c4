"""The figures as Markdown tables and as a chart."""

from html import escape
from itertools import product

# Key, title, unit and decimal places.
MEASURES = (
    ("cpu_seconds_per_call_minute", "CPU", "s per call-minute", 2),
    ("mb_per_call", "Memory", "MB per call", 2),
    ("import_seconds", "Import", "s", 2),
    ("tool_p50_ms", "Tool p50", "ms", 1),
    ("up_p50_ms", "Audio up p50", "ms", 1),
    ("down_p50_ms", "Audio down p50", "ms", 1),
    ("write_p50_ms", "Write p50", "ms", 1),
    ("tool_p99_ms", "Tool p99", "ms", 1),
    ("up_p99_ms", "Audio up p99", "ms", 1),
    ("speech_p99_ms", "Speech up p99", "ms", 1),
    ("down_p99_ms", "Audio down p99", "ms", 1),
    ("stall_ms_per_call_minute", "Stalls", "ms per call-minute", 0),
    ("delivered_percent", "Audio delivered", "%", 1),
    ("lookups_per_call_minute", "Lookups", "per call-minute", 1),
    ("writes_per_call_minute", "Writes", "per call-minute", 2),
)
_WITHOUT_RATIOS = [key for key, *_ in MEASURES[-4:]]
_CHARTED = ("cpu_seconds_per_call_minute", "mb_per_call", "tool_p50_ms", "up_p50_ms")
_LATE_MS = 20
_PANEL, _LABEL, _BAR, _ROW, _MARGIN = 420, 125, 230, 20, 20
_COLOURS = {"meantime": "#0b6bcb", "meantime-openai": "#6aa9e9", "relay": "#c9ced6"}
_PEER = "#7b8492"


def _ratios(contestants: dict[str, dict]) -> dict[str, dict]:
    """Each contestant's figures over meantime's, or over the first's in a run without it."""
    base = contestants.get("meantime") or next(iter(contestants.values()))
    return {
        name: {
            key: own[key] / base[key]
            for key, *_ in MEASURES
            if key not in _WITHOUT_RATIOS and own[key] is not None and (base[key] or 0) > 0
        }
        for name, own in contestants.items()
    }


def tables(run: dict) -> str:
    each = (_table(workload, contestants) for workload, contestants in run["workloads"].items())
    return "\n\n".join([_caption(run), *each])


def _table(workload: str, contestants: dict[str, dict]) -> str:
    rows, ratios = [[f"The {workload} workload", *contestants]], _ratios(contestants)
    for key, title, unit, places in MEASURES:
        cells = []
        for name, own in contestants.items():
            ratio = ratios[name].get(key)
            suffix = "" if ratio in (None, 1) else f" ({ratio:.{1 + (ratio < 1)}f}x)"
            cells.append(_number(own[key], places) + suffix)
        rows.append([f"{title}, {unit}", *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    versions = ", ".join(dict.fromkeys(own["version"] for own in contestants.values()))
    return "\n".join([*lines, "", f"{versions}.", *_doubts(contestants)])


def chart(run: dict) -> str:
    """A column for each workload, and a row for each of the main measures."""
    workloads = run["workloads"]
    panel_height = _ROW * (max(map(len, workloads.values())) + 2)
    width = len(workloads) * _PANEL + 2 * _MARGIN
    height = 70 + panel_height * len(_CHARTED)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'width="{width}" font-family="system-ui, sans-serif" font-size="12" fill="#1c2128">',
        f"<title>{escape(_caption(run))}</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        _text(_MARGIN, 26, "Lower is better", 'font-size="15"'),
        _text(_MARGIN, 44, _caption(run), 'fill="#57606a"'),
    ]
    measures = [measure for measure in MEASURES if measure[0] in _CHARTED]
    panels = product(enumerate(measures), enumerate(workloads.items()))
    for (row, (key, title, unit, places)), (column, (workload, contestants)) in panels:
        x, y = _MARGIN + column * _PANEL, 78 + row * panel_height
        parts.append(_text(x, y, f"{title}, {unit}: {workload} workload", 'font-weight="600"'))
        longest = max(own[key] or 0 for each in workloads.values() for own in each.values())
        for name, own in contestants.items():
            y += _ROW
            length = _BAR * own[key] / longest if (own[key] or 0) > 0 else 0
            parts += [
                _text(x + _LABEL - 6, y, name, 'text-anchor="end"'),
                f'<rect x="{x + _LABEL}" y="{y - 11}" width="{length:.1f}" height="14" '
                f'fill="{_COLOURS.get(name, _PEER)}"/>',
                _text(x + _LABEL + length + 5, y, _number(own[key], places)),
            ]
    return "\n".join([*parts, "</svg>", ""])


def _caption(run: dict) -> str:
    calls = f"{run['calls']} call{'s' * (run['calls'] > 1)}"
    rounds = f"{run['rounds']} round{'s' * (run['rounds'] > 1)}"
    return f"{calls}, {rounds} of {run['seconds']:g} s. {run['machine']}."


def _doubts(contestants: dict[str, dict]) -> list[str]:
    notes = []
    for name, own in contestants.items():
        if own["delivered_percent"] < 99 or own["tools_answered"] < 0.99:
            notes.append(
                f"{name} delivered {own['delivered_percent']:.0f}% of audio and answered "
                f"{own['tools_answered']:.0%} of tools, so its CPU is not for the same work."
            )
        if (late := own["server_late_p99_ms"] or 0) > _LATE_MS:
            notes.append(f"The server ran {late:.0f} ms late at p99 for {name}: a busy machine.")
    return notes


def _number(value: float | None, places: int) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(words)}</text>'
