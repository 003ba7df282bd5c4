"""From what was seen in each round to one contestant's figures."""

import math
from statistics import median

from benchmarks.peers import audio, script

_MB = 1e6


def figures(heats: list[dict], calls: int) -> dict:
    def call_minutes(heat: dict) -> float:
        return calls * (heat["ended"] - heat["began"]) / 60

    cpu = [heat["cpu_seconds"] / call_minutes(heat) for heat in heats]
    pooled = {
        name: sorted(1000 * value for heat in heats for value in _measured(heat, name))
        for name in ("tool", "write", "up", "speech", "down", "late", "stalls")
    }
    turns = sum(heat["turns"] for heat in heats)
    up = _count(heats, "up") / (turns * audio.TURN_CHUNKS)
    down = sum(heat["bytes_heard"] for heat in heats) / sum(heat["bytes_due"] for heat in heats)
    minutes = sum(map(call_minutes, heats))
    asked = _count(heats, "asked")
    answered = sum(_count(heats, kind) for kind in script.SIGNS)
    return {
        "version": heats[0]["version"],
        "cpu_seconds_per_call_minute": median(cpu),
        "cpu_by_round": cpu,
        "mb_per_call": median(heat["grown_bytes"] for heat in heats) / calls / _MB,
        "base_mb": median(heat["base_bytes"] for heat in heats) / _MB,
        **{
            f"{name}_p{percent}_ms": _percentile(pooled[name], percent)
            for name in ("tool", "up", "speech", "down")
            for percent in (50, 99)
        },
        "write_p50_ms": _percentile(pooled["write"], 50),
        "writes_per_call_minute": len(pooled["write"]) / minutes,
        "lookups_per_call_minute": len(pooled["tool"]) / minutes,
        "tool_samples": len(pooled["tool"]),
        "stall_ms_per_call_minute": sum(pooled["stalls"]) / minutes,
        "delivered_up": up,
        "delivered_down": down,
        "delivered_percent": 100 * min(up, down),
        "tools_answered": answered / asked if asked else 0.0,
        "import_seconds": median(heat["import_seconds"] for heat in heats),
        "server_late_p99_ms": _percentile(pooled["late"], 99),
    }


def _measured(heat: dict, name: str) -> list[float]:
    return [value for at, value in heat.get(name, ()) if heat["began"] <= at <= heat["ended"]]


def _count(heats: list[dict], name: str) -> int:
    """Over whole calls, without the warm-up."""
    return sum(at >= heat["opened"] for heat in heats for at, _ in heat.get(name, ()))


def _percentile(ordered: list[float], percent: int) -> float | None:
    return ordered[math.ceil(len(ordered) * percent / 100) - 1] if ordered else None
