"""How often words occur near each other, as a sparse matrix."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_PAIRS_PER_CHUNK = 10_000_000


def vocabulary(words: Path, min_count: int) -> list[str]:
    counts = Counter[str]()
    with words.open(encoding="utf-8") as lines:
        for line in lines:
            counts.update(line.split())
    return [word for word, count in counts.most_common() if count >= min_count]


def cooccurrences(words: Path, known: list[str], window: int) -> Any:
    """Words d apart within a line count 1/d. The result is symmetric."""
    shape = len(known), len(known)
    upper = sparse.csr_array(shape, dtype=np.float32)
    numbers = {word: number for number, word in enumerate(known)}
    for ids, lines in _chunks(words, numbers, _PAIRS_PER_CHUNK // window):
        rows, columns, weights = [], [], []
        for distance in range(1, window + 1):
            together = lines[distance:] == lines[:-distance]
            one, other = ids[:-distance][together], ids[distance:][together]
            rows.append(np.minimum(one, other))
            columns.append(np.maximum(one, other))
            weights.append(np.full(len(one), 1 / distance, np.float32))
        cells = np.concatenate(rows), np.concatenate(columns)
        upper = upper + sparse.coo_array((np.concatenate(weights), cells), shape).tocsr()
    return (upper + upper.T).tocoo()


def _chunks(
    words: Path, numbers: Mapping[str, int], size: int
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.intp]]]:
    """The known words of whole lines, and the line of each."""
    with words.open(encoding="utf-8") as file:
        while lines := file.readlines(6 * size):
            known = [[numbers[word] for word in line.split() if word in numbers] for line in lines]
            ids = np.fromiter((number for line in known for number in line), np.int32)
            yield ids, np.repeat(np.arange(len(known)), list(map(len, known)))
