"""The word that a token is looked up as, alike in a corpus and in a task."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from czbench import STOP_WORDS, Analyser, Analysis, ModelContext, tokenize

_WORD = re.compile(r"\w+")


def is_word(token: str) -> bool:
    return bool(_WORD.search(token))


@dataclass(frozen=True)
class Spelling:
    analyser: Analyser | None
    lowercase: bool
    without_stop_words: bool

    def of_corpus(self, line: str) -> list[str]:
        """Words and numbers alone."""
        line = unicodedata.normalize("NFC", line)
        if self.analyser:
            line = " ".join(self.analyser.analyse(line).lemmas())
        words = _WORD.findall(line.lower() if self.lowercase else line)
        return (
            [w for w in words if w.lower() not in STOP_WORDS] if self.without_stop_words else words
        )

    def of_task(self, texts: Sequence[str], context: ModelContext) -> list[list[str]]:
        """Tagged sentences keep a word for each token. A stop word becomes an empty one."""
        tagged = context.task.name == "tagging"
        words: Iterable[list[str]] = map(str.split if tagged else tokenize, texts)
        if self.analyser:
            analyses = context.analyse(self.analyser, texts)
            words = map(_lemma_per_token if tagged else Analysis.lemmas, analyses)
        return [list(map(self._spelt, one)) for one in words]

    def _spelt(self, word: str) -> str:
        if self.without_stop_words and word.lower() in STOP_WORDS:
            return ""
        return word.lower() if self.lowercase else word


def _lemma_per_token(analysis: Analysis) -> list[str]:
    """A token that the lemmatizer cuts differently stays as it is."""
    spans = zip(analysis.starts, analysis.ends, strict=True)
    lemmas = dict(zip(spans, analysis.lemmas(), strict=True))
    return [lemmas.get(token.span(), token[0]) for token in re.finditer(r"\S+", analysis.text)]
