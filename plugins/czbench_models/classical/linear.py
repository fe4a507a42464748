"""Fitting a scikit-learn classifier on features of texts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import psutil
from numpy.typing import NDArray
from sklearn import clone, config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from czbench import Documents, InputError, Labelled, ModelContext, Predictor, State
from czbench_models.classical import strategies
from czbench_models.classical.options import LinearModel
from czbench_models.classical.strategies import Scorer
from czbench_models.classical.weights import Weights


class Featurizer(Protocol):
    def transform(self, texts: Sequence[str]) -> Any: ...

    def save(self, folder: Path) -> State: ...


@dataclass(frozen=True)
class Fitted(Predictor):
    features: Featurizer
    score: Scorer

    def scores(self, documents: Documents) -> NDArray[np.float64]:
        return self.score(self.features.transform(documents.texts))

    def save(self, folder: Path) -> State:
        weights = list(map(vars, self.score.classifiers))
        return {"features": self.features.save(folder), "weights": weights, "sets": self.score.sets}

    @classmethod
    def load(cls, features: Featurizer, state: State) -> Self:
        return cls(features, Scorer([Weights(**one) for one in state["weights"]], state["sets"]))


@cache
def _threads() -> Any:
    return ThreadpoolController()


def fit_linear(
    options: LinearModel,
    estimator: Any,
    matrix: Any,
    features: Featurizer,
    train: Labelled,
    context: ModelContext,
) -> Predictor:
    """`matrix` has the features of `train`, and `features` gives those of other texts."""
    learn = partial(_learn, estimator)
    # One thread is faster here, and keeps the sums the same whatever --jobs is.
    with (
        _threads().limit(limits=1),
        config_context(assume_finite=True),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        if context.task.name == "single-label":
            score = Scorer([learn(matrix, train.labels, len(context.task.classes))])
        elif options.strategy == "merged":
            score = strategies.merged(learn, matrix, train.labels, options.min_class_size)
        else:
            score = getattr(strategies, options.strategy)(learn, matrix, train.labels)
    converged = not any(one.category is ConvergenceWarning for one in caught)
    context.note(features=int(matrix.shape[1]), converged=converged)
    return Fitted(features, score)


def _learn(estimator: Any, matrix: Any, labels: NDArray[np.intp], classes: int) -> Weights:
    counts = np.bincount(labels, minlength=classes)
    if not matrix.shape[1] or np.count_nonzero(counts) < 2:  # nothing to tell the classes apart by
        return Weights.constant(counts / max(1, len(labels)))
    _check_room(estimator, int(np.count_nonzero(counts)), matrix.shape[1])
    return Weights.of(clone(estimator).fit(matrix, labels), counts > 0)


def _check_room(estimator: Any, classes: int, features: int) -> None:
    """Better a message than a process that the system kills."""
    needed = classes * features * getattr(estimator, "bytes_per_weight", 32)
    if needed > 1e8 and needed > psutil.virtual_memory().available:
        raise InputError(
            f"{classes:,} classes and {features:,} features would take {needed / 1e9:.1f} GB, more "
            "than is free; set select=, or raise min_df or min_class_size"
        )
