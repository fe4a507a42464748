"""The ordinary forward pass, for architectures that the packed one does not know."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


class PaddedEncoder(nn.Module):
    """Maps texts to the last layer's state of their first token."""

    path = "padded"

    def __init__(self, model: Any, padding: int) -> None:
        super().__init__()
        self.model = model
        self._padding = padding

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        ids = nn.utils.rnn.pad_sequence(list(texts), batch_first=True, padding_value=self._padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([[len(text)] for text in texts])
        device = self.model.device
        output = self.model(input_ids=ids.to(device), attention_mask=mask.long().to(device))
        states: Tensor = output.last_hidden_state
        return states[:, 0]
