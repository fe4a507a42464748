"""What models and perturbations are handed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
# One entry per document, in the form that the task defines.
Labels = NDArray[Any]
Scores = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Documents:
    """Documents without labels. `ids` are their positions in the corpus."""

    ids: Rows
    texts: Sequence[str]
    fields: Mapping[str, Sequence[Any]]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Rows) -> Self:
        picked = rows.tolist()
        return replace(
            self,
            ids=self.ids[rows],
            texts=[self.texts[row] for row in picked],
            fields={name: [field[row] for row in picked] for name, field in self.fields.items()},
        )


@dataclass(frozen=True)
class Labelled(Documents):
    labels: Labels

    def take(self, rows: Rows) -> Self:
        return replace(super().take(rows), labels=self.labels[rows])

    def unlabelled(self) -> Documents:
        return Documents(self.ids, self.texts, self.fields)


@dataclass(frozen=True)
class Split:
    """One fold. Test labels are not here, so no plugin can see or change them."""

    train: Labelled
    dev: Labelled
    test: Documents
