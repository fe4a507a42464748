"""A network on its device: its fp32 weights, and passes that fit into memory."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from czbench import TaskName
from czbench_models.training.hardware import Hardware, out_of_memory
from czbench_models.training.objectives import OBJECTIVES

# A batch with more tokens is taken in several passes whose gradients add up.
_TOKENS_PER_PASS = {"cpu": 1280, "mps": 8192, "cuda": 16384}
_T = TypeVar("_T")


class Body(nn.Module):
    """Reads a list of token tensors, for a head to classify."""

    path: ClassVar[str]
    # Whether every text of a pass takes the room of the longest.
    pads = True
    # How many times as many tokens as an encoder it takes in a pass.
    room = 1

    def narrowable(self) -> Iterable[nn.Parameter]:
        """The weights that it can use in a narrow type, with no autocast."""
        return ()


class Network(nn.Module):
    """`body` reads the texts and `head` classifies. Frozen epochs train the head alone.

    Autocast narrows each weight again in every pass. Narrowable weights are kept narrow instead,
    and the optimizer trains their fp32 masters.
    """

    def __init__(
        self, body: Body, head: nn.Module, hardware: Hardware, task: TaskName = "single-label"
    ) -> None:
        super().__init__()
        self.body, self.head, self.hardware = body, head, hardware
        self.tokens_per_pass = _TOKENS_PER_PASS[hardware.device.type] * body.room
        self.objective = OBJECTIVES[task]
        self.to(hardware.device)
        self._masters: dict[Tensor, Tensor] = {}
        for parameter in body.narrowable() if hardware.precision != "fp32" else ():
            self._masters[parameter] = parameter.detach()
            parameter.data = parameter.data.to(hardware.dtype)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        with self.hardware.autocast():
            logits: Tensor = self.head(self.body(texts))
        return logits.float()

    def master(self, parameter: Tensor) -> Tensor:
        """The fp32 weights behind a parameter. Call `refresh` after changing them."""
        return self._masters.get(parameter, parameter)

    @torch.no_grad()
    def refresh(self, parameters: Iterable[Tensor]) -> None:
        if narrow := [parameter for parameter in parameters if parameter in self._masters]:
            torch._foreach_copy_(narrow, [self._masters[parameter] for parameter in narrow])

    def clear_gradients(self) -> None:
        """A CPU keeps their memory, which is slow to get back. A GPU saves a kernel for each."""
        self.zero_grad(set_to_none=self.hardware.device.type != "cpu")

    def snapshot(self) -> list[Tensor]:
        return [self.master(p).detach().to("cpu", copy=True) for p in self.parameters()]

    @torch.no_grad()
    def restore(self, snapshot: Sequence[Tensor]) -> None:
        for parameter, weights in zip(self.parameters(), snapshot, strict=True):
            self.master(parameter).copy_(weights)
        self.refresh(self.parameters())

    def weights_of(self, part: nn.Module) -> dict[str, Tensor]:
        """Its `state_dict`, in fp32 and on the CPU."""
        named = part.state_dict(keep_vars=True).items()
        return {name: self.master(one).detach().cpu() for name, one in named}

    def passes(self, texts: Sequence[Tensor], rows: Iterable[int]) -> Iterator[list[int]]:
        """`rows` in order of length, cut into even runs that bound the memory of one pass."""
        sized = sorted((texts[row].numel(), row) for row in rows)
        total = sum(length for length, _ in sized)
        room = self.tokens_per_pass * (1 if self.training else 2)  # no activations are kept
        share = total / math.ceil(total / room)
        taken: list[int] = []
        tokens = 0
        for length, row in sized:
            too_wide = self.body.pads and (len(taken) + 1) * length > room
            if taken and (tokens >= share or too_wide):
                yield taken
                taken, tokens = [], 0
            taken.append(row)
            tokens += length
        yield taken

    def within_memory(self, work: Callable[[], _T]) -> _T:
        """Do `work`, and start it again with smaller passes whenever memory runs out."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not out_of_memory(error):
                    raise
                if self.tokens_per_pass == 1:
                    raise MemoryError(
                        f"not even one text fits into the memory of the {self.hardware.name}; "
                        "lower max_length, or choose a smaller checkpoint or another device"
                    ) from error
            self.tokens_per_pass //= 2
            self.zero_grad()

    @torch.no_grad()
    def probabilities(self, texts: Sequence[Tensor]) -> NDArray[np.float32]:
        def predict() -> NDArray[np.float32]:
            passes = list(self.passes(texts, range(len(texts))))
            taken = [[texts[row] for row in rows] for rows in passes]
            logits = torch.cat(list(map(self, taken)))
            found = self.objective.probabilities(logits, [text for one in taken for text in one])
            return found[np.argsort(np.concatenate(passes))]

        self.eval()
        with self.hardware.working():
            return self.within_memory(predict)
