"""Study files: lists of grids in TOML."""

import tomllib
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from czbench.data.decoding import decode
from czbench.errors import InputError, nearest
from czbench.plugins.contracts import TaskName
from czbench.plugins.registry import CONTRACTS, Registry


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _written(value: Any) -> Any:
    """An option's values as they would stand in a spec."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(one) if isinstance(one, int | float) else one for one in values]


def _flattened(table: Any) -> Any:
    """The options in a table named after a plugin become `plugin.option`."""
    if not isinstance(table, dict):
        return table
    inner = {key: value if isinstance(value, dict) else {"": value} for key, value in table.items()}
    return {f"{key}.{name}".rstrip("."): one for key in inner for name, one in inner[key].items()}


Specs = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Values = Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(_written)]
Options = Annotated[dict[str, Values], BeforeValidator(_flattened)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class _Suggesting(_Table):
    # For every plugin that has them and does not set them itself. A list sweeps.
    dataset_options: Options = {}
    model_options: Options = {}
    perturbation_options: Options = {}

    def options(self) -> dict[str, Options]:
        """By the kind of plugin that they are for."""
        return {
            key.removesuffix("_options"): getattr(self, key) for key in _Suggesting.model_fields
        }


class Grid(_Suggesting):
    """Every dataset with every model, under every point of the perturbations' sweeps."""

    datasets: Specs = ()
    models: Specs = ()
    perturbations: Specs = ()
    folds: Annotated[tuple[int, ...] | None, BeforeValidator(_listed)] = None
    seeds: int = Field(default=1, ge=1)
    # Grids of one title make a table, with the values of a model's option, or "classes", across.
    title: str | None = None
    across: str | None = None
    # For a study that takes any dataset: the data that this grid is for, and how many folds.
    tasks: Annotated[tuple[TaskName, ...], BeforeValidator(_listed)] = ()
    max_characters: int | None = Field(default=None, ge=1)
    enough_tested: int | None = Field(default=None, ge=1)


class Study(_Suggesting):
    format: int = Field(default=1, ge=1, le=1)
    description: str = ""
    page: bool = False  # whether a run ends by writing the HTML report
    grid: tuple[Grid, ...] = Field(min_length=1)

    def grids(self) -> list[Grid]:
        """Each with the study's options under its own."""
        tables = _Suggesting.model_fields
        return [
            grid.model_copy(update={key: getattr(self, key) | getattr(grid, key) for key in tables})
            for grid in self.grid
        ]


def find_study(name: str | Path, registry: Registry) -> Study:
    path = Path(expanduser(name))
    registered = isinstance(name, str) and name in registry.names("study")
    if registered or not (path.suffix == ".toml" or path.is_file()):
        path = Path(registry.get("study", str(name)).target)
    for grid in (study := read_study(path)).grids():
        if problem := _unknown_option(grid, registry) or _outside_code(grid, registry):
            raise InputError(f"The study '{name}': {problem}")
    return study


def _unknown_option(grid: Grid, registry: Registry) -> str | None:
    for kind, options in grid.options().items():
        for scope, _, name in (key.rpartition(".") for key in options):
            if scope and scope not in registry.names(kind):
                return f"there is no {kind} '{scope}'. {nearest(scope, registry.names(kind))}"
            entries = [entry for entry in registry.of_kind(kind) if scope in ("", entry.name)]
            known = {field for entry in entries for field in entry.target.model_fields}
            if name not in known:
                return f"no {scope or kind} has the option '{name}'. {nearest(name, known)}"
    return None


def _outside_code(grid: Grid, registry: Registry) -> str | None:
    """Studies get passed around, so opening one must run nobody's code."""
    options = [option for table in grid.options().values() for option in table.items()]
    settings = [f":{key.rpartition('.')[2]}={one}" for key, values in options for one in values]
    written = "".join([*grid.datasets, *grid.models, *grid.perturbations, *settings])
    for entry in (entry for kind in CONTRACTS for entry in registry.of_kind(kind)):
        for name in entry.target.needs_consent:
            if f":{name}=" in written:
                return f"a study cannot set {name}. Give that spec on the command line."
    return None


def read_study(path: Path) -> Study:
    try:
        return Study.model_validate(tomllib.loads(decode(path.read_bytes(), path.name)))
    except OSError as error:
        raise InputError(f"The study '{path}' cannot be read: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The study '{path}' is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise InputError(f"The study '{path}': {_explain(error)}") from error


def _explain(error: ValidationError) -> str:
    # A misspelt key is the likely cause of any other complaint.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    place = problem["loc"]
    where = " ".join(str(step + 1 if isinstance(step, int) else step) for step in place)
    if problem["type"] == "extra_forbidden":
        key = str(place[-1])
        if len(place) == 1 and key in Grid.model_fields:
            return f"'{key}' belongs under a [[grid]] line."
        known = (Study if len(place) == 1 else Grid).model_fields
        return f"'{where}' is not a known key. {nearest(key, known)}"
    if place == ("grid",):
        return "it needs at least one table that starts with a [[grid]] line."
    return f"{where}: {problem['msg']}."
