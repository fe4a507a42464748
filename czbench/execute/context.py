"""What a run hands to its plugins: the task, randomness, training and a place for records."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from czbench.data.documents import Labelled, Labels, Rows, Scores
from czbench.data.split import Dealer
from czbench.data.tasks import Tally, Task
from czbench.execute.parts import ByParts, mean_of_parts
from czbench.execute.sharing import Sharing
from czbench.plugins.contracts import Model, Predictor, Rule, State
from czbench.score.metrics import OVERALL, direction
from czbench.specs.canonical import public
from czbench.store.records import Detail


def derive_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


@dataclass
class Context(Sharing):
    """`seed` follows from the corpus, fold and seed number, and not from any option's value."""

    task: Task
    seed: int
    details: dict[str, Detail] = field(default_factory=dict)
    # What a perturbation learned, for its `read` in a saved model.
    kept: dict[str, Any] = field(default_factory=dict)

    def random(self, purpose: str = "") -> np.random.RandomState:
        """A fresh stream for each purpose. NumPy keeps `RandomState` the same across versions."""
        return np.random.RandomState(derive_seed(self.seed, purpose))

    def note(self, **details: Detail) -> None:
        """Keep facts about the run in its result. They get published: never put text here."""
        for name, given in details.items():
            value = given.item() if isinstance(given, np.generic) else given
            if not isinstance(value, Detail) or value != value:
                raise TypeError(f"note({name}=...) takes a string, a number or a boolean")
            self.details[name] = public(value) if isinstance(value, str) else value


@dataclass
class ModelContext(Context):
    metric: str = "macro-f1"
    rule: Rule = field(default_factory=Rule)
    curve: list[dict[str, float]] = field(default_factory=list)
    # A folder for a long training's state. It is removed when the run ends, unless that is killed.
    unfinished: Path | None = None
    earlier_seconds: float = 0.0  # of the training that was taken up from there
    # The labels of dev's parts, and how many parts each document has.
    _dev_parts: tuple[Labels, Rows] | None = field(default=None, init=False)
    _fits: int = field(default=1, init=False)
    _fitted: int = field(default=0, init=False)

    def fit(self, model: Model, train: Labelled, dev: Labelled) -> Predictor:
        """Train a model on documents that may be in parts. Wrappers train their base with it."""
        if model.whole_documents:
            return model.fit(train, dev, self)
        (parts, _), (dev_parts, counts) = train.spread(), dev.spread()
        self._dev_parts = (dev_parts.labels, counts) if dev.in_parts else None
        if train.in_parts:
            self.note(train_parts=len(parts))
        return ByParts(model.fit(parts, dev_parts, self))

    def load(self, model: Model, state: State, folder: Path) -> Predictor:
        """What `fit` gave, from its saved state."""
        predictor = model.load(state, folder, self)
        return predictor if model.whole_documents else ByParts(predictor)

    def out_of_fold(
        self, model: Model, train: Labelled, dev: Labelled, folds: int
    ) -> tuple[Scores, Labels]:
        """Each training document's scores and prediction, from a model that did not see it.

        A document keeps its own label if no other text is left to learn from.
        """
        fold_of = Dealer(self.task, train).deal(np.arange(len(train)), folds, f"inner {self.seed}")
        scores, predicted = self.task.certain(train.labels), train.labels.copy()
        used = np.unique(fold_of).tolist() if fold_of.min() < fold_of.max() else []
        self._fits += len(used)
        # The records are those of the model that is kept, and its texts are charged once.
        kept = dict(self.details), list(self.curve), self.shared_seconds
        for fold in used:
            held, others = np.flatnonzero(fold_of == fold), np.flatnonzero(fold_of != fold)
            predictor = self.fit(model, train.take(others), dev)
            scores[held] = self.task.scores_of(predictor, train.take(held).unlabelled())
            rule = self.tune(dev.labels, self.task.scores_of(predictor, dev.unlabelled()))
            predicted[held] = self.task.decide(scores[held], rule)
            self._fitted += 1
        self.details, self.curve, self.shared_seconds = kept
        return scores, predicted

    def progress(self, share: float) -> None:
        super().progress((self._fitted + share) / self._fits)

    def score(self, gold: Labels, scores: Scores) -> float:
        """The dataset's own metric, for selecting on dev. It counts documents, not their parts."""
        if self._dev_parts and np.array_equal(gold, self._dev_parts[0]):
            counts = self._dev_parts[1]
            gold, scores = gold[counts.cumsum() - 1], mean_of_parts(scores, counts)
        predicted = self.task.decide(scores, self.tune(gold, scores))
        return self._measure(self.task.tally(gold, predicted))

    @property
    def direction(self) -> int:
        """1 if a higher `score` is better, and -1 if a lower one is."""
        return direction(self.metric)

    def tune(self, gold: Labels, scores: Scores) -> Rule:
        """The rule by which `task.decide` does best on dev."""
        return self.task.tune(self.rule, gold, scores, lambda t: self.direction * self._measure(t))

    def _measure(self, tally: Tally) -> float:
        return float(OVERALL[self.metric](tally))
