"""Finding plugins, and looking them up by name."""

import hashlib
import importlib.util
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from os.path import expanduser
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from czbench.errors import InputError, nearest, summary
from czbench.plugins.contracts import Dataset, Metric, Model, Perturbation, Plugin
from czbench.plugins.hooks import Hooks

CONTRACTS: dict[str, type[Plugin]] = {
    "dataset": Dataset,
    "model": Model,
    "perturbation": Perturbation,
    "metric": Metric,
}
PLURALS = {kind: f"{kind}s" for kind in CONTRACTS} | {"study": "studies", "command": "commands"}
_NAME = re.compile(r"\w[\w.-]*")

log = logging.getLogger("czbench")


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    package: str
    target: Any  # a plugin class, a study's path or a command's function


class Registry:
    """Every installed plugin, and those in `files`."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.files = tuple(dict.fromkeys(Path(expanduser(file)).resolve() for file in files))
        self.entries: list[Entry] = []
        self.lent: dict[str, Plugin] = {}  # objects of the Python API, by their specs
        self._manager = pluggy.PluginManager("czbench")
        self._manager.add_hookspecs(Hooks)
        for point in entry_points(group="czbench"):
            package = point.dist.name if point.dist else point.module
            with _tolerated(f"'{point.name}' of {package}"):
                self._add(point.load(), package)
        for file in self.files:
            if not file.is_file() or file.suffix != ".py":
                raise InputError(f"The plugin '{file}' is not a Python file.")
            with _tolerated(file.name):
                self._add(import_file(file), file.name)

    @classmethod
    def of(cls, plugins: "Iterable[str | Path] | Registry") -> "Registry":
        if isinstance(plugins, Registry):
            return plugins
        return cls([plugins] if isinstance(plugins, str | Path) else plugins)

    def _add(self, module: object, package: str) -> None:
        self._manager.register(module, name=f"{package}:{id(module)}")
        found = []
        for kind, plural in PLURALS.items():
            for hook in getattr(self._manager.hook, f"register_{plural}").get_hookimpls():
                if hook.plugin is module:
                    targets: Any = hook.function()
                    found += [Entry(kind, _name(kind, one), package, one) for one in targets]
        if not found:
            raise TypeError("it registers nothing; is a register_* function marked @hookimpl?")
        self.entries += found

    def lend(self, spec: str, plugin: Plugin) -> str:
        """A registered name wins, so an object cannot take it."""
        if any(entry.name == spec.partition(":")[0] for entry in self.entries):
            raise InputError(f"A plugin is called {spec.partition(':')[0]}. Choose another name.")
        self.lent[spec] = plugin
        return spec

    def built_in_packages(self) -> set[str]:
        own = (
            one.target for one in self.entries if one.package == "czbench" and one.kind in CONTRACTS
        )
        return {plugin.__module__.partition(".")[0] for plugin in own}

    def of_kind(self, kind: str) -> list[Entry]:
        return sorted((e for e in self.entries if e.kind == kind), key=lambda entry: entry.name)

    def names(self, kind: str) -> set[str]:
        return {entry.name for entry in self.entries if entry.kind == kind}

    def get(self, kind: str, name: str) -> Entry:
        matches = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if len(matches) > 1:
            packages = " and ".join(entry.package for entry in matches)
            raise InputError(f"The {kind} '{name}' is defined by {packages}. Keep only one.")
        if matches:
            return matches[0]
        if other := next((entry for entry in self.entries if entry.name == name), None):
            raise InputError(f"'{name}' is a {other.kind}, not a {kind}.")
        raise InputError(f"There is no {kind} '{name}'. {nearest(name, self.names(kind))}")


# Plugin files, or a registry that has loaded them.
Plugins = Iterable[str | Path] | Registry


def kind_of(contract: type[Plugin]) -> str:
    return next(kind for kind, base in CONTRACTS.items() if base is contract)


def _name(kind: str, target: Any) -> str:
    if kind == "study":
        return Path(target).stem
    if kind == "command":
        return str(target.__name__).replace("_", "-")
    if not (isinstance(target, type) and issubclass(target, CONTRACTS[kind])):
        raise TypeError(f"{target!r} is not a subclass of czbench.{CONTRACTS[kind].__name__}")
    if target.__abstractmethods__:
        raise TypeError(f"{target.__name__} lacks {', '.join(sorted(target.__abstractmethods__))}")
    if not _NAME.fullmatch(name := getattr(target, "name", "")):
        raise TypeError(f"{target.__name__} needs a name of letters, digits, dots and hyphens")
    return name


@contextmanager
def _tolerated(plugin: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        log.warning("The plugin %s is broken and was left out (%s).", plugin, summary(error))
        log.debug("Its traceback:", exc_info=True)


def import_file(file: Path) -> ModuleType:
    """Import under a name that every process derives alike, so that its classes can be sent."""
    source = file.read_bytes()
    name = f"czbench_file_{hashlib.sha256(source).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Not the loader: its bytecode cache misses an edit made within the same second.
            exec(compile(source, file, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
