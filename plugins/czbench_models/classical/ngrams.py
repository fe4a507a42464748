"""Counting n-grams once per text, with array operations instead of a string per n-gram."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from czbench import strip_diacritics, tokenize

Keys = NDArray[np.uint64]
_CHARACTERS_PER_CHUNK = 1_000_000
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Ngrams:
    unit: str  # "word" or "char"
    longest: int
    lowercase: bool
    diacritics: bool


class NgramCounts:
    """Counts for every text added so far.

    An n-gram is known by a 64-bit hash, and columns are in the order of these keys. So a run's
    features, down to the order of their sums, do not depend on which texts came before it.
    """

    def __init__(self, ngrams: Ngrams) -> None:
        self._ngrams = ngrams
        self._rows: dict[str, int] = {}
        self.keys: Keys = np.empty(0, dtype=np.uint64)
        self._counts = sparse.csr_array((0, 0), dtype=np.float32)

    def of(self, texts: Sequence[str]) -> sparse.csr_array:
        return self._counts[[self._rows[text] for text in texts]]

    def add(self, texts: Sequence[str]) -> None:
        blocks = [(self.keys, self._counts), *map(self._count, _chunks(texts))]
        self.keys = _distinct(np.concatenate([keys for keys, _ in blocks]))
        widened = []
        for keys, counts in blocks:
            columns = np.searchsorted(self.keys, keys).astype(np.int32)[counts.indices]
            shape = counts.shape[0], len(self.keys)
            widened.append(sparse.csr_array((counts.data, columns, counts.indptr), shape))
        self._counts = sparse.vstack(widened, format="csr")
        self._rows.update({text: row for row, text in enumerate(texts, len(self._rows))})

    def _count(self, texts: Sequence[str]) -> tuple[Keys, sparse.csr_array]:
        if self._ngrams.lowercase:
            texts = [text.lower() for text in texts]
        if not self._ngrams.diacritics:
            texts = [strip_diacritics(text) for text in texts]
        units, lengths = (_words if self._ngrams.unit == "word" else _characters)(texts)
        owners = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
        found, rows = [], []
        hashes = np.ones(len(units), dtype=np.uint64)
        for size in range(1, self._ngrams.longest + 1):
            last = units[size - 1 :]
            hashes = (hashes[: len(last)] * _MULTIPLIER + last) * _MULTIPLIER
            hashes ^= hashes >> np.uint64(32)
            within_one_text = owners[: len(last)] == owners[size - 1 :]
            found.append(hashes[within_one_text])
            rows.append(owners[: len(last)][within_one_text])
        keys, columns = np.unique(np.concatenate(found), return_inverse=True)
        cells = np.concatenate(rows), columns.astype(np.int32)
        ones = np.ones(len(columns), dtype=np.float32)
        # Going through columns leaves each row sorted, with no sort.
        by_column = sparse.coo_array((ones, cells), (len(texts), len(keys))).tocsc()
        return keys, by_column.tocsr()


def _distinct(keys: Keys) -> Keys:
    keys = np.sort(keys)  # many times faster than np.unique's hash table on such keys
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def _chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text)
        if size >= _CHARACTERS_PER_CHUNK or stop == len(texts):
            yield texts[start:stop]
            start, size = stop, 0


def _characters(texts: Sequence[str]) -> tuple[Keys, list[int]]:
    spaced = [" ".join(["", *text.split(), ""]) for text in texts]
    points = np.frombuffer("".join(spaced).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    return points.astype(np.uint64), [len(text) for text in spaced]


def _words(texts: Sequence[str]) -> tuple[Keys, list[int]]:
    tokenized = [tokenize(text) for text in texts]
    tokens = [token for text in tokenized for token in text]
    digests = {
        token: hashlib.blake2b(token.encode("utf-8", "surrogatepass"), digest_size=8).digest()
        for token in set(tokens)
    }
    keys = np.frombuffer(b"".join(map(digests.__getitem__, tokens)), dtype="<u8")
    return keys, [len(text) for text in tokenized]
