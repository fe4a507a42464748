"""The last layer of every network."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Output(nn.Linear):
    """Computes in fp32, because logits with bf16's three digits would often tie."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        nn.init.normal_(self.weight, std=0.02)
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())

    @torch.no_grad()
    def start_at_odds(self, labels: NDArray[np.bool_]) -> None:
        """For sigmoids, which would spend the first epochs learning that labels are rare."""
        shares = (labels.sum(axis=0) + 0.5) / (len(labels) + 1)
        self.bias.copy_(torch.from_numpy(shares).logit())


def output_of(head: nn.Module) -> Output:
    return next(layer for layer in head.modules() if isinstance(layer, Output))
