"""The built-in metrics, as functions of a tally. All of them work on many tallies at once."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from czbench.data.tasks import Tally, Task

Values = NDArray[np.float64]


def _ratio(above: Values, below: Values) -> Values:
    return np.asarray(np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0))


def precision(tally: Tally) -> Values:
    return _ratio(tally.hits, tally.predicted)


def recall(tally: Tally) -> Values:
    return _ratio(tally.hits, tally.gold)


def f1(tally: Tally) -> Values:
    return _ratio(2 * tally.hits, tally.gold + tally.predicted)


def accuracy(tally: Tally) -> Values:
    return _ratio(tally.right, tally.documents)


def error_rate(tally: Tally) -> Values:
    return _ratio(tally.documents - tally.right, tally.documents)


def label_error(tally: Tally) -> Values:
    mistakes = tally.gold + tally.predicted - 2 * tally.hits
    return _ratio(mistakes, tally.documents[..., None])


def macro_f1(tally: Tally) -> Values:
    return _ratio(f1(tally).sum(axis=-1), (tally.gold + tally.predicted > 0).sum(axis=-1))


def micro_f1(tally: Tally) -> Values:
    return _ratio(2 * tally.hits.sum(axis=-1), (tally.gold + tally.predicted).sum(axis=-1))


def micro_precision(tally: Tally) -> Values:
    return _ratio(tally.hits.sum(axis=-1), tally.predicted.sum(axis=-1))


def micro_recall(tally: Tally) -> Values:
    return _ratio(tally.hits.sum(axis=-1), tally.gold.sum(axis=-1))


def mcc(tally: Tally) -> Values:
    square = tally.documents**2
    covariance = tally.right * tally.documents - (tally.gold * tally.predicted).sum(axis=-1)
    spread = (square - (tally.gold**2).sum(axis=-1)) * (square - (tally.predicted**2).sum(axis=-1))
    return _ratio(covariance, np.sqrt(spread))


Formulas = Mapping[str, Callable[[Tally], Values]]
OVERALL: Formulas = {
    "accuracy": accuracy,
    "macro-f1": macro_f1,
    "micro-f1": micro_f1,
    "micro-precision": micro_precision,
    "micro-recall": micro_recall,
    "mcc": mcc,
    "error-rate": error_rate,
}
PER_CLASS: Formulas = {"precision": precision, "recall": recall, "f1": f1, "error": label_error}
# Starts the name of a metric of `Task.oracle`'s predictions.
ORACLE = "oracle-"
# Starts the name of a metric on the main classes of the gold and the predicted ones.
MAIN = "main-"


def overall(task: Task) -> Formulas:
    return {name: OVERALL[name] for name in task.metrics}


def per_class(task: Task) -> Formulas:
    return {name: PER_CLASS[name] for name in task.per_class}


def direction(metric: str) -> int:
    """1 where more is better, and -1 where less is."""
    return -1 if OVERALL[metric] is error_rate else 1
