"""What a saved model says of itself, in `czbench.json`."""

from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from czbench.errors import InputError
from czbench.store.records import Identity

FILE = "czbench.json"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class SavedPlugin(_Record):
    name: str
    options: dict[str, JsonValue]  # with the defaults, so that a later default changes nothing
    given: list[str]
    files: dict[str, str]  # options that are paths within the folder
    plugins: dict[str, "SavedPlugin"]


class SavedStep(_Record):
    plugin: SavedPlugin
    seed: int
    state: dict[str, JsonValue]


class Manifest(_Record):
    format: Literal[1] = 1
    czbench: str
    created: datetime
    identity: Identity
    rows: dict[str, int]  # documents by their use
    scores: dict[str, float]  # the dataset's metric on dev, and on test if there is one
    licences: dict[str, str]
    text_columns: list[str]
    fields: list[str]
    threshold: float | None
    at_least_one: bool | None
    readers: list[SavedStep]  # the perturbations that new texts go through
    model: SavedStep

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except OSError as error:
            raise InputError(
                f"'{folder}' is not a saved model: its {FILE} cannot be read ({error.strerror}). "
                "`czbench train --save` makes one."
            ) from error
        except ValidationError as error:
            newer = error.errors()[0]["loc"] == ("format",)
            problem = "was written by a newer czbench" if newer else "is damaged"
            raise InputError(f"'{folder / FILE}' {problem}.") from error
