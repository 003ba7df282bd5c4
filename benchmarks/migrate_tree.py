"""Measures `meantime migrate` on a large generated tree in which few files are about Gemini.

    python benchmarks/migrate_tree.py [--files 5000] [--runs 3]

The baselines, from the same run, are a fresh process that parses every Python file with `ast`, and
the same command on the Gemini programs alone. The other files import a `config` of their own, and
the programs keep their model id in a module of that name.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).parents[1] / "tests" / "migrate" / "order_desk.py"
PROGRAMS = 10
BASELINE = """
import ast, pathlib
for path in pathlib.Path().rglob("*.py"):
    ast.parse(path.read_bytes())
"""
FUNCTION = '''

def total_{n}(rows: list[dict], rate: float = 0.{n}) -> float:
    """Add up the rows that are still open."""
    amounts = [row["amount"] * rate for row in rows if row.get("state") == "open"]
    if not amounts:
        logging.info("Nothing is open in batch %s", {n})
    return round(sum(amounts), 2)
'''


def generate_programs(root: Path) -> None:
    for number in range(PROGRAMS):
        (folder := root / f"voice_{number}").mkdir(parents=True)
        (folder / "desk.py").write_text(PROGRAM.read_text())
        (folder / "config.py").write_text('MODEL = "gemini-live-2.5-flash-native-audio"\n')


def generate_others(root: Path, files: int) -> None:
    """Four files in five are Python, of about 160 lines. The rest are JSON and YAML."""
    module = "import logging\nimport config\nfrom shop import stock\n"
    module += "".join(FUNCTION.format(n=n) for n in range(20))
    data = json.dumps([{"id": n, "state": "open"} for n in range(100)], indent=2)
    (root / ".gitignore").write_text("*.log\nbuild/\n")
    for number in range(files):
        folder = root / f"service_{number // 250}" / f"part_{number // 25}"
        folder.mkdir(parents=True, exist_ok=True)
        if number % 25 == 0:
            (folder / "config.py").write_text('DATABASE = "shop"\n')
        elif number % 5:
            (folder / f"module_{number}.py").write_text(module)
        else:
            (folder / f"data_{number}.{'json' if number % 2 else 'yaml'}").write_text(data)


def measure(root: Path, *arguments: str) -> tuple[float, float, str]:
    """The seconds of CPU, the peak resident MiB, and the output."""
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *arguments]
        child = subprocess.Popen(command, cwd=root, stdout=output, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        output.seek(0)
        mebibytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
        return usage.ru_utime + usage.ru_stime, mebibytes, output.read()


def check(root: Path) -> tuple[float, float]:
    seconds, mebibytes, report = measure(root, "-m", "meantime", "migrate", "--format", "json")
    if len({row["path"] for row in json.loads(report)}) != 2 * PROGRAMS:
        sys.exit("The check missed a program, so its cost means nothing.")
    return seconds, mebibytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        generate_programs(alone := Path(name, "alone"))
        generate_programs(tree := Path(name, "tree"))
        generate_others(tree, options.files)
        for _ in range(options.runs):
            rows.append((*check(tree), *check(alone), measure(tree, "-c", BASELINE)[0]))
    seconds, peak, seconds_alone, peak_alone, parse = map(
        statistics.median, zip(*rows, strict=True)
    )
    print(f"{PROGRAMS} programs among {options.files:,} files, median of {options.runs} runs")
    for label, cost, baseline in (
        ("CPU seconds, to ast.parse on each file", seconds, parse),
        ("CPU seconds, to the programs alone", seconds, seconds_alone),
        ("Peak MiB, to the programs alone", peak, peak_alone),
    ):
        print(f"{label:40}{cost:7.1f} /{baseline:7.1f} = {cost / baseline:.2f}")


if __name__ == "__main__":
    main()
