"""Czech text as people type it."""

from __future__ import annotations

import random
import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import czbench
from czbench import Perturbation, option
from czbench_perturbations.slips import Kind, with_typos

if TYPE_CHECKING:
    from czbench import Context, Documents, Split

_D = TypeVar("_D", bound="Documents")


class _Retyping(Perturbation):
    tasks = ("single-label", "multi-label", "tagging")
    role = "damage"

    on: Literal["test", "train", "both"] = option("test", "What changes. Dev goes with train.")

    def test_only(self) -> bool:
        return self.on == "test"

    @abstractmethod
    def retype(self, text: str, seed: str) -> str: ...

    def apply(self, split: Split, context: Context) -> Split:
        if self.on != "train":
            split = replace(split, test=self._all(split.test, context))
        if self.on != "test":
            train, dev = (self._all(part, context) for part in (split.train, split.dev))
            split = replace(split, train=train, dev=dev)
        return split

    def _all(self, documents: _D, context: Context) -> _D:
        """Fields change too, since a later step may read them."""

        def change(document: int, piece: object, value: Any) -> Any:
            seed = f"{context.seed} {document} {piece}"
            return self.retype(value, seed) if isinstance(value, str) else value

        ids, texts = documents.ids.tolist(), []
        fields = {
            name: [change(at, name, value) for at, value in zip(ids, values, strict=True)]
            for name, values in documents.fields.items()
        }
        windows = fields.get("windows", [None] * len(ids))
        for row, (at, text) in enumerate(zip(ids, documents.texts, strict=True)):
            if context.task.name == "tagging":  # a token that is only an accent must not vanish
                text = " ".join(change(at, n, one) or one for n, one in enumerate(text.split()))
            elif windows[row] and czbench.are_ranges(windows[row]):
                text, windows[row] = _with_ranges(text, windows[row], partial(change, at))
            else:
                text = change(at, 0, text)
            texts.append(text)
        return replace(documents, texts=texts, fields=fields)


def _with_ranges(
    text: str, ranges: Any, change: Callable[[int, str], str]
) -> tuple[str, list[list[int]]]:
    """Piece by piece, so that the ranges can follow where a piece changes its length."""
    cuts = sorted({0, len(text), *(at for one in ranges for at in one)})
    pieces = [change(start, text[start:end]) for start, end in pairwise(cuts)]
    moved = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
    return "".join(pieces), [[moved[at] for at in one] for one in ranges]


class StripDiacritics(_Retyping):
    """Text as it is typed with no Czech layout: "kůň" becomes "kun"."""

    name = "strip-diacritics"

    rate: float = option(1.0, "The chance that a word loses them.", ge=0, le=1)

    def retype(self, text: str, seed: str) -> str:
        if self.rate == 1:
            return czbench.strip_diacritics(text)
        draw = random.Random(seed).random
        words = re.split(r"(?<=\s)(?=\S)", text)
        return "".join(czbench.strip_diacritics(w) if draw() < self.rate else w for w in words)

    def read(self, documents: Documents, context: Context) -> Documents:
        """Stripping only some words imitates typing, which new texts bring themselves."""
        return super().read(documents, context) if self.rate == 1 else documents


class Lowercase(_Retyping):
    """Text with no capital letters."""

    name = "lowercase"

    def retype(self, text: str, seed: str) -> str:
        return text.lower()


class Typos(_Retyping):
    """Slips of the finger on a QWERTZ keyboard, and mistakes in i/y, s/z and mě/mně."""

    name = "typos"

    rate: float = option(0.1, "The chance that a word gets one.", ge=0, le=1)
    kinds: tuple[Kind, ...] = option(("key", "i-y", "s-z", "me-mne"), "Which.", min_length=1)

    def retype(self, text: str, seed: str) -> str:
        return with_typos(text, self.rate, self.kinds, random.Random(seed))

    def read(self, documents: Documents, context: Context) -> Documents:
        """New texts bring their own."""
        return documents
