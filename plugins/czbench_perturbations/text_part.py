"""The options of `text-part`."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import czbench
from czbench import InputError, KeywordOptions, Model, Perturbation, nearest, option

if TYPE_CHECKING:
    from czbench import Context, Documents, Split, Task

PARTS = ("head", "tail", "head-tail", "random", "windows", "chunks", "text")
_SEARCH = ("shift", "lemmas", "tagger", "keywords_per_class")

log = logging.getLogger("czbench")


class TextPart(KeywordOptions, Perturbation):
    """Read only a part of each document: a field, its start or end, or its keyword windows."""

    name = "text-part"
    tasks = ("single-label", "multi-label")
    role = "choice"
    sources = ("learned", "stored")
    checked_with = {"part": "windows", "tokens": "4"}

    part: str = option("head", f"A field's name, or one of {', '.join(PARTS)}.", min_length=1)
    tokens: int | None = option(
        None, "A part's size. Default: 400; 300 for a window; all of a field.", ge=1, le=10**9
    )
    prefix: str | None = option(None, "A field to put before each part.", min_length=1)
    shift: int | None = option(
        None,
        "Tokens between the starts of chunks, or of the windows that are tried; tokens that head "
        "or tail skips.",
        ge=0,
        le=10**9,
    )
    windows: int = option(1, "How many of the best windows are read.", ge=1)
    limit: int | None = option(
        None, "The size of a window with its prefix. Default: 512, or `tokens` if more.", ge=1
    )
    tokenizer: Model | None = option(
        None, "An encoder whose subwords are the tokens. Default: words between spaces."
    )
    keywords: str | None = option(
        None,
        "For windows: `stored`, `learned` from train, or a file of keywords. Default: stored if "
        "the corpus has them and no option asks for a search.",
        min_length=1,
    )

    def reads_stored(self, documents: Documents) -> bool:
        usual = "windows" in documents.fields and not {"tokens", *_SEARCH} & self.model_fields_set
        return self.keywords == "stored" if self.keywords else usual

    @property
    def _may_search(self) -> bool:
        return self.part == "windows" and self.keywords != "stored"

    def learns(self) -> bool:
        return self._may_search and not self.keyword_file

    def revision(self) -> str | None:
        searched = super().revision() if self._may_search else None
        pinned = self.tokenizer.revision() if self.tokenizer else None
        return " ".join(filter(None, [searched, pinned]))

    def check(self, task: Task, documents: Documents) -> None:
        fields = [*documents.fields]
        if self.part not in (*PARTS, *fields):
            raise InputError(
                f"text-part has no part '{self.part}' here. {nearest(self.part, [*PARTS, *fields])}"
            )
        if self.prefix and self.prefix not in fields:
            raise InputError(
                f"There is no field '{self.prefix}' for a prefix. {nearest(self.prefix, fields)}"
            )
        if self.part in ("windows", "chunks") and self.shift == 0:
            raise InputError(f"With part={self.part}, shift must be at least 1.")
        if self.part == "windows" and self.reads_stored(documents):
            stored = documents.fields.get("windows", [0])
            if not all(one is None or czbench.are_ranges(one) for one in stored[:1000]):
                raise InputError(
                    "Stored windows are a field `windows` of [start, end] ranges, which this "
                    "corpus lacks. Set keywords=learned, or give a file of keywords."
                )
        elif self._may_search:
            self.read_keywords()
        # No error, because a sweep over `part` gives every part the same options.
        if idle := sorted(self._idle(documents) & self.model_fields_set):
            log.warning("text-part:part=%s makes no use of %s.", self.part, ", ".join(idle))

    def _idle(self, documents: Documents) -> set[str]:
        if self.part != "windows":
            shifts = self.part in ("head", "tail", "chunks")
            return {"windows", "limit", "keywords", *_SEARCH} - ({"shift"} if shifts else set())
        if self.reads_stored(documents):
            return set(_SEARCH)
        return {"keywords_per_class"} if self.keyword_file else set()

    def fetch(self) -> None:
        if self.tokenizer:
            self.tokenizer.fetch()

    def prepare(self) -> None:
        if self._may_search:
            super().prepare()
        if self.tokenizer:
            self.tokenizer.count_tokens(["zkouška"])

    def apply(self, split: Split, context: Context) -> Split:
        from czbench_perturbations.cutting import Cutter

        keywords = None
        if self.part == "windows" and not self.reads_stored(split.train):
            keywords = self.read_keywords() or self.learn_keywords(split.train, context)
            context.note(keywords=len(keywords))
            context.kept |= vars(keywords)
        cut = Cutter(self, keywords, context).cut
        return replace(split, train=cut(split.train), dev=cut(split.dev), test=cut(split.test))

    def read(self, documents: Documents, context: Context) -> Documents:
        from czbench_perturbations.cutting import Cutter

        stored = self.part == "windows" and not context.kept
        for name in filter(None, [self.prefix, self.part * (stored or self.part not in PARTS)]):
            if name not in documents.fields:
                raise InputError(f"The model reads the column '{name}', which this data lacks.")
        keywords = czbench.Keywords(**context.kept) if context.kept else None
        return Cutter(self, keywords, context).cut(documents)

    def licences(self) -> Mapping[str, str]:
        return super().licences() if self._may_search else {}

    def carry(self, folder: Path) -> Mapping[str, Any]:
        return super().carry(folder) if self._may_search else {}
