"""Where a corpus is looked for, and how it is downloaded."""

import logging
import os
import tempfile
from collections.abc import Iterator
from os.path import expanduser
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from platformdirs import user_cache_path

from czbench.data.corpus import collect
from czbench.data.files import ARCHIVES, Files
from czbench.errors import InputError, summary
from czbench.plugins.contracts import DownloadedDataset, Example, Skipped
from czbench.specs.canonical import public

log = logging.getLogger("czbench")


def cache_folder() -> Path:
    return Path(expanduser(os.environ.get("CZBENCH_CACHE") or user_cache_path("czbench")))


def read_source(dataset: DownloadedDataset) -> Iterator[Example | Skipped]:
    with Files(locate(dataset)) as files:
        yield from dataset.parse(files)


def locate(dataset: DownloadedDataset) -> Path:
    """The dataset's `path`, else `$CZBENCH_DATA/<name>`, else the cache, else a download."""
    if dataset.path:
        if not (path := Path(expanduser(dataset.path))).exists():
            raise InputError(f"There is no '{dataset.path}', the path given for {dataset.name}.")
        return path
    cached = cache_folder() / dataset.name
    shared = os.environ.get("CZBENCH_DATA")
    folders = [Path(expanduser(shared)) / dataset.name, cached] if shared else [cached]
    for folder in folders:
        if any(folder.glob("[!.]*")):
            return folder
    try:
        _download(dataset, cached)
    except (OSError, InputError) as error:
        # The libraries' messages repeat the address, and with it any token.
        reason = summary(error) if public(dataset.url) == dataset.url else type(error).__name__
        raise InputError(
            f"{dataset.name} could not be downloaded from {public(dataset.url)} ({reason}). Get "
            f"it by hand from {dataset.homepage} and put the archive into '{folders[0]}', or give "
            f"its place as {dataset.name}:path=..."
        ) from error
    return cached


def _download(dataset: DownloadedDataset, folder: Path) -> None:
    """Only an archive that reads as the published corpus gets into the cache."""
    name = PurePosixPath(urlsplit(dataset.url).path).name
    folder.parent.mkdir(parents=True, exist_ok=True)
    log.info("Downloading %s from %s", dataset.name, public(dataset.url))
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
        archive = Path(scratch, "archive")
        _stream(dataset.url, archive, dataset.name)
        with Files(archive) as files:
            if collect(dataset, dataset.parse(files)).status == "modified":
                raise InputError("its rows or checksum differ from the published corpus")
        folder.mkdir(exist_ok=True)
        archive.replace(folder / (name if name.endswith(ARCHIVES) else f"{dataset.name}.zip"))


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
