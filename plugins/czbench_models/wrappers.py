"""Models that distrust their training labels, around any other model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from czbench import Model, Predictor, option

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Labelled, ModelContext, State


class _Wrapper(Model):
    tasks = ("single-label", "multi-label")
    whole_documents = True

    base: Model = option(cast(Model, "svm"), "The model to train.")
    folds: int = option(5, "Folds within train. Each costs one more training.", ge=2, le=100)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        return context.load(self.base, state, folder)


class SelfTrain(_Wrapper):
    """Train a model again, with its own out-of-fold predictions as the labels."""

    name = "self-train"

    rounds: int = option(1, "How many times the labels are predicted anew.", ge=1, le=100)

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        given = train.labels
        for _ in range(self.rounds):
            train = replace(train, labels=context.out_of_fold(self.base, train, dev, self.folds)[1])
        context.note(relabelled=context.task.differs(train.labels, given).mean())
        return context.fit(self.base, train, dev)


class FilterNoise(_Wrapper):
    """Train a model without the examples that its out-of-fold predictions contradict most."""

    name = "filter-noise"

    fraction: float | None = option(
        None, "The share of train to drop. Default: half of what is predicted wrong.", ge=0, lt=1
    )

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        import numpy as np

        scores, predicted = context.out_of_fold(self.base, train, dev, self.folds)
        given = context.task.indicators(train.labels)
        wrong = context.task.differs(predicted, train.labels)
        # How far the best label that a document lacks lies above the worst that it has.
        rival = scores.max(axis=1, where=~given, initial=scores.min())
        doubt = rival - scores.min(axis=1, where=given, initial=scores.max())
        order = np.lexsort((-doubt, ~wrong))
        # Out of its fold, a rare class is always contradicted, so its best example goes last.
        spared = np.zeros(len(train), dtype=bool)
        for has in given[order].T:
            spared[order[has][-1:]] = True
        order = order[np.argsort(spared[order], kind="stable")]
        usual = (wrong & ~spared).sum() // 2
        count = usual if self.fraction is None else round(self.fraction * len(train))
        kept = np.sort(order[min(count, len(train) - 1) :])
        context.note(dropped=1 - len(kept) / len(train))
        return context.fit(self.base, train.take(kept), dev)
