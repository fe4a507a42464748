"""Making a multi-label classifier of a single-label one, in the three ways of Hrala and Král."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from czbench import InputError
from czbench_models.classical.weights import Weights

# Fits a single-label classifier to a matrix and its class numbers, of which there are so many.
Learner = Callable[[Any, NDArray[np.intp], int], Weights]


@dataclass(frozen=True)
class Scorer:
    """From features to scores between 0 and 1."""

    classifiers: Sequence[Weights]  # one, or one for each label
    sets: NDArray[np.bool_] | None = None  # the labels of each class, if classes are label sets

    def __call__(self, features: Any) -> NDArray[np.float64]:
        if len(self.classifiers) > 1:
            return np.column_stack([score(features)[:, 1] for score in self.classifiers])
        found = self.classifiers[0](features)
        if self.sets is None:
            return found
        # A label scores as its best set does, in the upper half only if that set is chosen.
        best = np.column_stack([found[:, has].max(axis=1, initial=0) for has in self.sets.T])
        return np.asarray((best + self.sets[found.argmax(axis=1)]) / 2)


def complement(learn: Learner, matrix: Any, labels: NDArray[np.bool_]) -> Scorer:
    """Each label against its absence."""
    return Scorer([learn(matrix, column.astype(np.intp), 2) for column in labels.T])


def threshold(learn: Learner, matrix: Any, labels: NDArray[np.bool_]) -> Scorer:
    """A document with K labels is K examples, and one with none is no example."""
    rows, classes = np.nonzero(labels)
    return Scorer([learn(matrix[rows], classes, labels.shape[1])])


def merged(learn: Learner, matrix: Any, labels: NDArray[np.bool_], smallest: int) -> Scorer:
    """Each label set is a class. Those that are too small are not learned, but still tested."""
    sets, classes, sizes = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
    if not (kept := sizes >= smallest).any():
        raise InputError(f"min_class_size={smallest}, but no label set has over {sizes.max()}")
    rows, sets = np.flatnonzero(kept[classes]), sets[kept]
    return Scorer([learn(matrix[rows], (kept.cumsum() - 1)[classes[rows]], len(sets))], sets)
