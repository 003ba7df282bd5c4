"""python -m training FOLDER: retrains the default interpreter's classifiers."""

import argparse
import importlib
from pathlib import Path

WEIGHTS = Path(__file__).parents[1] / "src/meantime/language/weights"
# Each is a module here with `train(corpora: Path) -> dict[str, Classifier]`.
PARTS = ("answers", "read_backs", "claims")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the public data sets")
    parser.add_argument("--only", choices=PARTS, help="retrain one part")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="where to write the weights")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for part in [options.only] if options.only else PARTS:
        try:
            trained = importlib.import_module(f"training.{part}").train(options.corpora)
        except FileNotFoundError as error:
            parser.error(f"{error.filename} is missing. See docs/topics/interpreter.md.")
        for name, classifier in trained.items():
            size = (options.out / f"{name}.bin").write_bytes(classifier.to_bytes())
            print(f"{name}.bin: {size:,} bytes")


main()
