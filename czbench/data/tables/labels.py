"""How a label column is written: one label or several to a cell, and in which spellings."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from czbench.data import limits
from czbench.data.tables.roles import SEVERAL_LABELS, key
from czbench.data.tables.table import tidy, written
from czbench.data.tasks.tagging import CLEAR_TAG
from czbench.errors import InputError

log = logging.getLogger("czbench")
# A label, or the labels of a list. None is no label.
Cell = str | tuple[str, ...] | None
SEPARATORS = {"pipe": "|", "semicolon": ";", "comma": ",", "space": " "}
_YES, _NO = {"1", "true", "pravda", "yes", "ano", "x"}, {"", "0", "false", "nepravda", "no", "ne"}
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_LIST = re.compile(rf"\[(?:\s*(?:{_QUOTED.pattern}|\d+(?!\d))\s*,?)*\]")
# After so many rows, a column of ids is refused without reading the rest.
_EARLY = 4 * limits.MAX_CLASSES


def cell_of(value: Any) -> Cell:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, list | tuple | dict) for item in items):
        raise ValueError("a label is a name, a number or a list of them")
    return tuple(map(written, items)) if items is value else written(value).strip() or None


def cell_of_marks(columns: Sequence[str], values: Sequence[Any]) -> Cell:
    """For a column per class."""
    marks = [written(value).strip().casefold() for value in values]
    for column, mark in zip(columns, marks, strict=True):
        if mark not in _YES | _NO:
            raise ValueError(f"a column per class holds 1 or 0, and '{column}' holds '{mark}'")
    found = tuple(column for column, mark in zip(columns, marks, strict=True) if mark in _YES)
    return found if any(marks) else None


class Labels:
    """It is shown every cell, then settles, and then reads them."""

    def __init__(self, column: str, separator: str | None) -> None:
        self._column, self._separator = column, separator
        self._counts: Counter[str | tuple[str, ...]] = Counter()
        self._first: dict[str | tuple[str, ...], str] = {}
        self._read: dict[Cell, Any] = {}
        self._seen, self.several = 0, False

    def is_new(self, cell: Cell) -> bool:
        return cell is not None and cell not in self._counts

    def add(self, cell: Cell, where: str = "") -> None:
        if cell is not None:
            self._counts[cell] += 1
            if where:
                self._first[cell] = where
            self._seen += 1
            if self._seen == _EARLY and len(self._counts) > limits.MAX_CLASSES:
                self._names()

    def settle(self) -> None:
        names = self._names()
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for cell, count in self._counts.items():
            for name in names[cell]:
                spellings[name.casefold()][name] += count
        usual = {
            folded: max(found, key=lambda one: (found[one], one))
            for folded, found in spellings.items()
        }
        if merged := [" = ".join(found) for found in spellings.values() if len(found) > 1]:
            log.warning("Labels that differ only in case count as one: %s.", "; ".join(merged[:10]))
        for cell, own in names.items():
            read = list(dict.fromkeys(usual[name.casefold()] for name in own))
            self._read[cell] = read if self.several else next(iter(read), None)

    def read(self, cell: Cell) -> Any:
        return self._read.get(cell)

    def _names(self) -> dict[str | tuple[str, ...], list[str]]:
        plain = [cell for cell in self._counts if isinstance(cell, str)]
        if plain and len(plain) < len(self._counts):
            odd = next(c for c in self._counts if type(c) is not type(next(iter(self._counts))))
            raise InputError(f"{self._first[odd]}: labels must all be lists, or none of them.")
        printed = self._separator is None and all(map(_LIST.fullmatch, plain))
        separator = None if printed else self._find_separator(plain)
        self.several = bool(self._counts) and (not plain or printed or separator is not None)

        def pieces(cell: str | tuple[str, ...]) -> Sequence[str]:
            if isinstance(cell, tuple):
                return cell
            if printed:  # as Python prints a list
                return list(map("".join, _QUOTED.findall(cell))) or re.findall(r"\d+", cell)
            return cell.split(separator) if separator else [cell]

        names = {cell: [*filter(None, map(tidy, pieces(cell)))] for cell in self._counts}
        words = {word for own in names.values() for name in own for word in name.split()}
        if "O" in words and len(words) > 1 and all(map(CLEAR_TAG.fullmatch, words)):
            raise InputError(
                f"The column '{self._column}' holds tags such as B-PER. Save it as a CoNLL "
                "file with tabs, or as JSON Lines or Parquet with lists of tokens and of tags."
            )
        if not self.several:
            self._refuse_ids()
        distinct = {name.casefold() for own in names.values() for name in own}
        limits.check_classes(len(distinct), f"The column '{self._column}'")
        return names

    def _find_separator(self, cells: Sequence[str]) -> str | None:
        """Labels that share a cell also occur alone, which the pieces of one name do not."""
        if self._separator:
            return SEPARATORS.get(self._separator)
        for word, sign in list(SEPARATORS.items())[:3]:
            sets = {frozenset(tidy(one).casefold() for one in c.split(sign)) - {""} for c in cells}
            if not (joined := [one for one in sets if len(one) > 1]):
                continue
            pieces, uses = set().union(*joined), Counter(name for one in sets for name in one)
            example = next(cell for cell in cells if sign in cell.strip(sign))
            decimal = all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in cells)
            alone = sum(frozenset([name]) in sets for name in pieces)
            recur, plural = (
                any(uses[name] > 1 for name in pieces),
                key(self._column) in SEVERAL_LABELS.split(),
            )
            if not decimal and (alone > len(pieces) / 2 or (plural and recur)):
                told = (
                    "'%s' holds several labels to a cell, as in '%s'. If not, add :separator=none."
                )
                log.info(told, self._column, example)
                return sign
            if recur or plural:
                self._refuse_ids()
                raise InputError(
                    f"{self._first[example]} has the label '{example}', which may be one label "
                    f"or several. Add :separator=none for one, or :separator={word} for several."
                )
        return None

    def _refuse_ids(self) -> None:
        once = sum(count == 1 for count in self._counts.values())
        if self._seen >= 10 and once > self._seen / 2:
            raise InputError(
                f"The column '{self._column}' has {len(self._counts):,} different values in "
                f"{self._seen:,} rows, so it holds ids or free text rather than labels. Name the "
                "right one as :label=..."
            )
