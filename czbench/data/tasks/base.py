"""What every task answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from czbench.data import limits
from czbench.data.documents import Documents, Labelled, Labels, Rows, Scores
from czbench.errors import InputError, nearest
from czbench.plugins.contracts import Predictor, Rule, TaskName
from czbench.text.tokens import nfc


@dataclass(frozen=True)
class Tally:
    """The counts that every built-in metric is a function of.

    Leading axes are free, so one tally can hold the counts without each document in turn.
    """

    hits: NDArray[np.float64]  # (..., class)
    predicted: NDArray[np.float64]  # (..., class)
    gold: NDArray[np.float64]  # (..., class)
    right: NDArray[np.float64]  # (...): documents that are wholly right
    documents: NDArray[np.float64]  # (...)


# A metric that runs from 0 to 1, or from -1 to 0, and is better when higher.
Merit = Callable[[Tally], float]


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[TaskName]
    # The built-in metrics that suit it, and those that tables show beside the dataset's own.
    metrics: ClassVar[tuple[str, ...]]
    headline: ClassVar[tuple[str, ...]]
    usual_metric: ClassVar[str] = "macro-f1"
    per_class: ClassVar[tuple[str, ...]] = ("precision", "recall", "f1", "error")
    fewest_classes: ClassVar[int] = 2
    # What a tally counts, and what tables must say of that.
    counted: ClassVar[str] = "Documents"
    scoring: ClassVar[str | None] = None
    classes: tuple[str, ...]
    parents: tuple[str, ...] = ()  # the main class of each, if they have any

    @classmethod
    def from_labels(
        cls, labels: Sequence[Any], classes: Sequence[str] | None = None
    ) -> tuple[Self, Labels]:
        """The task that a dataset's labels describe, and those labels in its form."""
        named = [[_name(one) for one in cls._listed(label)] for label in labels]
        task = cls.with_classes({name for names in named for name in names}, classes)
        return task, task._from_numbers([list(map(task._number, names)) for names in named])

    @classmethod
    def with_classes(cls, found: Iterable[str], fixed: Sequence[str] | None) -> Self:
        task = cls(tuple(fixed or sorted(sorted(found), key=str.casefold)))
        limits.check_classes(len(task.classes), "The data")
        return task

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """What a model's scores are for."""
        return self.classes

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes)}

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            raise InputError(f"'{name}' is not a known class. {nearest(name, self.classes)}")
        return self._numbers[name]

    @staticmethod
    @abstractmethod
    def _listed(label: Any) -> Iterable[Any]:
        """The class names in one document's label."""

    def _from_numbers(self, numbers: Sequence[Sequence[int]]) -> Labels:
        return self.restore(numbers)

    @abstractmethod
    def store(self, labels: Labels) -> list[Any]:
        """Labels as class numbers, for JSON."""

    @abstractmethod
    def restore(self, stored: Sequence[Any]) -> Labels:
        """The reverse of `store`."""

    @abstractmethod
    def indicators(self, labels: Labels) -> NDArray[np.bool_]:
        """Whether each document, in rows, has each class."""

    @cached_property
    def main(self) -> Self | None:
        """The same task on the main classes."""
        return type(self)(tuple(dict.fromkeys(self.parents))) if self.parents else None

    def to_main(self, labels: Labels) -> Labels:
        assert self.main
        numbers = np.array(list(map(self.main._number, self.parents)))
        return self.main._from_numbers([numbers[row].tolist() for row in self.indicators(labels)])

    @abstractmethod
    def strata(self, labels: Labels) -> Rows:
        """A number per document. Splits and samples keep the shares of these numbers."""

    def tune(self, wanted: Rule, gold: Labels, scores: Scores, merit: Merit) -> Rule:
        """Fill in what `wanted` leaves open, so as to do well on these documents."""
        return Rule()

    @abstractmethod
    def decide(self, scores: Scores, rule: Rule) -> Labels:
        """Predictions from a model's scores."""

    def oracle(self, gold: Labels, scores: Scores) -> Labels | None:
        """The predictions of a model that is told how many labels each document has."""
        return None

    @abstractmethod
    def corrupt(
        self, labels: Labels, random: np.random.RandomState, partners: Sequence[int] | None = None
    ) -> Labels:
        """A wrong label for every document: any other class, or the class's partner."""

    def collapsed(self, gold: Labels, predicted: Labels) -> bool:
        """Whether the model gave one answer to documents that differ."""
        return bool((predicted == predicted[0]).all() and (gold != gold[0]).any())

    @abstractmethod
    def outcomes(self, gold: Labels, predicted: Labels) -> Rows:
        """A number per document, equal for documents that count the same in every metric."""

    def tally_each(self, gold: Labels, predicted: Labels) -> Tally:
        """Of each document alone, along the first axis."""
        has, given = self.indicators(gold), self.indicators(predicted)
        counts: list[Any] = [
            has & given,
            given,
            has,
            (has == given).all(axis=1),
            np.ones(len(gold)),
        ]
        return Tally(*counts)

    def tally(self, gold: Labels, predicted: Labels) -> Tally:
        each = vars(self.tally_each(gold, predicted)).values()
        return Tally(*(counts.sum(axis=0, dtype=np.float64) for counts in each))

    def confusion(self, gold: Labels, predicted: Labels) -> NDArray[np.intp]:
        """Hits on the diagonal. Elsewhere, the row's class was missed and the column's added."""
        has, given = self.indicators(gold), self.indicators(predicted)
        swaps = (has & ~given).T.astype(np.float64) @ (given & ~has)
        return np.asarray(swaps + np.diag((has & given).sum(axis=0)), dtype=np.intp)

    def differs(self, one: Labels, other: Labels) -> NDArray[np.bool_]:
        return np.asarray((self.indicators(one) != self.indicators(other)).any(axis=1))

    def named(self, labels: Labels) -> list[Any]:
        """As a user would write them."""
        return [[self.classes[at] for at in numbers] for numbers in self.store(labels)]

    def as_document(self, text: str) -> str:
        """A new text, in the form that the training texts had."""
        return text

    def remarks(self, text: str, label: Any) -> dict[str, Any]:
        """What makes a named label easier to read, if anything."""
        return {}

    def check_texts(self, before: Documents, after: Documents) -> None:  # noqa: B027
        """Raise `ValueError` if changed texts no longer fit their labels."""

    def certain(self, labels: Labels) -> Scores:
        """The scores of a model that is sure of these labels."""
        return self.indicators(labels).astype(float)

    def scores_of(self, predictor: Predictor, documents: Documents) -> Scores:
        """What a model answers, checked."""
        return self._checked(predictor.scores(documents), (len(documents), len(self.classes)))

    @staticmethod
    def _checked(given: Any, shape: tuple[int, int]) -> Scores:
        if (scores := np.asarray(given, dtype=np.float32)).shape != shape:
            raise ValueError(f"the model gave scores of shape {scores.shape}, not {shape}")
        if np.isnan(scores).any():
            raise ValueError("the model gave NaN scores")
        return scores

    def by_class(self, scores: Scores) -> Scores:
        """A row per document and a column per class."""
        return scores

    def of_one_class(self, classes: Sequence[int], texts: Sequence[str]) -> Labels:
        """Labels by which each text is wholly of one class."""
        return self._from_numbers([[number] for number in classes])

    def check_labels(self, documents: Labelled) -> None:
        """Raise `ValueError` or `IndexError` unless they have this task's form."""
        if not np.array_equal(self.restore(self.store(documents.labels)), documents.labels):
            raise ValueError(f"the labels are not those of {self.name} data")
        self.indicators(documents.labels)

    def flat(self, scores: Scores) -> Scores:
        """As one matrix, to store or compare."""
        return scores

    def unflat(self, scores: Scores, labels: Labels) -> Scores:
        """The reverse, for the documents that have these labels."""
        return scores

    def named_scores(self, scores: Scores) -> list[dict[str, Any]]:
        rows = scores.astype(np.float64).round(6).tolist()
        return [dict(zip(self.classes, row, strict=True)) for row in rows]

    def margins(self, scores: Scores, gold: Labels, predicted: Labels) -> Scores:
        """How sure each prediction is: against the gold label if it is wrong, else against all."""
        has, given = self.indicators(gold), self.indicators(predicted)
        scores = np.nan_to_num(scores.astype(np.float64), neginf=-1e30, posinf=1e30)
        wrong = (has != given).any(axis=1, keepdims=True)
        raised, lowered = (
            np.where(wrong, given & ~has, given),
            np.where(wrong, has & ~given, ~given),
        )
        # With no label on one side, the lowest score that still passed stands in.
        cut = np.quantile(scores[given], 0.1) if given.any() else scores.max()
        above = np.where(raised.any(axis=1), scores.max(axis=1, where=raised, initial=-np.inf), cut)
        below = np.where(
            lowered.any(axis=1), scores.max(axis=1, where=lowered, initial=-np.inf), cut
        )
        return np.asarray(above - below)


def rarest_classes(has: NDArray[np.bool_]) -> Rows:
    """As strata, since chance shares the common classes out well enough."""
    rarest = np.where(has, has.sum(axis=0), len(has) + 1).argmin(axis=1)
    return np.where(has.any(axis=1), rarest, -1)


def _name(label: Any) -> str:
    if label is None or label != label or not str(label).strip():  # the second is true of NaN
        raise InputError(f"A document has no label ({label!r}); yield Skipped for it.")
    return nfc(str(label))
