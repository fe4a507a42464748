"""GloVe (Pennington, Socher and Manning 2014), by AdaGrad on batches of co-occurrences."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from czbench_models.vectors.cooccurrence import cooccurrences, vocabulary
from czbench_models.vectors.corpus import too_small
from czbench_models.vectors.options import VectorOptions
from czbench_models.vectors.table import Vectors

_RATE = 0.15
# Small enough to stay in the cache, and for a frequent word to be updated soon.
_BATCH = 4096


class _Side:
    """The vectors of words, or of contexts. AdaGrad keeps one sum for a whole vector."""

    def __init__(self, words: int, width: int, generator: torch.Generator) -> None:
        self.vectors = (torch.rand(words, width, generator=generator) - 0.5) / width
        self.biases = torch.zeros(words)
        self._vector_sums, self._bias_sums = torch.ones(words), torch.ones(words)

    def update(self, rows: Tensor, errors: Tensor, partners: Tensor) -> None:
        """A vector's gradient is its error times its partner. `partners` is used up."""
        squares = errors.square()
        sizes = torch.linalg.vector_norm(partners, dim=1).square_().div_(partners.shape[1])
        self._vector_sums.index_add_(0, rows, sizes.mul_(squares))
        self._bias_sums.index_add_(0, rows, squares)
        steps = errors * -_RATE
        self.biases.index_add_(0, rows, steps * self._bias_sums.index_select(0, rows).rsqrt_())
        steps *= self._vector_sums.index_select(0, rows).rsqrt_()
        self.vectors.index_add_(0, rows, partners.mul_(steps[:, None]))


@torch.no_grad()
def train_glove(words: Path, options: VectorOptions) -> Vectors:
    known = vocabulary(words, options.min_count)
    if len(known) < 2 or not (counts := cooccurrences(words, known, options.window)).nnz:
        raise too_small(options)
    random, generator = np.random.RandomState(1), torch.Generator().manual_seed(1)
    order = np.arange(counts.nnz, dtype=np.int32 if counts.nnz < 2**31 else np.int64)
    random.shuffle(order)
    rows, columns, values = (torch.from_numpy(one[order]) for one in (*counts.coords, counts.data))
    del counts, order
    own, context = (_Side(len(known), options.dimensions, generator) for _ in range(2))
    epochs, size = options.vector_settings()["epochs"], max(16, min(_BATCH, len(known)))
    for _ in range(epochs):
        for start in (size * random.permutation(-(-len(values) // size))).tolist():
            batch = slice(start, start + size)
            i, j, seen = rows[batch].long(), columns[batch].long(), values[batch]
            left, right = own.vectors.index_select(0, i), context.vectors.index_select(0, j)
            errors = torch.linalg.vecdot(left, right) - seen.log()
            errors += own.biases.index_select(0, i) + context.biases.index_select(0, j)
            errors *= (seen / options.x_max).clamp_(max=1).pow_(options.exponent)
            own.update(i, errors, right)
            context.update(j, errors, left)
    if not (vectors := own.vectors + context.vectors).isfinite().all():
        raise FloatingPointError("GloVe diverged")
    return Vectors(known, vectors.numpy())
