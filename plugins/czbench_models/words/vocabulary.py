"""Texts as numbers of words."""

import itertools
import re
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Self

from czbench import ModelContext, tokenize

_WITHIN_A_NUMBER = re.compile(r"(?<=\d)[.,:](?=\d)")


class Vocabulary:
    """Train's commonest words, from 1. Other words are left out, so that they take no room."""

    def __init__(self, words: Sequence[str], context: ModelContext) -> None:
        self._context = context
        self._numbers = {word: at for at, word in enumerate(words, 1)}

    @classmethod
    def of(cls, texts: Sequence[str], size: int, context: ModelContext) -> Self:
        counts = Counter(itertools.chain.from_iterable(_split(texts, context)))
        return cls([word for word, _ in counts.most_common(size)], context)

    def save(self) -> list[str]:
        return list(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers) + 1

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """A text with no known word becomes 0."""
        split = _split(texts, self._context)
        return [[*filter(None, map(self._numbers.get, text))] or [0] for text in split]


def _split(texts: Sequence[str], context: ModelContext) -> list[list[str]]:
    return context.remembered(Vocabulary, lambda new: map(words_of, new), texts)


def words_of(text: str) -> list[str]:
    """In lower case, with every number as one and the same word."""
    tokens = tokenize(_WITHIN_A_NUMBER.sub("", text))
    plain = ("0" if token.isdecimal() else token.lower() for token in tokens)
    return list(map(sys.intern, plain))
