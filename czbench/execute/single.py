"""One run, from its split to its result."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from czbench.data.corpus import Corpus
from czbench.data.documents import Scores, Split
from czbench.data.downloads import cache_folder
from czbench.data.split import Splitter
from czbench.errors import InputError
from czbench.execute.context import Context, ModelContext, derive_seed
from czbench.execute.machine import PeakMemory, environment
from czbench.execute.perturbing import perturb
from czbench.execute.sharing import SharedCache
from czbench.execute.trained import Trained
from czbench.plan.identity import model_code, revision
from czbench.plan.planner import Run
from czbench.score.evaluation import evaluate
from czbench.store.folder import checksum
from czbench.store.records import Cost, Identity, RunResult

_CHARACTERS_KEPT = 10_000_000


@dataclass(frozen=True)
class Job:
    """All that a worker is sent. It holds no data: a worker loads the corpus itself."""

    run: Run
    identity: Identity
    command: str

    @property
    def model_version(self) -> str:
        """The same for runs whose models compute alike, whatever their data and perturbations."""
        return repr((model_code(self.run.setting), self.identity.revision, environment()))

    @property
    def unfinished(self) -> Path:
        name = f"{self.identity.digest}-{self.run.fold}-{self.run.seed}"
        return cache_folder() / "unfinished" / name

    @property
    def code_version(self) -> str:
        return repr((self.identity.code, self.identity.libraries, self.identity.revision))


@dataclass(frozen=True)
class Finished:
    result: RunResult
    scores: Scores


@dataclass
class Workspace:
    """What the runs on one corpus share within a process."""

    corpus: Corpus
    splitter: Splitter
    cache: SharedCache = field(default_factory=dict)
    trained: dict[object, Trained] = field(default_factory=dict)  # the last model, at most
    _text_steps: Sequence[str] = ()

    def make_room(self, run: Run) -> None:
        """Work on the texts of one selection is of no use to the next, and would pile up."""
        if run.training in self.trained:
            return
        self.trained.clear()
        steps = [step.spec for step in run.setting.perturbations if not step.plugin.ignores_texts]
        if steps != self._text_steps:
            for key, (_, costs) in list(self.cache.items()):
                if sum(map(len, costs)) > _CHARACTERS_KEPT:
                    del self.cache[key]
        self._text_steps = steps


def perform(job: Job, workspace: Workspace, on_progress: Callable[[float], None]) -> Finished:
    run, corpus, task = job.run, workspace.corpus, workspace.corpus.task
    get_ready(job, workspace)
    with PeakMemory() as memory:
        split, steps, before = changed_split(job, workspace, workspace.splitter.split(run.fold))
        if (trained := workspace.trained.get(run.training)) is None:
            trained = workspace.trained[run.training] = train_on(job, workspace, split, on_progress)
        trained.context.on_progress = on_progress
        scores, predict_seconds, details = trained.test(split.test)
    trained.peak_memory_mb = max(trained.peak_memory_mb, memory.megabytes)
    tested, flat = split.test.ids, task.flat(scores)
    result = RunResult(
        created=datetime.now(UTC),
        command=job.command,
        identity=job.identity,
        version=job.identity.digest,
        fold=run.fold,
        seed=run.seed,
        environment=environment(),
        cost=Cost(
            fit_seconds=round(trained.fit_seconds, 4),
            predict_seconds=round(predict_seconds, 4),
            shared_seconds=round(before.shared_seconds + trained.context.shared_seconds, 4),
            peak_memory_mb=trained.peak_memory_mb,
        ),
        n_train=len(split.train),
        overlap=workspace.splitter.overlap(run.fold),
        details=details,
        perturbation_details=tuple(step.details for step in steps),
        curve=tuple(trained.context.curve),
        dev=trained.dev,
        test=evaluate(task, tested, corpus.documents.labels[tested], scores, trained.rule),
        scores_crc32=checksum(flat),
    )
    shutil.rmtree(job.unfinished, ignore_errors=True)
    return Finished(result, flat)


def _seed(run: Run, corpus: Corpus) -> int:
    return derive_seed(corpus.essence, run.fold, run.seed)


def changed_split(
    job: Job, workspace: Workspace, split: Split
) -> tuple[Split, list[Context], Context]:
    """With each perturbation's context, and the one that their shared work is charged to."""
    task, seed = workspace.corpus.task, _seed(job.run, workspace.corpus)
    before = Context(task, seed, cache=workspace.cache, version=job.code_version)
    return *perturb(split, job.run.setting.perturbations, before), before


def train_on(
    job: Job, workspace: Workspace, split: Split, on_progress: Callable[[float], None]
) -> Trained:
    model, corpus = job.run.setting.model.plugin, workspace.corpus
    context = ModelContext(
        corpus.task,
        _seed(job.run, corpus),
        metric=corpus.metric,
        rule=model.rule(),
        on_progress=on_progress,
        cache=workspace.cache,
        version=job.model_version,
        unfinished=job.unfinished,
    )
    return Trained(model, split, context)


def get_ready(job: Job, workspace: Workspace) -> None:
    if revision(job.run.setting) != job.identity.revision:
        raise InputError(
            "its checkpoint or another outside file changed after the command started; repeat it"
        )
    for model in job.run.setting.models:
        model.warm_up()
    workspace.make_room(job.run)
