"""Expanding grids into runs."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from czbench.data.corpus import Corpus, load
from czbench.errors import InputError
from czbench.plan.study import Grid
from czbench.plugins.contracts import Dataset, Model, Perturbation, Plugin, Step, TaskName
from czbench.plugins.registry import Registry
from czbench.specs.canonical import command
from czbench.specs.resolve import MAX_RUNS, Configured, P, resolve, resolve_all

log = logging.getLogger("czbench")


@dataclass(frozen=True)
class Setting:
    """What one row of a table stands for."""

    dataset: Configured[Dataset]
    model: Configured[Model]
    perturbations: tuple[Configured[Perturbation], ...]

    @property
    def specs(self) -> tuple[str, ...]:
        return self.dataset.spec, self.model.spec, *(step.spec for step in self.perturbations)

    def for_task(self, task: TaskName) -> "Setting":
        def adapted(one: Configured[P]) -> Configured[P]:
            return Configured(one.spec, one.plugin.for_task(task))

        return Setting(self.dataset, adapted(self.model), tuple(map(adapted, self.perturbations)))

    @property
    def plugins(self) -> list[Plugin]:
        """Every plugin that takes part, wrapped models included."""
        found: list[Plugin] = [self.dataset.plugin, self.model.plugin]
        found += [step.plugin for step in self.perturbations]
        return [inner for plugin in found for inner in _with_wrapped(plugin)]

    @property
    def models(self) -> list[Model]:
        """The model, and those that it wraps."""
        return [one for one in _with_wrapped(self.model.plugin) if isinstance(one, Model)]

    @property
    def used(self) -> list[Plugin]:
        """Those that a trained model owes something to."""
        return [self.dataset.plugin, *self.steps]

    @property
    def steps(self) -> list[Step]:
        """The plugins that act on the corpus."""
        return [*self.models, *(step.plugin for step in self.perturbations)]


def _with_wrapped(plugin: Plugin) -> Iterator[Plugin]:
    yield plugin
    for _, value in plugin:
        if isinstance(value, Plugin):
            yield from _with_wrapped(value)


@dataclass(frozen=True)
class Run:
    setting: Setting
    fold: int
    seed: int

    def __str__(self) -> str:
        return f"{' '.join(self.setting.specs)}, fold {self.fold}, seed {self.seed}"

    def command(self, plugin_files: Iterable[str] = ()) -> str:
        return command(self.setting.specs, [self.fold], self.seed + 1, plugin_files)

    @property
    def training(self) -> tuple[object, ...]:
        """Equal for runs that train the same model, and only test it differently."""
        steps = [step.spec for step in self.setting.perturbations if not step.plugin.test_only()]
        return *self.setting.specs[:2], self.fold, self.seed, *steps


@dataclass(frozen=True)
class Plan:
    runs: Sequence[Run]
    corpora: Mapping[str, Corpus]  # by dataset spec
    # The specs of the rows in each of the study's tables, by its title and what goes across.
    tables: Mapping[tuple[str, str | None], Sequence[tuple[str, ...]]]


def distinct_steps(runs: Iterable[Run]) -> list[Step]:
    settings = {id(run.setting): run.setting for run in runs}.values()
    return list({repr(step): step for setting in settings for step in setting.steps}.values())


def shard_of(plan: Plan, number: int, count: int) -> Plan:
    """Trainings are dealt in turn. Shards may count from 0 or from 1, so 0 is also the last."""
    if not (count > 0 and 0 <= number <= count):
        raise InputError(f"A shard I/N needs I from 1 to N, or from 0, unlike {number}/{count}.")
    turns = {one: at for at, one in enumerate(dict.fromkeys(run.training for run in plan.runs), 1)}
    return replace(plan, runs=[r for r in plan.runs if (turns[r.training] - number) % count == 0])


def make_plan(grids: Sequence[Grid], registry: Registry) -> Plan:
    # Every spec is checked before any corpus is read or downloaded.
    expanded = [(grid, _settings(grid, registry)) for grid in grids]
    corpora: dict[str, Corpus] = {}
    runs: dict[tuple[object, ...], Run] = {}
    tables: dict[tuple[str, str | None], list[tuple[str, ...]]] = {}
    for grid, settings in expanded:
        if grid.title:
            tables.setdefault((grid.title, grid.across), []).extend(one.specs for one in settings)
        for asked in settings:
            if (name := asked.dataset.spec) not in corpora:
                corpora[name] = load(asked.dataset.plugin)
            if not _suits(grid, corpora[name]):
                continue
            setting = asked.for_task(corpora[name].task.name)
            check_support(setting.plugins, name, corpora[name])
            for step in setting.steps:
                step.check(corpora[name].task, corpora[name].documents.unlabelled())
            folds = _folds(grid, name, corpora[name])
            _check_size(len(runs) + len(folds) * grid.seeds)
            for fold, seed in itertools.product(folds, range(grid.seeds)):
                runs.setdefault((setting.specs, fold, seed), Run(setting, fold, seed))
    if not runs:
        raise InputError(f"No grid of the study suits {', '.join(corpora)}.")
    return Plan(list(runs.values()), corpora, tables)


def _suits(grid: Grid, corpus: Corpus) -> bool:
    if grid.tasks and corpus.task.name not in grid.tasks:
        return False
    if large := corpus.characters > (grid.max_characters or math.inf):
        log.warning("On data this large, the study leaves out %s.", ", ".join(grid.models))
    return not large


def _settings(grid: Grid, registry: Registry) -> list[Setting]:
    datasets = resolve_all(Dataset, grid.datasets, registry, grid.dataset_options)
    models = resolve_all(Model, grid.models, registry, grid.model_options)
    if not (datasets and models):
        needed = "a dataset with -d" if models else "a study, or a dataset (-d) and a model (-m)"
        raise InputError(f"Give {needed}. `czbench list` shows what there is.")
    taken = {name for model in models for name in type(model.plugin).model_fields}
    if idle := [name for name in grid.model_options if "." not in name and name not in taken]:
        log.warning("None of these models has the study's option(s) %s.", ", ".join(idle))
    suggested = grid.perturbation_options
    sweeps = [resolve(Perturbation, spec, registry, suggested) for spec in grid.perturbations]
    _check_size(len(datasets) * len(models) * math.prod(map(len, sweeps)))
    return [
        Setting(dataset, model, steps)
        for dataset in datasets
        for steps in itertools.product(*sweeps)
        for model in models
    ]


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"That would be {runs:,} runs or more; one command takes {MAX_RUNS:,}.")


def check_support(plugins: Iterable[Plugin], name: str, corpus: Corpus) -> None:
    task = corpus.task
    if corpus.metric not in task.metrics:
        raise InputError(f"The metric of {name} must be one of {', '.join(task.metrics)}.")
    for plugin in plugins:
        if task.name not in plugin.tasks:
            raise InputError(
                f"{name} is {task.name} data, and {plugin.name} takes only "
                f"{' or '.join(plugin.tasks)}."
            )


def _folds(grid: Grid, name: str, corpus: Corpus) -> Sequence[int]:
    if grid.folds is None:
        share = (grid.enough_tested or len(corpus.documents)) / len(corpus.documents)
        return range(min(corpus.folds, math.ceil(share * corpus.folds)))
    if not grid.folds or not all(0 <= fold < corpus.folds for fold in grid.folds):
        asked = ",".join(map(str, grid.folds))
        raise InputError(f"{name} has folds 0 to {corpus.folds - 1}, and '{asked}' was asked for.")
    return grid.folds
