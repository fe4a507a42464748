"""Word vectors as a network learns from them best: of one length, centred and uncorrelated.

All but the length is a linear map, so the network could undo it, and no information is lost.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from czbench_models.vectors.table import Matrix

# Tables list the commonest words first.
_SAMPLE = 50_000
# Added to each variance, so that a direction that the sample hardly uses is not blown up.
_FLOOR = 0.01


@dataclass(frozen=True)
class Whitening:
    centre: Matrix
    turn: Matrix

    @classmethod
    def of(cls, table: Matrix) -> Self:
        sample = _of_one_length(table[:_SAMPLE]).astype(np.float64)
        centre = sample.mean(axis=0)
        variances, axes = np.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
        turn = axes / np.sqrt(variances + _FLOOR) @ axes.T
        return cls(centre.astype(np.float32), turn.astype(np.float32))

    def __call__(self, vector: Matrix) -> Matrix:
        return np.asarray((_of_one_length(vector) - self.centre) @ self.turn)


def _of_one_length(vectors: Matrix) -> Matrix:
    """Algorithms differ tenfold in length, and so do words."""
    sizes = np.sqrt(np.square(vectors).mean(axis=-1, keepdims=True))
    return np.asarray(vectors / np.maximum(sizes, 1e-12), dtype=np.float32)
