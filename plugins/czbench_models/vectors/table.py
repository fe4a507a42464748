"""Vectors, to look words up in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from czbench_models.vectors.options import gensim_version
from czbench_models.vectors.spelling import is_word

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Vectors:
    words: Sequence[str]
    matrix: Matrix
    # fastText's rows for hashed character n-grams, and their least and greatest length.
    ngrams: Matrix | None = None
    ngram_sizes: Sequence[int] = ()
    # Ready-made vectors may be in lower case, whatever the task is.
    tries_lower_case: bool = False

    @classmethod
    def of_gensim(cls, keyed: Any) -> Self:
        if not getattr(keyed, "bucket", 0):
            return cls(list(keyed.index_to_key), keyed.vectors)
        sizes = keyed.min_n, keyed.max_n
        return cls(list(keyed.index_to_key), keyed.vectors, keyed.vectors_ngrams, sizes)

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Of a word that stands twice, the first."""
        return {word: row for row, word in reversed(list(enumerate(self.words)))}

    def row(self, word: str) -> int | None:
        row = self._rows.get(word)
        return self._rows.get(word.lower()) if row is None and self.tries_lower_case else row

    def get(self, word: str) -> Matrix | None:
        if (row := self.row(word)) is not None:
            return np.asarray(self.matrix[row])
        if self.ngrams is None or not is_word(word):
            return None
        hashes = self._hashes(word, *self.ngram_sizes, len(self.ngrams))
        return np.asarray(self.ngrams[hashes].mean(axis=0)) if hashes else None

    @cached_property
    def _hashes(self) -> Any:
        gensim_version()
        from gensim.models.fasttext import ft_ngram_hashes

        return ft_ngram_hashes
