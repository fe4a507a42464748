"""A trained model, with all that the runs which test it have in common."""

import time
from dataclasses import asdict

from czbench.data.documents import Documents, Scores, Split
from czbench.execute.context import ModelContext
from czbench.plugins.contracts import Model
from czbench.score.evaluation import evaluate
from czbench.store.records import Detail


class Trained:
    def __init__(self, model: Model, split: Split, context: ModelContext) -> None:
        self.context, dev = context, split.dev
        start = self._clock()
        self.predictor = context.fit(model, split.train, dev)
        self.fit_seconds = self._clock() - start + context.earlier_seconds
        scores = self._scores(dev.unlabelled())
        self.rule = context.tune(dev.labels, scores)
        context.note(**{name: one for name, one in asdict(self.rule).items() if one is not None})
        self.dev = evaluate(context.task, dev.ids, dev.labels, scores, self.rule)
        self.peak_memory_mb = 0.0
        self._before_test = dict(context.details), context.shared_seconds

    def test(self, documents: Documents) -> tuple[Scores, float, dict[str, Detail]]:
        """The scores, their seconds and the model's notes, as if this were its only test."""
        details, self.context.shared_seconds = self._before_test
        self.context.details = dict(details)
        start = self._clock()
        return self._scores(documents), self._clock() - start, self.context.details

    def _clock(self) -> float:
        """It stands still during shared work."""
        return time.perf_counter() - self.context.shared_spent

    def _scores(self, documents: Documents) -> Scores:
        return self.context.task.scores_of(self.predictor, documents)
