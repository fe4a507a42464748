"""From tables to labelled examples."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from czbench.data import limits
from czbench.data.streams import Stream
from czbench.data.tables import roles
from czbench.data.tables.conll import read_conll
from czbench.data.tables.labels import Cell, Labels, cell_of, cell_of_marks
from czbench.data.tables.table import Record, Table, part_named, tidy, written
from czbench.data.tasks.tagging import CLEAR_TAG, TAG, one_token
from czbench.errors import InputError
from czbench.plugins.contracts import Example, Part, Skipped, TaskName

if TYPE_CHECKING:
    from czbench.data.tables.dataset import TableDataset

log = logging.getLogger("czbench")


def text_columns(table: Table, asked: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    named = [roles.named(table, name, "text") for name in asked]
    return named or [roles.guessed(table, "text", taken)]


def text_of(table: Table, record: Record, columns: Sequence[str]) -> str:
    values = [record.values.get(column) for column in columns]
    if len(values) == 1 and isinstance(tokens := values[0], list | tuple):
        return _sentence(table, record, tokens)
    for column, value in zip(columns, values, strict=True):
        if isinstance(value, list | tuple | dict | bytes):
            raise InputError(f"{table.where(record)}: '{column}' is not a text.")
    text = "\n".join(filter(None, (written(value).strip() for value in values)))
    # Ranges of characters may point into it, so a text that stands alone is not moved here.
    whole = values[0] if len(values) == 1 and isinstance(values[0], str) else text
    return whole if "windows" in record.values else whole.replace("\r\n", "\n")


def _sentence(table: Table, record: Record, tokens: Sequence[Any]) -> str:
    words = [one_token(written(token)) for token in tokens]
    if "" in words:
        raise InputError(f"{table.where(record, words.index(''))} has an empty token.")
    return " ".join(words)


def _tags(table: Table, record: Record, text: str, label: str) -> list[str]:
    tokens, tags = record.values.get(text), record.values.get(label)
    listed = isinstance(tokens, list | tuple) and isinstance(tags, list | tuple)
    if not listed or len(tokens) != len(tags):  # type: ignore[arg-type]
        raise InputError(
            f"{table.where(record)}: '{text}' must list tokens, and '{label}' as many tags."
        )
    found = [written(tag).strip() for tag in record.values[label]]
    for at, tag in enumerate(found):
        if not TAG.fullmatch(tag):
            raise InputError(
                f"{table.where(record, at)} has '{tag}', not a tag such as O or B-PER."
            )
    return found


def read_sentences(stream: Stream, split: Part | None = None) -> Iterator[Example]:
    """Those of a CoNLL file."""
    table = read_conll(stream, stream.encoding())
    for one in table.records():
        if isinstance(one, Record):
            text, tags = text_of(table, one, ["tokens"]), _tags(table, one, "tokens", "tags")
            yield Example(text, tags, split, source=(one.file, one.row))


def _token_column(table: Table, asked: Sequence[str]) -> str | None:
    """Data is tagged if its text is a list. Such data often has the plain text as well."""
    first = next((one.values for one in table.records() if isinstance(one, Record)), {})
    lists = {name: one for name, one in first.items() if isinstance(one, list)}
    clear = any(one and all(CLEAR_TAG.fullmatch(str(x)) for x in one) for one in lists.values())
    tagged = clear or any(roles.key(name) == "nertags" for name in lists)
    names = (
        text_columns(table, asked)
        if asked
        else roles.guesses([*(lists if tagged else first)], "text")
    )
    return names[0] if len(names) == 1 and names[0] in lists else None


@dataclass(frozen=True)
class _Layout:
    table: Table
    text: list[str]
    label: list[str]
    others: dict[str, str]  # the columns of id, split and group
    tagged: bool

    @classmethod
    def of(cls, table: Table, options: TableDataset) -> _Layout:
        given = {role: getattr(options, role) for role in ("id", "split", "group")}
        others = {r: roles.named(table, n, r) for r, n in given.items() if n not in (None, "none")}
        label = [roles.named(table, name, "label") for name in options.label]
        tokens = _token_column(table, options.text)
        text = [tokens] if tokens else text_columns(table, options.text, [*label, *others.values()])
        label = label or roles.guesses(table.columns, "tags")[: bool(tokens)]
        label = label or [roles.guessed(table, "label", [*text, *others.values()])]
        if both := set(text) & set(label):
            raise InputError(f"'{both.pop()}' cannot be both the label and a part of the text.")
        free = [column for column in table.columns if column not in (*text, *label)]
        for role in (role for role, name in given.items() if name is None):
            found = roles.guesses([name for name in free if name not in others.values()], role)
            if found and (role != "split" or _names_parts(table, found[0])):
                others[role] = found[0]
        return cls(table, text, label, others, bool(tokens))

    def __str__(self) -> str:
        found = {"text": ", ".join(self.text), "label": ", ".join(self.label), **self.others}
        return "; ".join(f"{role}: {column}" for role, column in found.items())

    def cell(self, record: Record) -> Cell:
        try:
            if len(self.label) > 1:
                return cell_of_marks(self.label, list(map(record.values.get, self.label)))
            return cell_of(record.values.get(self.label[0]))
        except ValueError as error:
            raise InputError(f"{self.table.where(record)}: {error}.") from error

    def other(self, record: Record, role: str) -> str | None:
        if role not in self.others:
            return None
        return tidy(written(record.values.get(self.others[role]))) or None

    def part(self, record: Record) -> Part | None:
        if (name := self.other(record, "split")) is None:
            return self.table.split
        if (part := part_named(name)) is None or self.table.split not in (None, part):
            raise InputError(
                f"{self.table.where(record)} has '{name}' in the column '{self.others['split']}', "
                f"which must be {self.table.split or 'train, dev or test'}. If that column is not "
                "the split, add :split=none."
            )
        return part


def _names_parts(table: Table, column: str) -> bool:
    """A column called "část" may as well be about something else."""
    values = (one.values.get(column) for one in table.records() if isinstance(one, Record))
    return roles.key(column) == "split" or any(part_named(written(v)) for v in values)


class Examples:
    """The labels are surveyed first, because how one is read depends on all the others."""

    def __init__(self, tables: Sequence[Table], options: TableDataset) -> None:
        self._layouts = [_Layout.of(table, options) for table in tables]
        first, rows = self._layouts[0], 0
        self._labels = Labels(first.label[0], options.separator)
        if odd := [one.table.name for one in self._layouts if one.tagged != first.tagged]:
            raise InputError(f"Only one of '{first.table.name}' and '{odd[0]}' has tagged tokens.")
        for layout in () if first.tagged else self._layouts:
            for record in layout.table.records():
                limits.check_rows(rows := rows + 1, first.table.name)
                if isinstance(record, Record):
                    new = self._labels.is_new(cell := layout.cell(record))
                    self._labels.add(cell, layout.table.where(record) if new else "")
        self._labels.settle()
        self.text = first.text
        several: TaskName = "multi-label" if self._labels.several else "single-label"
        self.task: TaskName = "tagging" if first.tagged else several
        if not (options.text and options.label) or first.others:
            log.info("Columns of '%s' – %s.", first.table.name, first)

    def __iter__(self) -> Iterator[Example | Skipped]:
        spellings: dict[str, str] = {}
        for layout in self._layouts:
            # A text of several columns keeps them as fields, for a step that reads one alone.
            used = {*layout.label, *layout.text[: len(layout.text) == 1]}
            used |= set(layout.others.values())
            fields = {c: c for c in layout.table.columns if c not in used}
            if layout is not self._layouts[0]:
                fields = {c: spellings.get(roles.key(c), c) for c in fields}
            spellings = {roles.key(name): name for name in fields.values()} | spellings
            fields |= {layout.others["id"]: "id"} if "id" in layout.others else {}
            for record in layout.table.records():
                skipped = isinstance(record, Skipped)
                yield record if skipped else self._example(layout, record, fields)  # type: ignore[arg-type, misc]

    def _example(
        self, layout: _Layout, record: Record, fields: dict[str, str]
    ) -> Example | Skipped:
        if layout.tagged:
            label = _tags(layout.table, record, layout.text[0], layout.label[0])
        elif (label := self._labels.read(layout.cell(record))) is None:
            return Skipped("with no label")
        if record.values.keys().isdisjoint(layout.text):
            return Skipped(f"with no '{layout.text[0]}'")
        return Example(
            text_of(layout.table, record, layout.text),
            label,
            layout.part(record),
            layout.other(record, "group"),
            {name: record.values[c] for c, name in fields.items() if c in record.values},
            source=(record.file, record.row),
        )
