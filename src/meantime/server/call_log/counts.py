"""What one conversation adds to the figures of its hour and day."""

from meantime.ledger import figures
from meantime.ledger.stored_text import storable
from meantime.telemetry.stats import Meter, Stats, ToolStats

_LONGEST_NAME = 100


def counts_of(stats: Stats, meter: Meter, *, scripted: bool) -> figures.Counts:
    """Percentiles cannot be added up, so the samples come from the meter.

    How writes ended is left out, since `ledger.write_figures` counts that.
    """
    parts: dict[str, ToolStats] = {figures.WHOLE: stats, **stats.tools}
    counts: figures.Counts = {}
    for name, part in parts.items():
        tally = meter.by_tool[name] if name else meter.whole
        ends = tally.ends
        counts[name] = {
            "sums": {
                "conversations": 1,
                "calls": part.calls,
                "finished": ends.counts["finished"],
                "success": ends.counts["succeeded"],
                "timeout": ends.counts["timed out"],
                "cancellation": ends.counts["cancelled"],
                "retries": ends.counts["retries"],
                "claims_caught": part.claims_caught,
                "dead_air": part.dead_air.total,
                "without_speech": part.without_speech.total,
            },
            "peaks": {
                "peak_parallel": part.peak_parallel,
                "longest_dead_air": part.dead_air.longest,
            },
            "results": {storable(key[:_LONGEST_NAME]): n for key, n in ends.results.items()},
            "latency": figures.buckets(ends.latencies),
            "first_audio": figures.buckets(tally.first_audio),
        }
    counts[figures.WHOLE]["sums"] |= {
        "scripted": int(scripted),
        "seconds": stats.seconds,
        "reconnects": stats.reconnects,
        "tokens": stats.usage.total_tokens,
        "estimated_dollars": stats.estimated_dollars or 0.0,
    }
    return counts
