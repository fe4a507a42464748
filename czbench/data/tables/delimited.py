"""CSV and TSV, with the delimiter and the quoting that the file itself shows."""

import csv
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from statistics import fmean

from czbench.data import limits
from czbench.data.streams import Stream
from czbench.data.tables.grids import SAMPLE_ROWS, Cells, find_header, from_grid
from czbench.data.tables.table import Format, Table
from czbench.errors import InputError

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}


def read_delimited(stream: Stream, encoding: str, format: Format) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
    if format.delimiter:
        delimiter = DELIMITERS[format.delimiter]
    else:
        lines = list(itertools.islice(stream.lines(encoding), 5 * SAMPLE_ROWS))
        delimiter = max(DELIMITERS.values(), key=lambda one: _fitness(lines, one, format))

    def rows() -> Iterator[Cells]:
        lines = stream.lines(encoding)
        return _tabbed(lines) if delimiter == "\t" else _quoted(lines, delimiter, stream.name)

    return from_grid(stream.name, rows, format, "Line")


def _fitness(lines: Sequence[str], delimiter: str, format: Format) -> tuple[float, ...]:
    sample: list[Cells] = []
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        sample += (Cells(0, cells) for cells in itertools.islice(reader, SAMPLE_ROWS))
    if (at := max(0, find_header(sample, format))) >= len(sample):
        return ()
    header = sample[at].cells
    even = fmean([len(row.cells) == len(header) for row in sample[at:] if row.cells] or [0])
    return format.named(header), len(header) > 1 and even >= 0.5, even, len(header)


def _quoted(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Cells]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield Cells(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {start} of '{name}' opens a quote that does not close at the end of its cell. "
            'Either the file is cut short, or a quote inside the text must be doubled, as "".'
        ) from error


def _tabbed(lines: Iterator[str]) -> Iterator[Cells]:
    """Spreadsheets quote cells and other programs do not, so each row shows what its quote is."""
    again: deque[str] = deque()

    def following(taken: list[str]) -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, "")):
            taken.append(line)
            yield line

    number = 1
    while first := (again.popleft() if again else next(lines, "")):
        cells, more = first.removesuffix("\n").split("\t"), list[str]()
        if '"' in first:
            source, quoted = itertools.chain([first], following(more)), None
            with suppress(csv.Error):
                quoted = next(csv.reader(source, delimiter="\t", strict=True))
            tabs = {line.count("\t") for line in more if line.strip()}
            if quoted is None or (len(cells) == len(quoted) > 1 and tabs == {len(cells) - 1}):
                again.extendleft(reversed(more))  # they are whole rows of their own
                more = []
            else:
                cells = quoted
        yield Cells(number, cells)
        number += 1 + len(more)
