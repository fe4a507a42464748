"""The `keywords` model's options."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from czbench import KeywordOptions, Predictor
from czbench_models.labelling import Classifier

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Documents, Labelled, ModelContext, State, Task


class KeywordMatching(KeywordOptions, Classifier):
    """The class whose keywords a text has most of, in the manner of Hlídač státu's classifier."""

    name = "keywords"

    def check(self, task: Task, documents: Documents) -> None:
        super().check(task, documents)
        self.read_keywords(task.classes)

    def warm_up(self) -> None:
        import_module("czbench_models.matching.matcher")

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        from czbench_models.matching.matcher import Matcher

        keywords = self.read_keywords(context.task.classes) or self.learn_keywords(train, context)
        context.note(keywords=len(keywords))
        shares = context.task.indicators(train.labels).mean(axis=0)
        return Matcher(keywords, self.analyser(), shares, context)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        from czbench import Keywords
        from czbench_models.matching.matcher import Matcher

        return Matcher(Keywords(**state["lists"]), self.analyser(), state["shares"], context)
