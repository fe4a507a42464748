"""A saved model, ready to label texts."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from czbench.data.corpus import normalised
from czbench.data.documents import Documents
from czbench.data.tasks.tagging import one_token
from czbench.errors import InputError, summary
from czbench.execute.context import Context, ModelContext
from czbench.plugins.contracts import Model, Perturbation, Rule
from czbench.plugins.registry import Registry
from czbench.reports.gold import task_of
from czbench.saved.manifest import Manifest
from czbench.saved.plugins import unpack
from czbench.saved.state import Arrays

_TEXTS_PER_BATCH, _CHARACTERS_PER_BATCH = 4096, 2_000_000
# A text or its tokens, and the other columns of its row.
Text = tuple[str | list[str], Mapping[str, Any]]
_Document = tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Prediction:
    label: Any  # a class name, a list of them, or a tag for each token
    scores: dict[str, Any]
    remarks: dict[str, Any]  # for tagging: "tokens" and "entities"


class SavedModel:
    def __init__(self, folder: Path, registry: Registry, trust_code: bool = False) -> None:
        self.about = about = Manifest.read(folder)
        self.task = task_of(about.identity.data)
        self._rule = Rule(about.threshold, about.at_least_one)
        try:
            arrays, model = Arrays(folder), about.model
            self._readers = [
                (
                    unpack(Perturbation, one.plugin, folder, registry, trust_code),
                    Context(self.task, one.seed, kept=arrays.get(one.state), remembers=False),
                )
                for one in about.readers
            ]
            plugin = unpack(Model, model.plugin, folder, registry, trust_code)
            context = ModelContext(self.task, model.seed, rule=self._rule, remembers=False)
            self.predictor = context.load(plugin, arrays.get(model.state), folder)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The model in '{folder}' is damaged ({summary(error)}).") from error

    def predict(self, texts: str | Iterable[str | list[str] | Text]) -> list[Prediction]:
        """Of texts, of lists of tokens, or of pairs of either and its fields."""
        given = [texts] if isinstance(texts, str) else texts
        return list(self.each(one if isinstance(one, tuple) else (one, {}) for one in given))

    def each(self, texts: Iterable[Text]) -> Iterator[Prediction]:
        """The same as a stream, in flat memory."""
        done = 0
        for batch in _batches(itertools.starmap(self._document, texts)):
            names = {name for _, fields in batch for name in fields}
            documents = Documents(
                np.arange(done, done := done + len(batch)),
                [text for text, _ in batch],
                {name: [fields.get(name) for _, fields in batch] for name in names},
            )
            given = documents.texts
            for step, context in self._readers:
                documents = step.read(documents, context)
            scores = self.task.scores_of(self.predictor, documents)
            labels = self.task.named(self.task.decide(scores, self._rule))
            remarks = map(self.task.remarks, given, labels)
            yield from map(Prediction, labels, self.task.named_scores(scores), remarks)

    def _document(self, given: str | list[str], fields: Mapping[str, Any]) -> _Document:
        if isinstance(given, list):
            return normalised(" ".join(one_token(token) or "_" for token in given), fields)
        text, fields = normalised(given, fields)
        return self.task.as_document(text), fields


def _batches(texts: Iterable[_Document]) -> Iterator[Sequence[_Document]]:
    batch, size = [], 0
    for one in texts:
        batch.append(one)
        if (size := size + len(one[0])) >= _CHARACTERS_PER_BATCH or len(batch) == _TEXTS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
