"""A text's tokens with their lemmas and parts of speech."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from czbench.text.tokens import strip_diacritics

PartOfSpeech = Literal[
    "noun",
    "adjective",
    "pronoun",
    "numeral",
    "verb",
    "adverb",
    "preposition",
    "conjunction",
    "particle",
    "interjection",
    "punctuation",
    "emoticon",
    "other",
]
# The letters of the Prague tag set, with E for emoticons.
PARTS_OF_SPEECH: dict[str, PartOfSpeech] = dict(
    zip("NAPCVDRJTIZEX", get_args(PartOfSpeech), strict=True)
)


class Token(NamedTuple):
    form: str
    lemma: str  # with its negation: "nekvalitní", "nebýt"
    pos: PartOfSpeech | None
    negated: bool
    start: int


@dataclass(frozen=True)
class Analysis:
    """A sequence of tokens, held as the few bytes that are cached."""

    text: str
    packed: bytes

    @staticmethod
    def pack(starts: list[int], ends: list[int], marks: str, lemmas: list[str]) -> bytes:
        """A mark is a part of speech's letter, or "U" for none, in lower case if negated."""
        numbers = array("I", [len(starts), *starts, *ends]).tobytes()
        return numbers + (marks + "\n".join(lemmas)).encode(errors="surrogatepass")

    def __len__(self) -> int:
        return self._numbers(0, 1)[0]

    def _numbers(self, first: int, count: int) -> Sequence[int]:
        return memoryview(self.packed)[4 * first : 4 * (first + count)].cast("I")

    @property
    def starts(self) -> Sequence[int]:
        return self._numbers(1, len(self))

    @property
    def ends(self) -> Sequence[int]:
        return self._numbers(1 + len(self), len(self))

    @cached_property
    def marks(self) -> str:
        """A letter per token, as `pack` takes them."""
        return self.packed[4 + 8 * len(self) : 4 + 9 * len(self)].decode()

    def forms(self) -> list[str]:
        return [self.text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]

    def lemmas(self, negation: bool = True) -> list[str]:
        """Without `negation`, "nekvalitní" gives "kvalitní", as in a dictionary."""
        joined = self.packed[4 + 9 * len(self) :].decode(errors="surrogatepass")
        lemmas = joined.split("\n") if len(self) else []
        if not negation:
            return lemmas
        pairs = zip(lemmas, self.marks, strict=True)
        return [f"ne{lemma}" if mark.islower() else lemma for lemma, mark in pairs]

    def among(self, parts: Collection[PartOfSpeech]) -> list[bool]:
        """Whether each token is one of these parts of speech."""
        letters = {letter for letter, part in PARTS_OF_SPEECH.items() if part in parts}
        return list(map(letters.__contains__, self.marks.upper()))

    def __iter__(self) -> Iterator[Token]:
        parts = map(PARTS_OF_SPEECH.get, self.marks.upper())
        return map(
            Token, self.forms(), self.lemmas(), parts, map(str.islower, self.marks), self.starts
        )


class Analyser(ABC):
    def analyse(self, text: str) -> Analysis:
        """Expects NFC, as all of a corpus's texts are."""
        return Analysis(text, self.pack(text))

    def analyse_all(self, texts: Sequence[str]) -> list[Analysis]:
        """The same for many texts: on all cores, and kept in the cache by their content."""
        from czbench.execute.analysing import analyse_all

        return analyse_all(self, texts)

    def analyse_each(self, texts: Iterable[str]) -> Iterator[Analysis]:
        """Like `analyse_all`, for more texts than memory holds."""
        from czbench.execute.analysing import batches

        return (analysis for batch in batches(texts) for analysis in self.analyse_all(batch))

    @abstractmethod
    def pack(self, text: str) -> bytes: ...

    @abstractmethod
    def revision(self) -> str:
        """What identifies its library's version and its model."""

    def check(self) -> None:
        """Fetch and load what it needs, or raise `InputError`."""
        self.pack("zkouška")

    def licences(self) -> Mapping[str, str]:
        return {}

    def carry(self, folder: Path) -> Path | None:
        """Copy its model into `folder`, unless it has none or can fetch it anywhere."""
        return None


def looks_negated(form: str, lemma: str, lemmas_of: Callable[[str], Collection[str]]) -> bool:
    """Whether the lemma lost a "ne", which those of "nemoc", "nesl" and "největší" have not."""
    form = form.lower()
    if not form.startswith("nej"):
        lost = not strip_diacritics(lemma.lower()).startswith("ne")
        return form.startswith("ne") and (lost or lemma in lemmas_of(form[2:]))
    if form.startswith("nejne") and lemma in {*lemmas_of(form[5:]), *lemmas_of(f"nej{form[5:]}")}:
        return True
    return lemma in lemmas_of(form[2:])
