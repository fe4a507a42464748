"""One plugin under test."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from czbench.contributing.samples import Samples
from czbench.execute import worker
from czbench.plugins.contracts import Plugin, TaskName
from czbench.plugins.registry import Registry
from czbench.specs.resolve import resolve_one

P = TypeVar("P", bound=Plugin)
_T = TypeVar("_T")
_HEAVY = "datasets gensim jax matplotlib pandas pyarrow scipy sklearn spacy tensorflow torch"
_IMPORT = """import json, sys
from czbench.plugins.registry import import_file, importlib, Path
source = sys.argv[1]
import_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
print("\\n" + json.dumps(list(sys.modules)))"""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


@dataclass
class Trial(Generic[P]):
    """Each name in `checks` is a method. It raises `AssertionError`, or `SkipTest`."""

    contract: ClassVar[type[Plugin]]
    checks: ClassVar[tuple[str, ...]]

    spec: str
    files: Sequence[Path]
    task: TaskName

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.files)

    @cached_property
    def plugin(self) -> P:
        found: Any = resolve_one(self.contract, self.spec, self.registry).plugin
        return found.for_task(self.task)  # type: ignore[no-any-return]

    @cached_property
    def samples(self) -> Samples:
        return Samples.of(self.task)

    def elsewhere(self, work: Callable[[Any], _T]) -> _T:
        """`work` on this trial in another process, where sets have another order."""
        own = type(self)(self.spec, self.files, self.task)
        process = _other_process()
        try:
            call = process.submit(_with_setting, os.getcwd(), dict(os.environ), work, own)
            return call.result()  # type: ignore[no-any-return]
        except (KeyboardInterrupt, BrokenExecutor):  # the next check gets a new one
            _other_process.cache_clear()
            process.shutdown(kill_workers=True)
            raise

    def light_import(self) -> None:
        home = sys.modules[type(self.plugin).__module__]
        source = home.__file__ if home.__name__.startswith("czbench_file_") else home.__name__
        heavy = sorted(_modules_of(str(source)) & {*_HEAVY.split(), "transformers"})
        require(
            not heavy,
            f"importing it imports {', '.join(heavy)}, which slows every command. Move those "
            "imports into the methods",
        )


def _modules_of(source: str) -> set[str]:
    done = subprocess.run([sys.executable, "-c", _IMPORT, source], capture_output=True, text=True)
    require(done.returncode == 0, f"it cannot be imported alone: {done.stderr.strip()[-300:]}")
    return set(json.loads(done.stdout.splitlines()[-1]))


@cache
def _other_process() -> Any:
    import loky

    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    return loky.ProcessPoolExecutor(
        1,
        timeout=30,
        initializer=worker.start,
        initargs=(os.getpid(), (), None, None),
        env={"PYTHONHASHSEED": seed},
    )


def _with_setting(folder: str, variables: dict[str, str], work: Callable[[Any], _T], on: Any) -> _T:
    os.chdir(folder)
    os.environ.update(variables)
    return work(on)
