"""Fits the classifiers that meantime ships. The same examples always give the same file."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from meantime.language.classifier import Classifier, buckets

EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True, slots=True)
class Example:
    features: Sequence[str]
    label: str
    weight: float = 1.0


def fit(examples: Iterable[Example], *, bits: int, regularisation: float) -> Classifier:
    """Logistic regression. A larger `regularisation` gives smaller weights."""
    examples = list(examples)
    rows = [sorted(buckets(example.features, bits)) for example in examples]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter((bucket for row in rows for bucket in row), dtype=np.int64)
    # Buckets that no example fills would only slow the solver down.
    used, columns = np.unique(columns, return_inverse=True)
    matrix = sparse.csr_matrix((np.ones(len(columns)), columns, starts))
    model = LogisticRegression(C=1 / regularisation, max_iter=1000)
    # Threads would add the same numbers in different orders.
    with threadpool_limits(1):
        model.fit(matrix, [e.label for e in examples], [e.weight for e in examples])
    weights, biases = model.coef_, model.intercept_
    if len(model.classes_) == 2:
        weights, biases = np.vstack([0 * weights, weights]), np.array([0.0, biases[0]])
    scale = float(f"{np.abs(weights).max() / 127:.4g}")
    table = np.zeros((len(weights), 1 << bits), dtype=np.int8)
    table[:, used] = np.clip(np.round(weights / scale), -127, 127)
    return Classifier(
        labels=tuple(map(str, model.classes_)),
        bits=bits,
        scale=scale,
        biases=tuple(round(float(bias), 4) for bias in biases),
        weights=tuple(array("b", row.tobytes()) for row in table),
    )
