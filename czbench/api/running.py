"""Running and planning."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from czbench.api.objects import Specs
from czbench.api.reporting import load_results
from czbench.api.request import request
from czbench.errors import InputError
from czbench.execute.runner import Failure, Runner
from czbench.plan.planner import Plan, distinct_steps
from czbench.plugins.registry import Plugins
from czbench.reports.formats import render, write
from czbench.reports.layout import Table
from czbench.reports.markup import terminal
from czbench.reports.pivots import pivot
from czbench.reports.row import Row, by_protocol
from czbench.reports.rows import build_rows
from czbench.store.folder import ResultFolder

log = logging.getLogger("czbench")


@dataclass(frozen=True)
class Outcome:
    rows: list[Row]
    failures: list[Failure]
    trained: int
    reused: int
    page: Path | None  # the HTML report, if the study asks for one
    tables: list[Table]  # the study's own

    def __str__(self) -> str:
        return "\n\n".join([render(self.rows), *map(terminal, self.tables)])


@dataclass(frozen=True)
class PlannedRun:
    dataset: str
    model: str
    perturbations: list[str]
    fold: int
    seed: int
    state: Literal["new", "stored", "stale"]
    reasons: list[str]


def run(
    study: str | Path | None = None,
    *,
    datasets: Specs = (),
    models: Specs = (),
    perturbations: Specs = (),
    metrics: Specs = (),
    folds: Iterable[int] | None = None,
    seeds: int | None = None,
    out: str | Path = "results",
    jobs: int | None = None,
    cluster: str | Path | None = None,
    shard: tuple[int, int] | None = None,
    plugins: Plugins = (),
    progress: bool = True,
) -> Outcome:
    """Run a study, or every dataset with every model, and reuse what `out` already holds.

    With a study, `datasets`, `models`, `folds` and `seeds` replace its own, and `perturbations`
    follow its own. A dataset may be a pandas frame or a Hugging Face dataset, and a model a
    scikit-learn pipeline. Bad input raises `InputError`; a failed run is listed in the outcome.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    if cluster is not None:
        from czbench.execute.cluster.connection import queue_of

        if jobs:
            raise InputError(
                "jobs is for this machine. A cluster's workers say what they can take."
            )
        queue_of(cluster)
    asked = request(study, datasets, models, perturbations, metrics, plugins, folds, seeds, shard)
    plan, registry, folder = asked.plan, asked.registry, ResultFolder(out)
    slots = asked.slots(folder)
    for metric in asked.metrics:
        metric.plugin.prepare()

    runner = Runner(plan, folder, registry)
    runner.run(slots, cluster or jobs, progress)
    for metric in asked.metrics:
        runner.add_metric(metric)
    for failure in runner.failures:
        log.error("%s failed: %s", failure.run, failure.reason)
        log.debug("%s", failure.traceback)

    order = {
        specs: at for at, specs in enumerate(dict.fromkeys(r.setting.specs for r in plan.runs))
    }
    results = sorted(runner.results, key=lambda result: order[result.identity.specs])
    rows = build_rows(results, lambda done: plan.corpora[done.dataset.spec].documents.labels)
    reused = sum(slot.reusable is not None for slot in slots)
    page = folder.root / "report.html" if asked.study.page and rows and not shard else None
    tables = list(_tables(plan, rows))
    if page and (tables or folder.changed_since(page)):
        from czbench.reports.page.build import build_page

        write(page, build_page(load_results(out, plugins=registry), registry, tables).encode())
    return Outcome(rows, runner.failures, len(results) - reused, reused, page, tables)


def plan_runs(
    study: str | Path | None = None,
    *,
    datasets: Specs = (),
    models: Specs = (),
    perturbations: Specs = (),
    metrics: Specs = (),
    folds: Iterable[int] | None = None,
    seeds: int | None = None,
    out: str | Path = "results",
    shard: tuple[int, int] | None = None,
    plugins: Plugins = (),
) -> list[PlannedRun]:
    """What `run` would do with these arguments. Nothing is trained or written to `out`."""
    asked = request(study, datasets, models, perturbations, metrics, plugins, folds, seeds, shard)
    planned = []
    for slot in asked.slots(ResultFolder(out)):
        dataset, model, *steps = slot.job.identity.specs
        state: Any = "stored" if slot.reusable else "stale" if slot.stale else "new"
        at = slot.job.run
        planned.append(PlannedRun(dataset, model, steps, at.fold, at.seed, state, slot.reasons))
    return planned


def fetch_study(
    study: str | Path | None = None,
    *,
    datasets: Specs = (),
    models: Specs = (),
    perturbations: Specs = (),
    metrics: Specs = (),
    plugins: Plugins = (),
) -> None:
    """Download every corpus, checkpoint, tagger and metric that `run` would need."""
    asked = request(study, datasets, models, perturbations, metrics, plugins)
    for step in distinct_steps(asked.plan.runs):
        step.revision()
        step.fetch()
    for metric in asked.metrics:
        metric.plugin.prepare()


def job_script(cluster: str | Path) -> str | None:
    """What would be submitted for a cluster's config file, or None for an address."""
    from czbench.execute.cluster.connection import queue_of

    return queue.script() if (queue := queue_of(cluster)) else None


def _tables(plan: Plan, rows: Sequence[Row]) -> Iterator[Table]:
    by_specs = {(row.dataset, row.model, *row.perturbations): row for row in rows}
    for (title, across), specs in plan.tables.items():
        own = [by_specs[one] for one in dict.fromkeys(specs) if one in by_specs]
        yield from (pivot(title, comparable, across) for comparable in by_protocol(own))
