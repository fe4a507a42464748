"""Folders in the cache, with digests by which damage is noticed."""

import json
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from czbench.data.digests import file_digest
from czbench.data.downloads import is_offline
from czbench.errors import InputError
from czbench.store.atomic import write_whole

log = logging.getLogger("czbench")
_SEAL = ".sha256"


def seal(folder: Path, files: list[Path]) -> None:
    write_whole(folder / _SEAL, json.dumps({one.name: file_digest(one) for one in files}).encode())


def _sealed(folder: Path) -> dict[str, str] | None:
    try:
        return dict(json.loads((folder / _SEAL).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def is_sound(folder: Path) -> bool:
    if (digests := _sealed(folder)) is None:
        return False
    try:
        return all(file_digest(folder / name) == digest for name, digest in digests.items())
    except (OSError, ValueError, TypeError, InputError):
        return False


def set_aside_if_changed(file: Path) -> None:
    """A download that differs from its seal is damaged, or was replaced. It is never deleted."""
    sealed, mark = (_sealed(file.parent) or {}).get(file.name), file.parent / _SEAL
    if not (sealed and file.is_file()) or (digest := file_digest(file)) == sealed:
        return
    problem = f"'{file}' is not as it was downloaded"
    if is_offline():
        raise InputError(f"{problem}. Fetch it again, or delete '{mark}' if it is your own copy.")
    aside = file.with_name(f".{file.name}.changed-{digest[:8]}")
    log.warning("%s, and is fetched again. It is kept as '%s'.", problem, aside.name)
    with suppress(FileNotFoundError):  # another command was quicker
        file.replace(aside)
        mark.unlink()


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
