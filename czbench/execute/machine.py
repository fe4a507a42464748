"""Facts about the machine that a run used. None of them names the machine or its user."""

import os
import platform
import re
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from itertools import takewhile
from pathlib import Path
from typing import Self

import psutil

from czbench.store.records import Environment


@cache
def cores() -> int:
    """The cores that this process may use, which a batch system or container can limit."""
    import loky

    return min(int(loky.cpu_count()), psutil.cpu_count(logical=False) or os.cpu_count() or 1)


def gpus() -> Sequence[str]:
    """The CUDA devices that this process may use, found without importing torch."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = (name.strip() for name in visible.split(","))
        return list(takewhile(lambda name: name.isdigit() or name[:4] in ("GPU-", "MIG-"), names))
    return _installed_gpus()


def gpu_identities() -> dict[str, str]:
    """What each of `gpus` stands for, since the jobs of a batch system all call theirs 0."""
    installed = {str(number): name for number, name in enumerate(_installed_gpus())}
    return {name: f"{platform.node()} {installed.get(name, name)}" for name in gpus()}


def _installed_gpus() -> list[str]:
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return []
    found = re.findall(r"UUID: ([\w/-]+)", listing.stdout)
    return [name for name in found if name.startswith("MIG-")] or found


def free_memory() -> int:
    """In bytes, within the limit that a batch system or container sets."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # no control groups, or a limit of "max"
        own = Path("/proc/self/cgroup").read_text().rpartition("::")[2].strip()
        for group in (path := Path(own), *path.parents):
            with suppress(OSError, ValueError):
                limit = int(Path(f"/sys/fs/cgroup{group}/memory.max").read_text())
                free = min(free, limit - psutil.Process().memory_info().rss)
    return free


@cache
def environment() -> Environment:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return Environment(
        czbench=metadata.version("czbench"),
        python=platform.python_version(),
        system=f"{platform.system()} {platform.machine()}",
        processor=model[1] if model else platform.processor(),
        cores=cores(),
    )


class PeakMemory:
    """Sampled, because the system's own peak never comes down after a large run."""

    def __init__(self) -> None:
        self.megabytes = 0.0
        self._process = psutil.Process()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._sample()

    def _watch(self) -> None:
        while not self._done.wait(0.1):
            self._sample()

    def _sample(self) -> None:
        self.megabytes = max(self.megabytes, round(self._process.memory_info().rss / 1e6))
