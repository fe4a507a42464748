"""CoNLL files: a token a line, with its tag last, and an empty line after each sentence."""

import itertools
from collections.abc import Iterator

from czbench.data.streams import Stream
from czbench.data.tables.table import Record, Table
from czbench.data.tasks.tagging import TAG
from czbench.errors import InputError
from czbench.plugins.contracts import Skipped

ENDINGS = (".conll", ".bio", ".iob", ".iob2")


def looks_tagged(stream: Stream, encoding: str) -> bool:
    rows = [cells for _, cells in itertools.islice(_lines(stream, encoding), 100)]
    tagged = [len(cells) > 1 and bool(TAG.fullmatch(cells[-1])) for cells in rows if cells]
    # A table has its header first, and a ragged line further on should be reported as such.
    return bool(tagged) and tagged[0] and sum(tagged) >= 0.8 * len(tagged)


def _lines(stream: Stream, encoding: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(stream.lines(encoding), 1):
        cells = (
            [cell.strip() for cell in line.rstrip().split("\t")] if "\t" in line else line.split()
        )
        comment = line.startswith("# ") and not TAG.fullmatch(cells[-1])
        if not comment:
            yield number, cells if any(cells) and cells[0] != "-DOCSTART-" else []


def read_conll(stream: Stream, encoding: str) -> Table:
    """The first column is `tokens` and the last `tags`. The others go by their numbers."""
    start = (cells for _, cells in itertools.islice(_lines(stream, encoding), 100) if cells)
    if not (widths := list(map(len, start))):
        raise InputError(f"'{stream.name}' is empty.")
    width = max(widths, key=widths.count)
    columns = ["tokens", *map(str, range(2, width)), "tags"][:width]

    def records() -> Iterator[Record | Skipped]:
        for filled, group in itertools.groupby(_lines(stream, encoding), lambda one: bool(one[1])):
            if not filled:
                continue
            numbers, rows = zip(*group, strict=True)
            for number, cells in zip(numbers, rows, strict=True):
                if len(cells) != width:
                    raise InputError(
                        f"Line {number} of '{stream.name}' has {len(cells)} column(s), and the "
                        f"others {width}. Each token needs them all."
                    )
            values = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
            yield Record(stream.name, numbers[0], numbers[0], values)

    return Table(stream.name, columns, records, "Line", token_lines=True)
