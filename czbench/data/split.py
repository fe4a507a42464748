"""Folds and dev sets. They depend on the corpus alone, never on a seed or a library's version."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from czbench.data.corpus import Corpus
from czbench.data.documents import Rows, Split
from czbench.errors import InputError

_DEV_PARTS = 10


def text_key(text: str) -> str:
    """Texts count as identical when they differ only in case and spacing."""
    return " ".join(text.casefold().split())


class Splitter:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._strata = corpus.task.strata(corpus.documents.labels).tolist()
        self._keys = [text_key(text) for text in corpus.documents.texts]
        self._parts = np.array([part or "train" for part in corpus.parts])
        self._given = corpus.given_split
        self._units = _units(self._keys, corpus.groups)
        self._rows: dict[int, tuple[Rows, Rows, Rows]] = {}
        if self._given:
            self._fold = np.where(self._parts == "test", 0, -1)
        else:
            self._fold = self._deal(np.arange(len(self._keys)), corpus.folds, "folds")

    def split(self, fold: int) -> Split:
        train, dev, test = map(self._corpus.documents.take, self.rows(fold))
        return Split(train, dev, test.unlabelled())

    def rows(self, fold: int) -> tuple[Rows, Rows, Rows]:
        """The train, dev and test rows of a fold."""
        if fold not in self._rows:
            test, rest = np.flatnonzero(self._fold == fold), np.flatnonzero(self._fold != fold)
            if self._given and "dev" in self._parts:
                in_dev = self._parts[rest] == "dev"
            else:
                in_dev = self._deal(rest, _DEV_PARTS, f"dev {fold}") == 0
            rows = rest[~in_dev], rest[in_dev], test
            if not all(map(len, rows)):
                raise InputError(
                    f"{len(set(self._units))} distinct texts are too few to give fold {fold} "
                    "of the corpus a train, a dev and a test part."
                )
            self._rows[fold] = rows
        return self._rows[fold]

    def overlap(self, fold: int) -> int:
        """How many test texts are also in train or dev. Only a given split can have any."""
        if not self._given:
            return 0
        train, dev, test = self.rows(fold)
        seen = {self._keys[row] for row in (*train, *dev)}
        return sum(self._keys[row] in seen for row in test)

    def _deal(self, rows: Rows, hands: int, salt: str) -> Rows:
        """Deal whole units, largest first, each to the hand with the fewest of its stratum."""
        members: dict[str, list[int]] = defaultdict(list)
        for row in rows.tolist():
            members[self._units[row]].append(row)
        by_stratum = defaultdict(list)
        for unit, together in members.items():
            stratum = self._strata[together[0]]
            if len(together) > 1:
                counts = Counter(self._strata[row] for row in together)
                stratum = max(sorted(counts), key=counts.__getitem__)
            shuffle = hashlib.sha256(f"{salt}\n{unit}".encode(errors="replace")).digest()
            by_stratum[stratum].append((-len(together), shuffle, together))

        dealt = [0] * len(self._units)
        totals = [0] * hands
        for stratum in sorted(by_stratum):
            heap = sorted((0, total, hand) for hand, total in enumerate(totals))
            for _, _, together in sorted(by_stratum[stratum]):
                held, _, hand = heap[0]
                totals[hand] += len(together)
                heapq.heapreplace(heap, (held + len(together), totals[hand], hand))
                for row in together:
                    dealt[row] = hand
        return np.array(dealt)[rows]


def _units(keys: Sequence[str], groups: Sequence[str | None]) -> Sequence[str]:
    """Name each row's unit: the rows that are tied to it by an identical text or a group."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while key in parents:
            parents[key] = parents.get(parents[key], parents[key])
            key = parents[key]
        return key

    first: dict[str, str] = {}
    for key, group in zip(keys, groups, strict=True):
        if group is not None:
            low, high = sorted((root(key), root(first.setdefault(group, key))))
            if low != high:
                parents[high] = low
    return [root(key) for key in keys] if parents else keys


def make_split(corpus: Corpus, fold: int = 0) -> Split:
    """The train, dev and test documents that czbench uses for `fold`."""
    if not 0 <= fold < corpus.folds:
        raise InputError(f"There is no fold {fold}: they run from 0 to {corpus.folds - 1}.")
    return Splitter(corpus).split(fold)
