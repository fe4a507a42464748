"""Progress on stderr: live bars on a terminal, and a line now and then in a log."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn
from rich.table import Column

from czbench.execute.backlog import batches
from czbench.execute.single import Job

_LOG_EVERY = 30.0


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@dataclass
class _Active:
    kind: tuple[str, ...]
    start: float
    share: float = 0.0
    first_step: tuple[float, float] = (0.0, 0.0)  # its time and share


class Forecast:
    """Time left, from the pace of each model on each dataset, as those differ a thousandfold."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        # A batch's later runs only test the model that its first has trained.
        self._kinds = {
            id(job): (*job.identity.specs[:2], "test" if at else "train")
            for batch in batches(jobs)
            for at, job in enumerate(batch)
        }
        self._left = Counter(self._kinds.values())
        self._finished: dict[tuple[str, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._active: dict[int, _Active] = {}

    def update(self, job: Job, share: float, now: float) -> None:
        active = self._active.setdefault(id(job), _Active(self._kinds[id(job)], now))
        if not active.share:
            active.first_step = now, share
        active.share = share

    def finish(self, job: Job, now: float) -> None:
        active = self._active.pop(id(job))
        self._left[active.kind] -= 1
        self._finished[active.kind][0] += now - active.start
        self._finished[active.kind][1] += 1

    def text(self, now: float) -> str:
        seen = {kind: list(sums) for kind, sums in self._finished.items()}
        left: dict[tuple[str, ...], float] = dict(+self._left)
        for active in self._active.values():
            left[active.kind] -= active.share
            # Timed from the first step, or loading the model would pass for slow training.
            since, share = active.first_step
            if active.share > share:
                sums = seen.setdefault(active.kind, [0.0, 0.0])
                sums[0], sums[1] = sums[0] + now - since, sums[1] + active.share - share
        if not (known := left.keys() & seen.keys()):
            return ""
        seconds = sum(left[kind] * seen[kind][0] / seen[kind][1] for kind in known)
        hedge = "about" if len(known) == len(left) else "at least"
        return f"{hedge} {duration(seconds / max(1, len(self._active)))} left"


class RunProgress:
    def __init__(self, jobs: Sequence[Job], shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown)
        self._forecast = Forecast(jobs)
        self._total, self._done = len(jobs), 0
        self._logged = time.monotonic()
        self._bars = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True)),
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not (shown and self._console.is_terminal),
        )
        self._overall = self._bars.add_task(f"0/{self._total} runs", total=self._total, left="")
        self._running: dict[int, TaskID] = {}

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def update(self, job: Job, share: float) -> None:
        self._forecast.update(job, share, time.monotonic())
        # Only a run that reports its steps gets a bar, so that quick ones do not flicker.
        if share and id(job) not in self._running:
            title = f"{job.identity.model.spec[:28]}, fold {job.run.fold}"
            self._running[id(job)] = self._bars.add_task(title, total=1, left="")
        if share:
            self._bars.update(self._running[id(job)], completed=share)
        self._show()

    def finish(self, job: Job) -> None:
        self._forecast.finish(job, time.monotonic())
        self._done += 1
        if id(job) in self._running:
            self._bars.remove_task(self._running.pop(id(job)))
        self._show()

    def _show(self) -> None:
        now = time.monotonic()
        runs, left = f"{self._done}/{self._total} runs", self._forecast.text(now)
        partly = sum(task.completed for task in self._bars.tasks[1:])
        self._bars.update(self._overall, description=runs, completed=self._done + partly, left=left)
        if self._bars.disable and now - self._logged >= _LOG_EVERY:
            self._logged = now
            self._console.print(", ".join(filter(None, [runs, left])), highlight=False)
