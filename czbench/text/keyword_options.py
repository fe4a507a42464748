"""The options of a plugin that looks for keywords. This module stays free of NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import model_validator

from czbench.data.digests import file_digest
from czbench.plugins.contracts import Step, option
from czbench.text.lookup import Simplemma
from czbench.text.morphodita import MorphoDiTa

if TYPE_CHECKING:
    from czbench.data.documents import Labelled
    from czbench.execute.context import Context
    from czbench.text.analysis import Analyser
    from czbench.text.keywords import Keywords


class KeywordOptions(Step):
    # The values of `keywords` that are not files.
    sources: ClassVar[tuple[str, ...]] = ("learned",)

    keywords: str | None = option(
        None, "A file of keywords. Default: `learned` from train.", min_length=1
    )
    keywords_per_class: int | None = option(
        None, "How many are learned. Default: two per document of the class, up to 100.", ge=1
    )
    lemmas: Literal["morphodita", "simplemma"] | None = option(
        None, "The lemmatizer. Default: morphodita with a file or a tagger, else simplemma."
    )
    tagger: str | None = option(
        None, "A MorphoDiTa .tagger file. Default: the official one, downloaded.", min_length=1
    )

    @model_validator(mode="after")
    def _uses_its_tagger(self) -> Self:
        if self.tagger and self.lemmas == "simplemma":
            raise ValueError("a tagger is used only with lemmas=morphodita.")
        return self

    @property
    def keyword_file(self) -> Path | None:
        named = self.keywords and self.keywords not in self.sources
        return Path(expanduser(str(self.keywords))) if named else None

    def analyser(self) -> Analyser:
        tagged = self.lemmas == "morphodita" if self.lemmas else self.tagger or self.keyword_file
        return MorphoDiTa(self.tagger) if tagged else Simplemma()

    def revision(self) -> str | None:
        digest = f" keywords sha256:{file_digest(self.keyword_file)}" if self.keyword_file else ""
        return self.analyser().revision() + digest

    def prepare(self) -> None:
        self.analyser().check()

    def licences(self) -> Mapping[str, str]:
        return {**super().licences(), **self.analyser().licences()}

    def carry(self, folder: Path) -> Mapping[str, Any]:
        """The keywords are in the saved state, so their file is not needed."""
        tagged = isinstance(analyser := self.analyser(), MorphoDiTa)
        return {"lemmas": "morphodita" if tagged else "simplemma", "tagger": analyser.carry(folder)}

    def read_keywords(self, classes: Sequence[str] = ()) -> Keywords | None:
        """Those of the file, if there is one. With `classes`, each line must name one."""
        file = self.keyword_file
        return _read(file, file_digest(file), tuple(classes)) if file else None

    def learn_keywords(self, train: Labelled, context: Context) -> Keywords:
        from czbench.text.keywords import Keywords

        analyses = context.analyse_each(self.analyser(), train.texts)
        labels = context.task.indicators(train.labels)
        return Keywords.learn(analyses, labels, self.keywords_per_class)


@lru_cache(maxsize=4)
def _read(file: Path, _content: str, classes: tuple[str, ...]) -> Keywords:
    from czbench.text.keywords import Keywords

    return Keywords.read(file, classes)
