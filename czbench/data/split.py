"""Folds and dev sets. They depend on the corpus alone, never on a seed or a library's version."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from czbench.data.corpus import Corpus
from czbench.data.documents import Labelled, Rows, Split
from czbench.data.tasks import Task
from czbench.errors import InputError

_DEV_PARTS = 10


def text_key(text: str) -> str:
    """Texts count as identical when they differ only in case and spacing."""
    return " ".join(text.casefold().split())


def text_digests(texts: Iterable[str]) -> list[bytes]:
    """Equal for identical texts, without a second copy of the corpus in memory."""
    return [_digest(text_key(text)) for text in texts]


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


class Dealer:
    """Shares documents out by stratum. Identical texts stay together, and so does a group."""

    def __init__(self, task: Task, documents: Labelled, groups: Sequence[str | None] = ()) -> None:
        self._texts, self._strata = documents.texts, task.strata(documents.labels).tolist()
        self.keys = text_digests(documents.texts)
        self.units = _units(self.keys, groups) if groups else self.keys

    def deal(self, rows: Rows, hands: int, salt: str) -> Rows:
        """Deal whole units, largest first, each to the hand with the fewest of its stratum."""
        members: dict[bytes, list[int]] = defaultdict(list)
        for row in rows.tolist():
            members[self.units[row]].append(row)
        by_stratum = defaultdict(list)
        for together in members.values():
            stratum = self._strata[first := together[0]]
            if len(together) > 1:
                first = min(together, key=self.keys.__getitem__)
                counts = Counter(self._strata[row] for row in together)
                stratum = max(sorted(counts), key=counts.__getitem__)
            shuffle = _digest(f"{salt}\n{text_key(self._texts[first])}")
            by_stratum[stratum].append((-len(together), shuffle, together))

        dealt = [0] * len(self.units)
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


class Splitter:
    """A test or dev part that the dataset gives is kept; what it lacks is made."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        dealer = Dealer(corpus.task, corpus.documents, corpus.groups)
        self._keys, self._units, self._deal = dealer.keys, dealer.units, dealer.deal
        self._rows: dict[int, tuple[Rows, Rows, Rows]] = {}
        parts = np.array([part or "train" for part in corpus.parts])
        self._given_dev = parts == "dev"
        self._fold = np.where(parts == "test", 0, -1)
        self._all_made = bool((parts == "train").all())
        if not corpus.given_split:
            rows = np.flatnonzero(~self._given_dev)
            self._fold[rows] = self._deal(rows, corpus.folds, "folds")

    def split(self, fold: int) -> Split:
        train, dev, test = map(self._corpus.documents.take, self.rows(fold))
        return Split(train, dev, test.unlabelled())

    def whole(self) -> Split:
        """For a model to keep: no row is set aside as test, unless the dataset gives it so."""
        if self._corpus.given_split:
            return self.split(0)
        train, dev = self._cut_dev(np.arange(len(self._fold)), "dev")
        if not len(train):
            raise InputError("One distinct text is too few to give a train and a dev part.")
        take = self._corpus.documents.take
        return Split(take(train), take(dev), take(train[:0]).unlabelled())

    def _cut_dev(self, rows: Rows, salt: str) -> tuple[Rows, Rows]:
        given = self._given_dev.any()
        in_dev = self._given_dev[rows] if given else self._deal(rows, _DEV_PARTS, salt) == 0
        return rows[~in_dev], rows[in_dev]

    def check(self, fold: int) -> None:
        """Refuse a fold that cannot have all three parts. It is far quicker than making them."""
        rest = np.flatnonzero((self._fold != fold) & ~self._given_dev).tolist()
        divisible = any(self._units[row] != self._units[rest[0]] for row in rest)
        if fold not in self._fold or not (len(rest) if self._given_dev.any() else divisible):
            grouped = self._units is not self._keys
            raise InputError(
                f"{len(set(self._units))} {'groups' if grouped else 'distinct texts'} are too few "
                f"to give fold {fold} of the corpus a train, a dev and a test part."
                + " If the rows need not stay together, add :group=none."
                * grouped
            )

    def rows(self, fold: int) -> tuple[Rows, Rows, Rows]:
        """The train, dev and test rows of a fold."""
        if fold not in self._rows:
            self.check(fold)
            test, rest = np.flatnonzero(self._fold == fold), np.flatnonzero(self._fold != fold)
            self._rows[fold] = *self._cut_dev(rest, f"dev {fold}"), test
        return self._rows[fold]

    def overlap(self, fold: int) -> int:
        """How many test texts are also in train or dev. Only a given split can have any."""
        if self._all_made:
            return 0
        train, dev, test = self.rows(fold)
        seen = {self._keys[row] for row in (*train, *dev)}
        return sum(self._keys[row] in seen for row in test)


def _units(keys: Sequence[bytes], groups: Sequence[str | None]) -> Sequence[bytes]:
    """Name each row's unit: the rows that are tied to it by an identical text or a group."""
    parents: dict[bytes, bytes] = {}

    def root(key: bytes) -> bytes:
        while key in parents:
            parents[key] = parents.get(parents[key], parents[key])
            key = parents[key]
        return key

    first: dict[str, bytes] = {}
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
