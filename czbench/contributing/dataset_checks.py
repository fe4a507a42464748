"""What every dataset must do."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from czbench.contributing.trial import Trial, require
from czbench.data.corpus import Corpus, load
from czbench.data.split import Splitter
from czbench.plan.planner import check_support
from czbench.plugins.contracts import Dataset

# Real corpora repeat a few texts across their given splits, and reports show that.
_OVERLAP = 0.05


class DatasetTrial(Trial[Dataset]):
    contract = Dataset
    checks = ("repeatable", "aligned", "extreme-texts", "no-leaks", "light-import")

    @cached_property
    def _corpus(self) -> Corpus:
        return load(self.plugin)

    def fingerprint(self) -> str:
        return load(self.plugin).fingerprint

    def repeatable(self) -> None:
        require(
            self._corpus.fingerprint
            == self.fingerprint()
            == self.elsewhere(DatasetTrial.fingerprint),
            "it reads other rows, or another order, the next time or in another process. Sort "
            "files and sets, and do not shuffle",
        )

    def aligned(self) -> None:
        corpus, splitter = self._corpus, Splitter(self._corpus)
        check_support([self.plugin], self.spec, corpus)
        for fold in range(corpus.folds):
            splitter.check(fold)
        train, _, test = (
            corpus.task.indicators(corpus.documents.labels[r]) for r in splitter.rows(0)
        )
        unseen = test[:, ~train.any(axis=0)].any(axis=1).mean()
        require(unseen < 0.5, f"{unseen:.0%} of the test documents have a label that train lacks")

    def extreme_texts(self) -> None:
        blank = np.mean([not text for text in self._corpus.documents.texts])
        require(blank < 0.5, f"{blank:.0%} of its texts are empty")

    def no_leaks(self) -> None:
        corpus, splitter = self._corpus, Splitter(self._corpus)
        repeated, tested = splitter.overlap(0), len(splitter.rows(0)[2])
        require(
            repeated <= _OVERLAP * tested, f"{repeated} of {tested} test texts are also in train"
        )
        parts = defaultdict(set)
        for group, part in zip(corpus.groups, corpus.parts, strict=True):
            parts[group].add(part == "test")
        shared = [group for group, found in parts.items() if group is not None and len(found) > 1]
        require(not shared, f"groups such as {shared[:1]} are in both train and test")
        labels = list(map(repr, corpus.task.store(corpus.documents.labels)))
        for name, column in corpus.documents.fields.items():
            values = list(map(repr, column))
            twin = len({*values}) == len({*labels}) == len({*zip(values, labels, strict=True)})
            require(not twin, f"the field '{name}' gives the label away")
