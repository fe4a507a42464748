"""What is left of a fitted linear classifier: arrays, which can be saved."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax


@dataclass(frozen=True)
class Weights:
    """Scores run from 0 to 1. A class that train lacks keeps its column, at 0."""

    matrix: NDArray[Any]  # (feature, class that train has), or one column for two classes
    bias: NDArray[Any]
    link: Literal["softmax", "sigmoid", "none"]
    known: NDArray[np.bool_]

    @classmethod
    def constant(cls, shares: NDArray[np.float64]) -> Self:
        return cls(np.empty((0, 0)), shares, "none", np.ones(len(shares), dtype=bool))

    @classmethod
    def of(cls, fitted: Any, known: NDArray[np.bool_]) -> Self:
        """From a scikit-learn classifier, which may follow a scaler in a pipeline."""
        *scalers, last = (step for _, step in getattr(fitted, "steps", [("", fitted)]))
        if hasattr(last, "feature_log_prob_"):
            matrix, bias = last.feature_log_prob_.T, last.class_log_prior_
        else:
            matrix, bias = last.coef_.T, last.intercept_
        for scaler in scalers:
            matrix = matrix / scaler.scale_[:, None]
            bias = bias - scaler.mean_ @ matrix
        shares = hasattr(last, "predict_proba") and matrix.shape[1] > 1
        return cls(np.ascontiguousarray(matrix), bias, "softmax" if shares else "sigmoid", known)

    def __call__(self, features: Any) -> NDArray[np.float64]:
        if self.link == "none":
            return np.tile(self.bias, (features.shape[0], 1))
        # In the weights' type, or the product would make a wider copy of them.
        logits = features.astype(self.matrix.dtype, copy=False) @ self.matrix + self.bias
        if logits.shape[1] == 1:
            logits = np.hstack([-logits, logits])
        scores = np.zeros((features.shape[0], len(self.known)))
        scores[:, self.known] = softmax(logits, axis=1) if self.link == "softmax" else expit(logits)
        return scores
