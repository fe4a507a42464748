"""Formats whose values have types: JSON, Parquet and Arrow."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from czbench.data import limits
from czbench.data.jsonlines import json_lines
from czbench.data.streams import Stream
from czbench.data.tables.table import Record, Table, column_names, tidy
from czbench.errors import InputError, summary

_BATCH = 2048
_key = lru_cache(maxsize=4096)(tidy)


def read_json_lines(stream: Stream, encoding: str) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        return ((one.line, one.record) for one in json_lines(stream, encoding))

    return _of_objects(stream.name, objects, "Line")


def read_json_list(stream: Stream, encoding: str) -> Table:
    try:
        found = json.loads("".join(stream.lines(encoding)), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{stream.name}' is not JSON ({summary(error)}).") from error
    if not all(isinstance(one, dict) for one in found):
        raise InputError(f"'{stream.name}' must be a list of objects in braces, one for each text.")
    return _of_objects(stream.name, lambda: enumerate(found, 1), "Record")


def _of_objects(
    name: str, objects: Callable[[], Iterable[tuple[int, dict[str, Any]]]], unit: str
) -> Table:
    keys: dict[str, Any] = {}
    for count, (_, one) in enumerate(objects(), 1):
        limits.check_rows(count, name)
        keys |= one

    def records() -> Iterator[Record]:
        for number, one in objects():
            yield Record(name, number, number, dict(zip(map(_key, one), one.values(), strict=True)))

    return Table(name, list(dict.fromkeys(map(_key, keys))), records, unit)


def read_parquet(stream: Stream) -> Table:
    import pyarrow.parquet

    @contextmanager
    def opened() -> Iterator[Any]:
        with stream.open() as file:
            try:
                yield pyarrow.parquet.ParquetFile(
                    io.BytesIO(file.read()) if stream.compressed else file
                )
            except pyarrow.ArrowException as error:
                raise OSError(summary(error)) from error

    def batches() -> Iterator[Any]:
        with opened() as file:
            yield from file.iter_batches(_BATCH)

    with opened() as file:
        limits.check_rows(file.metadata.num_rows, stream.name)
        return from_arrow(stream.name, file.schema_arrow, batches)


def from_arrow(name: str, schema: Any, batches: Callable[[], Iterable[Any]]) -> Table:
    """Class numbers become the names that Hugging Face `datasets` keeps beside them."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features, columns = about.get("info", {}).get("features", {}), column_names(schema.names)
    classes = {
        column: names
        for column, given in zip(columns, schema.names, strict=True)
        if (names := _class_names(features.get(given)))
    }

    def records() -> Iterator[Record]:
        rows = (
            row
            for batch in batches()
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        )
        for number, row in enumerate(rows, 1):
            values = dict(zip(columns, row, strict=True))
            for column, names in classes.items():
                values[column] = _named(values[column], names)
            yield Record(name, number, number, values)

    return Table(name, columns, records)


def _class_names(feature: Any) -> list[str] | None:
    if isinstance(feature, list):
        return _class_names(feature[0])
    if not isinstance(feature, dict):
        return None
    labelled = feature.get("_type") == "ClassLabel"
    return feature["names"] if labelled else _class_names(feature.get("feature"))


def _named(value: Any, names: list[str]) -> Any:
    """A label that is held back is -1."""
    if isinstance(value, list):
        return [_named(one, names) for one in value]
    return names[value] if value in range(len(names)) else None
