"""Every built-in metric of a row's runs, with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from czbench.data.documents import Labels
from czbench.data.tasks import Task
from czbench.reports.row import Estimate
from czbench.score.intervals import interval, mean_score
from czbench.score.jackknife import Evidence, jackknife
from czbench.score.metrics import overall, per_class

# A fold's gold labels, and the predictions of each of its seeds.
Fold = tuple[Labels, Sequence[Labels]]


@dataclass(frozen=True)
class Estimates:
    overall: dict[str, tuple[float, float]]
    per_class: dict[str, dict[str, Estimate]]
    support: dict[str, int]
    confusion: list[list[int]]
    evidence: list[Evidence]  # its first figures follow `overall`


def estimate(task: Task, folds: Sequence[Fold]) -> Estimates:
    names, classes = list(overall(task)), len(task.classes)
    evidence = [jackknife(task, *fold, {**overall(task), **per_class(task)}) for fold in folds]
    support = np.sum([task.tally(gold, gold).gold for gold, _ in folds], axis=0).astype(int)
    documents = sum(len(gold) for gold, _ in folds)
    by_class = (
        np.full(classes, documents) if name == "error" else support for name in task.per_class
    )
    trials = np.concatenate([np.full(len(names), documents), *by_class])
    lowest = np.zeros(len(trials))
    lowest[: len(names)] = [-(name == "mcc") for name in names]
    figures = np.column_stack([mean_score(evidence), *interval(evidence, trials, lowest)])
    by_label = figures[len(names) :].reshape(-1, classes, 3).swapaxes(0, 1).tolist()
    confusions = [task.confusion(gold, one) for gold, seeds in folds for one in seeds]
    return Estimates(
        overall={
            name: (low, high) for name, (_, low, high) in zip(names, figures.tolist(), strict=False)
        },
        per_class={
            label: {name: Estimate(*one) for name, one in zip(task.per_class, each, strict=True)}
            for label, each in zip(task.classes, by_label, strict=True)
        },
        support=dict(zip(task.classes, support.tolist(), strict=True)),
        confusion=np.sum(confusions, axis=0).tolist(),
        evidence=evidence,
    )
