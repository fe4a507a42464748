"""From a path to its tables: a file, a file per part, or a folder per class."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os.path import expanduser
from pathlib import Path, PurePosixPath

from czbench.data.decoding import decode_quietly
from czbench.data.files import ARCHIVES, Files
from czbench.data.streams import Stream
from czbench.data.tables import conll, typed
from czbench.data.tables.delimited import read_delimited
from czbench.data.tables.table import Format, Record, Table, part_named
from czbench.errors import InputError
from czbench.plugins.contracts import Skipped

log = logging.getLogger("czbench")
_JSON = (".jsonl", ".ndjson", ".json")
ENDINGS = (
    ".csv",
    ".tsv",
    ".txt",
    *_JSON,
    ".parquet",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    *conll.ENDINGS,
)
_Members = Mapping[PurePosixPath, Stream]


def read_table(stream: Stream, format: Format, or_lines: bool = False) -> Table:
    """The content tells the format, since endings often lie.

    With `or_lines`, a plain file whose first line names no column has a text on each line.
    """
    with stream.open() as file:
        start = file.read(4)
    if start == b"PAR1":
        return typed.read_parquet(stream)
    if start in (b"PK\3\4", b"\xd0\xcf\x11\xe0"):
        from czbench.data.tables.workbooks import read_workbook

        return read_workbook(stream, format)
    encoding = format.encoding or stream.encoding()
    first = next(filter(None, map(str.strip, stream.lines(encoding))), "")
    if not first:
        raise InputError(f"'{stream.name}' is empty: it has no text from line 1 on.")
    if "\0" in first:
        raise InputError(f"'{stream.name}' is not text in {encoding}, a workbook or Parquet.")
    if stream.suffix in _JSON and first.startswith("["):
        return typed.read_json_list(stream, encoding)
    if stream.suffix in _JSON or first.startswith('{"'):
        return typed.read_json_lines(stream, encoding)
    said = format.delimiter or format.header is not None
    if stream.suffix in conll.ENDINGS or (not said and conll.looks_tagged(stream, encoding)):
        return conll.read_conll(stream, encoding)
    if (
        or_lines
        and stream.suffix not in (".csv", ".tsv")
        and not (said or format.named(first.split("\t")))
    ):
        return Table(stream.name, ["text"], partial(_lines, stream, encoding), "Line")
    return read_delimited(stream, encoding, format)


def _lines(stream: Stream, encoding: str) -> Iterator[Record]:
    for number, line in enumerate(stream.lines(encoding), 1):
        yield Record(stream.name, number, number, {"text": line.removesuffix("\n")})


def holds_files(place: Path) -> bool:
    return place.is_dir() or (place.name.lower().endswith(ARCHIVES) and place.exists())


@contextmanager
def open_tables(path: str | Path, format: Format, or_lines: bool = False) -> Iterator[list[Table]]:
    if not holds_files(place := Path(expanduser(path))):
        yield [read_table(Stream.of(path), format, or_lines)]
        return
    with Files(place) as files:
        members = files.streams()
        top = os.path.commonpath([str(member.parent) for member in members] or ["."])
        members = {member.relative_to(top): stream for member, stream in members.items()}
        classes = {name for member in members if (name := _class_of(member))}
        if len(classes) > 1 and not all(map(part_named, classes)):
            yield _by_class(str(path), members, format)
        else:
            yield _by_part(str(path), members, format)


def _by_part(name: str, members: _Members, format: Format) -> list[Table]:
    tables = {
        member: stream
        for member, stream in members.items()
        if stream.suffix in ENDINGS and not is_about(member)
    }
    if len(tables) == 1:
        return [read_table(stream, format) for stream in tables.values()]
    parts = {member: part for member in tables if (part := part_named(str(member)))}
    if "train" not in parts.values():
        found = ", ".join(map(str, list(tables)[:8])) or "no table"
        raise InputError(
            f"'{name}' must hold files named train, dev and test, or a folder of .txt files for "
            f"each class. It holds {found}. To use one file, give its own path."
        )
    # Shards differ in their numbers alone.
    kinds = {(part, re.sub(r"[\da-f]{8,}|\d+", "0", str(one))): one for one, part in parts.items()}
    for part, count in Counter(part for part, _ in kinds).items():
        if count > 1:
            twins = " and ".join(str(one) for (its, _), one in kinds.items() if its == part)
            raise InputError(f"'{name}' holds {part} twice, as {twins}. Move one away.")
    if others := [str(member) for member in tables if member not in parts]:
        log.warning("Not named train, dev or test, and not read: %s.", ", ".join(others))
    ordered = sorted(parts, key=lambda member: ("train", "dev", "test").index(parts[member]))
    return [replace(read_table(tables[one], format), split=parts[one]) for one in ordered]


def is_about(member: PurePosixPath) -> bool:
    return member.stem.lower() in ("readme", "licence", "license")


def _folders(member: PurePosixPath) -> tuple[str, ...]:
    """Below the part's own folder, if it has one."""
    folders = member.parent.parts
    return folders[1:] if folders and part_named(folders[0]) and len(folders) > 1 else folders


def _class_of(member: PurePosixPath) -> str | None:
    is_text = member.suffix.lower() == ".txt" and not is_about(member)
    return _folders(member)[0] if is_text and _folders(member) else None


def _by_class(name: str, members: _Members, format: Format) -> list[Table]:
    # A class may be called "test", so parts count only if there is a train folder of classes.
    parts = {m: part_named(m.parts[0]) for m in members if len(m.parts) > 2}
    split = "train" in parts.values()
    encodings: set[str] = {"utf_8"}

    def records() -> Iterator[Record | Skipped]:
        for member, stream in members.items():
            if member.suffix.lower() != ".txt" or len(member.parts) < 2 + split:
                yield Skipped("files that are not .txt in a class's folder")
                continue
            with stream.open() as file:
                text, encoding = decode_quietly(file.read(), f"'{stream.name}'", format.encoding)
            if encoding not in encodings and not format.encoding:
                encodings.add(encoding)
                log.warning(
                    "Some files in '%s' are not UTF-8, and were read as %s.", name, encoding
                )
            values = {"text": text, "label": member.parts[split]}
            yield Record(
                stream.name, 1, 1, values | {"split": member.parts[0]} if split else values
            )

    return [Table(name, ["text", "label", "split"][: 2 + split], records, "Line")]
