"""Data that is already in Python: a pandas frame, or a Hugging Face dataset."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from pydantic import PrivateAttr

from czbench.data.tables.dataset import TableDataset
from czbench.data.tables.table import Record, Table, column_names, part_named
from czbench.data.tables.typed import from_arrow
from czbench.errors import InputError


class InMemory(TableDataset):
    """A frame or dataset that was given to the Python API."""

    name = "in-memory"
    _data: Any = PrivateAttr(None)

    def tables(self) -> AbstractContextManager[Sequence[Table]]:
        if not isinstance(self._data, Mapping):
            return nullcontext([as_table(self._data, "the data")])
        if unknown := [name for name in self._data if not part_named(str(name))]:
            raise InputError(f"The parts of the data are train, dev and test, not '{unknown[0]}'.")
        tables = (as_table(data, str(name)) for name, data in self._data.items())
        return nullcontext([replace(table, split=part_named(table.name)) for table in tables])


def as_table(data: Any, name: str) -> Table:
    if hasattr(data, "itertuples"):
        return _of_frame(data, name)
    if hasattr(data, "with_format") and getattr(data, "features", None):
        arrow = data.with_format("arrow")
        return from_arrow(name, data.features.arrow_schema, lambda: arrow.iter(2048))
    raise InputError(
        f"Data must be a spec, a pandas frame or a datasets.Dataset, not {type(data).__name__}."
    )


def _of_frame(frame: Any, name: str) -> Table:
    columns = column_names(frame.columns)

    def records() -> Iterator[Record]:
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        for number, row in enumerate(rows, 1):
            yield Record(name, number, number, dict(zip(columns, map(_plain, row), strict=True)))

    return Table(name, columns, records)


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else value
