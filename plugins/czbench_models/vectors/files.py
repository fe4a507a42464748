"""Ready-made vectors: word2vec, GloVe or fastText, as text or binary."""

import re
import struct
import unicodedata
from dataclasses import replace
from os.path import expanduser
from pathlib import Path

import numpy as np

from czbench import InputError, Stream, summary
from czbench_models.vectors.options import gensim_version
from czbench_models.vectors.table import Matrix, Vectors

_FASTTEXT = struct.pack("<i", 793712314)
_HEADER = re.compile(r"\s*(\d+)[ \t]+(\d+)\s*")


def read_vectors(name: str) -> Vectors:
    with (stream := Stream.of(name)).open() as file:
        start = file.read(4096)
    if start.startswith(b"\x80"):
        raise InputError(
            f"'{name}' is a pickle, which could run code. Save it with save_word2vec_format."
        )
    if start.startswith(b"PK\3\4"):
        raise InputError(f"'{name}' is a zip archive. Unpack it, and give the file of vectors.")
    # After the first word come either numbers in writing or raw bytes.
    binary = re.match(rb"\d+ \d+\r?\n[^ \t]+ [^\n]*[^\x20-\x7e\s]", start)
    if start.startswith(_FASTTEXT) or binary:
        found = _binary(name, start.startswith(_FASTTEXT))
    else:
        found = _text(stream)
    words = [unicodedata.normalize("NFC", word) for word in found.words]
    return replace(found, words=words, tries_lower_case=True)


def _binary(name: str, fasttext: bool) -> Vectors:
    gensim_version()
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    path = str(Path(expanduser(name)).absolute())  # gensim would fetch an address
    try:
        if fasttext:
            found = Vectors.of_gensim(load_facebook_vectors(path))
        else:
            keyed = KeyedVectors.load_word2vec_format(path, binary=True, unicode_errors="replace")
            found = Vectors.of_gensim(keyed)
    except Exception as error:
        raise InputError(f"'{name}' is damaged or cut short ({summary(error)}).") from error
    if len(bad := np.flatnonzero(~np.isfinite(found.matrix).all(axis=1))):
        raise InputError(f"Vector {bad[0] + 1} of '{name}' has a value that is not a number.")
    return replace(found, words=[word or "" for word in found.words])  # None for a repeated one


def _text(stream: Stream) -> Vectors:
    words: list[str] = []
    values, promised, width, number = bytearray(), 0, 0, 0
    for number, line in enumerate(stream.lines("utf-8"), 1):
        if number == 1 and (header := _HEADER.fullmatch(line)):
            promised, width = map(int, header.groups())
        elif line.strip():
            # Not at any white space: a word may hold a no-break space.
            word, _, rest = line.replace("\t", " ").partition(" ")
            vector = _numbers(rest, width, f"Line {number} of '{stream.name}'")
            words.append(word)
            values += vector.tobytes()
            width = len(vector)
    if not words or promised not in (0, len(words)):
        raise InputError(
            f"'{stream.name}' ends at line {number} with {len(words):,} vectors"
            + (f", and its first line says {promised:,}." if promised else ".")
        )
    return Vectors(words, np.frombuffer(values, np.float32).reshape(len(words), width))


def _numbers(text: str, width: int, where: str) -> Matrix:
    try:
        vector = np.array(text.split(), dtype=np.float32)
    except ValueError as error:
        raise InputError(f"{where} is not a word followed by numbers ({error}).") from error
    if not len(vector) or len(vector) != (width or len(vector)):
        raise InputError(f"{where} has {len(vector)} numbers, not {width or 'a vector'}.")
    if not np.isfinite(vector).all():
        raise InputError(f"{where} has a value that is not a finite number.")
    return vector
