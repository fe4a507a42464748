"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor

_LEVELS = 1 << 16


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Zero each value with probability `rate`, and scale the rest to keep the mean."""
    if not training or rate == 0:
        return values
    if values.device.type != "cpu":
        return torch.nn.functional.dropout(values, rate)
    # Torch draws one random number per value, on one thread. One 64-bit draw serves four here.
    count = values.numel()
    draws = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(1 << 63), None)
    levels = draws.view(torch.int16)[:count].view(values.shape)
    dropped = min(round(rate * _LEVELS), _LEVELS - 1)
    # Clamping the difference gives the 0/1 mask through vectorised float kernels.
    mask = levels.float().sub_(dropped - _LEVELS // 2 - 1).clamp_(0, 1)
    return values * mask.mul_(_LEVELS / (_LEVELS - dropped)).to(values.dtype)
