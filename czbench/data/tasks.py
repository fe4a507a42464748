"""Everything that depends on the form of a label lives in a `Task`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from czbench.data.documents import Labels, Rows, Scores
from czbench.errors import InputError
from czbench.plugins.contracts import TaskName


@dataclass(frozen=True)
class Tally:
    """The counts that every built-in metric is a function of.

    Leading axes are free, so one tally can hold a thousand bootstrap resamples.
    """

    hits: NDArray[np.float64]  # (..., class)
    predicted: NDArray[np.float64]  # (..., class)
    gold: NDArray[np.float64]  # (..., class)
    right: NDArray[np.float64]  # (...): documents that are wholly right
    documents: NDArray[np.float64]  # (...)


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[TaskName]
    classes: tuple[str, ...]

    @classmethod
    @abstractmethod
    def from_labels(cls, labels: Sequence[Any]) -> tuple["Task", Labels]:
        """The task that a dataset's labels describe, and those labels as class numbers."""

    @abstractmethod
    def strata(self, labels: Labels) -> Rows:
        """A number per document. Splits and samples keep the shares of these numbers."""

    @abstractmethod
    def decide(self, scores: Scores) -> Labels:
        """Predictions from a model's scores."""

    @abstractmethod
    def corrupt(self, labels: Labels, random: np.random.RandomState) -> Labels:
        """A wrong label for every document."""

    @abstractmethod
    def collapsed(self, gold: Labels, predicted: Labels) -> bool:
        """Whether the model gave one answer to documents that differ."""

    @abstractmethod
    def outcomes(self, gold: Labels, predicted: Labels) -> Rows:
        """A number per document, equal for documents that count the same in every metric."""

    @abstractmethod
    def tally(self, gold: Labels, predicted: Labels, weights: NDArray[Any] | None = None) -> Tally:
        """Count, with each document taken `weights[..., document]` times."""

    @abstractmethod
    def confusion(self, gold: Labels, predicted: Labels) -> NDArray[np.intp]:
        """Counts with gold classes in rows and predicted ones in columns."""

    def restore(self, stored: Sequence[Any]) -> Labels:
        """The reverse of `labels.tolist()`."""
        return np.array(stored, dtype=np.intp)

    def check_scores(self, scores: Scores, documents: int) -> None:
        if scores.shape != (expected := (documents, len(self.classes))):
            raise ValueError(f"the model gave scores of shape {scores.shape}, not {expected}")
        if np.isnan(scores).any():
            raise ValueError("the model gave NaN scores")


class SingleLabel(Task):
    name = "single-label"

    @classmethod
    def from_labels(cls, labels: Sequence[Any]) -> tuple[Task, Labels]:
        classes = tuple(sorted(set(map(str, labels))))
        for label in labels:
            if label != label or not str(label).strip():  # the first is true of NaN
                raise InputError(f"A document has no label ({label!r}); yield Skipped for it.")
        numbers = {name: number for number, name in enumerate(classes)}
        return cls(classes), np.array([numbers[str(label)] for label in labels], dtype=np.intp)

    def strata(self, labels: Labels) -> Rows:
        return labels

    def decide(self, scores: Scores) -> Labels:
        return np.asarray(scores.argmax(axis=1))

    def corrupt(self, labels: Labels, random: np.random.RandomState) -> Labels:
        count = len(self.classes)
        return (labels + random.randint(1, count, len(labels), dtype=np.int64)) % count

    def collapsed(self, gold: Labels, predicted: Labels) -> bool:
        return len(np.unique(predicted)) == 1 < len(np.unique(gold))

    def outcomes(self, gold: Labels, predicted: Labels) -> Rows:
        return np.asarray(gold * len(self.classes) + predicted)

    def tally(self, gold: Labels, predicted: Labels, weights: NDArray[Any] | None = None) -> Tally:
        weights = np.ones(len(gold)) if weights is None else weights.astype(np.float64)
        hits = self._per_class(gold, weights * (gold == predicted))
        return Tally(
            hits=hits,
            predicted=self._per_class(predicted, weights),
            gold=self._per_class(gold, weights),
            right=hits.sum(axis=-1),
            documents=weights.sum(axis=-1),
        )

    def _per_class(self, labels: Labels, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        count = len(self.classes)
        if weights.ndim == 1:
            return np.bincount(labels, weights, count).astype(np.float64)
        return np.asarray(weights @ (labels[:, None] == np.arange(count)).astype(np.float64))

    def confusion(self, gold: Labels, predicted: Labels) -> NDArray[np.intp]:
        count = len(self.classes)
        cells = np.bincount(self.outcomes(gold, predicted), minlength=count * count)
        return cells.reshape(count, count)


def task_type(name: str) -> type[Task]:
    for kind in (SingleLabel,):
        if kind.name == name:
            return kind
    raise InputError(f"This version of czbench cannot run {name} data.")
