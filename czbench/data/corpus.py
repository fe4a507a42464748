"""Loading a dataset into a corpus."""

import hashlib
import json
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeGuard

import numpy as np

from czbench.data import limits
from czbench.data.columns import Collector
from czbench.data.documents import Labelled
from czbench.data.tasks import Task, task_type
from czbench.errors import InputError, summary
from czbench.plugins.contracts import Dataset, Example, Part, Published, Skipped
from czbench.text.tokens import nfc

# "modified" differs from the published corpus; "own" has no published form to differ from.
Status = Literal["published", "modified", "own"]
# The field that holds character ranges of the text. They move with it when it is normalised.
WINDOWS = "windows"
_PARTS = (None, "train", "dev", "test")


@dataclass(frozen=True)
class Corpus:
    task: Task
    documents: Labelled
    characters: int
    parts: Sequence[Part | None]
    groups: Sequence[str | None]
    folds: int
    metric: str
    fingerprint: str
    # Of the texts, labels and splits alone. Seeds follow it, so that a spare column moves no score.
    essence: str
    files: Sequence[str]  # where each document was read, if its dataset says
    rows: Sequence[int]
    status: Status
    skipped: Mapping[str, int]
    notice: str | None

    @property
    def given_split(self) -> bool:
        return "test" in self.parts


def load(dataset: Dataset) -> Corpus:
    try:
        return collect(dataset, dataset.read())
    except (OSError, UnicodeError) as error:
        raise InputError(f"{dataset.name} cannot be read ({summary(error)}).") from error


def collect(dataset: Dataset, rows: Iterable[Example | Skipped]) -> Corpus:
    """Use or count every row, as NFC text."""
    collector, skipped = Collector(), Counter[str]()
    given, parts, groups, files, numbers = [], [], [], [], array("q")
    for number, row in enumerate(rows, 1):
        limits.check_rows(number, dataset.name)
        if isinstance(row, Skipped):
            skipped[row.reason] += 1
            continue
        if not isinstance(row.text, str) or row.label is None or row.split not in _PARTS:
            raise InputError(
                f"Row {number} of {dataset.name} needs a text and a label, and its split, if "
                "any, must be train, dev or test."
            )
        collector.add(*normalised(row.text, row.fields))
        given.append(row.label)
        parts.append(row.split)
        groups.append(row.group)
        file, place = row.source or ("", number)
        files.append(file)
        numbers.append(place)

    texts, fields = collector.finish()
    task, labels = task_type(dataset.task()).from_labels(given, dataset.classes())
    task = replace(task, parents=tuple(filter(None, map(dataset.main_class, task.classes))))
    if (present := task.indicators(labels).any(axis=0).sum()) < task.fewest_classes:
        name = dict(dataset).get("path") or dataset.name
        raise InputError(
            f"{name} has {len(given)} usable rows in {present} classes, "
            f"and {task.name} data needs at least {task.fewest_classes}."
        )
    documents = Labelled(np.arange(len(texts)), texts, fields, labels)
    try:
        task.check_labels(documents)
    except ValueError as error:
        raise InputError(f"In {dataset.name}, {error}.") from error
    essence = fingerprint = _fingerprint(
        [name.casefold() for name in task.classes],
        zip(texts, task.store(labels), parts, groups, strict=True),
    )
    if fields:
        fingerprint = _fingerprint([essence, *fields], zip(*fields.values(), strict=True))
    return Corpus(
        task=task,
        documents=documents,
        characters=collector.characters,
        parts=parts,
        groups=groups,
        folds=1 if "test" in parts else dataset.folds,
        metric=dataset.rank_by or dataset.metric or task.usual_metric,
        fingerprint=fingerprint,
        essence=essence,
        files=files,
        rows=numbers,
        status=_status(dataset.published, len(given) + skipped.total(), fingerprint),
        skipped=dict(skipped),
        notice=dataset.notice,
    )


def normalised(given: str, others: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """A document's text and fields as models get them."""
    text = nfc(given).strip()
    fields = {nfc(name): _nfc(value) for name, value in others.items()}
    if not text.startswith(given.rstrip()) and are_ranges(ranges := fields.get(WINDOWS)):
        fields[WINDOWS] = [[len(nfc(given[:at]).lstrip()) for at in one] for one in ranges]
    return text, fields


def are_ranges(value: Any) -> TypeGuard[Sequence[Sequence[int]]]:
    return isinstance(value, list | tuple) and all(
        isinstance(one, list | tuple) and list(map(type, one)) == [int, int] for one in value
    )


def _nfc(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_nfc, value))
    return nfc(value) if isinstance(value, str) else value


def _fingerprint(names: list[str], rows: Iterable[tuple[Any, ...]]) -> str:
    """Covers content alone, so that an archive, a folder and a re-saved copy all agree."""
    encode = json.JSONEncoder(sort_keys=True, default=str).encode
    digest = hashlib.sha256(encode(names).encode())
    for row in rows:
        digest.update(encode(row).encode())
    return digest.hexdigest()


def _status(published: Published | None, rows: int, fingerprint: str) -> Status:
    if published is None:
        return "own"
    counts = published.rows if isinstance(published.rows, range) else [published.rows]
    same = rows in counts and published.fingerprint in (None, fingerprint)
    return "published" if same else "modified"
