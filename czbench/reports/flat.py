"""Rows for programs: JSON, CSV and data frames. Scores run from 0 to 1."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

from czbench.reports.layout import flags
from czbench.reports.ranking import rank
from czbench.reports.row import Row, by_protocol

# A spreadsheet would compute a cell that starts with one of these.
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")
_NUMBER = re.compile(r"-\d+([.,]\d+)?(e[+-]?\d+)?")


def _records(rows: Sequence[Row]) -> list[dict[str, Any]]:
    standings = {id(one.row): one for group in by_protocol(rows) for one in rank(group)}
    names = [field.name for field in fields(Row) if field.repr]
    return [
        {name: getattr(row, name) for name in names}
        | {key: getattr(standings[id(row)], key) for key in ("place", "p_value", "tied")}
        for row in rows
    ]


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps(_records(rows), ensure_ascii=False, indent=2, default=asdict)


def flat(rows: Sequence[Row], by_class: bool = False) -> list[dict[str, Any]]:
    """One value a column: a line per row, or per row and class."""
    lines = []
    for row, record in zip(rows, _records(rows), strict=True):
        record["perturbations"] = " ".join(row.perturbations)
        line = {key: one for key, one in record.items() if not isinstance(one, list | dict)}
        line |= {"folds": len(row.fold_scores), "notes": "; ".join(flags(row))}
        line |= {name: value for name, value in row.metrics.items() if name not in line}
        lines += [line | _of_class(row, label) for label in row.per_class] if by_class else [line]
    return lines


def _of_class(row: Row, label: str) -> dict[str, Any]:
    figures = {
        f"class_{name}{suffix}": value
        for name, one in row.per_class[label].items()
        for suffix, value in (("", one.value), ("_low", one.low), ("_high", one.high))
    }
    return {"class": label, "class_documents": row.support[label], **figures}


def as_csv(rows: Sequence[Row], by_class: bool = False) -> str:
    return csv_text(flat(rows, by_class))


def csv_text(lines: Sequence[dict[str, Any]]) -> str:
    header = list(dict.fromkeys(key for line in lines for key in line))
    writer = csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(inert, header))
    writer.writerows([inert(line.get(key)) for key in header] for line in lines)
    return text.getvalue().removesuffix("\n")


def inert(cell: Any) -> Any:
    """A negative number is left as it is."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(_FORMULA):
        return cell
    return cell if _NUMBER.fullmatch(cell) else f"'{cell}"
