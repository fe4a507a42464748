"""Turning a spec into validated plugins, one for each point of its sweep."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from czbench.errors import InputError, nearest
from czbench.plugins import options
from czbench.plugins.contracts import Model, Plugin
from czbench.plugins.registry import Registry, kind_of
from czbench.specs import syntax
from czbench.specs.canonical import canonical

MAX_RUNS = 1_000_000
Sweep = Mapping[str, Sequence[str]]  # the values of each option
P = TypeVar("P", bound=Plugin, covariant=True)


@dataclass(frozen=True)
class Configured(Generic[P]):
    spec: str
    plugin: P


def resolve(
    contract: type[P], spec: str, registry: Registry, suggested: Sweep | None = None
) -> list[Configured[P]]:
    """`suggested` options fill in those that the plugin has and the spec leaves open.

    One written `name.option` is only for the plugin of that name and its presets.
    """
    if isinstance(lent := registry.lent.get(spec), contract):
        return [Configured(spec, lent)]
    kind, parsed = kind_of(contract), syntax.parse(spec)
    heads = [head.strip() for head in parsed.head.split(",")]
    if heads[0] not in registry.names(kind):
        heads = [parsed.head]
    found: dict[str, Configured[P]] = {}
    for head in heads:
        plugin, implied = _identify(kind, head, registry)
        _check(plugin, parsed.options, implied)
        swept = _fill_in(plugin, parsed.options, implied, suggested or {})
        for values in itertools.product(*swept.values()):
            given = {**implied, **dict(zip(swept, values, strict=True))}
            instance: Any = _instantiate(plugin, given, registry)
            name = canonical(instance, head if implied else None, implied)
            found.setdefault(name, Configured(name, instance))
    return list(found.values())


def resolve_all(
    contract: type[P], specs: Sequence[str], registry: Registry, suggested: Sweep | None = None
) -> list[Configured[P]]:
    return [one for spec in specs for one in resolve(contract, spec, registry, suggested)]


def resolve_one(contract: type[P], spec: str, registry: Registry) -> Configured[P]:
    first, *others = resolve(contract, spec, registry)
    if others:
        raise InputError(f"'{spec}' is a sweep, and only one setting fits here.")
    return first


def _identify(kind: str, head: str, registry: Registry) -> tuple[type[Plugin], Mapping[str, str]]:
    """The plugin that a name or shorthand stands for, and the options that a shorthand sets."""
    name, colon, rest = head.partition(":")
    if name in registry.names(kind):
        plugin = registry.get(kind, name).target
        if colon:
            raise InputError(
                f"In '{head}', options are written as :option=value, with no spaces or hyphens. "
                + nearest(rest.partition("=")[0].strip(), plugin.model_fields)
            )
        return plugin, {}
    for entry in registry.of_kind(kind):
        if implied := entry.target.claim(head):
            return registry.get(kind, entry.name).target, implied
    return registry.get(kind, head).target, {}


def _check(plugin: type[Plugin], given: dict[str, list[str]], implied: Mapping[str, str]) -> None:
    fields = plugin.model_fields
    for name, values in given.items():
        if name not in fields and plugin.model_config.get("extra") != "allow":
            raise InputError(f"{plugin.name} has no option '{name}'. {nearest(name, fields)}")
        if name in implied:
            raise InputError(f"'{implied[name]}' already stands for the {name}; give only one.")
        if options.takes(fields.get(name), float):
            syntax.refuse_decimal_comma(name, values)


def _fill_in(
    plugin: type[Plugin], given: Sweep, implied: Mapping[str, str], suggested: Sweep
) -> Sweep:
    left_open = plugin.model_fields.keys() - given.keys() - implied.keys()
    scopes = {"", *(getattr(base, "name", "") for base in plugin.__mro__)}
    keys = sorted(key.rpartition(".") for key in suggested)  # those with a scope come last, and win
    added = {
        name: suggested[scope + dot + name]
        for scope, dot, name in keys
        if scope in scopes and name in left_open
    }
    for name in added if given.keys() & plugin.needs_consent else ():
        # Free text could point the user's consent at other code.
        if options.takes(plugin.model_fields[name], str, Model):
            raise InputError(
                f"This {plugin.name} may run outside code, so set its {name} yourself."
            )
    swept = {**added, **given}
    if (size := math.prod(map(len, swept.values()))) > MAX_RUNS:
        raise InputError(f"The sweep of {plugin.name} has {size:,} points; {MAX_RUNS:,} at most.")
    return swept


def _instantiate(plugin: type[Plugin], given: Mapping[str, str], registry: Registry) -> Plugin:
    values: dict[str, Any] = dict(given)
    default_specs = {
        name: declared.default
        for name, declared in plugin.model_fields.items()
        if options.takes(declared, Model) and isinstance(declared.default, str)
    }
    for name, text in {**default_specs, **given}.items():
        field = plugin.model_fields.get(name)
        if options.takes(field, Model):
            values[name] = resolve_one(Model, text, registry).plugin
        elif options.takes(field, tuple, list):
            values[name] = syntax.split_list(text)
    try:
        instance = plugin.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise InputError(f"{plugin.name}: {reason}") from error
        name = str(problem["loc"][0])
        if name not in given:
            meaning = plugin.model_fields[name].description or ""
            raise InputError(f"{plugin.name} needs :{name}=... {meaning}".strip()) from error
        if allowed := options.choices(plugin.model_fields[name]):
            reason = nearest(str(problem["input"]), allowed)
        raise InputError(
            f"{plugin.name} cannot take {name}={given[name]}. {reason.rstrip('.')}"
            + ("" if reason.endswith("?") else ".")
        ) from error
    instance.model_fields_set.difference_update(default_specs.keys() - given.keys())
    return instance
