"""A scikit-learn estimator as a model."""

import hashlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PrivateAttr
from scipy.special import expit
from sklearn import clone

from czbench.data.documents import Documents, Labelled, Scores
from czbench.data.tasks import Task
from czbench.errors import InputError
from czbench.execute.context import ModelContext
from czbench.plugins.contracts import Model, Predictor


class Estimator(Model):
    """It gets a list of texts, with class names or rows of 0 and 1."""

    name = "estimator"
    tasks = ("single-label", "multi-label")
    libraries = ("scikit-learn", "scipy")

    _estimator: Any = PrivateAttr()
    _digest: str = PrivateAttr()

    @classmethod
    def of(cls, estimator: Any) -> Self:
        if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
            raise InputError(f"A model is a spec or a scikit-learn pipeline, not {estimator!r}.")
        from cloudpickle import dumps

        plugin = cls()
        plugin._estimator = clone(estimator)
        # The pickle is only hashed. It covers settings, and the code of a script's own functions.
        parts = [dumps(plugin._estimator), *_own_sources(plugin._estimator)]
        plugin._digest = hashlib.sha256(b"".join(parts)).hexdigest()
        return plugin

    def title(self) -> str:
        steps = [step for _, step in getattr(self._estimator, "steps", [("", self._estimator)])]
        settings = sorted(self._estimator.get_params().items())
        stable = re.sub(r" at 0x\w+", "", repr([(name, _shown(one)) for name, one in settings]))
        names = "+".join(type(step).__name__ for step in steps)
        return f"{names}-{hashlib.sha256(stable.encode()).hexdigest()[:6]}"

    def revision(self) -> str:
        return f"sha256:{self._digest}"

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        estimator, task = clone(self._estimator), context.task
        settings = estimator.get_params().items()
        open_seeds = [
            name for name, one in settings if name.endswith("random_state") and one is None
        ]
        estimator.set_params(**dict.fromkeys(open_seeds, context.seed))
        several = train.labels.ndim == 2
        labels = train.labels.astype(int) if several else np.array(task.named(train.labels))
        return _Fitted(estimator.fit(list(train.texts), labels), task, several)


def _shown(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if code := getattr(value, "__code__", None):  # every lambda has the same name
        return value.__name__, code.co_code, code.co_names, code.co_consts
    return type(value).__name__ if hasattr(value, "get_params") else value


def _own_sources(estimator: Any) -> Iterator[bytes]:
    """A pickle names the functions of the user's other modules, and would miss an edit to them."""
    values = estimator, *estimator.get_params().values()
    for name in sorted({str(getattr(value, "__module__", "")) for value in values} - {"__main__"}):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and not name.startswith("sklearn."):
            yield Path(file).read_bytes()


@dataclass(frozen=True)
class _Fitted(Predictor):
    estimator: Any
    task: Task
    several: bool

    def scores(self, documents: Documents) -> Scores:
        found = self._answers(list(documents.texts))
        if self.several:
            return found
        scores = np.zeros((len(documents), len(self.task.classes)))
        scores[:, list(map(self.task.classes.index, self.estimator.classes_))] = found
        return scores

    def _answers(self, texts: list[str]) -> Scores:
        if hasattr(self.estimator, "predict_proba"):
            found = self.estimator.predict_proba(texts)
            if isinstance(found, list):  # a matrix for each label
                pairs = zip(found, self.estimator.classes_, strict=True)
                return np.column_stack([one @ classes for one, classes in pairs])
            return np.asarray(found)
        if hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(texts)
            both = margins if margins.ndim == 2 else np.column_stack([-margins, margins])
            return np.asarray(expit(both))
        found = np.asarray(self.estimator.predict(texts))
        return (found if self.several else found[:, None] == self.estimator.classes_).astype(float)
