"""CoNLL files: a token a line, with its tag last, and an empty line after each sentence."""

import itertools
from collections.abc import Iterator

from czbench.data.streams import Stream
from czbench.data.tables.table import Record, Table
from czbench.data.tasks.tagging import CLEAR_TAG
from czbench.errors import InputError
from czbench.plugins.contracts import Skipped

ENDINGS = (".conll", ".conllu", ".bio", ".iob", ".iob2")
_LONGEST_ALONE = 1000


def looks_tagged(stream: Stream, encoding: str) -> bool:
    """Most lines end in a tag. A ragged one among them should be reported as such."""
    rows = [cells for _, cells in itertools.islice(_lines(stream, encoding), 200)]
    tags = [cells[-1] for cells in rows if len(cells) > 1 and CLEAR_TAG.fullmatch(cells[-1])]
    marked = "O" in tags and ([] in rows or len(set(tags)) > 1)
    return marked and len(tags) >= 0.7 * sum(map(bool, rows))


def _lines(stream: Stream, encoding: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(stream.lines(encoding), 1):
        tabbed = "\t" in line
        cells = [cell.strip() for cell in line.rstrip().split("\t")] if tabbed else line.split()
        if line.startswith("# ") and ("=" in cells or not CLEAR_TAG.fullmatch(cells[-1])):
            continue
        if number == 1 and cells and cells[-1].casefold() in ("tag", "tags", "label", "ner"):
            continue
        yield number, cells if any(cells) and cells[0] != "-DOCSTART-" else []


def read_conll(stream: Stream, encoding: str) -> Table:
    """`tokens` is the first column that is no running number, and `tags` the last."""
    start = [cells for _, cells in itertools.islice(_lines(stream, encoding), 100) if cells]
    if not (widths := list(map(len, start))):
        raise InputError(f"'{stream.name}' is empty.")
    width = max(widths, key=widths.count)
    numbered = width > 2 and all(cells[0][:1].isdigit() for cells in start) and len(start) > 1
    columns = [*map(str, range(1, width)), "tags"]
    columns[numbered] = "tokens"

    def records() -> Iterator[Record | Skipped]:
        lines = _lines(stream, encoding)
        groups = (tuple(group) for filled, group in itertools.groupby(lines, _is_filled) if filled)
        first = list(itertools.islice(groups, 2))
        if len(first) == 1 and len(first[0]) > _LONGEST_ALONE:
            raise InputError(f"'{stream.name}' needs an empty line after each sentence.")
        for group in itertools.chain(first, groups):
            for number, cells in group:
                if len(cells) != width:
                    raise InputError(
                        f"Line {number} of '{stream.name}' has {len(cells)} column(s), and the "
                        f"others {width}. Each token needs them all."
                    )
            across = map(list, zip(*(cells for _, cells in group), strict=True))
            yield Record(
                stream.name, group[0][0], group[0][0], dict(zip(columns, across, strict=True))
            )

    return Table(stream.name, columns, records, "Line", token_lines=True)


def _is_filled(line: tuple[int, list[str]]) -> bool:
    return bool(line[1])
