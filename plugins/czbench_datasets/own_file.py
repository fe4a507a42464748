"""A user's own data file or folder."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from os.path import exists, expanduser
from typing import TYPE_CHECKING, cast

import czbench
from czbench import FileOptions, TableDataset, option
from czbench_datasets.shipped import DATA

if TYPE_CHECKING:
    from czbench import Table

# A name that ends so is a file even if it is missing, and is then reported as such.
_DATA_FILE = re.compile(
    r"(?i).*\.([ct]sv|txt|jsonl?|ndjson|xlsx?|ods|parquet|conll|zip|gz|bz2|xz|zst)"
)


class File(FileOptions, TableDataset):
    """Your own CSV, TSV, Excel, JSON Lines, Parquet or CoNLL file, or a folder of them."""

    name = "file"
    checked_with = {"path": str(DATA / "demo.tsv")}

    path: str = option(cast(str, ...), "The file or folder. It may be compressed.", min_length=1)

    @classmethod
    def claim(cls, shorthand: str) -> Mapping[str, str] | None:
        is_data = _DATA_FILE.fullmatch(shorthand) or exists(expanduser(shorthand))
        return {"path": shorthand} if is_data else None

    def tables(self) -> AbstractContextManager[Sequence[Table]]:
        return czbench.open_tables(self.path, self.format([*self.text, *self.label]))
