"""Embedding tables of which only the rows in use are trained, or none."""

import torch
from torch import Tensor, nn


class UsedRows(nn.Module):
    """Gives the optimizer only the rows that the training texts use.

    The other rows would get a zero gradient at every step, and Adam without weight decay leaves
    such rows as they are. So the result is the same, for a fraction of the time and memory.
    """

    table: Tensor
    slots: Tensor

    def __init__(self, embedding: nn.Embedding, used: Tensor) -> None:
        super().__init__()
        table = embedding.weight.detach()
        if embedding.padding_idx is not None:
            used = used[used != embedding.padding_idx]  # torch never trains this row
        slots = torch.full((len(table),), -1)
        slots[used] = torch.arange(len(used))
        self.rows = nn.Parameter(table[used].clone())
        self.register_buffer("table", table, persistent=False)
        self.register_buffer("slots", slots, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        trained = nn.functional.embedding(
            slots.clamp(min=0), self.rows, sparse=adds_rows(self.rows)
        )
        return torch.where(slots.unsqueeze(-1) >= 0, trained, self.table[ids])


def with_whole_tables(model: nn.Module, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """`model`'s weights, with the trained rows put back among the others."""
    for name, part in model.named_modules():
        if isinstance(part, UsedRows):
            table = weights[f"{name}.weight"] = part.table.to("cpu", copy=True)
            table[part.slots.cpu() >= 0] = weights.pop(f"{name}.rows")
    return weights


def adds_rows(table: Tensor) -> bool:
    """Whether a pass can add just its own rows, to a gradient that is there already."""
    return table.is_cpu and table.grad is not None


def fix(embedding: nn.Module) -> None:
    """Take a table's weights out of the parameters, so that no optimizer sees them."""
    for name, weights in list(embedding.named_parameters(recurse=False)):
        delattr(embedding, name)
        embedding.register_buffer(name, weights.detach())
