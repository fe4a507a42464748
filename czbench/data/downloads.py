"""The cache, and downloads into it."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import expanduser
from pathlib import Path

from platformdirs import user_cache_path

from czbench.errors import InputError, summary
from czbench.specs.canonical import public

log = logging.getLogger("czbench")
OFFLINE = "CZBENCH_OFFLINE"


def is_offline() -> bool:
    return os.environ.get(OFFLINE, "") not in ("", "0")


def cache_folder() -> Path:
    return Path(expanduser(os.environ.get("CZBENCH_CACHE") or user_cache_path("czbench")))


def places(name: str) -> list[Path]:
    """Where something is looked for before it is downloaded. The last is in the cache."""
    shared = os.environ.get("CZBENCH_DATA")
    return [*([Path(expanduser(shared)) / name] if shared else []), cache_folder() / name]


@contextmanager
def downloaded(url: str, title: str) -> Iterator[Path]:
    """A temporary file on the cache's disk."""
    if is_offline():
        raise InputError("nothing is downloaded offline or on a cluster; run --fetch-only first")
    cache_folder().mkdir(parents=True, exist_ok=True)
    log.info("Downloading %s from %s", title, public(url))
    with tempfile.TemporaryDirectory(dir=cache_folder(), prefix=".download-") as scratch:
        _stream(url, file := Path(scratch, "archive"), title)
        yield file


def failure(url: str, error: Exception) -> str:
    # The libraries' messages repeat the address, and with it any token.
    reason = summary(error) if public(url) == url else type(error).__name__
    return f"could not be downloaded from {public(url)} ({reason})"


def _stream(url: str, target: Path, title: str) -> None:
    import requests
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    columns = *Progress.get_default_columns(), DownloadColumn()
    with (
        requests.get(url, stream=True, timeout=60) as response,
        Progress(*columns, console=Console(stderr=True), transient=True) as progress,
        target.open("wb") as file,
    ):
        response.raise_for_status()
        bar = progress.add_task(title, total=int(response.headers.get("Content-Length", 0)) or None)
        for chunk in response.iter_content(1 << 16):
            progress.advance(bar, file.write(chunk))
