"""Reading JSON Lines, a record at a time."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from czbench.data.streams import Stream
from czbench.errors import InputError

_parse = json.JSONDecoder(strict=False).decode


class JsonLine(NamedTuple):
    where: str  # the file and line, for messages
    record: dict[str, Any]
    line: int = 0


def json_lines(stream: Stream, encoding: str = "utf-8") -> Iterator[JsonLine]:
    """Empty lines hold no record."""
    for number, line in enumerate(stream.lines(encoding), 1):
        if not (text := line.strip()):
            continue
        try:
            if not isinstance(record := _parse(text), dict):
                raise ValueError("it is not an object in braces")
        except (ValueError, RecursionError) as error:
            bad = isinstance(error, json.JSONDecodeError)
            reason = f"{error.msg}: column {error.colno}" if bad else error  # type: ignore[union-attr]
            raise InputError(
                f"Line {number} of '{stream.name}' is not a record ({reason}). In JSON Lines, "
                "each line is one whole JSON object."
            ) from error
        yield JsonLine(f"Line {number} of '{stream.name}'", record, number)
