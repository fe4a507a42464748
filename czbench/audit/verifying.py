"""Whether stored results agree with their corpus and with themselves. Honesty is beyond that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from czbench.data.corpus import Corpus
from czbench.data.documents import Rows
from czbench.data.split import Splitter
from czbench.errors import InputError, NoResultsError, summary
from czbench.plan.identity import describe_data
from czbench.plugins.contracts import Rule
from czbench.plugins.registry import Registry
from czbench.reports.gold import reload_corpus
from czbench.score.evaluation import judge
from czbench.store.current import by_fold, by_setting
from czbench.store.folder import ResultFolder
from czbench.store.records import Evaluation, Identity, RunResult


@dataclass(frozen=True)
class Verification:
    runs: int
    problems: list[str]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return not self.problems


def verify_folder(
    folder: ResultFolder, given: Sequence[Corpus], registry: Registry
) -> Verification:
    if not (files := list(folder.scan())):
        raise NoResultsError(f"'{folder.root}' holds no results.")
    corpora = _Corpora(given, registry)
    problems, runs = [], []
    for path, run in files:
        name = path.relative_to(folder.root)
        if isinstance(run, str):
            problems.append(f"{name} does not follow the schema: {run}.")
            continue
        runs.append(run)
        if isinstance(found := corpora.of(run.identity), str):
            problems.append(found)
        else:
            problems += [f"{name}: {fault}." for fault in _faults(run, path, folder, *found)]
    for corpus in corpora.loaded():
        if folder.gold(corpus.fingerprint) not in (
            None,
            corpus.task.store(corpus.documents.labels),
        ):
            problems.append(f"The gold labels for {corpus.fingerprint[:16]} are not the corpus's.")
    problems += _gaps(runs)
    return Verification(len(files), list(dict.fromkeys(problems)), list(_notes(runs)))


class _Corpora:
    def __init__(self, given: Sequence[Corpus], registry: Registry) -> None:
        self._given, self._registry = {one.fingerprint: one for one in given}, registry
        self._known: dict[tuple[str, str], tuple[Corpus, Splitter] | str] = {}

    def loaded(self) -> list[Corpus]:
        return [one[0] for one in self._known.values() if not isinstance(one, str)]

    def of(self, identity: Identity) -> tuple[Corpus, Splitter] | str:
        """The corpus that a run names, or why it cannot be had."""
        key = spec, fingerprint = identity.dataset.spec, identity.data.fingerprint
        if key not in self._known:
            try:
                corpus = self._given.get(fingerprint) or reload_corpus(identity, self._registry)
                self._known[key] = corpus, Splitter(corpus)
            except InputError as error:
                self._known[key] = f"{spec}: {summary(error)} Give the scored data with -d."
        return self._known[key]


def _faults(
    run: RunResult, path: Path, folder: ResultFolder, corpus: Corpus, splitter: Splitter
) -> Iterator[str]:
    if run.version != run.identity.digest or path != folder.path(run):
        yield "its options, fold or seed were changed after it was stored"
    # Another dataset option may rank the same corpus, and a notice may be reworded.
    own = {"metric": run.identity.dataset.options.get("rank_by") or corpus.metric}
    expected = describe_data(corpus).model_copy(update=own)
    if wrong := [
        k for k, one in run.identity.data if k != "notice" and one != getattr(expected, k)
    ]:
        yield f"what it says of the data is not so ({', '.join(wrong)})"
        return
    if run.fold >= corpus.folds:
        yield f"the corpus has no fold {run.fold}"
        return
    train, dev, test = splitter.rows(run.fold)
    if run.test.ids != test.tolist():
        yield f"it does not have exactly the test documents of fold {run.fold}"
        return
    if run.overlap != splitter.overlap(run.fold):
        yield "it is wrong about how many test texts are also in train or dev"
    roles = {step.role for step in run.identity.perturbations}
    if not roles & {"size", None} and (run.n_train, run.dev.ids) != (len(train), dev.tolist()):
        yield f"it does not have the train and dev documents of fold {run.fold}"
    elif max(run.dev.ids) >= len(corpus.documents) or np.isin(run.dev.ids, test).any():
        yield "its dev documents lie outside train and dev"
    elif _dev_is_sound(run):
        yield from _misscored("dev", run.dev, np.array(run.dev.ids), corpus)
    yield from _misscored("test", run.test, test, corpus)
    if (scores := folder.scores(run)) is not None and not _decided_by(scores, run, corpus):
        yield "its predictions do not follow from its class scores"


def _dev_is_sound(run: RunResult) -> bool:
    return not {step.role for step in run.identity.perturbations} & {"noise", None}


def _misscored(part: str, stored: Evaluation, ids: Rows, corpus: Corpus) -> Iterator[str]:
    task, gold = corpus.task, corpus.documents.labels[ids]
    try:
        predicted = task.restore(stored.predicted)
        oracle = task.restore(stored.oracle) if stored.oracle else None
        again = judge(task, ids, gold, predicted, oracle)
    except (IndexError, TypeError, ValueError):
        yield f"its {part} predictions are not labels of this corpus"
        return
    for name in sorted(stored.metrics.keys() | again.metrics.keys()):
        said, found = (one.metrics.get(name, np.nan) for one in (stored, again))
        if not abs(said - found) < 1e-9:
            yield f"its {part} {name} is {said:.6g}, and its predictions give {found:.6g}"
            return
    said_each, found_each = (
        [v for k in again.per_class for v in one.per_class.get(k, ())] for one in (stored, again)
    )
    if len(said_each) != len(found_each) or not np.allclose(said_each, found_each, 0, 1e-9):
        yield f"its {part} scores by class do not follow from its predictions"
    if stored.collapsed != again.collapsed:
        yield f"it is wrong about whether its {part} predictions collapsed"


def _decided_by(scores: np.ndarray, run: RunResult, corpus: Corpus) -> bool:
    rule = Rule(run.details.get("threshold"), run.details.get("at_least_one"))  # type: ignore[arg-type]
    try:
        scores = corpus.task.unflat(scores, corpus.documents.labels[run.test.ids])
        return corpus.task.store(corpus.task.decide(scores, rule)) == run.test.predicted
    except (TypeError, ValueError):
        return False


def _gaps(runs: Sequence[RunResult]) -> Iterator[str]:
    """A row may stop early, but one that passes over runs may have kept only its best."""
    for setting in by_setting(runs):
        folds = by_fold(setting)
        skipped = [f"fold {fold}" for fold in range(min(max(folds), 1000)) if fold not in folds]
        skipped += [
            f"a seed of fold {at}" for at, seeds in folds.items() if seeds[-1].seed >= len(seeds)
        ]
        if skipped:
            yield f"{' '.join(setting[0].identity.specs)} lacks {skipped[0]}, but has later ones."


def _notes(runs: Sequence[RunResult]) -> Iterator[str]:
    for setting in by_setting(runs):
        identity, folds = setting[0].identity, len({run.fold for run in setting})
        if folds < identity.data.folds:
            yield f"{' '.join(identity.specs)} has {folds} of {identity.data.folds} folds."
    if noisy := sum(not _dev_is_sound(run) for run in runs):
        yield f"Dev scores were not recomputed for {noisy} run(s) whose dev labels may be changed."
    if any(run.added_metrics for run in runs):
        yield "Added metrics were not recomputed, because that would run their code."
