"""What the caller knows of a cluster's workers."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from czbench.execute.allotting import Machine
from czbench.execute.seat import Share
from czbench.execute.single import Job

# A run, a check for heavy (True) or light (False) runs, or the question what the machine has.
Work = Job | bool | None


@dataclass
class Member:
    address: str
    name: str
    host: str
    cores: int
    heavy: bool  # what its seats are set up for
    joined: float = field(default_factory=time.monotonic)
    memory: int | None = None  # None until it has answered
    visible: Mapping[str, str] = field(default_factory=dict)  # its GPUs, and what each really is
    gpus: list[str] = field(default_factory=list)  # those that are its own
    most_gpus: int | None = None  # what its job asked for, since it may see those of others
    # Why it cannot take light or heavy runs, or "" if it can. Missing until that is known.
    problems: dict[bool, str] = field(default_factory=dict)
    busy: dict[int, tuple[Any, Work]] = field(default_factory=dict)  # by seat
    gone: bool = False

    @property
    def seats(self) -> list[tuple[str, int]]:
        return [(self.address, seat) for seat in range(self.cores)]

    @property
    def is_new(self) -> bool:
        """It may yet tell of a GPU. One that is busy with others' tasks is not waited for."""
        return self.memory is None and time.monotonic() - self.joined < 30

    def job(self, seat: int) -> Job | None:
        return work if isinstance(work := self.busy.get(seat, (None, None))[1], Job) else None

    def shares(self, characters: int) -> list[Share]:
        machine = Machine(self.cores, self.memory or 0, self.gpus)
        return machine.for_heavy() if self.heavy else machine.for_light(characters, self.cores)

    def claim_gpus(self, everyone: Collection["Member"]) -> None:
        """Workers on one host may see the same GPUs."""
        if self.visible and not self.gpus:
            fit = (one for one in everyone if not one.problems.get(True))
            taken = {one.visible[gpu] for one in fit for gpu in one.gpus}
            free = [gpu for gpu, device in self.visible.items() if device not in taken]
            self.gpus = free[: self.cores][: self.most_gpus]

    def suits(self, heavy: bool, everyone: Collection["Member"]) -> bool:
        """Beside GPUs, a CPU would take longer over one fine-tuning than they over all."""
        if self.problems[heavy] or not heavy or self.gpus:
            return not self.problems[heavy]
        fit = (one for one in everyone if not one.problems.get(True))
        return not any(one.gpus or one.is_new for one in fit)
