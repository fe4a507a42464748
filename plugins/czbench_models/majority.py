"""The floor that every model should clear."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from czbench import Predictor
from czbench_models.labelling import Classifier

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from czbench import Documents, Labelled, ModelContext, State


@dataclass(frozen=True)
class ClassShares(Predictor):
    shares: NDArray[np.float64]

    def scores(self, documents: Documents) -> NDArray[np.float64]:
        return self.shares[None].repeat(len(documents), axis=0)


class Majority(Classifier):
    """Always the commonest class, or the commonest few labels, of the training set."""

    name = "majority"

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        return ClassShares(context.task.indicators(train.labels).mean(axis=0))

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        return ClassShares(**state)
