"""Training once more, to keep the model."""

import csv
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePath

import numpy as np

from czbench.data.corpus import Corpus
from czbench.data.documents import Split
from czbench.errors import InputError
from czbench.execute.context import Context
from czbench.execute.machine import environment
from czbench.execute.single import Job, Workspace, changed_split, get_ready, train_on
from czbench.execute.trained import Trained
from czbench.plan.planner import Setting
from czbench.plugins.contracts import Model, Perturbation, State, Step
from czbench.plugins.registry import Registry
from czbench.reports.flat import inert
from czbench.saved import manifest
from czbench.saved.manifest import Manifest, SavedStep
from czbench.saved.model import SavedModel
from czbench.saved.plugins import pack
from czbench.saved.state import Arrays
from czbench.score.evaluation import measure

log = logging.getLogger("czbench")
ROWS = "rows.csv"
_NOT_COMMERCIAL = re.compile(r"(?i)\bnc\b|non-?commercial|research")


@dataclass(frozen=True)
class Training:
    folder: Path
    dataset: str
    model: str
    metric: str
    rows: dict[str, int]  # "train", "dev", "test" and "left out", where there are any
    skipped: dict[str, int]
    scores: dict[str, float]
    collapsed: bool
    licences: dict[str, str]

    @property
    def non_commercial(self) -> dict[str, str]:
        return {name: one for name, one in self.licences.items() if _NOT_COMMERCIAL.search(one)}


def check_savable(setting: Setting) -> None:
    for model in setting.models:
        if type(model).load is Model.load:
            raise InputError(f"{model.name} cannot be saved, because it has no load() method.")
    for step in (one.plugin for one in setting.perturbations):
        if step.learns() and type(step).read is Perturbation.read:
            raise InputError(f"{step.name} learns from train, and has no read() for new texts.")
        if step.test_only():
            raise InputError(
                f"{step.name} changes test alone here, so it would not reach the model."
            )


def train_and_save(
    job: Job,
    workspace: Workspace,
    whole: bool,
    folder: Path,
    registry: Registry,
    on_progress: Callable[[float], None],
) -> Training:
    """With `whole`, every row that is not given as test is trained or selected on."""
    corpus, setting = workspace.corpus, job.run.setting
    get_ready(job, workspace)
    given = workspace.splitter.whole() if whole else workspace.splitter.split(job.run.fold)
    split, contexts, _ = changed_split(job, workspace, given)
    trained = train_on(job, workspace, split, on_progress)
    scores = {"dev": trained.dev.metrics[corpus.metric]}
    if len(split.test):
        predicted = corpus.task.decide(trained.test(split.test)[0], trained.rule)
        gold = corpus.documents.labels[split.test.ids]
        scores["test"] = measure(corpus.task, gold, predicted)[corpus.metric]
    uses = _uses(corpus, split)
    rows = {use: n for use in ("train", "dev", "test", "left out") if (n := uses.count(use))}
    licences = {name: one for plugin in setting.used for name, one in plugin.licences().items()}
    # It gets its name only when it is whole and has been read back.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".saving-") as scratch:
        (draft := Path(scratch, "model")).mkdir()
        readers, model = _save_steps(setting, contexts, trained, draft)
        about = Manifest(
            czbench=environment().czbench,
            created=datetime.now(UTC),
            identity=job.identity,
            rows=rows,
            scores=scores,
            licences=licences,
            text_columns=list(setting.dataset.plugin.text_columns()),
            fields=list(corpus.documents.fields),
            threshold=trained.rule.threshold,
            at_least_one=trained.rule.at_least_one,
            readers=readers,
            model=model,
        )
        (draft / manifest.FILE).write_text(about.model_dump_json(indent=1), "utf-8")
        _write_rows(draft / ROWS, corpus, uses)
        _check_copy(SavedModel(draft, registry, trust_code=True), trained, split)
        os.replace(draft, folder)
    shutil.rmtree(job.unfinished, ignore_errors=True)
    specs = setting.dataset.spec, " ".join(setting.specs[1:]), corpus.metric
    return Training(
        folder, *specs, rows, dict(corpus.skipped), scores, trained.dev.collapsed, licences
    )


def _save_steps(
    setting: Setting, contexts: Sequence[Context], trained: Trained, folder: Path
) -> tuple[list[SavedStep], SavedStep]:
    arrays = Arrays()

    def saved(plugin: Step, place: Path, context: Context, state: Callable[[], State]) -> SavedStep:
        packed = pack(plugin, folder, place)
        return SavedStep(plugin=packed, seed=context.seed, state=arrays.put(state()))

    readers = [
        saved(step.plugin, folder / f"step-{at}", context, context.kept.copy)
        for at, (step, context) in enumerate(zip(setting.perturbations, contexts, strict=True), 1)
        if not step.plugin.ignores_texts
    ]
    plugin, predictor = setting.model.plugin, trained.predictor
    model = saved(plugin, folder, trained.context, lambda: predictor.save(folder))
    arrays.write(folder)
    for place in folder.glob("step-*"):
        if not any(place.iterdir()):
            place.rmdir()
    return readers, model


def _uses(corpus: Corpus, split: Split) -> list[str]:
    uses = np.full(len(corpus.documents), "left out", dtype=object)
    for use in "train", "dev", "test":
        uses[getattr(split, use).ids] = use
    return list(uses)


def _write_rows(path: Path, corpus: Corpus, uses: Sequence[str]) -> None:
    names = {file: inert("/".join(_tail(file, corpus.files))) for file in set(corpus.files)}
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["source", "row", "use"])
        writer.writerows(zip(map(names.get, corpus.files), corpus.rows, uses, strict=True))


def _tail(file: str, files: Sequence[str]) -> Sequence[str]:
    """Without the folders above the data, which may name the user."""
    top = os.path.commonpath([os.path.dirname(one) for one in (files[0], files[-1])])
    return PurePath(file).parts[len(PurePath(top).parts) :]


def _check_copy(copy: SavedModel, trained: Trained, split: Split) -> None:
    some = split.dev.take(np.arange(min(16, len(split.dev)))).unlabelled()
    task = trained.context.task
    was, now = (task.flat(task.scores_of(one, some)) for one in (trained.predictor, copy.predictor))
    # Wide enough for bf16's rounding.
    if not np.allclose(was, now, rtol=0.05, atol=0.05):
        raise RuntimeError("the saved model answers differently from the trained one")
