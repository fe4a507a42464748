"""Handing runs to a cluster's workers, and taking them back from those that die.

The caller names the worker of every task. Dask's resources would let a task wait for ever.
"""

import logging
import os
import pickle
import queue
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from czbench.errors import InputError, summary
from czbench.execute import worker
from czbench.execute.allotting import is_heavy
from czbench.execute.backlog import Backlog
from czbench.execute.cluster.connection import Connection, connect
from czbench.execute.cluster.members import Member, Work
from czbench.execute.cluster.queueing import Submissions
from czbench.execute.cluster.remote import LAPSED, Caller
from czbench.execute.executors import OnProgress, Outcomes
from czbench.execute.seat import packed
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


class _Dispatcher:
    def __init__(
        self,
        connection: Connection,
        caller: Caller,
        jobs: Sequence[Job],
        characters: int,
        on_progress: OnProgress,
    ) -> None:
        self._client, self._queue, self._caller = connection.client, connection.submissions, caller
        self._characters, self._on_progress = characters, on_progress
        kinds = {heavy: [job for job in jobs if is_heavy(job) == heavy] for heavy in (True, False)}
        self._backlogs = {heavy: Backlog(own) for heavy, own in kinds.items() if own}
        self._probes = {
            heavy: [*{(*job.identity.specs[:2], job.code_version): job for job in own}.values()]
            for heavy, own in kinds.items()
        }
        self._members: dict[str, Member] = {}
        self._seen: set[str] = set()
        self._deaths, self._alone_since = Counter[int](), time.monotonic()
        self._news: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._call, self._over = _remotely(), threading.Event()

    def run(self) -> Outcomes:
        threading.Thread(target=self._watch_scheduler, daemon=True).start()
        try:
            while any(self._backlogs.values()) or self._running():
                with suppress(queue.Empty):
                    yield from self._heed(self._news.get(timeout=0.5))
                while not self._news.empty():
                    yield from self._heed(self._news.get())
                for one in self._members.values():
                    yield from self._collect(one)
                    self._fill(one)
                if self._queue:
                    self._fit_queue_to_work(self._queue)
                else:
                    self._check_someone_can()
        finally:
            self._over.set()
            with suppress(Exception):  # otherwise the lease runs out
                self._tell("leave", callback_timeout=5)

    def _running(self) -> bool:
        return any(one.job(seat) for one in self._members.values() for seat in one.busy)

    def _tell(self, function: str, **settings: Any) -> Any:
        name = pickle.dumps([self._caller.name])
        return self._client.run(self._call, function, name, on_error="ignore", **settings)

    def _watch_scheduler(self) -> None:
        while not self._over.is_set():
            try:
                about = self._client.sync(self._client.scheduler.identity, n_workers=-1)
                self._news.put(about["workers"])
            except Exception as error:
                self._news.put(error)
            self._over.wait(0.5)

    def _watch(self, one: Member) -> None:
        """Each has a thread, so that one that hangs holds up no other's lease."""
        while not (self._over.wait(0.5) or one.gone):
            with suppress(Exception):  # whether it is gone is for the scheduler to say
                self._news.put((one, self._tell("poll", workers=[one.address])[one.address]))

    def _heed(self, news: Any) -> Iterator[tuple[Job, Failed]]:
        match news:
            case Exception():
                raise InputError(
                    f"The cluster was lost ({summary(news)}). Finished runs are stored, and the "
                    "same command resumes."
                ) from news
            case (Member(gone=False) as one, progress):
                for seat, share in progress.items():
                    if job := one.job(seat):
                        self._on_progress(job, share)
            case dict():
                for address in self._members.keys() - news.keys():
                    yield from self._drop(self._members[address])
                for address in news.keys() - self._seen:
                    self._admit(address, news[address])
                self._seen = set(news)

    def _admit(self, address: str, about: Mapping[str, Any]) -> None:
        name, heavy = str(about["name"]), next(iter(self._backlogs))
        if self._queue and name not in self._queue:  # its job has been cancelled
            return
        one = self._members[address] = Member(
            address, name, about["host"], about["nthreads"], heavy
        )
        self._submit(one, 0, None, "facts")
        threading.Thread(target=self._watch, args=(one,), daemon=True).start()

    def _drop(self, one: Member) -> Iterator[tuple[Job, Failed]]:
        if self._queue and one.problems.keys() != self._backlogs.keys():
            self._queue.give_up(one.name, "its worker died while it was checked; see its log")
        self._dismiss(one)
        for future, _ in one.busy.values():
            future.cancel()
        for seat in range(one.cores):
            if job := one.job(seat):
                log.warning("The worker %s is gone. Its runs go to another.", one.address)
                self._deaths[id(job)] += 1
                if self._deaths[id(job)] >= _DEATHS:
                    yield job, Failed(f"{_DEATHS} workers died while they ran it")
                    job = None
            for heavy, backlog in self._backlogs.items():
                backlog.release(one.seats[seat], job if heavy == one.heavy else None)

    def _dismiss(self, one: Member) -> None:
        self._members.pop(one.address).gone = True
        if self._queue:
            self._queue.cancel(one.name)

    def _submit(self, one: Member, seat: int, work: Work, name: str, *given: Any) -> None:
        key = f"czbench-{secrets.token_hex(8)}"
        future = self._client.submit(
            self._call, name, pickle.dumps(given), workers=[one.address], key=key
        )
        future.add_done_callback(self._news.put)
        one.busy[seat] = future, work

    def _in_seat(self, one: Member, seat: int, work: Job | bool, call: bytes) -> None:
        share = one.shares(self._characters)[seat]
        self._submit(one, seat, work, "work", self._caller, seat, share, one.heavy, call)

    def _collect(self, one: Member) -> Iterator[tuple[Job, Finished | Failed]]:
        for seat, (future, work) in list(one.busy.items()):
            if not future.done():
                continue
            try:
                found = future.result(timeout=5)
            except TimeoutError:  # its worker hangs, or died with the result and will be dropped
                continue
            except Exception as error:
                found = Failed.from_error(error)
            job = one.job(seat)
            del one.busy[seat]
            if found == LAPSED:
                self._backlogs[one.heavy].release(one.seats[seat], job)
            elif job:
                yield job, found
            elif isinstance(found, Failed):
                self._refuse(one, found.reason, everything=work is None)
            elif work is None:
                self._equip(one, *found)
            else:
                one.problems[one.heavy] = ""

    def _equip(self, one: Member, memory: int, gpus: Mapping[str, str]) -> None:
        neighbours = sum(other.host == one.host for other in self._members.values())
        # A queue gives each job memory of its own.
        one.memory, one.visible = memory // (1 if self._queue else neighbours), gpus
        if self._queue:
            if len(gpus) < (asked := self._queue.queue.gpus):
                self._refuse(one, f"it has {len(gpus)} of {asked} GPUs", everything=True)
            one.most_gpus = asked

    def _refuse(self, one: Member, reason: str, everything: bool) -> None:
        if reason.startswith("ModuleNotFoundError"):
            reason = f"it lacks a plugin or a library ({reason})"
        one.problems |= dict.fromkeys(self._backlogs if everything else [one.heavy], reason)
        log.warning("The worker %s cannot take part: %s.", one.address, reason.rstrip("."))

    def _fill(self, one: Member) -> None:
        if one.memory is None:
            return
        everyone = self._members.values()
        if not one.busy:
            one.claim_gpus(everyone)
        if unknown := [heavy for heavy in self._backlogs if heavy not in one.problems]:
            if not one.busy:
                one.heavy = unknown[-1]
                self._in_seat(one, 0, one.heavy, packed(worker.probe, self._probes[one.heavy]))
            return
        # It ends the batches that it has begun, also once a better worker has come.
        if not one.busy and not any(map(self._backlogs[one.heavy].has_begun, one.seats)):
            kinds = [k for k, left in self._backlogs.items() if left.waiting]
            kinds = [kind for kind in kinds if one.suits(kind, everyone)]
            one.heavy = one.heavy if one.heavy in kinds or not kinds else kinds[0]
        backlog, suits = self._backlogs[one.heavy], one.suits(one.heavy, everyone)
        for seat, key in enumerate(one.seats[: len(one.shares(self._characters))]):
            free = seat not in one.busy and (suits or backlog.has_begun(key))
            if free and (job := backlog.take(key)):
                self._on_progress(job, 0.0)
                self._in_seat(one, seat, job, packed(worker.work, job))

    def _fit_queue_to_work(self, jobs: Submissions) -> None:
        """A job with nothing to do would use up the user's allocation."""
        waiting = {heavy: left.waiting for heavy, left in self._backlogs.items() if left.waiting}
        for one in [one for one in self._members.values() if not one.busy]:
            if reasons := [one.problems[heavy] for heavy in waiting if one.problems.get(heavy)]:
                jobs.give_up(one.name, reasons[0])
            if reasons or not waiting:
                self._dismiss(one)
        jobs.keep({one.name for one in self._members.values()}, sum(waiting.values()))

    def _check_someone_can(self) -> None:
        if self._members:
            self._alone_since = time.monotonic()
        if time.monotonic() - self._alone_since > _PATIENCE:
            raise InputError(f"The scheduler has had no worker for {_PATIENCE} s.")
        for heavy in (heavy for heavy, left in self._backlogs.items() if left):
            problems = [one.problems.get(heavy) for one in self._members.values()]
            if problems and all(problems):
                raise InputError(f"No worker can run this study: {str(problems[0]).rstrip('.')}.")
