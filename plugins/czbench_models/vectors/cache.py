"""Vectors are trained or parsed once per setting, for every run, worker and later command."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

import czbench
from czbench import InputError, ModelContext
from czbench_models.vectors.corpus import lines_of, write_words
from czbench_models.vectors.files import read_vectors
from czbench_models.vectors.options import TRAIN, VectorOptions
from czbench_models.vectors.table import Vectors

log = logging.getLogger("czbench")
_ABOUT, _WORDS, _ARRAYS = "about.json", "words.json", ("matrix", "ngrams")


def check_sources(options: VectorOptions) -> None:
    """Before any run starts, so that a bad file is bad input."""
    if options.vector_file:
        _get(options, (), lambda _: None)
    for name in () if options.vector_file else options.corpus:
        next(lines_of(name, ["any"]))


def vectors_for(options: VectorOptions, train: Sequence[str], context: ModelContext) -> Vectors:
    with context.aside():
        vectors, seconds = _get(options, train, lambda share: None)
    context.shared_seconds += seconds
    return vectors


def _get(
    options: VectorOptions, train: Sequence[str], on_progress: Callable[[float], None]
) -> tuple[Vectors, float]:
    folder = czbench.cache_folder() / "vectors" / _key(options, train)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            with suppress(
                OSError, ValueError, KeyError, TypeError, InputError
            ):  # absent or damaged
                return _read(folder)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            start = time.perf_counter()
            _write(_make(options, train, folder, on_progress), folder, start)
            return _read(folder)
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(
            f"The cache '{folder.parent}' cannot be written ({error.strerror}). Set CZBENCH_CACHE "
            "to another folder."
        ) from error


def _key(options: VectorOptions, train: Sequence[str]) -> str:
    code = [czbench.file_digest(file) for file in sorted(Path(__file__).parent.glob("*.py"))]
    if options.vector_file:
        return _digest([code, czbench.file_digest(options.vector_file)])
    sources = [list(train) if name == TRAIN else "" for name in options.corpus]
    stop_words = sorted(czbench.STOP_WORDS) * options.remove_stop_words
    return _digest([code, options.revision(), options.vector_settings(), sources, stop_words])


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _make(
    options: VectorOptions, train: Sequence[str], folder: Path, on_progress: Callable[[float], None]
) -> Vectors:
    if options.vector_file:
        return read_vectors(options.vector_file)
    words = folder / "corpus.txt"
    try:
        write_words(options, train, words)
        if options.vectors == "glove":
            from czbench_models.vectors.glove import train_glove

            return train_glove(words, options, on_progress)
        from czbench_models.vectors.predictive import train_predictive

        return train_predictive(words, options, on_progress)
    finally:
        words.unlink(missing_ok=True)


def _write(vectors: Vectors, folder: Path, start: float) -> None:
    """The file with the others' digests comes last, so nothing half-written is trusted."""
    (folder / _WORDS).write_text(json.dumps(list(vectors.words)))
    for name in _ARRAYS:
        if (array := getattr(vectors, name)) is not None:
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
    about = {
        "files": {file.name: czbench.file_digest(file) for file in folder.iterdir()},
        "settings": {name: getattr(vectors, name) for name in ("ngram_sizes", "tries_lower_case")},
        "seconds": time.perf_counter() - start,
    }
    (folder / _ABOUT).write_text(json.dumps(about))


def _read(folder: Path) -> tuple[Vectors, float]:
    about = json.loads(text := (folder / _ABOUT).read_text())
    if any(czbench.file_digest(folder / name) != one for name, one in dict(about["files"]).items()):
        raise ValueError("a file has changed")
    return _mapped(folder, text), float(about["seconds"])


@lru_cache(maxsize=1)
def _mapped(folder: Path, about: str) -> Vectors:
    files = {name: folder / f"{name}.npy" for name in _ARRAYS}
    arrays = {name: np.load(file, mmap_mode="r") for name, file in files.items() if file.exists()}
    words = json.loads((folder / _WORDS).read_text())
    return Vectors(words, **arrays, **json.loads(about)["settings"])
