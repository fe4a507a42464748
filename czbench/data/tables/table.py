"""What every format is read into."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, NamedTuple

from czbench.plugins.contracts import Part, Skipped
from czbench.text.tokens import nfc, strip_diacritics

_INVISIBLE = re.compile("[\ufeff\u200b]")
_PARTS: dict[Part, str] = {
    "train": "train training trenink trenovaci trenovani treninkova",
    "dev": "dev devel development val valid validation validace validacni vyvojova dtest",
    "test": "test testing testovaci testovani etest",
}
_PART_OF = {word: part for part, words in _PARTS.items() for word in words.split()}


class Record(NamedTuple):
    file: str
    row: int  # as a spreadsheet numbers it
    line: int  # further on, once cells have held line breaks
    values: dict[str, Any]  # without the cells that the row lacks


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    records: Callable[[], Iterator[Record | Skipped]]
    unit: str = "Row"
    split: Part | None = None
    token_lines: bool = False  # whether each token of a row has a line of its own

    def where(self, record: Record, token: int = 0) -> str:
        return f"{self.unit} {record.line + token * self.token_lines} of '{record.file}'"


@dataclass(frozen=True)
class Format:
    """What the user says about a file. What is None is found out."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: int | None = None
    # How many of the columns that are looked for a row names. It tells the header from a title.
    named: Callable[[Sequence[str]], int] = lambda cells: 0


def written(value: Any) -> str:
    """A cell as it would be typed. pandas writes NaN for a missing value, and then 1.0 for 1."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).lower() if isinstance(value, bool) else str(value)


def tidy(name: str) -> str:
    """A header or a label without stray spaces."""
    return " ".join(_INVISIBLE.sub("", nfc(name)).split())


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", strip_diacritics(name).casefold())


def part_named(name: str) -> Part | None:
    """The one part that a value, a file or a folder is named after."""
    parts = {_PART_OF[word] for word in words_in(name) if word in _PART_OF}
    return parts.pop() if len(parts) == 1 else None


def column_names(header: Iterable[Any]) -> list[str]:
    """Distinct names. A column with none goes by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = tidy(written(cell)) or str(number)
        names[f"{name} (column {number})" if name in names else name] = None
    return list(names)
