"""The floor that every model should clear."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from czbench import Model, Predictor

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from czbench import Documents, Labelled, ModelContext


@dataclass(frozen=True)
class ClassShares(Predictor):
    shares: NDArray[np.float64]

    @classmethod
    def of(cls, train: Labelled, context: ModelContext) -> ClassShares:
        return cls(context.task.tally(train.labels, train.labels).gold / len(train))

    def scores(self, documents: Documents) -> NDArray[np.float64]:
        return self.shares[None].repeat(len(documents), axis=0)


class Majority(Model):
    """Always the commonest class of the training set."""

    name = "majority"

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        return ClassShares.of(train, context)
