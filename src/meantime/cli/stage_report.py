"""What `meantime check` says about an agent's stages."""

from typing import Any

from meantime.cli.tables import print_table
from meantime.runtime.engine import Engine
from meantime.tools.context_use import stages_entered


def rows(engine: Engine) -> list[dict[str, Any]]:
    """`leads_to` has None for a name that is worked out during the call."""
    found = []
    for name in engine._stages:
        tools = [tool for tool in engine._toolbox if tool.is_in(name)]
        named = (stage for tool in tools for stage in stages_entered(tool.function))
        leads_to = [stage for stage in dict.fromkeys(named) if stage != name]
        found.append({"name": name, "tools": [tool.name for tool in tools], "leads_to": leads_to})
    return found


def show(stages: list[dict[str, Any]]) -> None:
    if stages:
        print_table(("Stage", "Tools", "Leads to"), map(_cells, stages))


def warnings(stages: list[dict[str, Any]]) -> list[str]:
    leads_to = {row["name"]: row["leads_to"] for row in stages}
    reached = list(leads_to)[:1]
    for name in reached:
        if None in leads_to[name]:
            return []
        reached += [each for each in leads_to[name] if each not in reached]
    return [
        f"No tool that a call can reach has ctx.enter_stage({name!r}) in its own code."
        for name in leads_to
        if name not in reached
    ]


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    leads_to = (name or "one that a tool works out" for name in row["leads_to"])
    return row["name"], ", ".join(row["tools"]) or "-", ", ".join(leads_to) or "-"
