"""Handing runs to a cluster's workers, and taking them back from those that die.

The caller names the worker of every task. Dask's resources would let a task wait for ever.
"""

import logging
import math
import os
import pickle
import queue
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from czbench.errors import InputError, summary
from czbench.execute import worker
from czbench.execute.allotting import Machine, is_heavy
from czbench.execute.backlog import Backlog, batches
from czbench.execute.cluster.connection import Connection, connect
from czbench.execute.cluster.remote import Caller
from czbench.execute.executors import OnProgress, Outcomes
from czbench.execute.seat import Share, packed
from czbench.execute.single import Finished, Job
from czbench.execute.worker import Failed

log = logging.getLogger("czbench")
# Seconds for a running scheduler to get a worker, as when one is being restarted.
_PATIENCE = 20
# Workers that one run may take along. A queue's also die of their walltime.
_DEATHS = 5


def run_on_cluster(
    cluster: str | Path,
    jobs: Sequence[Job],
    characters: int,
    plugin_files: Sequence[Path],
    on_progress: OnProgress,
) -> Outcomes:
    sources = {file.name: file.read_bytes() for file in plugin_files}
    caller = Caller(secrets.token_hex(8), os.getcwd(), sources)
    with connect(cluster) as connection:
        yield from _Dispatcher(connection, caller, jobs, characters, on_progress).run()


def _remotely() -> Callable[..., Any]:
    """A local function travels as code, so the scheduler needs no czbench."""

    def call(name: str, arguments: bytes) -> Any:
        from importlib import import_module

        function = getattr(import_module("czbench.execute.cluster.remote"), name)
        return function(*pickle.loads(arguments))

    return call


@dataclass
class _Worker:
    address: str
    cores: int
    machine: Machine | None = None
    # Why it cannot take light or heavy runs, or "" if it can. Missing until that is known.
    problems: dict[bool, str] = field(default_factory=dict)
    heavy: bool = False  # what its seats are set up for
    busy: dict[int, tuple[Any, Job | bool | None]] = field(default_factory=dict)  # by seat


