"""Scoring one set of predictions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from czbench.data.documents import Labels, Rows, Scores
from czbench.data.tasks import Task
from czbench.plugins.contracts import Metric, Rule
from czbench.score.metrics import MAIN, ORACLE, overall, per_class
from czbench.specs.resolve import Configured
from czbench.store.records import Evaluation


@dataclass(frozen=True)
class Predictions:
    """Labels are in the form that `task` defines. `scores` is None if its file was left out."""

    task: Task
    gold: Labels
    predicted: Labels
    scores: Scores | None = None


def evaluate(task: Task, ids: Rows, gold: Labels, scores: Scores, rule: Rule) -> Evaluation:
    return judge(task, ids, gold, task.decide(scores, rule), task.oracle(gold, scores))


def judge(
    task: Task, ids: Rows, gold: Labels, predicted: Labels, oracle: Labels | None
) -> Evaluation:
    metrics = measure(task, gold, predicted)
    if oracle is not None:
        metrics |= {ORACLE + name: value for name, value in measure(task, gold, oracle).items()}
    if task.main:
        broadly = measure(task.main, task.to_main(gold), task.to_main(predicted))
        metrics |= {MAIN + name: value for name, value in broadly.items()}
    tally = task.tally(gold, predicted)
    return Evaluation(
        metrics=metrics,
        per_class={name: formula(tally).tolist() for name, formula in per_class(task).items()},
        collapsed=task.collapsed(gold, predicted),
        ids=ids.tolist(),
        predicted=task.store(predicted),
        oracle=None if oracle is None else task.store(oracle),
    )


def measure(task: Task, gold: Labels, predicted: Labels) -> dict[str, float]:
    tally = task.tally(gold, predicted)
    return {name: float(formula(tally)) for name, formula in overall(task).items()}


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
