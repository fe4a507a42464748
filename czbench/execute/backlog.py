"""The runs that are still to do, and who gets which."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence

from czbench.execute.single import Job


def batches(jobs: Iterable[Job]) -> list[list[Job]]:
    """Jobs that share a training, and so go to one process, one after another."""
    found: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        found[job.run.training].append(job)
    return list(found.values())


def _texts(job: Job) -> tuple[str, ...]:
    """Equal for runs that train on the same texts, and so share their features."""
    steps = job.run.setting.perturbations
    changing = (
        one.spec for one in steps if not (one.plugin.ignores_texts or one.plugin.test_only())
    )
    return job.run.setting.dataset.spec, *changing


class Backlog:
    """A seat keeps to the texts that it has, and then takes up those that fewest others have."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._waiting: dict[tuple[str, ...], deque[list[Job]]] = {}
        self._own: dict[Hashable, deque[Job]] = defaultdict(deque)
        self._holds: dict[Hashable, tuple[str, ...]] = {}
        for batch in batches(jobs):
            self._waiting.setdefault(_texts(batch[0]), deque()).append(batch)

    def __bool__(self) -> bool:
        return bool(self._waiting) or any(self._own.values())

    @property
    def waiting(self) -> int:
        """The batches that no seat has begun."""
        return sum(map(len, self._waiting.values()))

    def has_begun(self, seat: Hashable) -> bool:
        return bool(self._own.get(seat))

    def take(self, seat: Hashable) -> Job | None:
        if not self._own[seat] and self._waiting:
            if (key := self._holds.get(seat)) is None or key not in self._waiting:
                key = self._holds[seat] = self._next(key)
            self._own[seat] += self._waiting[key].popleft()
            if not self._waiting[key]:
                del self._waiting[key]
        return self._own[seat].popleft() if self._own[seat] else None

    def _next(self, last: tuple[str, ...] | None) -> tuple[str, ...]:
        held = list(self._holds.values())
        return min(
            self._waiting,
            key=lambda key: (held.count(key), last is not None and key[0] != last[0]),
        )

    def release(self, seat: Hashable, unfinished: Job | None = None) -> None:
        """A seat is gone. Its jobs come next."""
        self._holds.pop(seat, None)
        if batch := [*filter(None, [unfinished]), *self._own.pop(seat, ())]:
            self._waiting.setdefault(_texts(batch[0]), deque()).appendleft(batch)
