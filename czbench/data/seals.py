"""Folders in the cache, with digests by which damage is noticed."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from czbench.data.digests import file_digest
from czbench.errors import InputError
from czbench.store.atomic import write_whole

_SEAL = ".sha256"


def seal(folder: Path, files: list[Path]) -> None:
    write_whole(folder / _SEAL, json.dumps({one.name: file_digest(one) for one in files}).encode())


def is_sound(folder: Path) -> bool:
    try:
        digests = dict(json.loads((folder / _SEAL).read_bytes()))
        return all(file_digest(folder / name) == digest for name, digest in digests.items())
    except (OSError, ValueError, TypeError, InputError):
        return False


def discard_if_damaged(file: Path) -> None:
    """Only a file that czbench downloaded and sealed. What the user put there stays."""
    mark = file.parent / _SEAL
    own = mark.is_file() and json.dumps(file.name).encode() in mark.read_bytes()
    if own and not is_sound(file.parent):
        file.unlink(missing_ok=True)
        mark.unlink(missing_ok=True)


def kept_folder(folder: Path, make: Callable[[Path], None]) -> Path:
    """`make` fills it, once for all processes, and again if it is half-written or damaged."""
    from filelock import FileLock

    if is_sound(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not is_sound(folder):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                _fill(folder, make)
    except OSError as error:
        raise InputError(
            f"The cache '{folder.parent}' cannot be written ({error.strerror}). Set CZBENCH_CACHE "
            "to another folder."
        ) from error
    return folder


def _fill(folder: Path, make: Callable[[Path], None]) -> None:
    try:
        make(folder)
        seal(folder, list(folder.iterdir()))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
