"""The texts of a corpus that has no labels."""

from collections.abc import Iterator
from contextlib import ExitStack
from os.path import expanduser
from pathlib import Path

from czbench.data.files import Files
from czbench.data.streams import Stream
from czbench.data.tables.dataset import FileOptions
from czbench.data.tables.examples import text_columns, text_of
from czbench.data.tables.opening import ENDINGS, holds_files, read_table
from czbench.data.tables.table import Record
from czbench.errors import InputError


def read_texts(path: str | Path) -> Iterator[str]:
    """Streamed from a text file, a table with an obvious text column, or a folder of them."""
    with ExitStack() as stack:
        streams = [Stream.of(path)]
        if holds_files(place := Path(expanduser(path))):
            streams = list(stack.enter_context(Files(place)).streams().values())
        for stream in streams:
            yield from _texts(stream)


def _texts(stream: Stream) -> Iterator[str]:
    if stream.suffix == ".txt" or stream.suffix not in ENDINGS:
        encoding = stream.encoding()
        for number, line in enumerate(stream.lines(encoding), 1):
            if number == 1 and "\0" in line:
                raise InputError(f"Line 1 of '{stream.name}' is not text in {encoding}.")
            yield line
        return
    table = read_table(stream, FileOptions().format([]))
    try:
        columns = text_columns(table, [])
    except InputError as error:
        raise InputError(f"'{stream.name}' needs one column called text.") from error
    for record in table.records():
        if isinstance(record, Record):
            yield text_of(table, record, columns)
