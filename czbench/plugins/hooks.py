"""The hooks of the `czbench` entry-point group. They only register things."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

import pluggy

from czbench.plugins.contracts import Dataset, Metric, Model, Perturbation

hookspec = pluggy.HookspecMarker("czbench")
hookimpl = pluggy.HookimplMarker("czbench")


class Hooks(Protocol):
    @hookspec
    def register_datasets(self) -> Iterable[type[Dataset]]: ...

    @hookspec
    def register_models(self) -> Iterable[type[Model]]: ...

    @hookspec
    def register_perturbations(self) -> Iterable[type[Perturbation]]: ...

    @hookspec
    def register_metrics(self) -> Iterable[type[Metric]]: ...

    @hookspec
    def register_studies(self) -> Iterable[Path]:
        """Study files. Each is named after its file."""

    @hookspec
    def register_commands(self) -> Iterable[Callable[..., None]]:
        """Typer command functions. Each is named after its function."""
