"""Lemmas and parts of speech from MorphoDiTa."""

import re
import shutil
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from czbench.errors import InputError
from czbench.text.analysis import PARTS_OF_SPEECH, Analyser, Analysis, looks_negated
from czbench.text.tokens import emoticon_spans

# A NUL would end the text, and a lone surrogate cannot be passed at all.
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_NEGATION = 10  # its position in a tag
_PROBE = "Byl v Praze."


@dataclass(frozen=True)
class MorphoDiTa(Analyser):
    """`path` is a `.tagger` file. Without it, ÚFAL's Czech model is downloaded on first use."""

    path: str | Path | None = None

    def pack(self, text: str) -> bytes:
        return _load(self._file, self._file.stat().st_ctime_ns).pack(text)

    @cached_property
    def _file(self) -> Path:
        from czbench.data.taggers import tagger_file

        return tagger_file(self.path)

    def revision(self) -> str:
        from czbench.data.taggers import tagger_revision

        return f"morphodita {metadata.version('ufal.morphodita')} {tagger_revision(self.path)}"

    def licences(self) -> Mapping[str, str]:
        if self.path is None:
            return {"MorphoDiTa's Czech model": "CC BY-NC-SA 4.0"}
        return {Path(self.path).name: "its own; ÚFAL's Czech taggers are CC BY-NC-SA"}

    def carry(self, folder: Path) -> Path | None:
        return shutil.copyfile(self._file, folder / "morphodita.tagger") if self.path else None


class _Tagger:
    def __init__(self, file: Path) -> None:
        import ufal.morphodita as morphodita

        self._library, self._tagger = morphodita, morphodita.Tagger.load(str(file))
        if self._tagger is None:
            raise InputError(f"'{file}' is not a MorphoDiTa tagger, or it was cut short.")
        self._morpho = self._tagger.getMorpho()
        self._raw = lru_cache(maxsize=200_000)(self._morpho.rawLemma)
        tokens = list(Analysis(_PROBE, self.pack(_PROBE))) if self._tagger.newTokenizer() else []
        if [token.pos for token in tokens] != ["verb", "preposition", "noun", "punctuation"]:
            raise InputError(f"The tagger '{file}' does not give Czech text its Prague tags.")

    def pack(self, text: str) -> bytes:
        emoticons = list(emoticon_spans(text))
        columns = self._tag(_UNREADABLE.sub(" ", _blanked(text, emoticons)))
        if emoticons:  # its tokenizer would take them apart
            places = [bisect(columns[0], start) for start, _ in emoticons]
            added = zip(
                *((start, end, "E", text[start:end]) for start, end in emoticons), strict=True
            )
            columns = [_inserted(old, places, new) for old, new in zip(columns, added, strict=True)]
        starts, ends, marks, lemmas = columns
        return Analysis.pack(starts, ends, "".join(marks), lemmas)

    def _tag(self, text: str) -> list[Any]:
        forms, spans = self._library.Forms(), self._library.TokenRanges()
        tagged, tokenizer = self._library.TaggedLemmas(), self._tagger.newTokenizer()
        tokenizer.setText(text)
        starts, ends, marks, lemmas = [], [], [], []
        while tokenizer.nextSentence(forms, spans):
            self._tagger.tag(forms, tagged)
            for word, span in zip(tagged, spans, strict=True):
                starts.append(start := span.start)
                ends.append(end := start + span.length)
                lemmas.append(lemma := self._raw(word.lemma))
                mark, may_be_negated = _read_tag(word.tag)
                if may_be_negated and self._lost(text[start:end], lemma, word.tag):
                    mark = mark.lower()
                marks.append(mark)
        return [starts, ends, marks, lemmas]

    def _lost(self, form: str, lemma: str, tag: str) -> bool:
        """Whether a word's negation is missing from its lemma."""
        if len(tag) <= _NEGATION:  # a part-of-speech tagger
            return looks_negated(form, lemma, self._lemmas_of)
        bare = form.lower().removeprefix("nej" if tag[_NEGATION - 1] == "3" else "")
        return _negations(bare) > _negations(lemma.lower())

    def _lemmas_of(self, form: str) -> list[str]:
        found = self._library.TaggedLemmas()
        self._morpho.analyze(form, self._morpho.NO_GUESSER, found)
        return [self._raw(one.lemma) for one in found]


@lru_cache(maxsize=2)
def _load(file: Path, _changed: int) -> _Tagger:
    return _Tagger(file)


@cache
def _read_tag(tag: str) -> tuple[str, bool]:
    return tag[:1] if tag[:1] in PARTS_OF_SPEECH else "X", tag[_NEGATION : _NEGATION + 1] in "N"


def _negations(word: str) -> int:
    return 1 + _negations(word[2:]) if word.startswith("ne") else 0


def _inserted(column: list[Any], places: list[int], values: Sequence[Any]) -> list[Any]:
    merged, done = [], 0
    for place, value in zip(places, values, strict=True):
        merged += [*column[done:place], value]
        done = place
    return merged + column[done:]


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])
