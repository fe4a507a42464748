"""A linear classifier on embeddings that are computed once and kept."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from czbench import Labelled, ModelContext, Predictor, State
from czbench_models.classical.linear import fit_linear
from czbench_models.encoders.embedder import Embedder
from czbench_models.encoders.export import save_encoder
from czbench_models.encoders.frozen import Frozen
from czbench_models.encoders.loading import hardware_for, load_weights
from czbench_models.encoders.tokenizer import shared_tokenizer

# What is kept of a text, before its embedding.
_FACTS = np.dtype([("truncated", "?"), ("path", "S7")])


class Embeddings:
    def __init__(self, options: Frozen, context: ModelContext) -> None:
        self._options, self._context = options, context
        self._hardware = hardware_for(options)
        self._tokenizer = shared_tokenizer(options, context)
        self._key = options.reading, options.pooling, *self._hardware.facts().items()
        context.note(**self._hardware.facts(), max_length=self._tokenizer.max_length)

    def transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self._records(texts)["embedding"].astype(np.float64)

    def of_train(self, texts: Sequence[str]) -> NDArray[np.float64]:
        records = self._records(texts)
        self._context.note(path=records["path"][0].decode(), truncated=records["truncated"].mean())
        return records["embedding"].astype(np.float64)

    def save(self, folder: Path) -> State:
        model = load_weights(self._options)
        save_encoder(model, model.state_dict(), folder)
        return {}

    def _records(self, texts: Sequence[str]) -> NDArray[np.void]:
        kept = self._context.cached(self._key, self._compute, texts)
        return np.frombuffer(b"".join(kept), _record((len(kept[0]) - _FACTS.itemsize) // 4))

    @cached_property
    def _embedder(self) -> Embedder:
        """Loaded only if some text is new."""
        model = load_weights(self._options)
        return Embedder(model, self._tokenizer, self._options.pooling, self._hardware)

    def _compute(self, texts: Sequence[str]) -> list[bytes]:
        tokens, cut = self._tokenizer.encode(texts)
        embeddings = self._embedder.embed(tokens)
        records = np.empty(len(texts), _record(embeddings.shape[1]))
        records["truncated"], records["path"] = cut, self._embedder.path
        records["embedding"] = embeddings
        return [record.tobytes() for record in records]


def _record(width: int) -> np.dtype[np.void]:
    return np.dtype([*_FACTS.descr, ("embedding", "<f4", width)])


def fit_probe(options: Frozen, train: Labelled, context: ModelContext) -> Predictor:
    embeddings = Embeddings(options, context)
    weights = "balanced" if options.balanced else None
    classifier = LogisticRegression(C=options.c, class_weight=weights, max_iter=1000)
    pipeline = make_pipeline(StandardScaler(), classifier)
    matrix = embeddings.of_train(train.texts)
    return fit_linear(options, pipeline, matrix, embeddings, train, context)
