"""The options of models that read word vectors. This module stays free of torch and gensim."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from importlib import metadata
from os.path import exists, expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

import czbench
from czbench import InputError, Model, nearest, option

if TYPE_CHECKING:
    from czbench import Analyser, Documents, Task
    from czbench_models.vectors.spelling import Spelling

log = logging.getLogger("czbench")
ALGORITHMS = ("word2vec", "fasttext", "glove")
# As a corpus: the run's own training texts.
TRAIN = "train"
_PREDICTING = ("architecture", "negative", "vector_workers")
_SETTINGS = {
    "word2vec": _PREDICTING,
    "fasttext": (*_PREDICTING, "min_ngram", "max_ngram", "buckets"),
    "glove": ("exponent", "x_max"),
}


class VectorOptions(Model):
    vectors: str = option(
        "none", "none; word2vec, fasttext or glove, trained on `corpus`; or a file.", min_length=1
    )
    train_vectors: bool = option(False, "Let the network change the vectors of its training words.")
    corpus: tuple[str, ...] = option(
        (), "Text files, tables or folders to train vectors on; `train` for the training texts."
    )
    corpus_share: float = option(1.0, "The share of its lines to use, evenly spread.", gt=0, le=1)
    dimensions: int = option(100, "The width of a vector, unless a file gives it.", ge=1, le=4096)
    lowercase: bool = option(False, "Lower-case the corpus and the task's texts.")
    lemmas: Literal["none", "morphodita", "simplemma"] = option("none", "Read lemmas in both.")
    tagger: str | None = option(
        None, "A MorphoDiTa .tagger file. Default: the official one, downloaded.", min_length=1
    )
    remove_stop_words: bool = option(False, "Give function words no vector.")
    min_count: int = option(5, "How often a word must occur in the corpus.", ge=1)
    window: int = option(5, "Words of context on each side.", ge=1, le=100)
    vector_epochs: int | None = option(None, "Passes of training. Default: 5; 15 for glove.", ge=1)
    architecture: Literal["skipgram", "cbow-mean", "cbow-sum"] = option(
        "skipgram", "For word2vec and fasttext."
    )
    negative: int = option(5, "Their negative samples; 0 for hierarchical softmax.", ge=0, le=100)
    vector_workers: int = option(1, "Their threads. With more, vectors are not repeatable.", ge=1)
    min_ngram: int = option(3, "fasttext's shortest character n-gram.", ge=1)
    max_ngram: int = option(6, "Its longest.", ge=1, le=20)
    buckets: int = option(500_000, "The rows that its n-grams are hashed into.", ge=1)
    exponent: float = option(0.75, "Of glove's weighting function.", ge=0, le=1)
    x_max: float = option(10.0, "The count at which that function levels off.", gt=0)

    @model_validator(mode="after")
    def _can_get_vectors(self) -> Self:
        if self.vectors in ALGORITHMS and not self.corpus:
            raise ValueError(f"vectors={self.vectors} needs texts to learn from, as :corpus=FILE.")
        if self.corpus and "vectors" not in self.model_fields_set:
            raise ValueError(f"a corpus needs :vectors= with one of {', '.join(ALGORITHMS)}.")
        if self.min_ngram > self.max_ngram:
            raise ValueError("min_ngram cannot be more than max_ngram.")
        return self

    @property
    def vector_file(self) -> str | None:
        return None if self.vectors in ("none", *ALGORITHMS) else self.vectors

    def analyser(self) -> Analyser | None:
        if self.lemmas == "morphodita":
            return czbench.MorphoDiTa(self.tagger)
        return czbench.Simplemma() if self.lemmas == "simplemma" else None

    def spelling(self) -> Spelling:
        from czbench_models.vectors.spelling import Spelling

        return Spelling(self.analyser(), self.lowercase, self.remove_stop_words)

    def vector_settings(self) -> dict[str, Any]:
        """All the options that trained vectors depend on, and no others."""
        names = "vectors corpus_share dimensions lowercase remove_stop_words min_count window"
        settings = {
            name: getattr(self, name) for name in (*names.split(), *_SETTINGS[self.vectors])
        }
        return settings | {"epochs": self.vector_epochs or (15 if self.vectors == "glove" else 5)}

    def check(self, task: Task, documents: Documents) -> None:
        super().check(task, documents)
        # No error, because a sweep over `vectors` gives each the same options.
        trained = {"corpus_share", "min_count", "window", "vector_epochs"}
        idle = {name for names in _SETTINGS.values() for name in names} - {
            *_SETTINGS.get(self.vectors, ())
        }
        if self.vectors not in ALGORITHMS:
            idle |= trained | ({"dimensions", "corpus"} if self.vector_file else {"train_vectors"})
        if found := sorted(idle & self.model_fields_set):
            kind = "a file of vectors" if self.vector_file else f"vectors={self.vectors}"
            log.warning("%s with %s makes no use of %s.", self.name, kind, ", ".join(found))

    def revision(self) -> str | None:
        """Of the corpus or the file, the lemmatizer and the library that trains."""
        if self.vector_file and not exists(expanduser(self.vectors)):
            known = nearest(self.vectors, ["none", *ALGORITHMS])
            raise InputError(f"There is no file of vectors '{self.vectors}'. {known}")
        files = self.corpus if self.vectors in ALGORITHMS else filter(None, [self.vector_file])
        found = [
            f"sha256:{czbench.file_digest(file)}{_ending(file)}" for file in files if file != TRAIN
        ]
        if analyser := self.analyser():
            found.append(analyser.revision())
        if self.vectors in ("word2vec", "fasttext"):
            found.append(f"gensim {gensim_version()}")
        return " ".join(found) or None

    def prepare(self) -> None:
        super().prepare()
        if analyser := self.analyser():
            analyser.check()
        if self.vectors != "none":
            from czbench_models.vectors.cache import check_sources

            check_sources(self)

    def licences(self) -> Mapping[str, str]:
        files = [*self.corpus * (self.vectors in ALGORITHMS), *filter(None, [self.vector_file])]
        own = {Path(file).name: "its own" for file in files if file != TRAIN}
        return {**own, **(analyser.licences() if (analyser := self.analyser()) else {})}

    def carry(self, folder: Path) -> Mapping[str, Any]:
        """The vectors themselves are in the saved state."""
        tagger = analyser.carry(folder) if (analyser := self.analyser()) else None
        return {**super().carry(folder), "tagger": tagger}


def _ending(file: str) -> str:
    """It has a say in how the file is read."""
    return czbench.Stream.of(file).suffix if Path(expanduser(file)).is_file() else ""


def gensim_version() -> str:
    try:
        return metadata.version("gensim")
    except metadata.PackageNotFoundError as error:
        raise InputError(
            "word2vec, fastText and their binary files need gensim. Install czbench with its "
            "extra, as in: pip install '.[vectors]'"
        ) from error
