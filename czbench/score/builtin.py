"""The core's own metrics, registered like any other plugin's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, ClassVar, cast, get_args

from pydantic import ConfigDict

from czbench.errors import InputError
from czbench.plugins.contracts import Metric, TaskName, option
from czbench.plugins.hooks import hookimpl

if TYPE_CHECKING:
    from czbench.score.evaluation import Predictions

_EVERY_TASK: tuple[TaskName, ...] = get_args(TaskName)


class _Tallied(Metric):
    tasks: ClassVar[tuple[TaskName, ...]] = ("single-label", "multi-label")

    def compute(self, predictions: Predictions) -> float:
        from czbench.score.evaluation import measure

        return measure(predictions.task, predictions.gold, predictions.predicted)[self.name]


class Accuracy(_Tallied):
    """The share of documents that are labelled wholly right."""

    name = "accuracy"


class MacroF1(_Tallied):
    """Mean F1 of the classes that occur in the gold labels or the predictions."""

    name = "macro-f1"
    tasks = _EVERY_TASK


class MicroF1(_Tallied):
    """F1 over all decisions together."""

    name = "micro-f1"
    tasks = _EVERY_TASK


class MicroPrecision(_Tallied):
    """The share of the predicted entities that are right."""

    name = "micro-precision"
    tasks = ("tagging",)


class MicroRecall(_Tallied):
    """The share of the true entities that are found."""

    name = "micro-recall"
    tasks = ("tagging",)


class Mcc(_Tallied):
    """Matthews correlation coefficient, from -1 to 1."""

    name = "mcc"
    tasks = ("single-label",)


class ErrorRate(_Tallied):
    """The share of documents with any label wrong or missing."""

    name = "error-rate"


class OracleErrorRate(Metric):
    """The error rate of an oracle that is told how many labels each document has."""

    name = "oracle-error-rate"
    tasks = ("multi-label",)

    def compute(self, predictions: Predictions) -> float:
        from czbench.score.evaluation import measure

        task, gold, scores = predictions.task, predictions.gold, predictions.scores
        if scores is None or (chosen := task.oracle(gold, scores)) is None:
            raise InputError("it needs class scores, and the run's scores file is missing")
        return measure(task, gold, chosen)["error-rate"]


class EvaluateModule(Metric):
    """Any Hugging Face `evaluate` module; other options are passed on to it."""

    model_config = ConfigDict(extra="allow")
    name = "evaluate"
    tasks = _EVERY_TASK
    libraries = ("evaluate",)

    module: str = option(cast(str, ...), "The module's name on the Hub, or its local path.")

    @classmethod
    def claim(cls, shorthand: str) -> Mapping[str, str] | None:
        # A slip in a built-in name must not send czbench to the Hub for code.
        names = [metric.name for metric in register_metrics()]
        slip = get_close_matches(shorthand.lower(), names, cutoff=0.85)
        return None if slip and not os.path.exists(shorthand) else {"module": shorthand}

    def revision(self) -> str:
        from czbench.score.evaluate_modules import load_module

        # evaluate imports a module under a digest of its source.
        return str(type(load_module(self.module)).__module__)

    def prepare(self) -> None:
        from czbench.score.evaluate_modules import load_module

        load_module(self.module)

    def compute(self, predictions: Predictions) -> Mapping[str, float]:
        from czbench.score.evaluate_modules import compute

        return compute(self.module, predictions, self.model_extra or {})


@hookimpl
def register_metrics() -> list[type[Metric]]:
    overall = Accuracy, MacroF1, MicroF1, MicroPrecision, MicroRecall, Mcc, ErrorRate
    return [*overall, OracleErrorRate, EvaluateModule]
