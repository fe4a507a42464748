"""Carrying out a plan: check, run what is missing, and store each result as it comes."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from czbench.data.split import Splitter
from czbench.errors import InputError
from czbench.execute.executors import run_locally
from czbench.execute.resume import Slot
from czbench.execute.single import Finished, Job, Workspace
from czbench.execute.worker import Failed
from czbench.plan.identity import metric_version
from czbench.plan.planner import Plan, distinct_steps
from czbench.plugins.contracts import Metric
from czbench.plugins.registry import Registry
from czbench.score.evaluation import Predictions, apply_metric
from czbench.specs.resolve import Configured
from czbench.store.folder import ResultFolder
from czbench.store.records import AddedMetric, RunResult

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

    def run(self, slots: Sequence[Slot], where: int | str | Path | None, progress: bool) -> None:
        """`where` is a number of local workers, or a cluster."""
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
        with suppress(InputError):  # a folder that cannot be written can still be read
            self._save_gold({slot.job.identity.dataset.spec for slot in slots if slot.reusable})
        for job, outcome in self._execute(jobs, where, progress) if jobs else ():
            if isinstance(outcome, Failed):
                self.failures.append(Failure(str(job.run), outcome.reason, outcome.traceback))
                continue
            self._folder.save(outcome.result, outcome.scores)
            self._keep(outcome.result, pending[id(job)])

    def _save_gold(self, specs: Iterable[str]) -> None:
        for corpus in map(self._corpora.__getitem__, specs):
            self._folder.save_gold(corpus.fingerprint, corpus.task.store(corpus.documents.labels))

    def _keep(self, result: RunResult, slot: Slot) -> None:
        self.results.append(result)
        for old in slot.stale:
            self._folder.supersede(old)

    def _execute(
        self, jobs: Sequence[Job], where: int | str | Path | None, shown: bool
    ) -> Iterator[tuple[Job, Finished | Failed]]:
        from czbench.execute.progress import RunProgress

        workspaces = self._prepare(jobs, here=not isinstance(where, str | Path))
        with RunProgress(jobs, shown) as progress:
            if isinstance(where, str | Path):
                from czbench.execute.cluster.dispatch import run_on_cluster

                size = max(one.corpus.characters for one in workspaces.values())
                outcomes = run_on_cluster(where, jobs, size, self._registry.files, progress.update)
            else:
                outcomes = run_locally(jobs, where, workspaces, self._registry, progress.update)
            with closing(outcomes):
                for job, outcome in outcomes:
                    progress.finish(job)
                    yield job, outcome

    def _prepare(self, jobs: Sequence[Job], here: bool) -> dict[str, Workspace]:
        """Meet every problem that can be foreseen before the first run starts."""
        self._folder.ensure_writable()
        workspaces: dict[str, Workspace] = {}
        for job in jobs:
            if (name := job.identity.dataset.spec) not in workspaces:
                workspaces[name] = Workspace(self._corpora[name], Splitter(self._corpora[name]))
            workspaces[name].splitter.check(job.run.fold)
        for step in distinct_steps(job.run for job in jobs):
            step.fetch()
            if here:  # a cluster's workers check for themselves, as they may have other hardware
                step.prepare()
        self._save_gold(workspaces)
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
