"""A plugin's named checks, to call one by one or as pytest cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal
from unittest import SkipTest

from czbench.contributing.dataset_checks import DatasetTrial
from czbench.contributing.model_checks import ModelTrial
from czbench.contributing.perturbation_checks import PerturbationTrial
from czbench.contributing.trial import Trial
from czbench.errors import InputError, nearest, summary
from czbench.plugins.contracts import Dataset, Step
from czbench.plugins.registry import Plugins, Registry
from czbench.specs.resolve import resolve_one
from czbench.specs.syntax import pieces, wrap

_TRIALS: dict[str, type[Trial[Any]]] = {
    "dataset": DatasetTrial,
    "model": ModelTrial,
    "perturbation": PerturbationTrial,
}


@dataclass(frozen=True)
class PluginCheck:
    name: str
    task: str  # if the plugin takes several
    trial: Trial[Any]

    def __str__(self) -> str:
        return f"{self.name}, {self.task}" if self.task else self.name

    def __call__(self) -> None:
        """Raises `AssertionError` for a fault, and `SkipTest` if the check does not apply."""
        getattr(self.trial, self.name.replace("-", "_"))()


@dataclass(frozen=True)
class CheckOutcome:
    check: str
    verdict: Literal["pass", "skip", "fail"]
    reason: str


def plugin_checks(
    spec: str, *, kind: str | None = None, plugins: Plugins = ()
) -> list[PluginCheck]:
    """For a dataset, model or perturbation. `kind` is needed only if a name is of two kinds."""
    registry = Registry.of(plugins)
    trial = _TRIALS[kind := _kind(spec, kind, registry)]
    name, *given = pieces(spec)
    if name in registry.names(kind) and not given:
        needed = registry.get(kind, name).target.checked_with
        spec += "".join(f":{option}={wrap(value)}" for option, value in needed.items())
    plugin = resolve_one(trial.contract, spec, registry).plugin
    tasks = plugin.tasks[:1] if isinstance(plugin, Dataset) else plugin.tasks
    return [
        PluginCheck(check, task * (len(tasks) > 1 and check != "light-import"), own)
        for task in tasks
        for own in [trial(spec, registry.files, task)]
        for check in trial.checks
        if check != "light-import" or task == tasks[-1]
    ]


def check_plugin(
    spec: str, *, kind: str | None = None, plugins: Plugins = ()
) -> Iterator[CheckOutcome]:
    """Run every check, and yield each outcome as it comes."""
    checks = plugin_checks(spec, kind=kind, plugins=plugins)
    if isinstance(plugin := checks[0].trial.plugin, Step):
        plugin.prepare()  # a missing file is bad input, and no verdict on the plugin
    for check in checks:
        try:
            check()
        except SkipTest as reason:
            yield CheckOutcome(str(check), "skip", str(reason))
        except Exception as error:
            own = isinstance(error, AssertionError) and str(error)
            yield CheckOutcome(str(check), "fail", own or summary(error))
        else:
            yield CheckOutcome(str(check), "pass", "")


def _kind(spec: str, kind: str | None, registry: Registry) -> str:
    if kind:
        if kind not in _TRIALS:
            raise InputError(f"There are no checks for a '{kind}'. {nearest(kind, _TRIALS)}")
        return kind
    name = pieces(spec)[0]
    kinds = [kind for kind in _TRIALS if name in registry.names(kind)] or [
        kind for kind in _TRIALS if any(one.target.claim(name) for one in registry.of_kind(kind))
    ]
    if len(kinds) > 1:
        raise InputError(f"'{name}' may be a {' or a '.join(kinds)}. Say which with --kind.")
    if not kinds:
        known = nearest(name, set().union(*map(registry.names, _TRIALS)))
        raise InputError(f"No dataset, model or perturbation is called '{name}'. {known}")
    return kinds[0]
