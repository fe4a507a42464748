"""A corpus as one file of prepared words, which is what every trainer streams."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import czbench
from czbench import InputError
from czbench_models.vectors.options import TRAIN, VectorOptions

# gensim would cut a line of over 10,000.
_WORDS_PER_LINE = 2000
_GOLDEN = (5**0.5 - 1) / 2


def lines_of(name: str, train: Sequence[str]) -> Iterator[str]:
    texts, filled = train if name == TRAIN else czbench.read_texts(name), False
    for line in (line for text in texts for line in text.split("\n") if line.strip()):
        filled = True
        yield line
    if not filled:
        raise InputError(f"The corpus '{name}' is empty: it has no text from line 1 on.")


def write_words(options: VectorOptions, train: Sequence[str], path: Path) -> None:
    spelling = options.spelling()
    lines = (line for name in options.corpus for line in lines_of(name, train))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for words in map(spelling.of_corpus, _share(lines, options.corpus_share)):
            for at in range(0, len(words), _WORDS_PER_LINE):
                file.write(" ".join(words[at : at + _WORDS_PER_LINE]) + "\n")


def _share(lines: Iterable[str], share: float) -> Iterator[str]:
    """Evenly spread, and a smaller share lies inside a larger one."""
    return (line for number, line in enumerate(lines) if number * _GOLDEN % 1 < share)


def too_small(options: VectorOptions) -> InputError:
    share = f" at corpus_share={options.corpus_share:g}" * (options.corpus_share < 1)
    return InputError(
        f"In the corpus '{', '.join(options.corpus)}'{share}, hardly a word occurs "
        f"{options.min_count} times beside another. Give more text, or lower min_count."
    )
