"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from czbench.data.streams import Stream
from czbench.data.tables.grids import SAMPLE_ROWS, Cells, find_header, from_grid
from czbench.data.tables.table import Format, Table, written
from czbench.errors import InputError, nearest, summary


def read_workbook(stream: Stream, format: Format) -> Table:
    with stream.open() as file:
        content = io.BytesIO(file.read())
    try:
        book = CalamineWorkbook.from_filelike(content)
        if format.sheet and format.sheet not in book.sheet_names:
            raise InputError(
                f"'{stream.name}' has no sheet '{format.sheet}'. "
                + nearest(format.sheet, book.sheet_names)
            )
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in ([format.sheet] if format.sheet else book.sheet_names)
        }
    except CalamineError as error:
        raise InputError(
            f"'{stream.name}' is not a whole workbook, or it has a password ({summary(error)})."
        ) from error
    merits = {name: _merit(rows, format) for name, rows in sheets.items() if rows}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise InputError(
            f"'{stream.name}' has several sheets that may hold the data: {', '.join(best)}. "
            "Name one as :sheet=..."
        )
    return from_grid(stream.name, partial(_cells, sheets[best[0]] if best else []), format)


def _cells(rows: list[list[Any]]) -> Iterator[Cells]:
    return (Cells(number, list(map(written, row))) for number, row in enumerate(rows, 1))


def _merit(rows: list[list[Any]], format: Format) -> int:
    sample = list(_cells(rows[: SAMPLE_ROWS + (format.header or 0)]))
    at = find_header(sample, format)
    return format.named(sample[at].cells) if 0 <= at < len(sample) else 0
