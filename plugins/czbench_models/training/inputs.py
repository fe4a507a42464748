"""Texts as a network takes them. A long tagged sentence becomes several windows."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from czbench_models.training.objectives import IGNORED


class Inputs:
    """One for each document."""

    def __init__(self, texts: Sequence[Tensor]) -> None:
        self.texts = texts

    def spread(self, labels: NDArray[Any]) -> NDArray[Any]:
        """The label of each input."""
        return labels

    def gather(self, scores: NDArray[Any]) -> NDArray[Any]:
        """The scores of each document."""
        return scores


class Windows(Inputs):
    """Each word is tagged once, at its first token, in a window that has context on both sides."""

    def __init__(
        self,
        sentences: Sequence[Sequence[Sequence[int]]],
        room: int,
        around: tuple[Sequence[int], Sequence[int]] = ((), ()),
    ) -> None:
        """A sentence is a list of words, and a word of token ids. Each window gets `around`."""
        texts, (before, after) = [], around
        room -= len(before) + len(after)
        # For each window: its sentence, the words that it tags, and their places in it.
        self._windows: list[tuple[int, slice, NDArray[np.intp]]] = []
        for number, whole in enumerate(sentences):
            words = [word[:room] for word in whole]
            starts = [0, *itertools.accumulate(map(len, words))]
            for read, tagged in _cut(starts, room):
                ids = [*before, *itertools.chain(*words[read]), *after]
                texts.append(torch.tensor(ids or [0]))
                places = np.array(starts[tagged], np.intp) - starts[read.start] + len(before)
                self._windows.append((number, tagged, places))
        super().__init__(texts)

    def spread(self, labels: NDArray[Any]) -> NDArray[Any]:
        spread = np.empty(len(self.texts), dtype=object)
        for at, (sentence, tagged, places) in enumerate(self._windows):
            spread[at] = np.full(len(self.texts[at]), IGNORED)
            spread[at][places] = labels[sentence][tagged]
        return spread

    def gather(self, scores: NDArray[Any]) -> NDArray[Any]:
        sentences = itertools.groupby(zip(self._windows, scores, strict=True), lambda x: x[0][0])
        joined = (np.concatenate([own[w[2]] for w, own in windows]) for _, windows in sentences)
        return np.fromiter(joined, dtype=object)


def _cut(starts: Sequence[int], room: int) -> Iterator[tuple[slice, slice]]:
    """The words that each window reads, and those that it tags."""
    count = len(starts) - 1
    if starts[-1] <= room:
        yield slice(0, count), slice(0, count)
        return
    first = 0
    while first < count:
        stop = max(first + 1, bisect_right(starts, starts[first] + room // 2) - 1)
        spare = room - (starts[stop] - starts[first])
        left = bisect_left(starts, starts[first] - spare // 2)
        yield slice(left, bisect_right(starts, starts[left] + room) - 1), slice(first, stop)
        first = stop
