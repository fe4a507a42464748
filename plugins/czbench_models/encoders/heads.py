"""The five classification heads of Xu 2021, and the plain ones for tagging and max-pooling.

States past a text's end are zero on the way in and are zeroed again after every convolution, so a
text's logits do not depend on how long its batch mates are.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from czbench_models.training.output import Output

_KERNELS, _FILTERS = (2, 3, 4), 100
_LSTM_WIDTH = 768
_PYRAMID_WIDTH = 250


class Tokens(NamedTuple):
    states: Tensor  # (text, position, width)
    lengths: Tensor  # (text), on the CPU


def within(lengths: Tensor, like: Tensor) -> Tensor:
    """True inside each text, shaped (text, position, 1) after `like`."""
    return (torch.arange(like.shape[1]) < lengths[:, None]).unsqueeze(-1).to(like.device)


def _max_pool(states: Tensor, lengths: Tensor) -> Tensor:
    return states.masked_fill(~within(lengths, states), -torch.inf).amax(dim=1)


def _convolve(layer: Any, states: Tensor, lengths: Tensor) -> Tensor:
    """One output per token. Zeros stand in past both ends, so one-token texts work."""
    size = layer.kernel_size[0]
    output: Tensor = layer(functional.pad(states.mT, ((size - 1) // 2, size // 2))).mT
    return output * within(lengths, output)


class _Pooling(nn.Module):
    """Maps `Tokens` to one vector of `width` per text."""

    width: int


class _First(_Pooling):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, tokens: Tokens) -> Tensor:
        return tokens.states[:, 0]


class _Each(_First):
    """For tagging: a vector per token, text after text."""

    def forward(self, tokens: Tokens) -> Tensor:
        return tokens.states[within(tokens.lengths, tokens.states)[..., 0]]


class _Max(_First):
    def forward(self, tokens: Tokens) -> Tensor:
        return _max_pool(*tokens)


class _Cnn(_Pooling):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(width, _FILTERS, size) for size in _KERNELS)
        self.width = _FILTERS * len(_KERNELS)

    def forward(self, tokens: Tokens) -> Tensor:
        maps = torch.cat([_convolve(layer, *tokens) for layer in self.layers], dim=-1)
        return _max_pool(maps.relu(), tokens.lengths)


class _Rnn(_Pooling):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, _LSTM_WIDTH, num_layers=2, bidirectional=True, dropout=0.1)
        self.width = 2 * _LSTM_WIDTH

    def read(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """Each token's outputs, and each direction's last state."""
        states, lengths = tokens.states.float(), tokens.lengths
        packed = pack_padded_sequence(states, lengths, batch_first=True, enforce_sorted=False)
        # Autocast may run cuDNN's LSTM in fp16 where bf16 was asked for, with no loss scaling.
        with torch.autocast("cuda", enabled=False) if states.is_cuda else nullcontext():
            outputs, (last, _) = self.lstm(packed)
        return pad_packed_sequence(outputs, batch_first=True)[0], torch.cat([*last[-2:]], dim=-1)

    def forward(self, tokens: Tokens) -> Tensor:
        return self.read(tokens)[1]


class _Rcnn(_Rnn):
    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.width += width

    def forward(self, tokens: Tokens) -> Tensor:
        joined = torch.cat([tokens.states, self.read(tokens)[0]], dim=-1)
        return _max_pool(joined.relu(), tokens.lengths)


class _Dpcnn(_Pooling):
    """Halves a text until one position is left. All the levels share two convolutions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = _PYRAMID_WIDTH
        self.region = nn.Conv1d(width, self.width, 3)
        self.first, self.second = (nn.Conv1d(self.width, self.width, 3) for _ in range(2))

    def _block(self, states: Tensor, lengths: Tensor) -> Tensor:
        inner = _convolve(self.first, states.relu(), lengths)
        return states + _convolve(self.second, inner.relu(), lengths)

    def forward(self, tokens: Tokens) -> Tensor:
        lengths = tokens.lengths
        states = self._block(_convolve(self.region, *tokens), lengths)
        while states.shape[1] > 1:
            unfinished = (lengths > 1).view(-1, 1, 1).to(states.device)
            states = states.masked_fill(~within(lengths, states), -torch.inf)
            states = functional.max_pool1d(
                functional.pad(states.mT, (0, 2), value=-torch.inf), 3, 2
            )
            lengths = (lengths + 1) // 2
            states = states.mT.masked_fill(~within(lengths, states.mT), 0)
            # A text that is down to one position waits for its longer batch mates.
            states = torch.where(unfinished, self._block(states, lengths), states)
        return states[:, 0]


_POOLINGS: dict[str, Callable[[int], _Pooling]] = {
    "linear": _First,
    "each": _Each,
    "max": _Max,
    "cnn": _Cnn,
    "rnn": _Rnn,
    "rcnn": _Rcnn,
    "dpcnn": _Dpcnn,
}


def build_head(name: str, width: int, classes: int, dropout: float) -> nn.Module:
    pooling = _POOLINGS[name](width)
    return nn.Sequential(pooling, nn.Dropout(dropout), Output(pooling.width, classes))
