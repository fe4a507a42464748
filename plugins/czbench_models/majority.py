"""The floor that every model should clear."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from czbench import Predictor
from czbench_models.labelling import Classifier

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from czbench import Documents, Labelled, ModelContext, State


@dataclass(frozen=True)
class ClassShares(Predictor):
    shares: NDArray[np.float64]

    def scores(self, documents: Documents) -> NDArray[np.float64]:
        return self.shares[None].repeat(len(documents), axis=0)


@dataclass(frozen=True)
class TagShares(Predictor):
    by_word: dict[str, list[int]]
    overall: list[int]

    def scores(self, documents: Documents) -> Any:
        def shares(word: str) -> list[float]:
            counts = self.by_word.get(word, self.overall)
            return [count / max(1, sum(counts)) for count in counts]

        return [list(map(shares, text.split())) for text in documents.texts]


class Majority(Classifier):
    """The commonest class or labels of the training set, or each word's commonest tag."""

    name = "majority"
    tasks = (*Classifier.tasks, "tagging")

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        if context.task.name != "tagging":
            return ClassShares(context.task.indicators(train.labels).mean(axis=0))
        counts = TagShares({}, [0] * len(context.task.columns))
        for text, tags in zip(train.texts, train.labels, strict=True):
            for word, tag in zip(text.split(), tags, strict=True):
                counts.by_word.setdefault(word, [0] * len(counts.overall))[tag] += 1
                counts.overall[tag] += 1
        return counts

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        return (TagShares if context.task.name == "tagging" else ClassShares)(**state)
