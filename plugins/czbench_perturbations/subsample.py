"""Fewer labelled examples."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from czbench import Perturbation, option
from czbench_perturbations.shares import count_of

if TYPE_CHECKING:
    from czbench import Context, Labelled, Split


class Subsample(Perturbation):
    """Keep a share of train and dev, or so many per class; smaller samples nest in larger ones."""

    name = "subsample"
    tasks = ("single-label", "multi-label", "tagging")
    role = "size"
    ignores_texts = True
    checked_with = {"fraction": "0.5"}

    fraction: float | None = option(None, "The share to keep.", gt=0, le=1)
    per_class: int | None = option(None, "Or the training examples to keep of each class.", ge=1)
    keep_dev: bool = option(False, "Leave dev whole, though its labels then come free.")

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if (self.fraction is None) == (self.per_class is None):
            raise ValueError("it needs either :fraction=... or :per_class=...")
        return self

    def apply(self, split: Split, context: Context) -> Split:
        train, dev = split.train, split.dev
        if self.fraction:
            train, dev = (
                self._sample(one, self.fraction, context, part)
                for one, part in ((train, "train"), (dev, "dev"))
            )
        elif self.per_class:
            in_dev = max(1, count_of(len(dev) / len(train), self.per_class))
            train = self._each_class(train, self.per_class, context, "train")
            dev = self._each_class(dev, in_dev, context, "dev")
        return replace(split, train=train, dev=split.dev if self.keep_dev else dev)

    def _each_class(self, documents: Labelled, count: int, context: Context, part: str) -> Labelled:
        """The documents that are among the first of any of their classes, in one fixed order."""
        shuffled = context.random(part).permutation(len(documents))
        has = context.task.indicators(documents.labels)[shuffled]
        kept = (
            shuffled[(has & (has.cumsum(axis=0) <= count)).any(axis=1)]
            if has.any()
            else shuffled[:1]
        )
        kept.sort()
        return documents.take(kept)

    def _sample(self, documents: Labelled, share: float, context: Context, part: str) -> Labelled:
        """The start of one fixed order, in which every prefix has the whole's class shares."""
        import numpy as np

        shuffled = context.random(part).permutation(len(documents))
        strata = context.task.strata(documents.labels)[shuffled]
        turns = np.empty(len(documents))
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            turns[members] = (np.arange(len(members)) + 0.5) / len(members)
            # Each class gets one place before any gets a second, the largest first.
            turns[members[0]] = -len(members)
        size = max(1, count_of(share, len(documents)))
        return documents.take(np.sort(shuffled[np.argsort(turns, kind="stable")[:size]]))
