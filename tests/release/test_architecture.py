import re
from pathlib import Path

from meantime.core.writes.operation import NEXT, State

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/project/architecture.md").read_text(encoding="utf-8")


def diagram():
    moves = [f"    {old} --> {new}" for old in State for new in State if new in NEXT.get(old, ())]
    return "\n".join(["stateDiagram-v2", *moves])


def test_the_diagram_is_the_transition_table():
    assert f"```mermaid\n{diagram()}\n```" in PAGE, f"Put this in the page:\n{diagram()}"


def test_every_file_that_the_page_names_exists():
    names = re.findall(r"`([\w/]+\.py)`", PAGE)
    files = [
        path.as_posix() for folder in ("src", "tests") for path in (ROOT / folder).rglob("*.py")
    ]
    assert len(names) > 20
    assert [name for name in names if not any(file.endswith(f"/{name}") for file in files)] == []
