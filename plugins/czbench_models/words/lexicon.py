"""The embedding layer of networks that may read word vectors."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from czbench import ModelContext, State
from czbench_models.training.embeddings import adds_rows
from czbench_models.vectors.cache import vectors_for
from czbench_models.vectors.options import VectorOptions
from czbench_models.vectors.spelling import is_word
from czbench_models.vectors.table import Matrix, Vectors
from czbench_models.words.whitening import Whitening

PADDING, UNKNOWN = 0, 1
# The root mean square of a vector's values.
_SCALE = 0.5
# A word seen n times is hidden with the chance 1 / (1 + n / this), to train the unknown word.
# One that has a vector is hidden less often.
_HIDING, _LEAST_HIDING = 0.5, 0.02


class Lexicon(nn.Module):
    """Words have rows of their own, which are trained, or rows fetched from the vectors."""

    fetched: Tensor
    hidden: Tensor

    def __init__(
        self,
        options: VectorOptions,
        own: Sequence[str],
        vectors: Vectors | None,
        context: ModelContext,
    ) -> None:
        super().__init__()
        self.spelling, self._vectors, self._context = options.spelling(), vectors, context
        self.width = vectors.matrix.shape[1] if vectors else options.dimensions
        self._whiten = Whitening.of(vectors.matrix) if vectors else None
        self._own = {word: number for number, word in enumerate(own, 2)}
        self._numbers = dict(self._own)
        self.rows = nn.Parameter(_SCALE * torch.randn(len(own) + 2, self.width))
        self.rows.data[[PADDING, UNKNOWN]] = 0
        self.register_buffer("fetched", torch.zeros(1, self.width), persistent=False)
        self.register_buffer(
            "hidden", torch.full((len(self.rows) + 1,), _LEAST_HIDING), persistent=False
        )

    @classmethod
    def of(cls, options: VectorOptions, texts: Sequence[str], context: ModelContext) -> Self:
        vectors = None if options.vectors == "none" else vectors_for(options, texts, context)
        counts = Counter(itertools.chain(*options.spelling().of_task(texts, context)))
        del counts[""]
        # Vectors are trained without punctuation, so that is always learned.
        learned = not vectors or options.train_vectors
        own = [word for word, _ in counts.most_common() if learned or not is_word(word)]
        torch.manual_seed(context.seed)
        lexicon = cls(options, own, vectors, context)
        lexicon.hidden[PADDING] = 0
        for word, number in lexicon._own.items():
            if (vector := lexicon._vector(word)) is not None:
                lexicon.rows.data[number] = torch.from_numpy(vector)
            else:
                lexicon.hidden[number] = 1 / (1 + counts[word] / _HIDING)
        return lexicon

    @classmethod
    def load(cls, options: VectorOptions, state: State, context: ModelContext) -> Self:
        vectors = Vectors(**state["vectors"]) if state["vectors"] else None
        return cls(options, state["own"], vectors, context)

    def save(self) -> State:
        """With all the vectors, since new texts have new words."""
        vectors = self._vectors and {
            f.name: getattr(self._vectors, f.name) for f in fields(Vectors)
        }
        return {"own": list(self._own), "vectors": vectors}

    def _vector(self, word: str) -> Matrix | None:
        if not word or not self._vectors or (vector := self._vectors.get(word)) is None:
            return None
        assert self._whiten
        return self._whiten(vector) * np.float32(_SCALE)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        sentences = self.spelling.of_task(texts, self._context)
        if not self._context.remembers:
            self._numbers, self.fetched = dict(self._own), self.fetched[:1]
        counts = Counter(itertools.chain(*sentences))
        found = {word: self._vector(word) for word in counts if word not in self._numbers}
        if new := {word: vector for word, vector in found.items() if vector is not None}:
            self._numbers.update(zip(new, itertools.count(len(self.rows) + len(self.fetched))))
            added = torch.from_numpy(np.stack(list(new.values()))).to(self.fetched.device)
            self.fetched = torch.cat([self.fetched, added])
        # Test is encoded last, so its count is the one that stays.
        self._context.note(unknown_words=sum(n for w, n in counts.items() if self._is_unknown(w)))
        return [[self._numbers.get(word, UNKNOWN) for word in words] for words in sentences]

    def _is_unknown(self, word: str) -> bool:
        """Also where fastText makes a vector up from its pieces."""
        listed = self._vectors.row(word) is not None if self._vectors else word in self._own
        return not word or (is_word(word) and not listed)

    def forward(self, ids: Tensor) -> Tensor:
        size = len(self.rows)
        if self.training:
            hide = torch.rand(ids.shape, device=ids.device) < self.hidden[ids.clamp(max=size)]
            ids = ids.masked_fill(hide, UNKNOWN)
        own = functional.embedding(
            ids.where(ids < size, PADDING), self.rows, PADDING, sparse=adds_rows(self.rows)
        )
        return own + self.fetched[(ids - size).clamp(min=0)]
