"""The test documents that a model got wrong, and which of them look mislabelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from czbench.data.corpus import Corpus
from czbench.data.tables.table import written
from czbench.errors import InputError, nearest
from czbench.score.metrics import direction
from czbench.store.current import by_fold
from czbench.store.folder import ResultFolder
from czbench.store.records import RunResult

Runs = Sequence[RunResult]
# Settings that lie further behind on dev get no say on labels, and nor do more than these.
_BEHIND, _JUDGES = 0.1, 5


@dataclass(frozen=True)
class Mistake:
    dataset: str
    model: str
    file: str
    row: int
    id: str
    label: Any
    predicted: Any
    confidence: float | None  # the share of the run's right answers that it was less sure of
    likely_mislabelled: bool
    text: str


@dataclass(frozen=True)
class Mistakes:
    dataset: str
    model: str
    tested: int
    judges: list[str]
    wrong: list[Mistake]  # the likely mislabelled first, then by confidence


def find_mistakes(
    settings: Sequence[Runs], model: str | None, corpus: Corpus, folder: ResultFolder
) -> Mistakes:
    """`settings` are the rows on one corpus."""
    ranked = sorted(settings, key=lambda runs: (not _is_sound(runs), -_dev(runs), _name(runs)))
    named = [runs for runs in ranked if model is None or is_named(runs, model)]
    if not named:
        names = {_name(runs) for runs in ranked}
        raise InputError(f"The results have no model '{model}'. {nearest(str(model), names)}")
    chosen, task, documents = named[0], corpus.task, corpus.documents
    judges = [r for r in ranked if _is_sound(r) and _dev(r) >= _dev(ranked[0]) - _BEHIND][:_JUDGES]
    answers = _answers(chosen, corpus, folder)
    others = [answers if runs is chosen else _answers(runs, corpus, folder) for runs in judges]
    dataset, ids, wrong = chosen[0].identity.dataset.spec, documents.fields.get("id"), []
    for at, answer in answers.items():
        if answer is not None:
            said = [other[at] for other in others if at in other]
            agreed = bool(said) and all(one and one[0] == answer[0] for one in said)
            sure = [one[1] for one in said if one and one[1] is not None]
            # With no class scores, only several models that agree are evidence.
            likely = agreed and (fmean(sure) >= 0.5 if sure else len(said) > 1)
            label, predicted = (
                task.remarks(documents.texts[at], one).get("entities", one)
                for one in (task.named(documents.labels[[at]])[0], answer[0])
            )
            wrong.append(
                Mistake(
                    dataset=dataset,
                    model=_name(chosen),
                    file=corpus.files[at],
                    row=corpus.rows[at],
                    id=written(ids[at]) if ids else "",
                    label=label,
                    predicted=predicted,
                    confidence=answer[1],
                    likely_mislabelled=likely,
                    text=documents.texts[at],
                )
            )
    wrong.sort(key=lambda one: (not one.likely_mislabelled, -(one.confidence or 0), one.row))
    return Mistakes(dataset, _name(chosen), len(answers), list(map(_name, judges)), wrong)


def is_named(runs: Runs, model: str) -> bool:
    """By the model alone, or with its perturbations after it."""
    return model in (_name(runs), runs[0].identity.model.spec)


def _name(runs: Runs) -> str:
    return " ".join(runs[0].identity.specs[1:])


def _dev(runs: Runs) -> float:
    metric = runs[0].identity.data.metric
    return direction(metric) * fmean(run.dev.metrics[metric] for run in runs)


def _is_sound(runs: Runs) -> bool:
    whole = all(step.role == "choice" for step in runs[0].identity.perturbations)
    return whole and not any(run.test.collapsed for run in runs)


def _answers(
    runs: Runs, corpus: Corpus, folder: ResultFolder
) -> dict[int, tuple[Any, float | None] | None]:
    """Of each fold's first seed: a wrong answer with its confidence, or None for a right one."""
    task, found = corpus.task, dict[int, tuple[Any, float | None] | None]()
    for run, *_ in by_fold(runs).values():
        ids, predicted = np.array(run.test.ids), task.restore(run.test.predicted)
        gold = corpus.documents.labels[ids]
        wrong = np.flatnonzero(differs := task.differs(gold, predicted))
        confidence: Sequence[float | None] = [None] * len(wrong)
        if (scores := folder.scores(run)) is not None:
            margins = task.margins(task.unflat(scores, gold), gold, predicted)
            right = np.sort(margins[~differs])
            confidence = (np.searchsorted(right, margins[wrong]) / max(1, len(right))).tolist()
        found |= dict.fromkeys(ids.tolist())
        answers = zip(task.named(predicted[wrong]), confidence, strict=True)
        found.update(zip(ids[wrong].tolist(), answers, strict=True))
    return found
