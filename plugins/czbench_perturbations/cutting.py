"""Cutting documents into the parts that `text-part` asks for."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from czbench import Context, Documents, InputError, Keywords, token_offsets, window_stops
from czbench_perturbations.text_part import PARTS, TextPart

Words = list[str]
_D = TypeVar("_D", bound=Documents)
_TOKENS, _WINDOW, _PREFIXED_WINDOW = 400, 300, 512


class Cutter:
    """With no `keywords`, it reads stored windows."""

    def __init__(self, options: TextPart, keywords: Keywords | None, context: Context) -> None:
        self._options, self._keywords, self._context = options, keywords, context
        self._measure = options.tokenizer.count_tokens if options.tokenizer else None

    def cut(self, documents: _D) -> _D:
        options = self._options
        named = documents.fields[options.prefix] if options.prefix else itertools.repeat(None)
        prefixes = (_as_text(value).split() for value in named)
        if options.part == "windows":
            parts = map(self._prefixed_windows, prefixes, self._windows(documents))
        elif options.part == "chunks":
            parts = map(self._chunks, prefixes, documents.texts)
        else:
            texts = documents.texts if options.part in PARTS else documents.fields[options.part]
            parts = map(self._piece, prefixes, map(_as_text, texts), documents.ids.tolist())
        cut = documents.with_parts([" ".join(words) for words in one] for one in parts)
        # Ranges of the whole text would point at the wrong places now.
        return replace(cut, fields={k: v for k, v in cut.fields.items() if k != "windows"})

    def _piece(self, prefix: Words, text: str, document: int) -> list[Words]:
        """The prefix counts inside the size."""
        part, tokens, skip = self._options.part, self._options.tokens, self._options.shift or 0
        if tokens is None and (part == "text" or part not in PARTS):
            return [prefix + text.split()]
        prefix = self._first(prefix, tokens := tokens or _TOKENS)
        room = tokens - self._size(prefix)
        if part == "tail":
            return [prefix + self._tail(text, room, skip)]
        if part == "head-tail":
            head = self._head(text, room - room // 2)
            rest = "".join(text.split(None, len(head))[len(head) :])
            return [prefix + head + self._tail(rest, room - self._size(head))]
        if part == "random":
            offsets = token_offsets(words := text.split(), self._measure)
            choices = max(1, min(len(words), int(np.searchsorted(offsets, offsets[-1] - room)) + 1))
            start = self._context.random(str(document)).randint(choices)
            return [prefix + self._first(words[start:], room)]
        return [prefix + self._head(text, room, skip * (part == "head"))]

    def _chunks(self, prefix: Words, text: str) -> list[Words]:
        """The prefix counts inside the size, and takes half of it at most."""
        tokens = self._options.tokens or _TOKENS
        prefix = self._first(prefix, tokens // 2)
        room = tokens - self._size(prefix)
        # With a prefix, a shift of the whole size would pass over words.
        shift = self._options.shift or room
        shift = min(shift, room) if shift <= tokens else shift
        offsets = token_offsets(words := text.split(), self._measure)
        every = np.arange(len(words))
        stops, following = (window_stops(offsets, every, size) for size in (room, shift))
        chunks, start = [], 0
        while start < len(words):
            chunks.append(prefix + words[start : stops[start]])
            start = following[start] if stops[start] < len(words) else len(words)
        return chunks or [prefix]

    def _windows(self, documents: Documents) -> Iterator[list[Words]]:
        """A document with none is read from its start."""
        tokens, without = self._options.tokens or _WINDOW, 0
        for text, ranges in self._ranges(documents, tokens):
            found = [text[start:end].split() for start, end in ranges or ()]
            if self._options.tokens:
                found = [self._first(window, tokens) for window in found]
            without += not found
            yield found[: self._options.windows] or [self._head(text, tokens)]
        self._context.note(unmatched=without / max(1, len(documents)))

    def _ranges(self, documents: Documents, tokens: int) -> Iterable[tuple[str, Any]]:
        options, keywords = self._options, self._keywords
        if keywords is None:
            if "windows" not in documents.fields:
                raise InputError("an earlier step cut the texts, so their stored windows are gone")
            return zip(documents.texts, documents.fields["windows"], strict=True)
        settings = tokens, options.windows, options.shift or 1, self._measure
        analyses = self._context.analyse_each(options.analyser(), documents.texts)
        return ((one.text, keywords.windows(one, *settings)) for one in analyses)

    def _prefixed_windows(self, prefix: Words, windows: Iterable[Words]) -> list[Words]:
        limit = self._options.limit or max(_PREFIXED_WINDOW, self._options.tokens or 0)
        return [self._first(prefix + window, limit) for window in windows]

    def _head(self, text: str, tokens: int, skip: int = 0) -> Words:
        # No word is less than a token, so the rest of a long text need not be split.
        words = text.split(None, tokens + skip)[: tokens + skip]
        return self._first(words[len(self._first(words, skip)) :], tokens)

    def _tail(self, text: str, tokens: int, skip: int = 0) -> Words:
        words = text.rsplit(None, tokens + skip)[::-1][: tokens + skip]
        return self._first(words[len(self._first(words, skip)) :], tokens)[::-1]

    def _first(self, words: Words, tokens: int) -> Words:
        """As many whole words as fit."""
        if self._measure is None:
            return words[:tokens]
        offsets = token_offsets(words[:tokens], self._measure)
        return words[: np.searchsorted(offsets, tokens, "right") - 1]

    def _size(self, words: Sequence[str]) -> int:
        return int(token_offsets(words, self._measure)[-1]) if self._measure else len(words)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(_as_text, value)))
    return "" if value is None else str(value)
