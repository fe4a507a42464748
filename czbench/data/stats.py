"""What a corpus is like."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from czbench.data.corpus import Corpus
from czbench.data.split import Splitter, text_digests

_LETTER, _MARKED = re.compile(r"[^\W\d_]"), re.compile("(?i)[áäčďéěíĺľňóôŕřšťúůýž]")


@dataclass(frozen=True)
class CorpusStats:
    dataset: str
    task: str
    status: str
    fingerprint: str
    documents: int
    skipped: dict[str, int]
    classes: dict[str, int]
    label_counts: dict[int, int]  # documents by their number of labels
    words: dict[str, int]  # per text: least, median, most
    blank: int  # texts with no words
    without_diacritics: float  # the share of the texts with letters that have none
    repeats: int  # documents whose text an earlier one has
    conflicts: int  # texts that occur with different labels
    folds: int
    first_fold: dict[str, int]
    overlap: int
    notice: str | None


def measure(spec: str, corpus: Corpus) -> CorpusStats:
    documents, task = corpus.documents, corpus.task
    labels_of = defaultdict(set)
    for key, label in zip(text_digests(documents.texts), task.store(documents.labels), strict=True):
        labels_of[key].add(repr(label))
    words = [len(text.split()) for text in documents.texts]
    counts = task.tally(documents.labels, documents.labels).gold
    sizes = task.tally_each(documents.labels, documents.labels).gold.sum(axis=1).tolist()
    splitter = Splitter(corpus)
    return CorpusStats(
        dataset=spec,
        task=task.name,
        status=corpus.status,
        fingerprint=corpus.fingerprint,
        documents=len(documents),
        skipped=dict(corpus.skipped),
        classes=dict(zip(task.classes, map(int, counts), strict=True)),
        label_counts=dict(sorted(Counter(sizes).items())),
        words={"least": min(words), "median": int(np.median(words)), "most": max(words)},
        blank=words.count(0),
        without_diacritics=_without_diacritics(documents.texts),
        repeats=len(documents) - len(labels_of),
        conflicts=sum(len(labels) > 1 for labels in labels_of.values()),
        folds=corpus.folds,
        first_fold=dict(zip(("train", "dev", "test"), map(len, splitter.rows(0)), strict=True)),
        overlap=splitter.overlap(0),
        notice=corpus.notice,
    )


def _without_diacritics(texts: Iterable[str]) -> float:
    bare = [not _MARKED.search(text) for text in texts if _LETTER.search(text)]
    return sum(bare) / max(1, len(bare))
