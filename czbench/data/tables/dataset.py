"""The options of datasets that are tables. Registering imports this, so it stays light."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import BaseModel, PrivateAttr, field_validator

from czbench.plugins.contracts import Dataset, Example, Skipped, TaskName, option

if TYPE_CHECKING:
    from czbench.data.tables.table import Format, Table

_OPTIONAL = "Default: by its name, if there is one; `none` for none."


class FileOptions(BaseModel):
    """How a file is written. All of it is found out unless it is given."""

    encoding: str | None = option(
        None, "Such as iso-8859-2. Default: UTF-8, UTF-16 or Windows-1250, whichever it is."
    )
    delimiter: Literal["comma", "semicolon", "tab", "pipe"] | None = option(
        None, "Between the cells of a CSV file. Default: found."
    )
    sheet: str | None = option(None, "Of a workbook. Default: the one with the data.")
    header: int | None = option(
        None, "The header's row. With 0, columns are called 1, 2 and so on. Default: found.", ge=0
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError as error:
            raise ValueError("Python knows no such encoding") from error
        return name

    def format(self, columns: Sequence[str]) -> Format:
        """The header is the row that names `columns`, or has obvious names."""
        from czbench.data.tables.roles import count_named
        from czbench.data.tables.table import Format

        named = partial(count_named, asked=columns)
        return Format(self.encoding, self.delimiter, self.sheet, self.header, named)


class TableDataset(Dataset):
    """Documents in the rows of tables. Columns with no other role become fields."""

    tasks: ClassVar[tuple[TaskName, ...]] = ("single-label", "multi-label", "tagging")

    text: tuple[str, ...] = option((), "The text's column, or several. Default: by its name.")
    label: tuple[str, ...] = option(
        (), "The label's column, or a column of 1 and 0 for each class. Default: by its name."
    )
    separator: Literal["comma", "semicolon", "pipe", "space", "none"] | None = option(
        None, "Between several labels in one cell. Default: found."
    )
    id: str | None = option(None, f"The column that `errors` shows beside a text. {_OPTIONAL}")
    split: str | None = option(None, f"The column that says train, dev or test. {_OPTIONAL}")
    group: str | None = option(None, f"Rows that agree in this column stay together. {_OPTIONAL}")

    # What the last reading found.
    _task: TaskName | None = PrivateAttr(None)
    _text: Sequence[str] = PrivateAttr(())

    @abstractmethod
    def tables(self) -> AbstractContextManager[Sequence[Table]]: ...

    def read(self) -> Iterator[Example | Skipped]:
        from czbench.data.tables.examples import Examples

        with self.tables() as tables:
            examples = Examples(tables, self)
            self._task, self._text = examples.task, examples.text
            yield from examples

    def task(self) -> TaskName:
        if self._task is None:
            next(self.read(), None)
        return self._task or self.tasks[0]

    def text_columns(self) -> Sequence[str]:
        self.task()
        return self._text
