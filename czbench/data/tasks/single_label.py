"""One class per document. Labels are class numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from czbench.data.documents import Labels, Rows, Scores
from czbench.data.tasks.base import Task
from czbench.errors import InputError
from czbench.plugins.contracts import Rule


class SingleLabel(Task):
    name = "single-label"
    metrics = ("accuracy", "macro-f1", "micro-f1", "mcc", "error-rate")
    headline = metrics[:2]

    @staticmethod
    def _listed(label: Any) -> Iterable[Any]:
        if isinstance(label, list | set | frozenset):
            raise InputError("A document has a list of labels, which needs the task multi-label.")
        return [label]

    def _from_numbers(self, numbers: Sequence[Sequence[int]]) -> Labels:
        return self.restore([only for (only,) in numbers])

    def store(self, labels: Labels) -> list[Any]:
        return list(labels.tolist())

    def restore(self, stored: Sequence[Any]) -> Labels:
        return np.array(stored, dtype=np.intp)

    def indicators(self, labels: Labels) -> NDArray[np.bool_]:
        marks = np.zeros((len(labels), len(self.classes)), dtype=bool)
        marks[np.arange(len(labels)), labels] = True
        return marks

    def named(self, labels: Labels) -> list[Any]:
        return list(map(self.classes.__getitem__, labels.tolist()))

    def strata(self, labels: Labels) -> Rows:
        return labels

    def decide(self, scores: Scores, rule: Rule) -> Labels:
        return np.asarray(scores.argmax(axis=1))

    def corrupt(
        self, labels: Labels, random: np.random.RandomState, partners: Sequence[int] | None = None
    ) -> Labels:
        if partners:
            return np.take(partners, labels)
        count = len(self.classes)
        return (labels + random.randint(1, count, len(labels), dtype=np.int64)) % count

    def outcomes(self, gold: Labels, predicted: Labels) -> Rows:
        return np.asarray(gold * len(self.classes) + predicted)
