"""Scoring texts by the keywords in them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from czbench import Analyser, Analysis, Documents, Keywords, ModelContext, Predictor, State

Values = NDArray[np.float64]
# So little that class sizes only decide ties, as when no keyword is found.
_PRIOR = 1e-6


class Matcher(Predictor):
    def __init__(
        self, keywords: Keywords, analyser: Analyser, shares: Values, context: ModelContext
    ) -> None:
        self._keywords, self._analyser, self._context = keywords, analyser, context
        self._shares, self._prior = shares, _PRIOR * (shares + _PRIOR)
        # A keyword is shared among its classes, and a long list does not win by its length.
        weights = keywords.classes / keywords.classes.sum(axis=1, keepdims=True)
        self._weights = weights / np.sqrt(keywords.classes.sum(axis=0).clip(min=1))

    def scores(self, documents: Documents) -> Values:
        analyses = self._context.analyse_each(self._analyser, documents.texts)
        evidence = np.array(list(map(self._evidence, analyses)))
        self._context.note(unmatched=(~evidence.any(axis=1)).mean())
        scores = evidence + self._prior
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def save(self, folder: Path) -> State:
        return {"lists": vars(self._keywords), "shares": self._shares}

    def _evidence(self, analysis: Analysis) -> Values:
        rows, counts = np.unique(self._keywords.find(analysis)[0], return_counts=True)
        return np.asarray((1 + np.log(counts)) @ self._weights[rows])
