"""Frames, datasets and scikit-learn estimators in the place of specs."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from czbench.errors import InputError
from czbench.plugins.contracts import Dataset, Model, Plugin
from czbench.plugins.registry import Registry
from czbench.specs.canonical import canonical
from czbench.specs.resolve import Configured

# A spec, a path, a pandas frame, a datasets.Dataset or DatasetDict, or what `as_dataset` gives.
Data = Any
# One or several of those; or specs, estimators and what `as_model` gives.
Specs = Any


def as_dataset(data: Any, name: str | None = None, **options: Any) -> Configured[Dataset]:
    """A pandas frame or a Hugging Face dataset, or a mapping of train, dev and test to them.

    The options are the column options of a data file. The default name follows the content.
    """
    from czbench.data.tables.frames import InMemory

    listed = {key: [one] for key in ("text", "label") if isinstance(one := options.get(key), str)}
    try:
        plugin = InMemory.model_validate(options | listed)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"as_dataset, {problem['loc'][0]}: {problem['msg']}.") from error
    plugin._data = data
    if name is None:
        digest = hashlib.sha256()
        with plugin.tables() as tables:
            for record in (record for table in tables for record in table.records()):
                digest.update(ascii(record).encode())
        name = f"data-{digest.hexdigest()[:6]}"
    return Configured(canonical(plugin, _checked(name)), plugin)


def as_model(estimator: Any, name: str | None = None) -> Configured[Model]:
    """A scikit-learn estimator that takes raw texts. The default name follows its settings."""
    from czbench.execute.estimators import Estimator

    plugin = Estimator.of(estimator)
    return Configured(_checked(name or plugin.title()), plugin)


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]*", name):
        raise InputError(f"A name takes letters, digits, spaces and . + -, unlike '{name}'.")
    return name


def specs_of(contract: type[Plugin], given: Specs, registry: Registry) -> tuple[str, ...]:
    """Objects are lent to the registry, and so get a spec too."""
    several = isinstance(given, Sequence) and not isinstance(given, str)
    specs, lent = [], dict[str, Plugin]()
    for one in given if several else [given]:
        specs.append(spec := _spec(contract, one, registry))
        named = isinstance(one, Configured)  # a default name follows the content
        if named and lent.setdefault(spec, one.plugin) is not one.plugin:
            raise InputError(f"Two of them are called {spec}. Give each a name of its own.")
    return tuple(specs)


def _spec(contract: type[Plugin], given: Any, registry: Registry) -> str:
    if isinstance(given, str | Path):
        return str(given)
    if not isinstance(given, Configured):
        if contract not in (Dataset, Model):
            raise InputError(f"A {contract.__name__.lower()} is given as a spec, not as {given!r}.")
        given = as_dataset(given) if contract is Dataset else as_model(given)
    if not isinstance(given.plugin, contract):
        raise InputError(f"{given.spec} is not a {contract.__name__.lower()}.")
    return registry.lend(given.spec, given.plugin)
