"""A tag per token. A document is a sentence, with white space between its tokens.

Labels are object arrays of tuples of tag numbers: 0 is O, and class k has B at 2k + 1 and I at
2k + 2. Scores are object arrays of (token, tag) matrices. The classes are the entity types.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from czbench.data.documents import Documents, Labelled, Labels, Rows, Scores
from czbench.data.tasks.base import Tally, Task, rarest_classes
from czbench.errors import InputError
from czbench.plugins.contracts import Predictor, Rule
from czbench.text.tokens import nfc, tokenize

TAG = re.compile(r"(?i)O|([BIESLU])[-_]([^\s|]+)")
# Where nothing else says that a value is a tag, "e-mail" must not pass for one.
CLEAR_TAG = re.compile(r"O|[BIESLU]-\S+")
Tags = tuple[int, ...]
Entity = tuple[int, int, int]  # its first token, the token after it, and its class


@lru_cache(maxsize=200_000)
def entities(tags: Tags) -> tuple[Entity, ...]:
    """As conlleval reads them: an I that continues no entity of its type starts one."""
    found: list[Entity] = []
    for at, tag in enumerate(tags):
        kind, inside = divmod(tag - 1, 2)
        if tag and inside and found and found[-1][1:] == (at, kind):
            found[-1] = found[-1][0], at + 1, kind
        elif tag:
            found.append((at, at + 1, kind))
    return tuple(found)


def _tags(found: Iterable[Entity], length: int) -> Tags:
    tags = [0] * length
    for start, stop, kind in found:
        tags[start:stop] = [2 * kind + 1] + [2 * kind + 2] * (stop - start - 1)
    return tuple(tags)


def _well_formed(tags: Tags) -> Tags:
    return _tags(entities(tags), len(tags))


def one_token(token: str) -> str:
    """White space inside a token would split it, so it becomes an underscore."""
    return "_".join(token.split())


def _objects(items: Iterable[Any]) -> NDArray[Any]:
    return np.fromiter(items, dtype=object)


def _parsed(tag: Any) -> tuple[str, str]:
    if not (match := TAG.fullmatch(str(tag))):
        raise InputError(f"'{tag}' is not a tag such as O, B-PER or I-PER.")
    return (match[1].upper(), nfc(match[2])) if match[1] else ("O", "")


class Tagging(Task):
    name = "tagging"
    metrics = ("micro-f1", "micro-precision", "micro-recall", "macro-f1")
    headline = metrics[:3]
    usual_metric = "micro-f1"
    per_class = ("precision", "recall", "f1")
    fewest_classes = 1
    counted = "Entities"
    scoring = (
        "An entity is right if its type and both ends are. As in conlleval, an I- tag that "
        "continues no entity of its type starts one."
    )

    @classmethod
    def from_labels(
        cls, labels: Sequence[Any], classes: Sequence[str] | None = None
    ) -> tuple[Self, Labels]:
        """BIO, IOB1, BIOES and BILOU all become well-formed BIO."""
        parsed = {tag: _parsed(tag) for tags in labels for tag in cls._listed(tags)}
        task = cls.with_classes({kind for _, kind in parsed.values() if kind}, classes)

        def numbers(tags: Sequence[Any]) -> Iterable[int]:
            before = "O"
            for mark, kind in map(parsed.__getitem__, tags):
                inside = mark in "IEL" and before in "BI"
                yield 2 * task._number(kind) + 1 + inside if kind else 0
                before = mark

        return task, _objects(_well_formed(tuple(numbers(tags))) for tags in labels)

    @staticmethod
    def _listed(label: Any) -> Iterable[Any]:
        if isinstance(label, str) or not isinstance(label, Sequence):
            raise InputError(f"In tagged data a label is a list of tags, and {label!r} is not.")
        return label

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return "O", *(f"{mark}-{name}" for name in self.classes for mark in "BI")

    def store(self, labels: Labels) -> list[Any]:
        return list(map(list, labels))

    def restore(self, stored: Sequence[Any]) -> Labels:
        if any(not 0 <= tag < len(self.columns) for tags in stored for tag in tags):
            raise ValueError("there is no such tag")
        return _objects(map(tuple, stored))

    def named(self, labels: Labels) -> list[Any]:
        return [[self.columns[tag] for tag in tags] for tags in labels]

    def as_document(self, text: str) -> str:
        return " ".join(tokenize(text))

    def remarks(self, text: str, label: Any) -> dict[str, Any]:
        tokens, found = text.split(), entities(tuple(map(self.columns.index, label)))
        written = [f"{self.classes[kind]}: {' '.join(tokens[a:b])}" for a, b, kind in found]
        return {"tokens": tokens, "entities": written}

    def of_one_class(self, classes: Sequence[int], texts: Sequence[str]) -> Labels:
        sizes = (len(text.split()) for text in texts)
        pairs = zip(classes, sizes, strict=True)
        return _objects(_tags([(0, size, kind)] * bool(size), size) for kind, size in pairs)

    def check_labels(self, documents: Labelled) -> None:
        for at, text, tags in zip(documents.ids, documents.texts, documents.labels, strict=True):
            if len(text.split()) != len(tags):
                raise ValueError(
                    f"sentence {at + 1} has {len(text.split())} tokens and {len(tags)} tags"
                )
            if _well_formed(tags) != tags:
                raise ValueError(f"sentence {at + 1} has an I- tag that continues no entity")

    def check_texts(self, before: Documents, after: Documents) -> None:
        pairs = zip(before.texts, after.texts, strict=True)
        if after.in_parts or any(len(old.split()) != len(new.split()) for old, new in pairs):
            raise ValueError("a test sentence no longer has a token for each of its tags")

    def _counts(self, found: Sequence[Iterable[Entity]]) -> NDArray[np.intp]:
        cells = [at * len(self.classes) + one[2] for at, own in enumerate(found) for one in own]
        shape = len(found), len(self.classes)
        return np.bincount(np.array(cells, np.intp), minlength=shape[0] * shape[1]).reshape(shape)

    def indicators(self, labels: Labels) -> NDArray[np.bool_]:
        return self._counts(list(map(entities, labels))) > 0

    def differs(self, one: Labels, other: Labels) -> NDArray[np.bool_]:
        pairs = zip(one, other, strict=True)
        return np.array([entities(first) != entities(second) for first, second in pairs], bool)

    def strata(self, labels: Labels) -> Rows:
        return rarest_classes(self.indicators(labels))

    def corrupt(
        self, labels: Labels, random: np.random.RandomState, partners: Sequence[int] | None = None
    ) -> Labels:
        """One entity changes its type, or goes if there is no other. With none, one appears."""
        count = len(self.classes)

        def wrong(tags: Tags, draws: Sequence[float]) -> Tags:
            found = list(entities(tags))
            if able := [one for one in found if not partners or partners[one[2]] != one[2]]:
                found.remove(chosen := able[int(draws[0] * len(able))])
                start, stop, kind = chosen
                other = (kind + 1 + int(draws[1] * (count - 1))) % count
                found += [(start, stop, partners[kind] if partners else other)] * (count > 1)
            elif tags and not partners:
                found = [(start := int(draws[0] * len(tags)), start + 1, int(draws[1] * count))]
            return _tags(found, len(tags))

        return _objects(map(wrong, labels, random.random_sample((len(labels), 2))))

    def collapsed(self, gold: Labels, predicted: Labels) -> bool:
        return any(map(any, gold)) and not any(map(any, predicted))

    def tally_each(self, gold: Labels, predicted: Labels) -> Tally:
        if list(map(len, gold)) != list(map(len, predicted)):
            raise ValueError("every token needs exactly one tag")
        has, given = list(map(entities, gold)), list(map(entities, predicted))
        hits = [set(one) & set(other) for one, other in zip(has, given, strict=True)]
        counts: list[Any] = [self._counts(hits), self._counts(given), self._counts(has)]
        counts += [~self.differs(gold, predicted), np.ones(len(gold))]
        return Tally(*counts)

    def outcomes(self, gold: Labels, predicted: Labels) -> Rows:
        counts = np.column_stack(list(vars(self.tally_each(gold, predicted)).values()))
        return np.unique(counts, axis=0, return_inverse=True)[1].ravel()

    def confusion(self, gold: Labels, predicted: Labels) -> NDArray[np.intp]:
        """Of the entities whose ends were both found."""
        counts = np.zeros((len(self.classes),) * 2, dtype=np.intp)
        for has, given in zip(map(entities, gold), map(entities, predicted), strict=True):
            kinds = {one[:2]: one[2] for one in given}
            for one in has:
                if one[:2] in kinds:
                    counts[one[2], kinds[one[:2]]] += 1
        return counts

    def scores_of(self, predictor: Predictor, documents: Documents) -> Scores:
        if len(scores := predictor.scores(documents)) != len(documents):
            raise ValueError(f"the model scored {len(scores)} of {len(documents)} sentences")
        shapes = ((len(text.split()), len(self.columns)) for text in documents.texts)
        return _objects(
            self._checked(one if len(one) else np.empty((0, shape[1])), shape)
            for one, shape in zip(scores, shapes, strict=True)
        )

    def decide(self, scores: Scores, rule: Rule) -> Labels:
        return _objects(_well_formed(tuple(one.argmax(axis=1).tolist())) for one in scores)

    def certain(self, labels: Labels) -> Scores:
        return _objects(np.eye(len(self.columns))[list(tags)] for tags in labels)

    def flat(self, scores: Scores) -> Scores:
        return np.concatenate(list(scores))

    def unflat(self, scores: Scores, labels: Labels) -> Scores:
        return _objects(np.split(scores, np.cumsum(list(map(len, labels)))[:-1]))

    def by_class(self, scores: Scores) -> Scores:
        return np.array([(one[:, 1::2] + one[:, 2::2]).sum(axis=0) for one in scores])

    def named_scores(self, scores: Scores) -> list[dict[str, Any]]:
        return [{"tags": one.max(axis=1).astype(np.float64).round(6).tolist()} for one in scores]

    def margins(self, scores: Scores, gold: Labels, predicted: Labels) -> Scores:
        """Of a wrong sentence's least sure wrong tag, and of a right one's typical tag."""

        def margin(own: Scores, has: Tags, given: Tags) -> float:
            if len(wrong := np.flatnonzero(np.not_equal(has, given))):
                return float(
                    (own[wrong, np.take(given, wrong)] - own[wrong, np.take(has, wrong)]).min()
                )
            return float(np.median(np.diff(np.sort(own)[:, -2:]))) if len(own) else np.inf

        return np.array(list(map(margin, scores, gold, predicted)))
