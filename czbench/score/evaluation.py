"""Scoring one set of predictions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from czbench.data.documents import Labels, Rows, Scores
from czbench.data.tasks import Task
from czbench.plugins.contracts import Metric
from czbench.score.metrics import OVERALL, PER_CLASS
from czbench.specs.resolve import Configured
from czbench.store.records import Evaluation


@dataclass(frozen=True)
class Predictions:
    """Labels are positions in `task.classes`. `scores` is None if its file was left out."""

    task: Task
    gold: Labels
    predicted: Labels
    scores: Scores | None = None


def evaluate(task: Task, ids: Rows, gold: Labels, predicted: Labels) -> Evaluation:
    tally = task.tally(gold, predicted)
    return Evaluation(
        metrics={name: float(formula(tally)) for name, formula in OVERALL.items()},
        per_class={name: formula(tally).tolist() for name, formula in PER_CLASS.items()},
        collapsed=task.collapsed(gold, predicted),
        ids=ids.tolist(),
        predicted=predicted.tolist(),
    )


def apply_metric(metric: Configured[Metric], predictions: Predictions) -> dict[str, float]:
    """An added metric's values, named after its spec."""
    found = metric.plugin.compute(predictions)
    values = dict(found) if isinstance(found, Mapping) else {"": found}
    if not values or not all(map(math.isfinite, values.values())):
        raise ValueError("the metric gave no finite number")
    return {
        metric.spec if len(values) == 1 else f"{metric.spec}/{name}": float(value)
        for name, value in values.items()
    }
