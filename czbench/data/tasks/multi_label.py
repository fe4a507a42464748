"""Any number of classes per document. Labels are rows of booleans, with a column per class."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from czbench.data.documents import Labels, Rows, Scores
from czbench.data.tasks.base import Merit, Task, rarest_classes
from czbench.errors import InputError
from czbench.plugins.contracts import Rule

# The thresholds that dev chooses from give so many times as many labels as dev has.
_GENEROSITY = 2 ** (np.arange(-60, 61) / 30)


class MultiLabel(Task):
    name = "multi-label"
    metrics = ("micro-f1", "macro-f1", "error-rate", "accuracy")
    headline = metrics[:3]

    @staticmethod
    def _listed(label: Any) -> Iterable[Any]:
        if isinstance(label, str) or not isinstance(label, Iterable):
            raise InputError(f"In multi-label data a label is a list, and {label!r} is not.")
        return label

    def store(self, labels: Labels) -> list[Any]:
        columns = np.nonzero(labels)[1].tolist()
        ends = labels.sum(axis=1).cumsum().tolist()
        return [columns[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def restore(self, stored: Sequence[Any]) -> Labels:
        labels = np.zeros((len(stored), len(self.classes)), dtype=bool)
        rows = [row for row, numbers in enumerate(stored) for _ in numbers]
        labels[rows, [number for numbers in stored for number in numbers]] = True
        return labels

    def indicators(self, labels: Labels) -> NDArray[np.bool_]:
        return labels

    def strata(self, labels: Labels) -> Rows:
        return rarest_classes(labels)

    def tune(self, wanted: Rule, gold: Labels, scores: Scores, merit: Merit) -> Rule:
        if wanted.threshold is not None:
            return Rule(wanted.threshold, bool(wanted.at_least_one))
        cuts = _thresholds(scores, int(gold.sum()))
        merits = {
            floor: [merit(self.tally(gold, self.decide(scores, Rule(cut, floor)))) for cut in cuts]
            for floor in ((True, False) if wanted.at_least_one is None else (wanted.at_least_one,))
        }
        floor = max(merits, key=lambda floor: max(merits[floor]))
        # The very peak is mostly luck, so it takes the middle of those within half an error of it.
        best = max(merits[floor])
        error = math.sqrt(abs(best) * (1 - abs(best)) / len(gold))
        near = [
            cut for cut, one in zip(cuts, merits[floor], strict=True) if one >= best - error / 2
        ]
        return Rule(near[len(near) // 2], floor)

    def decide(self, scores: Scores, rule: Rule) -> Labels:
        labels = np.asarray(scores > np.float64(rule.threshold))
        if rule.at_least_one:
            labels[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return labels

    def oracle(self, gold: Labels, scores: Scores) -> Labels:
        places = np.argsort(-scores, axis=1, kind="stable").argsort(axis=1)
        return np.asarray(places < gold.sum(axis=1, keepdims=True))

    def corrupt(
        self, labels: Labels, random: np.random.RandomState, partners: Sequence[int] | None = None
    ) -> Labels:
        """One label gives way to another. A document with none only gains, with all only loses."""
        draws, rows = random.random_sample(labels.shape), np.arange(len(labels))
        wrong = labels.copy()
        if partners:
            able = labels & np.not_equal(partners, np.arange(len(partners)))
            rows = np.flatnonzero(able.any(axis=1))
            chosen = np.where(able, draws, -1).argmax(axis=1)[rows]
            wrong[rows, chosen], wrong[rows, np.take(partners, chosen)] = False, True
            return wrong
        for among in labels, ~labels:
            chosen = np.where(among, draws, -1).argmax(axis=1)
            wrong[rows, chosen] ^= among[rows, chosen]
        return wrong

    def outcomes(self, gold: Labels, predicted: Labels) -> Rows:
        packed = np.packbits(np.hstack([gold, predicted]), axis=1)
        return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def _thresholds(scores: Scores, labels: int) -> list[float]:
    """Each lies halfway between two scores, and they go from high to low."""
    limit = np.finfo(np.float32).max  # so that no midpoint is infinite
    values, counts = np.unique(scores.clip(-limit, limit), return_counts=True)
    values, passing = values[::-1].astype(np.float64), counts[::-1].cumsum()
    last = np.searchsorted(passing, max(1, labels) * _GENEROSITY).clip(max=max(0, len(values) - 2))
    midpoints = (values[last] + values[(last + 1).clip(max=len(values) - 1)]) / 2
    return list(dict.fromkeys(midpoints.tolist()))
