"""The texts of a corpus that has no labels."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os.path import expanduser
from pathlib import Path

from czbench.data.files import Files
from czbench.data.streams import Stream
from czbench.data.tables.examples import text_columns, text_of
from czbench.data.tables.opening import holds_files, is_about, read_table
from czbench.data.tables.roles import count_named
from czbench.data.tables.table import Format, Record
from czbench.errors import InputError


def read_texts(path: str | Path) -> Iterator[str]:
    """Streamed from a text file, a table with an obvious text column, or a folder of them."""
    with ExitStack() as stack:
        streams = [Stream.of(path)]
        if holds_files(place := Path(expanduser(path))):
            members = stack.enter_context(Files(place)).streams()
            streams = [stream for member, stream in members.items() if not is_about(member)]
        for stream in streams:
            yield from _texts(stream)


def _named(cells: Sequence[str]) -> int:
    """A book may well start with the line "Obsah", which is no header."""
    return count_named(cells, []) if len(cells) > 1 else 0


def _texts(stream: Stream) -> Iterator[str]:
    table = read_table(stream, Format(named=_named), or_lines=True)
    try:
        columns = text_columns(table, [])
    except InputError as error:
        raise InputError(f"'{stream.name}' needs one column called text.") from error
    for record in table.records():
        if isinstance(record, Record):
            yield text_of(table, record, columns)
