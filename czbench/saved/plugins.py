"""A configured plugin, written so that it can be built again on another machine."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from czbench.errors import InputError
from czbench.plugins.contracts import Model, Step
from czbench.plugins.registry import Registry, kind_of
from czbench.saved.manifest import SavedPlugin
from czbench.specs.canonical import resolved_options

_S = TypeVar("_S", bound=Step)


def pack(plugin: Step, root: Path, folder: Path) -> SavedPlugin:
    """Its outside files go into `folder`, which lies within `root`."""
    folder.mkdir(exist_ok=True)
    carried = plugin.carry(folder)
    files = {k: v.relative_to(root).as_posix() for k, v in carried.items() if isinstance(v, Path)}
    inner = {name: pack(one, root, folder) for name, one in plugin if isinstance(one, Model)}
    options = resolved_options(plugin) | dict(carried)
    return SavedPlugin(
        name=plugin.name,
        options={name: one for name, one in options.items() if name not in {*files, *inner}},
        given=sorted(plugin.model_fields_set),
        files=files,
        plugins=inner,
    )


def unpack(
    contract: type[_S], saved: SavedPlugin, root: Path, registry: Registry, trust_code: bool
) -> _S:
    try:
        plugin: type[_S] = registry.get(kind_of(contract), saved.name).target
    except InputError as error:
        raise InputError(f"'{root}' needs a plugin that is not installed. {error}") from error
    values: dict[str, Any] = dict(saved.options)
    for name, file in saved.files.items():
        if not (path := (root / file).resolve()).is_relative_to(root.resolve()):
            raise InputError(f"'{root}' names a file outside itself, '{file}'.")
        values[name] = str(path)
    values |= {k: unpack(Model, v, root, registry, trust_code) for k, v in saved.plugins.items()}
    if not trust_code and any(map(values.get, plugin.needs_consent)):
        raise InputError(f"'{root}' comes with Python code. To run that code, add --trust-code.")
    for name, value in values.items():
        if name not in saved.plugins and value is not None:
            kind: Any = plugin.model_fields[name].annotation
            values[name] = TypeAdapter(kind).validate_python(value)
    return plugin.model_construct(set(saved.given), **values)
