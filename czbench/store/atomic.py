"""Writing a file whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os.path import expanduser
from pathlib import Path

from czbench.errors import InputError


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A file to write, which becomes `path` if all goes well."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


def check_writable(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def protect(inputs: Iterable[str | Path], output: str | Path) -> None:
    """Refuse to write over an input, or into a folder that is one."""
    target = Path(expanduser(output)).resolve()
    if any(target.is_relative_to(Path(expanduser(one)).resolve()) for one in inputs if one):
        raise InputError(f"'{output}' is the input, or lies in it. Write to another file.")