class _Dispatcher:
    def __init__(
        self,
        connection: Connection,
        caller: Caller,
        jobs: Sequence[Job],
        characters: int,
        on_progress: OnProgress,
    ) -> None:
        self._connection, self._client, self._caller = connection, connection.client, caller
        self._characters, self._on_progress = characters, on_progress
        kinds = {heavy: [job for job in jobs if is_heavy(job) == heavy] for heavy in (True, False)}
        self._backlogs = {heavy: Backlog(own) for heavy, own in kinds.items() if own}
        self._probes = {
            heavy: [*{(*job.identity.specs[:2], job.code_version): job for job in own}.values()]
            for heavy, own in kinds.items()
        }
        self._trainings, self._call = len(batches(jobs)), _remotely()
        self._workers: dict[str, _Worker] = {}
        self._deaths, self._alone_since = Counter[int](), time.monotonic()
        self._news: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._over = threading.Event()

    def run(self) -> Outcomes:
        threading.Thread(target=self._listen, daemon=True).start()
        if own := self._connection.queue:
            log.info("Waiting for workers from %s.", own.system)
        try:
            while any(self._backlogs.values()) or self._running():
                with suppress(queue.Empty):
                    yield from self._heed(self._news.get(timeout=0.5))
                for one in list(self._workers.values()):
                    yield from self._collect(one)
                    self._fill(one)
                self._check_someone_can()
        finally:
            self._over.set()
            with suppress(Exception):  # otherwise the lease runs out
                self._everywhere("leave")

    def _running(self) -> bool:
        return any(
            isinstance(w, Job) for one in self._workers.values() for _, w in one.busy.values()
        )

    def _everywhere(self, function: str) -> Mapping[str, Any]:
        name = pickle.dumps([self._caller.name])
        return self._client.run(self._call, function, name, on_error="ignore")  # type: ignore[no-any-return]

    def _listen(self) -> None:
        """In a thread, since a dying worker is slow to answer."""
        while not self._over.is_set():
            try:
                self._connection.ask_for_jobs(self._trainings)
                members = self._client.sync(self._client.scheduler.identity, n_workers=-1)
                self._news.put((members["workers"], self._everywhere("poll")))
            except Exception as error:
                self._news.put(error)
            self._over.wait(0.5)

    def _heed(self, news: Any) -> Iterator[tuple[Job, Failed]]:
        if isinstance(news, Exception):
            raise InputError(
                f"The cluster was lost ({summary(news)}). Finished runs are stored, and the same "
                "command resumes."
            ) from news
        if not isinstance(news, tuple):
            return
        members, progress = news
        for address in self._workers.keys() - members.keys():
            yield from self._drop(self._workers.pop(address))
        for address, about in members.items():
            if address not in self._workers:
                one = self._workers[address] = _Worker(address, about["nthreads"])
                self._submit(one, 0, None, "facts")
            for seat, share in progress.get(address, {}).items():
                if isinstance(job := self._workers[address].busy.get(seat, (0, 0))[1], Job):
                    self._on_progress(job, share)

    def _drop(self, one: _Worker) -> Iterator[tuple[Job, Failed]]:
        for future, _ in one.busy.values():
            future.cancel()
        for seat in range(one.cores):
            job = work if isinstance(work := one.busy.get(seat, (0, 0))[1], Job) else None
            if job:
                log.warning("The worker %s is gone. Its runs go to another.", one.address)
                self._deaths[id(job)] += 1
                if self._deaths[id(job)] >= _DEATHS:
                    yield job, Failed(f"{_DEATHS} workers died while they ran it")
                    job = None
            for heavy, backlog in self._backlogs.items():
                backlog.release((one.address, seat), job if heavy == one.heavy else None)

    def _submit(
        self, one: _Worker, seat: int, work: Job | bool | None, name: str, *given: Any
    ) -> None:
        key = f"czbench-{secrets.token_hex(8)}"
        future = self._client.submit(
            self._call, name, pickle.dumps(given), workers=[one.address], key=key
        )
        future.add_done_callback(self._news.put)
        one.busy[seat] = future, work

    def _in_seat(self, one: _Worker, seat: int, work: Job | bool, call: bytes) -> None:
        self._submit(
            one, seat, work, "work", self._caller, seat, self._shares(one)[seat], one.heavy, call
        )

    def _shares(self, one: _Worker) -> list[Share]:
        assert one.machine
        return (
            one.machine.for_heavy()
            if one.heavy
            else one.machine.for_light(self._characters, one.cores)
        )

    def _collect(self, one: _Worker) -> Iterator[tuple[Job, Finished | Failed]]:
        for seat, (future, work) in list(one.busy.items()):
            if not future.done():
                continue
            try:
                found = future.result(timeout=30)
            except TimeoutError:  # its worker died with the result, and will be dropped
                continue
            except Exception as error:
                found = Failed.from_error(error)
            del one.busy[seat]
            if isinstance(work, Job):
                yield work, found
            elif isinstance(found, Failed):
                self._refuse(one, [work] if work is not None else [*self._backlogs], found.reason)
            elif work is None:
                one.machine = Machine(one.cores, *found)
                own = self._connection.queue
                if own and len(one.machine.gpus) < own.gpus:
                    self._refuse(
                        one, [*self._backlogs], f"it has {len(found[1])} of {own.gpus} GPUs"
                    )
            else:
                one.problems[work] = ""

    def _refuse(self, one: _Worker, kinds: Sequence[bool], reason: str) -> None:
        if reason.startswith("ModuleNotFoundError"):
            reason = f"it lacks a plugin or a library ({reason})"
        one.problems |= dict.fromkeys(kinds, reason)
        log.warning("The worker %s cannot take part: %s.", one.address, reason.rstrip("."))

    def _fill(self, one: _Worker) -> None:
        if one.machine is None:
            return
        if unknown := [heavy for heavy in self._backlogs if heavy not in one.problems]:
            if not one.busy:
                one.heavy = unknown[-1]
                self._in_seat(one, 0, one.heavy, packed(worker.probe, self._probes[one.heavy]))
            return
        kinds = [
            heavy for heavy, left in self._backlogs.items() if left and self._suits(one, heavy)
        ]
        if kinds and not one.busy:
            one.heavy = one.heavy if one.heavy in kinds else kinds[0]
        for seat in range(len(self._shares(one))) if one.heavy in kinds else ():
            if seat not in one.busy and (
                job := self._backlogs[one.heavy].take((one.address, seat))
            ):
                self._on_progress(job, 0.0)
                self._in_seat(one, seat, job, packed(worker.work, job))

    def _suits(self, one: _Worker, heavy: bool) -> bool:
        """Beside GPUs, a CPU would take longer over one fine-tuning than they over all."""
        if one.problems[heavy] or not heavy or (one.machine and one.machine.gpus):
            return not one.problems[heavy]
        able = (other.machine for other in self._workers.values() if not other.problems.get(True))
        return not any(machine is None or machine.gpus for machine in able)

    def _check_someone_can(self) -> None:
        if self._workers:
            self._alone_since = time.monotonic()
        patience = math.inf if self._connection.queue else _PATIENCE
        if time.monotonic() - self._alone_since > patience:
            raise InputError(f"The scheduler has had no worker for {patience} s.")
        for heavy in (heavy for heavy, left in self._backlogs.items() if left):
            problems = [one.problems.get(heavy) for one in self._workers.values()]
            if problems and all(problems):
                raise InputError(f"No worker can run this study: {str(problems[0]).rstrip('.')}.")
