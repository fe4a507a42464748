"""From the arguments of `run` to a plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from czbench.api.corpora import warn_if_modified
from czbench.api.objects import Specs, specs_of
from czbench.errors import InputError
from czbench.execute.resume import Slot, survey
from czbench.plan.planner import Plan, check_support, make_plan, shard_of
from czbench.plan.study import Grid, Study, find_study
from czbench.plugins.contracts import Dataset, Metric, Model, Perturbation
from czbench.plugins.registry import Plugins, Registry
from czbench.specs.resolve import Configured, resolve_all
from czbench.specs.syntax import pieces
from czbench.store.folder import ResultFolder


@dataclass(frozen=True)
class Request:
    registry: Registry
    study: Study
    plan: Plan
    metrics: list[Configured[Metric]]

    def slots(self, folder: ResultFolder) -> list[Slot]:
        return survey(self.plan, folder, [file.name for file in self.registry.files])


def request(
    study: str | Path | None,
    datasets: Specs,
    models: Specs,
    perturbations: Specs,
    metrics: Specs,
    plugins: Plugins,
    folds: Iterable[int] | None = None,
    seeds: int | None = None,
    shard: tuple[int, int] | None = None,
) -> Request:
    registry = Registry.of(plugins)
    added = resolve_all(Metric, specs_of(Metric, metrics, registry), registry)
    chosen = Study(grid=(Grid(),)) if study is None else find_study(study, registry)
    grids = _grids(chosen, registry, datasets, models, perturbations, folds, seeds)
    plan = make_plan(grids, registry)
    for spec, corpus in plan.corpora.items():
        check_support([metric.plugin for metric in added], spec, corpus)
        warn_if_modified(spec, corpus)
    return Request(registry, chosen, shard_of(plan, *shard) if shard else plan, added)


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
