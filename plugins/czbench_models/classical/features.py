"""TF-IDF features from shared counts. The vocabulary and IDF come from train alone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from czbench import Labelled, ModelContext, State
from czbench_models.classical.ngrams import Keys, NgramCounts, Ngrams
from czbench_models.classical.plugins import NgramModel
from czbench_models.classical.selection import usefulness

_BLOCK = 10_000


class TfIdf:
    """Sublinear term frequency, smoothed IDF and unit length, as scikit-learn defines them."""

    def __init__(self, ngrams: Ngrams, context: ModelContext) -> None:
        self._ngrams, self._context = ngrams, context
        self._keys: Keys = np.empty(0, dtype=np.uint64)
        self._idf = np.empty(0)

    def fit(self, texts: Sequence[str], min_df: int) -> sparse.csr_array:
        """Returns the counts, for `weigh`."""
        keys, counts = self._count(texts)
        frequency = np.bincount(counts.indices, minlength=len(keys))
        self._keys, self._idf = keys, np.log((1 + len(texts)) / (1 + frequency)) + 1
        return self.narrow(counts, frequency >= min_df)

    def save(self) -> State:
        return {"keys": self._keys, "idf": self._idf}

    def load(self, state: State) -> None:
        self._keys, self._idf = state["keys"], state["idf"]

    def narrow(self, counts: sparse.csr_array, kept: NDArray[np.bool_]) -> sparse.csr_array:
        self._keys, self._idf = self._keys[kept], self._idf[kept]
        return counts[:, np.flatnonzero(kept)]

    def transform(self, texts: Sequence[str]) -> sparse.csr_array:
        keys, counts = self._count(texts)
        columns = np.searchsorted(keys, self._keys)
        # An n-gram that the counts lack, as they can in a fresh cache, takes a spare empty column.
        columns[np.append(keys, np.uint64(0))[columns] != self._keys] = len(keys)
        counts.resize(len(texts), len(keys) + 1)
        return self.weigh(counts[:, columns])

    def _count(self, texts: Sequence[str]) -> tuple[Keys, sparse.csr_array]:
        shared = self._context.shared(self._ngrams, partial(NgramCounts, self._ngrams), texts)
        return shared.keys, shared.of(texts)

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        values = (1 + np.log(counts.data.astype(np.float64))) * self._idf[counts.indices]
        sizes = np.diff(counts.indptr)
        filled = sizes > 0
        norms = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][filled]))
        values /= np.repeat(norms, sizes[filled])
        # liblinear takes only 32-bit indices.
        structure = counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
        return sparse.csr_array((values, *structure), counts.shape)


class Features:
    """Word and character n-grams side by side."""

    def __init__(self, options: NgramModel, context: ModelContext) -> None:
        self._options, self._reading, self._context = options, options.reading(), context
        words = Ngrams("word", options.word_ngrams, options.lowercase, diacritics=True)
        letters = Ngrams("char", options.char_ngrams, options.lowercase, options.char_diacritics)
        self._parts = [TfIdf(ngrams, context) for ngrams in (words, letters) if ngrams.longest]

    def fit_transform(self, train: Labelled) -> sparse.csr_array:
        texts = self._reading.apply(train.texts, self._context)
        counts = [part.fit(texts, self._options.min_df) for part in self._parts]
        if method := self._options.select:
            labels = self._context.task.indicators(train.labels)
            scores = [usefulness(method, block, labels) for block in counts]
            places = np.argsort(-np.concatenate(scores), kind="stable").argsort()
            kept = np.split(places < self._options.features, [len(scores[0])])
            counts = list(map(TfIdf.narrow, self._parts, counts, kept))
        # In blocks, whose temporary arrays stay in the CPU's cache however large the corpus.
        blocks = [
            sparse.hstack(
                list(map(TfIdf.weigh, self._parts, (c[at : at + _BLOCK] for c in counts))), "csr"
            )
            for at in range(0, len(train), _BLOCK)
        ]
        del counts
        return sparse.vstack(blocks, "csr")

    def transform(self, texts: Sequence[str]) -> sparse.csr_array:
        texts = self._reading.apply(texts, self._context)
        return sparse.hstack([part.transform(texts) for part in self._parts], "csr")

    def save(self, folder: Path) -> State:
        return {"parts": [part.save() for part in self._parts]}

    def load(self, state: State) -> Self:
        for part, own in zip(self._parts, state["parts"], strict=True):
            part.load(own)
        return self
