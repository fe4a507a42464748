"""Making a row of the runs of each dataset, model and perturbation setting."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from czbench.data.documents import Labels
from czbench.errors import InputError
from czbench.reports.estimates import Fold, estimate
from czbench.reports.gold import task_of
from czbench.reports.row import Row
from czbench.score.metrics import MAIN, ORACLE
from czbench.specs.canonical import command
from czbench.store.current import by_fold, by_setting
from czbench.store.records import Evaluation, Identity, RunResult


def build_rows(results: Iterable[RunResult], gold_of: Callable[[Identity], Labels]) -> list[Row]:
    rows = []
    for runs in by_setting(results):
        gold = gold_of(runs[0].identity)
        try:
            rows.append(_row(runs, gold))
        except (IndexError, KeyError, TypeError, ValueError) as error:
            name = " ".join(runs[0].identity.specs)
            raise InputError(f"The stored predictions of {name} do not fit its labels.") from error
    return rows


def _row(runs: Sequence[RunResult], gold: Labels) -> Row:
    identity, data = runs[0].identity, runs[0].identity.data
    task, folds = task_of(data), by_fold(runs)

    def labels(answers: Callable[[Evaluation], Any]) -> list[Fold]:
        return [
            (gold[seeds[0].test.ids], [task.restore(answers(run.test)) for run in seeds])
            for seeds in folds.values()
        ]

    def mean(value: Callable[[RunResult], float]) -> float:
        return fmean(map(value, runs))

    own = estimate(task, predicted := labels(lambda test: test.predicted))
    intervals, column, main_confusion = dict(own.overall), task.metrics.index(data.metric), {}
    if runs[0].test.oracle:
        told = estimate(task, labels(lambda test: test.oracle))
        intervals |= {ORACLE + name: bounds for name, bounds in told.overall.items()}
    if main := task.main:
        broad = estimate(main, [(task.to_main(g), [*map(task.to_main, p)]) for g, p in predicted])
        intervals |= {MAIN + name: bounds for name, bounds in broad.overall.items()}
        main_confusion = dict(zip(main.classes, broad.confusion, strict=True))
    metrics = _means([run.test.metrics for run in runs])
    metrics |= {name: value for name, value in _added(runs).items() if name not in metrics}
    return Row(
        dataset=identity.dataset.spec,
        model=identity.model.spec,
        perturbations=[step.spec for step in identity.perturbations],
        metric=data.metric,
        score=metrics[data.metric],
        low=intervals[data.metric][0],
        high=intervals[data.metric][1],
        sampling_only=len(runs) == 1,
        dev_score=mean(lambda run: run.dev.metrics[data.metric]),
        metrics=metrics,
        dev_metrics=_means([run.dev.metrics for run in runs]),
        intervals=intervals,
        runs=len(runs),
        fold_scores={
            fold: fmean(run.test.metrics[data.metric] for run in seeds)
            for fold, seeds in folds.items()
        },
        total_folds=data.folds,
        uneven_seeds=len(set(map(len, folds.values()))) > 1,
        collapsed=sum(run.test.collapsed for run in runs),
        n_train=mean(lambda run: run.n_train),
        n_dev=mean(lambda run: len(run.dev.ids)),
        n_test=mean(lambda run: len(run.test.ids)),
        overlap=mean(lambda run: run.overlap),
        truncated=mean(lambda run: float(run.details.get("truncated", 0))),
        unmatched=mean(_unmatched),
        unknown_words=mean(lambda run: float(run.details.get("unknown_words", 0)))
        if "unknown_words" in runs[0].details
        else None,
        noise=[
            fmean(float(notes.get("train_rate", 0)) for notes in step)
            for step in zip(*(run.perturbation_details for run in runs), strict=True)
        ],
        roles=[step.role for step in identity.perturbations],
        fit_seconds=mean(lambda run: run.cost.fit_seconds),
        predict_seconds=mean(lambda run: run.cost.predict_seconds),
        shared_seconds=mean(lambda run: run.cost.shared_seconds),
        peak_memory_mb=mean(lambda run: run.cost.peak_memory_mb),
        curve=list(runs[0].curve),
        command=_command(runs),
        per_class=own.per_class,
        support=own.support,
        confusion=own.confusion,
        main_confusion=main_confusion,
        revision=identity.revision,
        dataset_name=identity.dataset.name,
        documents=data.documents,
        task=data.task,
        given_split=data.given_split,
        fingerprint=data.fingerprint,
        status=data.status,
        skipped=data.skipped,
        notice=data.notice,
        evidence={fold: one.figure(column) for fold, one in zip(folds, own.evidence, strict=True)},
    )


def _command(runs: Sequence[RunResult]) -> str:
    """Made anew from the specs, because people will paste it and a result may come from anyone."""
    files = [file for flag, file in pairwise(shlex.split(runs[0].command)) if flag == "--plugin"]
    folds, seeds = list(by_fold(runs)), 1 + max(run.seed for run in runs)
    partial = len(folds) < runs[0].identity.data.folds
    return command(runs[0].identity.specs, folds * partial, seeds, files)


def _unmatched(run: RunResult) -> float:
    return max(float(one.get("unmatched", 0)) for one in (run.details, *run.perturbation_details))


def _added(runs: Sequence[RunResult]) -> dict[str, float]:
    """The added metrics that one version of their code computed for all the runs."""
    means: dict[str, float] = {}
    for spec, first in runs[0].added_metrics.items():
        found = [run.added_metrics.get(spec) for run in runs]
        same = [one.values for one in found if one and one.version == first.version]
        if len(same) == len(runs):
            means |= _means(same)
    return means


def _means(runs: Sequence[dict[str, float]]) -> dict[str, float]:
    """Only of the metrics that every run has: a mean over some of them would not compare."""
    shared = [name for name in runs[0] if all(name in run for run in runs)]
    return {name: fmean(run[name] for run in runs) for name in shared}
