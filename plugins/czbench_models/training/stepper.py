"""One step of training."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from czbench_models.training.adam import Adam
from czbench_models.training.network import Network
from czbench_models.training.recipe import Recipe


@dataclass(frozen=True)
class Encoded:
    texts: Sequence[Tensor]
    labels: NDArray[Any]
    # From the scores of the texts to those of the documents that `labels` are of.
    gather: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray


class Stepper:
    """Adam steps on one network."""

    def __init__(self, network: Network, recipe: Recipe, frozen: bool = False) -> None:
        network.body.requires_grad_(not frozen)
        self._network, self._max_norm = network.train(), recipe.max_grad_norm
        self._adam = Adam(network, recipe.weight_decay, 1 if frozen else recipe.head_pace)
        # Small gradients underflow in fp16 unless the loss is scaled up.
        self._scale = 2.0**12 if network.hardware.precision == "fp16" else 1.0

    def step(self, data: Encoded, batch: Sequence[int], rate: float) -> float:
        """Learn from one batch, and return its mean loss."""
        if not self._network.training:
            self._network.train()
        while True:
            loss = self._network.within_memory(lambda: self._accumulate(data, batch)).item()
            if not math.isfinite(loss):
                raise FloatingPointError(f"the loss became {loss}; lower the learning rate")
            if math.isfinite(norm := self._adam.gradient_norm() / self._scale):
                break
            if self._scale == 1:
                raise FloatingPointError(f"the gradients became {norm}; lower the learning rate")
            self._scale /= 2
            self._network.clear_gradients()
        excess = max(1, (norm + 1e-6) / self._max_norm) if self._max_norm else 1
        self._adam.step(rate, divisor=self._scale * excess)
        return loss

    def state(self) -> dict[str, Tensor]:
        return self._adam.state() | {"scale": torch.tensor(self._scale)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._adam.restore(state)
        self._scale = float(state["scale"])

    def _accumulate(self, data: Encoded, batch: Sequence[int]) -> Tensor:
        device = self._network.hardware.device
        total = torch.zeros((), device=device)
        for rows in self._network.passes(data.texts, batch):
            gold = torch.as_tensor(self._network.objective.gold(data.labels[rows]), device=device)
            logits = self._network([data.texts[row] for row in rows])
            loss = self._network.objective.loss(logits, gold) / len(batch)
            torch.autograd.backward(loss * self._scale)
            total += loss.detach()
        return total
