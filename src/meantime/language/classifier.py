"""A linear classifier over hashed features, whose file holds weights and no words."""

import functools
import hashlib
import json
import math
import zlib
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources


def buckets(features: Iterable[str], bits: int) -> set[int]:
    mask = (1 << bits) - 1
    return {zlib.crc32(feature.encode(errors="replace")) & mask for feature in features}


@dataclass(frozen=True, slots=True)
class Classifier:
    labels: tuple[str, ...]
    bits: int
    # A weight is stored in one signed byte, in units of `scale`.
    scale: float
    biases: tuple[float, ...]
    weights: tuple["array[int]", ...]

    def probabilities(self, features: Iterable[str]) -> dict[str, float]:
        found = buckets(features, self.bits)
        scores = [
            bias + self.scale * sum(map(row.__getitem__, found))
            for bias, row in zip(self.biases, self.weights, strict=True)
        ]
        odds = [math.exp(score - max(scores)) for score in scores]
        return {label: each / sum(odds) for label, each in zip(self.labels, odds, strict=True)}

    def to_bytes(self) -> bytes:
        """One line of JSON, then a row of weights for each label, compressed together."""
        header = {name: getattr(self, name) for name in ("labels", "bits", "scale", "biases")}
        rows = b"".join(row.tobytes() for row in self.weights)
        return zlib.compress(json.dumps(header).encode() + b"\n" + rows, 9)


@functools.cache
def load(name: str) -> Classifier:
    """One of the classifiers in the package's `weights` folder."""
    line, _, rows = zlib.decompress(_file(name)).partition(b"\n")
    header = json.loads(line)
    size = 1 << header["bits"]
    return Classifier(
        labels=tuple(header["labels"]),
        bits=header["bits"],
        scale=header["scale"],
        biases=tuple(header["biases"]),
        weights=tuple(array("b", rows[at : at + size]) for at in range(0, len(rows), size)),
    )


def load_all() -> None:
    """Read every file now, so that no call has to."""
    for name in names():
        load(name)
    version()


def names() -> list[str]:
    files = (resources.files("meantime.language") / "weights").iterdir()
    return sorted(file.name.removesuffix(".bin") for file in files if file.name.endswith(".bin"))


@functools.cache
def version() -> str:
    """A digest of all the weights, so that retraining changes it."""
    return hashlib.sha256(b"".join(map(_file, names()))).hexdigest()[:12]


def _file(name: str) -> bytes:
    return (resources.files("meantime.language") / "weights" / f"{name}.bin").read_bytes()
