"""Logistic regression on sparse features.

Two classes go to liblinear. For more, L-BFGS here minimises what scikit-learn's
`LogisticRegression` does, which spends most of its time outside the matrix products.
"""

import warnings
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg.blas import saxpy
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

Matrix = NDArray[np.float32]
_REMEMBERED, _MOST_STEPS = 5, 1000
# It stops when three steps together lower the loss by less than this share.
_TOLERANCE = 3e-4


class SoftmaxRegression(BaseEstimator):  # type: ignore[misc]
    bytes_per_weight = 4 * (2 * _REMEMBERED + 7)

    def __init__(self, c: float, class_weight: str | None, seed: int) -> None:
        self.c, self.class_weight, self.seed = c, class_weight, seed

    def fit(self, features: Any, labels: NDArray[np.intp]) -> Any:
        """Returns the fitted classifier, which need not be this one."""
        self.classes_, gold = np.unique(labels, return_inverse=True)
        weights = compute_sample_weight(self.class_weight, gold)
        if len(self.classes_) == 2:
            dual = {"solver": "liblinear", "dual": True, "tol": 0.03, "max_iter": _MOST_STEPS}
            binary = LogisticRegression(C=self.c, random_state=self.seed, **dual)
            return binary.fit(features, labels, weights)
        found = _minimise(_Loss(_with_ones(features), gold, self.c * weights))
        self.coef_, self.intercept_ = found[:-1].T, found[-1]
        return self

    def predict_proba(self, features: Any) -> Matrix:
        return _softmax(features @ self.coef_.T + self.intercept_)[0]


def _with_ones(features: Any) -> Any:
    ones = sparse.csr_array(np.ones((features.shape[0], 1), np.float32))
    return sparse.hstack([features, ones], "csr", np.float32)


def _softmax(logits: Matrix) -> tuple[Matrix, Matrix]:
    """Probabilities and their logarithms."""
    logs = logits - logits.max(axis=1, keepdims=True)
    powers = np.exp(logs.clip(min=-60))  # denormal numbers would slow every product down
    sums = powers.sum(axis=1, keepdims=True)
    powers /= sums
    logs -= np.log(sums)
    return powers, logs


class _Loss:
    """Weighted cross-entropy, and half the squares of all coefficients but the last row's."""

    def __init__(self, features: Any, gold: NDArray[np.intp], weights: NDArray[Any]) -> None:
        self.features, self._gold = features, (np.arange(len(gold)), gold)
        self._weights = weights.astype(np.float32)[:, None]
        classes = int(gold.max()) + 1
        self.shape = features.shape[1], classes
        # Rough curvatures. Without them the intercepts, which are far stiffer, set the pace.
        self.stiffness: Matrix = (features.power(2).T @ self._weights) * (0.01 / classes)
        self.stiffness[:-1] += 1

    def value(self, coefficients: Matrix, logits: Matrix) -> tuple[float, Matrix]:
        probabilities, logs = _softmax(logits)
        penalty = float(np.vdot(coefficients[:-1], coefficients[:-1])) / 2
        return penalty - float(logs[self._gold] @ self._weights[:, 0]), probabilities

    def gradient(self, coefficients: Matrix, probabilities: Matrix) -> Matrix:
        probabilities[self._gold] -= 1
        gradient: Matrix = self.features.T @ (probabilities * self._weights)
        gradient[:-1] += coefficients[:-1]
        return gradient


def _minimise(loss: _Loss) -> Matrix:
    point = np.zeros(loss.shape, np.float32)
    logits = loss.features @ point
    value, probabilities = loss.value(point, logits)
    gradient, values = loss.gradient(point, probabilities), [value]
    history: deque[tuple[Matrix, Matrix, float]] = deque(maxlen=_REMEMBERED)
    for _ in range(_MOST_STEPS):
        step = _direction(gradient, history, loss.stiffness)
        # Logits are linear in the step, so shortening it takes no further product.
        shift, slope = loss.features @ step, float(np.vdot(gradient, step))
        while True:
            value, probabilities = loss.value(moved := point + step, shifted := logits + shift)
            if value <= values[-1] + 1e-4 * slope:
                break
            if not -slope > 1e-7 * values[-1]:  # fp32 can tell no further gain
                return point
            step *= 0.25
            shift, slope = shift * 0.25, slope * 0.25
        point, logits = moved, shifted
        values.append(value)
        if len(values) > 3 and values[-4] - value <= _TOLERANCE * value:
            return point
        change = (later := loss.gradient(point, probabilities)) - gradient
        gradient = later
        if (curvature := float(np.vdot(step, change))) > 0:
            history.append((step, change, curvature))
    warnings.warn("L-BFGS did not converge", ConvergenceWarning, stacklevel=2)
    return point


def _direction(
    gradient: Matrix, history: deque[tuple[Matrix, Matrix, float]], stiffness: Matrix
) -> Matrix:
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(np.vdot(step, direction) / curvature)
        saxpy(change.ravel(), direction.ravel(), a=-shares[-1])
    scale = 0.03
    if history:
        _, change, curvature = history[-1]
        scale = curvature / float(np.einsum("ij,ij->i", change, change) @ (1 / stiffness[:, 0]))
    direction *= scale / stiffness
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        saxpy(step.ravel(), direction.ravel(), a=share - np.vdot(change, direction) / curvature)
    return direction
