"""Labelling a table, and writing it out as it goes."""

import csv
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from czbench.data.tables import roles
from czbench.data.tables.examples import text_columns, text_of
from czbench.data.tables.table import Record, Table, written
from czbench.errors import InputError
from czbench.reports.flat import inert
from czbench.saved.model import Prediction, SavedModel, Text

FORMATS = ("csv", "jsonl")


@dataclass(frozen=True)
class Labelling:
    rows: int
    skipped: dict[str, int]


def label_tables(
    model: SavedModel, tables: Sequence[Table], text: Sequence[str], output: TextIO, format: str
) -> Labelling:
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    skipped, rows = Counter[str](), 0
    sources = [_rows(model, table, _text_columns(model, table, text), skipped) for table in tables]
    ahead, behind = itertools.tee(itertools.chain(*sources))
    writer = (_Csv if format == "csv" else _JsonLines)(output, columns)
    for prediction, (record, _) in zip(model.each(one for _, one in ahead), behind, strict=True):
        writer.write(record.values, prediction)
        rows += 1
    if not rows:
        raise InputError(f"'{tables[0].name}' has no rows to label.")
    return Labelling(rows, dict(skipped))


def _text_columns(model: SavedModel, table: Table, asked: Sequence[str]) -> list[str]:
    """As in training. Only a model that read one column takes another obvious one for it."""
    trained, keys = model.about.text_columns, set(map(roles.key, table.columns))
    numbered = all(map(str.isdigit, trained)) and not all(map(str.isdigit, table.columns))
    if not (asked or numbered) and (len(trained) > 1 or keys.issuperset(map(roles.key, trained))):
        asked = trained
    try:
        return text_columns(table, asked)
    except InputError as error:
        raise InputError(re.sub(r":(text|header)=", r"--\1 ", str(error))) from error


def _rows(
    model: SavedModel, table: Table, text: Sequence[str], skipped: Counter[str]
) -> Iterator[tuple[Record, Text]]:
    known = {roles.key(name): name for name in model.about.fields}
    fields = {c: known[roles.key(c)] for c in table.columns if roles.key(c) in known}
    for record in table.records():
        if isinstance(record, Record) and record.values.keys().isdisjoint(text):
            skipped[f"with no '{text[0]}'"] += 1
        elif isinstance(record, Record):
            others = {name: record.values.get(column) for column, name in fields.items()}
            whole = text_of(table, record, text)
            listed = isinstance(record.values.get(text[0]), list)
            yield record, (whole.split() if listed else whole, others)
        else:
            skipped[record.reason] += 1


def _free(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """No column of the input is written over."""
    return [_free([f"new_{name}"], taken)[0] if name in taken else name for name in names]


class _Csv:
    def __init__(self, output: TextIO, columns: Sequence[str]) -> None:
        self._writer, self._columns = csv.writer(output, lineterminator="\n"), columns
        self._started = False

    def write(self, values: dict[str, Any], prediction: Prediction) -> None:
        if not self._started:
            added = [
                "predicted",
                *prediction.remarks,
                *(f"score_{name}" for name in prediction.scores),
            ]
            self._writer.writerow(map(inert, [*self._columns, *_free(added, self._columns)]))
            self._started = True
        label = (
            prediction.label if isinstance(prediction.label, str) else "|".join(prediction.label)
        )
        cells = [
            *map(values.get, self._columns),
            label,
            *prediction.remarks.values(),
            *prediction.scores.values(),
        ]
        self._writer.writerow(map(_cell, cells))


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return inert(written(value))


class _JsonLines:
    def __init__(self, output: TextIO, columns: Sequence[str]) -> None:
        self._output, self._columns = output, columns
        self._encode = json.JSONEncoder(ensure_ascii=False, default=str).encode

    def write(self, values: dict[str, Any], prediction: Prediction) -> None:
        own = {"predicted": prediction.label, **prediction.remarks, "scores": prediction.scores}
        added = dict(zip(_free([*own], self._columns), own.values(), strict=True))
        valid = {name: None if value != value else value for name, value in values.items()}
        self._output.write(self._encode(valid | added) + "\n")
