"""Self-attention over texts packed end to end, with no padding between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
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


class Layout:
    """Where each token of a packed batch goes while it attends.

    Attention alone needs rectangles. Texts of similar length share one, laid out as
    (text, head, position), and spare cells are masked.
    """

    def __init__(self, lengths: Sequence[int], heads: int, device: torch.device) -> None:
        sizes = np.asarray(lengths)
        starts = np.cumsum(sizes) - sizes
        self.heads = heads
        self.starts = torch.as_tensor(starts, device=device)
        self.masks: list[Tensor] = []
        cells, real = [], []
        for start, stop in length_groups(lengths):
            positions = np.arange(lengths[stop - 1])
            inside = (positions < sizes[start:stop, None])[:, None, :]
            tokens = (starts[start:stop, None, None] + positions) * inside
            cells.append((tokens * heads + np.arange(heads)[:, None]).ravel())
            inside = inside.repeat(heads, axis=1)
            real.append(inside.ravel())
            mask = np.where(inside, 0, -np.inf).reshape(-1, 1, len(positions))
            self.masks.append(torch.as_tensor(mask, dtype=torch.float32, device=device))
        there, filled = np.concatenate(cells), np.concatenate(real)
        back = np.empty(sizes.sum() * heads, dtype=np.int64)
        back[there[filled]] = np.flatnonzero(filled)
        self._there = torch.as_tensor(there, device=device)
        self._back = torch.as_tensor(back, device=device)
        self._spare = torch.as_tensor(np.flatnonzero(~filled), device=device)

    def spread(self, tokens: Tensor) -> list[Tensor]:
        """From (token, width) to one (text and head, position, head width) block per group."""
        rows = tokens.view(len(tokens) * self.heads, -1)
        rows = _Rearrange.apply(rows, self._there, self._back, None)  # type: ignore[no-untyped-call]
        blocks = rows.split([mask.numel() for mask in self.masks])
        return [b.view(len(m), m.shape[2], -1) for b, m in zip(blocks, self.masks, strict=True)]

    def pack(self, blocks: Sequence[Tensor]) -> Tensor:
        """The reverse of `spread`."""
        rows = torch.cat([block.flatten(0, 1) for block in blocks])
        rows = _Rearrange.apply(rows, self._back, self._there, self._spare)  # type: ignore[no-untyped-call]
        return rows.view(len(rows) // self.heads, -1)


def attend(query: Tensor, key: Tensor, value: Tensor, layout: Layout, rate: float) -> Tensor:
    """Every token attends within its own text."""
    queries, keys, values = map(layout.spread, (query, key, value))
    groups = zip(queries, keys, values, layout.masks, strict=True)
    return layout.pack([_attend(*group, rate) for group in groups])


def attend_first(query: Tensor, key: Tensor, value: Tensor, layout: Layout, rate: float) -> Tensor:
    """The same for each text's first token alone; `query` has one row per text."""
    queries = query.view(len(query) * layout.heads, 1, -1).split([len(m) for m in layout.masks])
    groups = zip(queries, layout.spread(key), layout.spread(value), layout.masks, strict=True)
    return torch.cat([_attend(*group, rate) for group in groups]).view(query.shape)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, rate: float) -> Tensor:
    scores = torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5)
    return torch.bmm(dropout(scores.softmax(-1), rate, training=True), value)
