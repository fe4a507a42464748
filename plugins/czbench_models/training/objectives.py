"""How a task reads logits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

# The tag of a token that does not start a word, or that another window tags.
IGNORED = -100


class Softmax:
    def gold(self, labels: NDArray[Any]) -> NDArray[Any]:
        """A label for each row of logits."""
        return labels

    def loss(self, logits: Tensor, gold: Tensor) -> Tensor:
        """Summed over the texts."""
        return functional.cross_entropy(logits, gold, reduction="sum", ignore_index=IGNORED)

    def probabilities(self, logits: Tensor, texts: Sequence[Tensor]) -> NDArray[Any]:
        """An entry for each text."""
        return logits.softmax(-1).cpu().numpy()


class Sigmoid(Softmax):
    def loss(self, logits: Tensor, gold: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, gold.float(), reduction="sum")

    def probabilities(self, logits: Tensor, texts: Sequence[Tensor]) -> NDArray[Any]:
        return logits.sigmoid().cpu().numpy()


class TokenSoftmax(Softmax):
    """Logits have a row for each token, text after text."""

    def gold(self, labels: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate(list(labels))

    def probabilities(self, logits: Tensor, texts: Sequence[Tensor]) -> NDArray[Any]:
        each = torch.split(logits.softmax(-1).cpu(), list(map(len, texts)))
        return np.fromiter((one.numpy() for one in each), dtype=object)


OBJECTIVES = {"single-label": Softmax(), "multi-label": Sigmoid(), "tagging": TokenSoftmax()}
