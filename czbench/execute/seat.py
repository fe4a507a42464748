"""A place for one run at a time: a process of its own, with its cores and perhaps a GPU."""

import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from czbench.execute import worker
from czbench.execute.worker import Failed, attempt

THREAD_VARIABLES = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"


@dataclass(frozen=True)
class Share:
    threads: int
    gpu: str | None = None  # as CUDA_VISIBLE_DEVICES names it


@dataclass
class Seat:
    """If its process dies, only its own run is lost, and the next gets a new one."""

    share: Share
    plugin_files: Sequence[Path]
    variables: Mapping[str, str] = field(default_factory=dict)
    folder: str | None = None
    _pool: Any = None
    _pipe: Any = None

    def submit(self, call: bytes) -> Future[Any]:
        """`call` is from `packed`."""
        if self._pool is None:
            self._start()
        try:
            return self._pool.submit(_unpacked, call)  # type: ignore[no-any-return]
        except RuntimeError:  # it died while it was idle
            self._start()
            return self._pool.submit(_unpacked, call)  # type: ignore[no-any-return]

    def _start(self) -> None:
        import loky

        context = loky.backend.get_context("loky")
        variables = dict.fromkeys(THREAD_VARIABLES, str(self.share.threads)) | dict(self.variables)
        # Or loky would replace a worker whose memory grew, with its features and trained model.
        variables["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"
        if self.share.gpu is not None:
            variables["CUDA_VISIBLE_DEVICES"] = self.share.gpu
        self._pipe, sender = context.Pipe(duplex=False)
        self._pool = loky.ProcessPoolExecutor(
            1,
            context=context,
            initializer=worker.start,
            initargs=(os.getpid(), self.plugin_files, self.folder, sender),
            env=variables,
        )

    def progress(self) -> float | None:
        """The latest share that its run reported, if there is a new one."""
        share = None
        while self._pipe and self._pipe.poll():
            share = self._pipe.recv()
        return share

    def outcome(self, future: Future[Any]) -> Any:
        import loky

        if isinstance(error := future.exception(), loky.BrokenProcessPool):
            self.close()
            return Failed("its process died, perhaps for lack of memory")
        self.progress()  # so that the next run does not start with this one's
        return Failed.from_error(error) if error else future.result()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


def packed(function: Callable[[Any], Any], argument: Any) -> bytes:
    """Only a seat's own process unpacks it, since no other need have the plugins."""
    from cloudpickle import dumps

    return bytes(dumps((function, argument)))


def _unpacked(call: bytes) -> Any:
    def run() -> Any:
        function, argument = pickle.loads(call)
        return function(argument)

    return attempt(run)
