"""Study files: lists of grids in TOML."""

import tomllib
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from czbench.data.decoding import decode
from czbench.errors import InputError, nearest
from czbench.plugins.registry import Registry


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


Specs = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Grid(_Table):
    """Every dataset with every model, under every point of the perturbations' sweeps."""

    datasets: Specs = ()
    models: Specs = ()
    perturbations: Specs = ()
    folds: Annotated[tuple[int, ...] | None, BeforeValidator(_listed)] = None
    seeds: int = Field(default=1, ge=1)


class Study(_Table):
    format: int = Field(default=1, ge=1, le=1)
    description: str = ""
    grid: tuple[Grid, ...] = Field(min_length=1)


def find_study(name: str | Path, registry: Registry) -> Study:
    path = Path(expanduser(name))
    registered = isinstance(name, str) and name in registry.names("study")
    if not registered and (path.suffix == ".toml" or path.is_file()):
        return read_study(path)
    return read_study(Path(registry.get("study", str(name)).target))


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
