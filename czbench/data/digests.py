"""Digests of outside files, which every run asks for."""

import hashlib
from functools import cache
from os.path import expanduser
from pathlib import Path

from czbench.errors import InputError


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file's content, or a digest of all the files in a folder."""
    try:
        if (place := Path(expanduser(path))).is_dir():
            files = sorted(one for one in place.rglob("[!.]*") if one.is_file())
            return hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()
        status = place.stat()
        # Unlike the time of modification, the time of change cannot be set back.
        return _digest(place.absolute(), status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}.") from error


@cache
def _digest(file: Path, *_state: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
