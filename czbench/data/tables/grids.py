"""From rows of cells to a table: finding the header, and holding each row to it."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from czbench.data.tables.table import Format, Record, Table, column_names, tidy
from czbench.errors import InputError
from czbench.plugins.contracts import Skipped

SAMPLE_ROWS = 200
_TITLE_ROWS = 30


class Cells(NamedTuple):
    line: int
    cells: list[str]


def find_header(sample: Sequence[Cells], format: Format) -> int:
    """Its place from 0, or -1 if the user says that there is none."""
    if format.header is not None:
        return format.header - 1
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in sample]
    usual = max(Counter(filter(None, filled)).most_common(1), default=(0, 0))[0]
    first_full = next((at for at, count in enumerate(filled) if count >= usual), 0)

    def is_naming(at: int) -> bool:
        if at <= first_full:
            return format.named(sample[at].cells) > 0
        # To pass over a full row, it must stand apart or name both the text and the label.
        return format.named(_unrepeated(sample[at], sample)) > bool(filled[at - 1])

    naming = list(filter(is_naming, range(min(len(sample), _TITLE_ROWS))))
    # A title such as "Recenze" names a column too, but does not fill the row.
    wide = [at for at in naming if filled[at] >= usual or format.named(sample[at].cells) > 1]
    return next(iter(wide or naming), first_full)


def _unrepeated(row: Cells, sample: Sequence[Cells]) -> list[str]:
    """A word such as "komentář" that recurs in its column is a value, and no column's name."""
    others = {one for other in sample if other.cells != row.cells for one in enumerate(other.cells)}
    return [cell for at, cell in enumerate(row.cells) if (at, cell) not in others]


def from_grid(
    name: str, rows: Callable[[], Iterator[Cells]], format: Format, unit: str = "Row"
) -> Table:
    sample = list(itertools.islice(rows(), SAMPLE_ROWS + (format.header or 0)))
    if not any(cell.strip() for row in sample for cell in row.cells):
        raise InputError(f"'{name}' is empty.")
    if (at := find_header(sample, format)) >= len(sample):
        raise InputError(f"'{name}' has {len(sample)} rows, so row {at + 1} is not its header.")
    header = sample[at].cells if at >= 0 else [""] * len(max(sample, key=_width).cells)
    columns = column_names(header)

    def records() -> Iterator[Record | Skipped]:
        for row, (line, cells) in enumerate(rows(), 1):
            if row <= at + 1:
                yield from [Skipped("above the header")] * (row <= at)
            elif not any(map(str.strip, cells)):
                yield Skipped("empty")
            elif cells == header and len(header) > 1:
                yield Skipped("repeating the header")
            elif len(cells) > len(columns) and any(map(str.strip, cells[len(columns) :])):
                raise InputError(
                    f"{unit} {line} of '{name}' has {len(cells)} cells, and the header "
                    f"{len(columns)}. A text that holds the delimiter must stand in quotes."
                )
            else:
                yield Record(name, row, line, dict(zip(columns, cells, strict=False)))

    return Table(name, columns, records, unit)


def _width(row: Cells) -> int:
    return len(row.cells) - sum(not tidy(cell) for cell in row.cells)
