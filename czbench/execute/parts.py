"""One prediction for a document, from those of its parts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from czbench.data.documents import Documents, Rows, Scores
from czbench.plugins.contracts import Predictor, State


@dataclass(frozen=True)
class ByParts(Predictor):
    of_texts: Predictor

    def scores(self, documents: Documents) -> Scores:
        parts, counts = documents.spread()
        scores = self.of_texts.scores(parts)
        return mean_of_parts(np.asarray(scores), counts) if documents.in_parts else scores

    def save(self, folder: Path) -> State:
        return self.of_texts.save(folder)


def mean_of_parts(scores: Scores, counts: Rows) -> Scores:
    if len(scores) != counts.sum():
        raise ValueError(f"the model gave {len(scores)} rows of scores for {counts.sum()} texts")
    sums = np.add.reduceat(scores, counts.cumsum() - counts, dtype=np.float64)
    return np.asarray(sums / counts[:, None])
