"""Bytes to lines."""

import logging

from czbench.errors import InputError

log = logging.getLogger("czbench")


def decode(data: bytes, name: str) -> str:
    return data.decode(encoding_of(data, name)).removeprefix("\ufeff")


def encoding_of(data: bytes, name: str) -> str:
    if (encoding := _detect(data, name)) != "utf_8":
        # ISO-8859-2 is taken for cp1250, so the user should know.
        log.warning("%s is not UTF-8; it was read as %s.", name, encoding)
    return encoding


def decode_quietly(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """For one of thousands of files: its text, and the encoding that it was read in."""
    encoding = encoding or _detect(data, name)
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError as error:
        raise InputError(f"{name} is not in {encoding}.") from error


def _detect(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1250"], threshold=1.0).best()
    if match is None:
        raise InputError(f"{name} is cut short, or is not text in UTF-8, UTF-16 or Windows-1250.")
    return match.encoding


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves U+0085 and U+2028 inside their line."""
    lines = text.replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
    while lines and not lines[-1].strip():
        lines.pop()
    return lines
