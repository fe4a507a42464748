"""Carrying out a plan: check, run what is missing, and store each result as it comes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from czbench.data.corpus import Corpus
from czbench.data.split import Splitter
from czbench.execute.executors import Batch, Failed, run_here, run_in_workers
from czbench.execute.machine import cores, free_memory
from czbench.execute.resume import Slot
from czbench.execute.single import Finished, Job, Workspace
from czbench.plan.identity import metric_version
from czbench.plan.planner import Plan
from czbench.plugins.contracts import Metric
from czbench.plugins.registry import Registry
from czbench.score.evaluation import Predictions, apply_metric
from czbench.specs.resolve import Configured
from czbench.store.folder import ResultFolder
from czbench.store.records import AddedMetric, RunResult

# Below this many characters over all runs, starting workers takes longer than it saves.
_WORTH_WORKERS = 5_000_000
# Each worker holds its own corpus and features, so more must be asked for.
_MOST_WORKERS = 8
# What a worker needs at its peak, as measured with n-gram features.
_BYTES_PER_WORKER, _BYTES_PER_CHARACTER = 300_000_000, 150

log = logging.getLogger("czbench")


@dataclass(frozen=True)
class Failure:
    run: str
    reason: str
    traceback: str


class Runner:
    def __init__(self, plan: Plan, folder: ResultFolder, registry: Registry) -> None:
        self._corpora, self._folder, self._registry = plan.corpora, folder, registry
        self.results: list[RunResult] = []
        self.failures: list[Failure] = []

    def run(self, slots: Sequence[Slot], workers: int | None, progress: bool) -> None:
        for slot in slots:
            if slot.reusable:
                if slot.shelved:
                    self._folder.restore(slot.reusable)
                self._keep(slot.reusable, slot)
        pending = {id(slot.job): slot for slot in slots if not slot.reusable}
        reasons = Counter("; ".join(slot.reasons) for slot in pending.values() if slot.stale)
        for reason, count in reasons.items():
            log.warning("%d stored run(s) will be superseded: %s.", count, reason)
        jobs = [slot.job for slot in pending.values()]
        for job, outcome in self._execute(jobs, workers, progress) if jobs else ():
            if isinstance(outcome, Failed):
                self.failures.append(Failure(str(job.run), outcome.reason, outcome.traceback))
                continue
            self._folder.save(outcome.result, outcome.scores)
            self._keep(outcome.result, pending[id(job)])

    def _keep(self, result: RunResult, slot: Slot) -> None:
        self.results.append(result)
        for old in slot.stale:
            self._folder.supersede(old)

    def _execute(
        self, jobs: Sequence[Job], workers: int | None, shown: bool
    ) -> Iterator[tuple[Job, Finished | Failed]]:
        from czbench.execute.progress import RunProgress

        workspaces = self._prepare(jobs)
        with RunProgress(jobs, shown) as progress:
            for group, count in _share_out(jobs, workers, self._corpora):
                if not count:
                    outcomes = run_here(group, workspaces, progress.update)
                else:
                    outcomes = run_in_workers(group, count, self._registry.files, progress.update)
                with closing(outcomes):
                    for job, outcome in outcomes:
                        progress.finish(job)
                        yield job, outcome

    def _prepare(self, jobs: Sequence[Job]) -> dict[str, Workspace]:
        """Meet every problem that can be foreseen before the first run starts."""
        self._folder.ensure_writable()
        workspaces: dict[str, Workspace] = {}
        for job in jobs:
            if (name := job.identity.dataset.spec) not in workspaces:
                workspaces[name] = Workspace(self._corpora[name], Splitter(self._corpora[name]))
            workspaces[name].splitter.check(job.run.fold)
        for step in {repr(step): step for job in jobs for step in job.run.setting.steps}.values():
            step.prepare()
        for corpus in (workspace.corpus for workspace in workspaces.values()):
            self._folder.save_gold(corpus.fingerprint, corpus.task.store(corpus.documents.labels))
        return workspaces

    def add_metric(self, metric: Configured[Metric]) -> None:
        """Score stored predictions, so that a metric added later costs no training."""
        version = metric_version(metric.plugin)
        for index, result in enumerate(self.results):
            corpus = self._corpora[result.identity.dataset.spec]
            gold = corpus.documents.labels[result.test.ids]
            predicted = corpus.task.restore(result.test.predicted)
            stored = self._folder.scores(result)
            scores = None if stored is None else corpus.task.unflat(stored, gold)
            try:
                values = apply_metric(metric, Predictions(corpus.task, gold, predicted, scores))
            except Exception as error:
                failed = Failed.from_error(error)
                where = f"{metric.spec} on {' '.join(result.identity.specs)}, fold {result.fold}"
                self.failures.append(Failure(where, failed.reason, failed.traceback))
                continue
            added = AddedMetric(version=version, values=values)
            if result.added_metrics.get(metric.spec) != added:
                every = result.added_metrics | {metric.spec: added}
                self.results[index] = result.model_copy(update={"added_metrics": every})
                self._folder.save(self.results[index])


def _share_out(
    jobs: Sequence[Job], workers: int | None, corpora: Mapping[str, Corpus]
) -> list[tuple[Sequence[Batch], int]]:
    """Groups of batches, each with its number of workers; 0 means this process."""
    batches: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        batches[job.run.training].append(job)
    if workers:
        return [([*batches.values()], min(workers, len(batches)) if workers > 1 else 0)]
    light: list[Batch] = []
    heavy: list[Batch] = []
    for batch in batches.values():
        greedy = any(model.multithreaded for model in batch[0].run.setting.models)
        (heavy if greedy else light).append(batch)
    sizes = [corpora[batch[0].identity.dataset.spec].characters for batch in light]
    room = free_memory() // (_BYTES_PER_WORKER + _BYTES_PER_CHARACTER * max(sizes, default=0))
    worth = sum(sizes) >= _WORTH_WORKERS and room > 1
    count = min(cores(), _MOST_WORKERS, len(light), room) if worth else 0
    # Heavy runs get a worker even alone, so that one killed for memory stops no other.
    return [(light, count), (heavy, 1)]
