"""Vectors are trained or parsed once per setting, for every run, worker and later command."""

import hashlib
import json
import logging
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

import czbench
from czbench import ModelContext
from czbench_models.vectors.corpus import lines_of, write_words
from czbench_models.vectors.files import read_vectors
from czbench_models.vectors.options import TRAIN, VectorOptions
from czbench_models.vectors.table import Vectors

log = logging.getLogger("czbench")
_ABOUT, _WORDS, _ARRAYS = "about.json", "words.json", ("matrix", "ngrams")


def check_sources(options: VectorOptions) -> None:
    """Before any run starts, so that a bad file is bad input."""
    if options.vector_file:
        _get(options, ())
    for name in () if options.vector_file else options.corpus:
        next(lines_of(name, ["any"]))
    if not (options.vector_file or TRAIN in options.corpus or _folder(options, ()).exists()):
        log.warning("Vectors are trained first, which takes minutes for ten million words.")


def vectors_for(options: VectorOptions, train: Sequence[str], context: ModelContext) -> Vectors:
    with context.aside():
        vectors, seconds = _get(options, train)
    context.shared_seconds += seconds
    return vectors


def _get(options: VectorOptions, train: Sequence[str]) -> tuple[Vectors, float]:
    def make(folder: Path) -> None:
        start = time.perf_counter()
        _write(_make(options, train, folder), folder, start)

    folder = czbench.kept_folder(_folder(options, train), make)
    return _read(folder, (folder / _ABOUT).read_text())


def _folder(options: VectorOptions, train: Sequence[str]) -> Path:
    return czbench.cache_folder() / "vectors" / _key(options, train)


def _key(options: VectorOptions, train: Sequence[str]) -> str:
    code = [czbench.file_digest(file) for file in sorted(Path(__file__).parent.glob("*.py"))]
    if options.vector_file:
        return _digest([code, czbench.file_digest(options.vector_file)])
    sources = [list(train) if name == TRAIN else "" for name in options.corpus]
    stop_words = sorted(czbench.STOP_WORDS) * options.remove_stop_words
    return _digest([code, options.revision(), options.vector_settings(), sources, stop_words])


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _make(options: VectorOptions, train: Sequence[str], folder: Path) -> Vectors:
    if options.vector_file:
        return read_vectors(options.vector_file)
    words = folder / "corpus.txt"
    try:
        write_words(options, train, words)
        if options.vectors == "glove":
            from czbench_models.vectors.glove import train_glove

            return train_glove(words, options)
        from czbench_models.vectors.predictive import train_predictive

        return train_predictive(words, options)
    finally:
        words.unlink(missing_ok=True)


def _write(vectors: Vectors, folder: Path, start: float) -> None:
    (folder / _WORDS).write_text(json.dumps(list(vectors.words)))
    for name in _ARRAYS:
        if (array := getattr(vectors, name)) is not None:
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
    about = {
        "settings": {name: getattr(vectors, name) for name in ("ngram_sizes", "tries_lower_case")},
        "seconds": time.perf_counter() - start,
    }
    (folder / _ABOUT).write_text(json.dumps(about))


@lru_cache(maxsize=1)
def _read(folder: Path, about: str) -> tuple[Vectors, float]:
    files = {name: folder / f"{name}.npy" for name in _ARRAYS}
    arrays = {name: np.load(file, mmap_mode="r") for name, file in files.items() if file.exists()}
    words = json.loads((folder / _WORDS).read_text())
    notes = json.loads(about)
    return Vectors(words, **arrays, **notes["settings"]), notes["seconds"]
