"""The errors that czbench raises on purpose."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user can put right. The command line shows the message alone."""


class NoResultsError(InputError):
    """A folder holds nothing to report on."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or all of them."""
    ordered = sorted(choices)
    close = difflib.get_close_matches(word.lower(), ordered, n=1)
    if close:
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(ordered)}." if ordered else "There are none."


def summary(error: BaseException) -> str:
    """An error in a few words, for messages that must not show a traceback."""
    if isinstance(error, InputError):
        return str(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__
