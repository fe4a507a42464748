"""What runs inside a worker process."""

import gc
import logging
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from czbench.data.corpus import load
from czbench.data.split import Splitter
from czbench.errors import InputError, summary
from czbench.execute.single import Finished, Job, Workspace, perform
from czbench.plan.identity import changes, identify, revision
from czbench.plugins.registry import import_file

_T = TypeVar("_T")


@dataclass(frozen=True)
class Failed:
    reason: str
    traceback: str = ""

    @classmethod
    def from_error(cls, error: BaseException) -> Self:
        return cls(summary(error), "".join(traceback.format_exception(error)))


def attempt(work: Callable[[], _T]) -> _T | Failed:
    try:
        return work()
    except (Exception, SystemExit) as error:
        return Failed.from_error(error)


class _State:
    progress: Any = None
    reported = 0.0
    workspace: tuple[str, Workspace] | None = None


def start(parent: int, plugin_files: Sequence[Path], folder: str | None, progress: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller decides what Ctrl-C means
    os.dup2(2, 1)  # a plugin's prints must not get into the caller's JSON
    logging.getLogger("czbench").setLevel(logging.ERROR)  # the caller has warned already
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    gc.set_threshold(100_000)  # imports and token lists make many objects and no garbage
    _State.progress = progress
    if folder:
        with suppress(OSError):  # another machine need not have it
            os.chdir(folder)
    for file in plugin_files:
        with suppress(Exception, SystemExit):  # a broken one has no runs
            import_file(file)


def _follow(parent: int) -> None:
    """Do not outlive a caller that was killed, and leave no helper of a plugin behind."""
    import psutil

    while os.getppid() == parent:
        time.sleep(0.2)
    with suppress(psutil.Error):
        for child in psutil.Process().children(recursive=True):
            child.kill()
    os._exit(1)


def _report(share: float) -> None:
    if (now := time.monotonic()) - _State.reported > 0.1:
        _State.reported = now
        _State.progress.send(share)


def work(job: Job) -> Finished:
    return perform(job, _workspace(job), _report)


def probe(jobs: Sequence[Job]) -> None:
    """Raise unless this machine can run these jobs exactly as the caller would."""
    for job in jobs:
        setting = job.run.setting
        own = identify(setting, _workspace(job).corpus, revision(setting))
        if own.digest != job.identity.digest:
            raise InputError(
                f"it differs from this machine: {'; '.join(changes(job.identity, own))}"
            )
        for step in setting.steps:
            step.prepare()


def _workspace(job: Job) -> Workspace:
    dataset = job.run.setting.dataset
    if _State.workspace is None or _State.workspace[0] != dataset.spec:
        _State.workspace = None
        corpus = load(dataset.plugin)
        if corpus.fingerprint != job.identity.data.fingerprint:
            raise InputError(f"{dataset.spec} reads differently in a worker; has it changed?")
        _State.workspace = dataset.spec, Workspace(corpus, Splitter(corpus))
    return _State.workspace[1]
