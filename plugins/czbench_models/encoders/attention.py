"""Self-attention over texts packed end to end, with no padding between them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from czbench_models.training.dropout import dropout

# What one more group costs in calls, as the number of attention cells that take as long.
_GROUP_COST = 1500


def length_groups(lengths: Sequence[int]) -> list[tuple[int, int]]:
    """Cut ascending lengths into runs `(start, stop)` that waste the least on padding."""
    stops = [
        stop
        for stop in range(1, len(lengths) + 1)
        if stop == len(lengths) or lengths[stop] != lengths[stop - 1]
    ]
    best: dict[int, tuple[int, list[tuple[int, int]]]] = {0: (0, [])}
    for stop in stops:
        cells = lengths[stop - 1] ** 2
        cost, start = min((cost + (stop - at) * cells, at) for at, (cost, _) in best.items())
        best[stop] = (cost + _GROUP_COST, [*best[start][1], (start, stop)])
    return best[len(lengths)][1]


class _Rearrange(torch.autograd.Function):
    """Picks rows. The backward pass picks them back, which is far cheaper than a scatter-add."""

    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, there: Tensor, back: Tensor, spare: Tensor | None
    ) -> Tensor:
        ctx.back, ctx.spare = back, spare
        return rows.index_select(0, there)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        rows = gradient.index_select(0, ctx.back)
        if ctx.spare is not None:
            rows.index_fill_(0, ctx.spare, 0)
        return rows, None, None, None


_rearrange: Callable[..., Tensor] = _Rearrange.apply


class Layout:
    """Where each token of a packed batch goes while it attends.

    Attention alone needs rectangles. Texts of similar length share one, laid out as
    (text, head, position), and spare cells are masked.
    """

    def __init__(self, lengths: Sequence[int], heads: int, device: torch.device) -> None:
        sizes = np.asarray(lengths)
        starts = np.cumsum(sizes) - sizes
        self.heads = heads
        inside = np.arange(sizes.max()) < sizes[:, None]
        tokens = (starts[:, None] + np.arange(sizes.max())) * inside
        self.padded = torch.as_tensor(tokens, device=device)  # (text, position), for all texts
        self.padded_mask = _mask(inside, device)
        self.masks: list[Tensor] = []
        cells, real = [], []
        for start, stop in length_groups(lengths):
            group = slice(start, stop), None, slice(lengths[stop - 1])
            cells.append((tokens[group] * heads + np.arange(heads)[:, None]).ravel())
            real.append(inside[group].repeat(heads, axis=1).ravel())
            self.masks.append(_mask(real[-1].reshape(-1, lengths[stop - 1]), device))
        there, filled = np.concatenate(cells), np.concatenate(real)
        back = np.empty(sizes.sum() * heads, dtype=np.int64)
        back[there[filled]] = np.flatnonzero(filled)
        self._there = torch.as_tensor(there, device=device)
        self._back = torch.as_tensor(back, device=device)
        self._spare = torch.as_tensor(np.flatnonzero(~filled), device=device)

    def pad(self, tokens: Tensor) -> Tensor:
        """From (token, width) to (text, position, width). Spare cells need masking."""
        return tokens.index_select(0, self.padded.flatten()).view(*self.padded.shape, -1)

    def spread(self, tokens: Tensor) -> list[Tensor]:
        """From (token, width) to one (text and head, position, head width) block per group."""
        rows = tokens.view(len(tokens) * self.heads, -1)
        rows = _rearrange(rows, self._there, self._back, None)
        blocks = torch.split(rows, [mask.numel() for mask in self.masks])
        return [b.view(len(m), m.shape[2], -1) for b, m in zip(blocks, self.masks, strict=True)]

    def pack(self, blocks: Sequence[Tensor]) -> Tensor:
        """The reverse of `spread`."""
        rows = torch.cat([block.flatten(0, 1) for block in blocks])
        rows = _rearrange(rows, self._back, self._there, self._spare)
        return rows.view(len(rows) // self.heads, -1)


def attend(parts: Any, states: Tensor, layout: Layout, rate: float) -> Tensor:
    """Every token attends within its own text. `parts` has the three projections."""
    queries, keys, values = (
        layout.spread(f(states)) for f in (parts.query, parts.key, parts.value)
    )
    scale = queries[0].shape[-1] ** -0.5
    blocks = [
        torch.bmm(_weights(query, key, mask, scale, rate), value)
        for query, key, value, mask in zip(queries, keys, values, layout.masks, strict=True)
    ]
    return layout.pack(blocks)


def attend_first(parts: Any, states: Tensor, layout: Layout, rate: float) -> Tensor:
    """The same for each text's first token alone, with a row per text.

    With one query per text it is cheaper to move the key projection onto the query, and to apply
    the value projection after mixing, than to project every token. The key's bias adds the same
    to all of a query's scores, so it drops out.
    """
    heads, width = layout.heads, states.shape[1]
    tokens = layout.pad(states)
    query = parts.query(tokens[:, 0]).view(len(tokens), heads, -1)
    probe = torch.einsum("thd,hdw->thw", query, parts.key.weight.view(heads, -1, width))
    weights = _weights(probe, tokens, layout.padded_mask, query.shape[-1] ** -0.5, rate)
    mixed = torch.einsum(
        "thw,hdw->thd", weights @ tokens, parts.value.weight.view(heads, -1, width)
    )
    bias: Tensor = weights.sum(-1, keepdim=True) * parts.value.bias.view(heads, -1)
    return (mixed + bias).flatten(1)


def _weights(query: Tensor, key: Tensor, mask: Tensor, scale: float, rate: float) -> Tensor:
    scores = torch.baddbmm(mask, query, key.mT, alpha=scale)
    return dropout(scores.softmax(-1), rate, training=True)


def _mask(inside: NDArray[np.bool_], device: torch.device) -> Tensor:
    mask = np.where(inside, 0, -np.inf).reshape(-1, 1, inside.shape[-1])
    return torch.as_tensor(mask, dtype=torch.float32, device=device)
