"""Where jobs run on this machine: in this process, or in worker processes."""

import itertools
import os
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from czbench.execute import worker
from czbench.execute.allotting import Machine, is_heavy
from czbench.execute.backlog import Backlog, batches
from czbench.execute.machine import cores, free_memory, gpus
from czbench.execute.seat import THREAD_VARIABLES, Seat, Share, packed
from czbench.execute.single import Finished, Job, Workspace, perform
from czbench.execute.worker import Failed, attempt
from czbench.plugins.registry import Registry

OnProgress = Callable[[Job, float], None]
Outcomes = Generator[tuple[Job, Finished | Failed], None, None]
# Below this many characters over all runs, starting workers takes longer than it saves.
_WORTH_WORKERS = 5_000_000
# Each worker holds its own corpus and features, so more must be asked for.
_MOST_WORKERS = 8


def run_locally(
    jobs: Sequence[Job],
    count: int | None,
    workspaces: Mapping[str, Workspace],
    registry: Registry,
    on_progress: OnProgress,
) -> Outcomes:
    """With no `count`, light runs go first and side by side, and then the heavy ones."""
    if count == 1:
        yield from _here(jobs, workspaces, on_progress)
        return
    light, heavy = ([job for job in jobs if is_heavy(job) == kind] for kind in (False, True))
    machine = Machine(cores(), free_memory(), gpus() if heavy else ())
    if count:
        shares = machine.divided(min(count, len(batches(jobs))))
        yield from _in_seats(jobs, shares, registry.files, on_progress)
        return
    sizes = [workspaces[one[0].identity.dataset.spec].corpus.characters for one in batches(light)]
    small = sum(sizes) < _WORTH_WORKERS
    if small and _all_built_in(light, registry.built_in_packages()):
        yield from _here(light, workspaces, on_progress)
    else:  # even one worker keeps a run that crashes from stopping the others
        shares = machine.for_light(max(sizes), 1 if small else min(len(sizes), _MOST_WORKERS))
        yield from _in_seats(light, shares, registry.files, on_progress)
    yield from _in_seats(heavy, machine.for_heavy(), registry.files, on_progress)


def _all_built_in(jobs: Sequence[Job], packages: Collection[str]) -> bool:
    return all(name in packages for job in jobs for name in job.identity.code)


def _here(
    jobs: Sequence[Job], workspaces: Mapping[str, Workspace], on_progress: OnProgress
) -> Outcomes:
    for job in itertools.chain(*batches(jobs)):
        workspace = workspaces[job.identity.dataset.spec]
        for other in workspaces.values():
            if other is not workspace:
                other.cache.clear()
                other.trained.clear()
        on_progress(job, 0.0)
        yield job, attempt(partial(perform, job, workspace, partial(on_progress, job)))


def _in_seats(
    jobs: Sequence[Job], shares: Sequence[Share], files: Sequence[Path], on_progress: OnProgress
) -> Outcomes:
    backlog, active = Backlog(jobs), dict[Future[Finished | Failed], tuple[Seat, Job]]()
    # The user's own limit on threads stands.
    limit = os.environ.get(THREAD_VARIABLES[0])
    own = {name: value for name in THREAD_VARIABLES if (value := os.environ.get(name, limit))}

    def start(seat: Seat) -> None:
        if job := backlog.take(id(seat)):
            on_progress(job, 0.0)
            active[seat.submit(packed(worker.work, job))] = seat, job

    with ExitStack() as seats:
        for share in shares:
            start(seats.enter_context(closing(Seat(share, files, own))))
        while active:
            done, _ = wait(active, timeout=0.2, return_when=FIRST_COMPLETED)
            for seat, job in active.values():
                if (latest := seat.progress()) is not None:
                    on_progress(job, latest)
            for future in done:
                seat, job = active.pop(future)
                outcome = seat.outcome(future)
                start(seat)
                yield job, outcome
