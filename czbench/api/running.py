"""Running and planning."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from czbench.api.corpora import warn_if_modified
from czbench.api.objects import Specs, specs_of
from czbench.api.reporting import load_results
from czbench.errors import InputError
from czbench.execute.resume import survey
from czbench.execute.runner import Failure, Runner
from czbench.plan.planner import Plan, check_support, distinct_steps, make_plan, shard_of
from czbench.plan.study import Grid, Study, find_study
from czbench.plugins.contracts import Dataset, Metric, Model, Perturbation
from czbench.plugins.registry import Plugins, Registry
from czbench.reports.formats import render, write
from czbench.reports.layout import Table
from czbench.reports.markup import terminal
from czbench.reports.pivots import pivot
from czbench.reports.row import Row, by_protocol
from czbench.reports.rows import build_rows
from czbench.specs.resolve import Configured, resolve_all
from czbench.specs.syntax import pieces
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
    registry, folder = Registry.of(plugins), ResultFolder(out)
    added, chosen = _metrics(metrics, registry), _study(study, registry)
    grids = _grids(chosen, registry, datasets, models, perturbations, folds, seeds)
    plan = _plan(grids, added, registry, shard)
    slots = survey(plan, folder, [file.name for file in registry.files])
    for metric in added:
        metric.plugin.prepare()

    runner = Runner(plan, folder, registry)
    runner.run(slots, cluster or jobs, progress)
    for metric in added:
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
    page = folder.root / "report.html" if chosen.page and rows and not shard else None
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
    registry = Registry.of(plugins)
    added, chosen = _metrics(metrics, registry), _study(study, registry)
    grids = _grids(chosen, registry, datasets, models, perturbations, folds, seeds)
    plan, planned = _plan(grids, added, registry, shard), []
    for slot in survey(plan, ResultFolder(out), [file.name for file in registry.files]):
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
    registry = Registry.of(plugins)
    grids = _grids(_study(study, registry), registry, datasets, models, perturbations, None, None)
    for step in distinct_steps(_plan(grids, [], registry, None).runs):
        step.revision()
        step.fetch()
    for metric in _metrics(metrics, registry):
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


def _metrics(specs: Specs, registry: Registry) -> list[Configured[Metric]]:
    return resolve_all(Metric, specs_of(Metric, specs, registry), registry)


def _study(name: str | Path | None, registry: Registry) -> Study:
    return Study(grid=(Grid(),)) if name is None else find_study(name, registry)


def _grids(
    study: Study,
    registry: Registry,
    datasets: Specs,
    models: Specs,
    perturbations: Specs,
    folds: Iterable[int] | None,
    seeds: int | None,
) -> list[Grid]:
    if seeds is not None and seeds < 1:
        raise InputError(f"seeds is how many to run, so it must be at least 1, not {seeds}.")
    given, others = specs_of(Dataset, datasets, registry), specs_of(Model, models, registry)
    steps = specs_of(Perturbation, perturbations, registry)
    chosen, grids = None if folds is None else tuple(folds), study.grids()
    return [
        grid.model_copy(
            update={
                "datasets": own,
                "models": others or grid.models,
                "perturbations": grid.perturbations + steps,
                "folds": grid.folds if chosen is None else chosen,
                "seeds": seeds or grid.seeds,
            }
        )
        for grid, own in zip(grids, _deal_out(given, grids), strict=True)
        if own or not given
    ]


def _deal_out(datasets: tuple[str, ...], grids: Sequence[Grid]) -> Iterator[tuple[str, ...]]:
    """A dataset goes to the grids that name it, or else stands in for those of the first grid."""
    named = [{pieces(spec)[0] for spec in grid.datasets} for grid in grids]
    heads, known = {spec: pieces(spec)[0] for spec in datasets}, set().union(*named)
    for grid, own in zip(grids, named, strict=True):
        takes_others = own == named[0] or not own
        given = (
            s for s, head in heads.items() if head in own or (takes_others and head not in known)
        )
        yield tuple(given) if datasets else grid.datasets


def _plan(
    grids: list[Grid],
    added: list[Configured[Metric]],
    registry: Registry,
    shard: tuple[int, int] | None,
) -> Plan:
    plan = make_plan(grids, registry)
    for spec, corpus in plan.corpora.items():
        check_support([metric.plugin for metric in added], spec, corpus)
        warn_if_modified(spec, corpus)
    return shard_of(plan, *shard) if shard else plan
