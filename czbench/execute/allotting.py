"""How a machine's cores, memory and GPUs are shared among runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from czbench.execute.seat import Share
from czbench.execute.single import Job

# What a worker needs at its peak, as measured with n-gram features.
_BYTES_PER_WORKER, _BYTES_PER_CHARACTER = 300_000_000, 150


@dataclass(frozen=True)
class Machine:
    cores: int
    memory: int  # free, in bytes
    gpus: Sequence[str]

    def for_heavy(self) -> list[Share]:
        """One run on each GPU, or one on all the cores."""
        return self.divided(max(1, min(len(self.gpus), self.cores)))

    def for_light(self, characters: int, most: int) -> list[Share]:
        room = self.memory // (_BYTES_PER_WORKER + _BYTES_PER_CHARACTER * characters)
        return self.divided(max(1, min(self.cores, most, room)))

    def divided(self, count: int) -> list[Share]:
        gpus: Sequence[str | None] = self.gpus or [None]
        return [Share(max(1, self.cores // count), gpus[at % len(gpus)]) for at in range(count)]


def is_heavy(job: Job) -> bool:
    """Whether it uses all the cores, or a GPU, by itself."""
    return any(model.multithreaded for model in job.run.setting.models)
