"""Where a corpus is looked for."""

from collections.abc import Iterator
from os.path import expanduser
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from czbench.data.corpus import collect
from czbench.data.downloads import downloaded, failure, places
from czbench.data.files import ARCHIVES, Files
from czbench.data.seals import seal, set_aside_if_changed
from czbench.errors import InputError
from czbench.plugins.contracts import DownloadedDataset, Example, Skipped


def read_source(dataset: DownloadedDataset) -> Iterator[Example | Skipped]:
    with Files(locate(dataset)) as files:
        yield from dataset.parse(files)


def locate(dataset: DownloadedDataset) -> Path:
    """The dataset's `path`, else `$CZBENCH_DATA/<name>`, else the cache, else a download."""
    if dataset.path:
        if not (path := Path(expanduser(dataset.path))).exists():
            raise InputError(f"There is no '{dataset.path}', the path given for {dataset.name}.")
        return path
    folders = places(dataset.name)
    for folder in folders:
        for file in list(folder.glob("[!.]*")) if folder == folders[-1] else ():
            set_aside_if_changed(file)
        if any(folder.glob("[!.]*")):
            return folder
    by_hand = (
        f"Get it by hand from {dataset.homepage} and put the archive into '{folders[0]}', or give "
        f"its place as {dataset.name}:path=..."
    )
    if not dataset.url:
        raise InputError(f"{dataset.name} is not here, and has no download address. {by_hand}")
    try:
        _download(dataset, dataset.url, folders[-1])
    except (OSError, InputError) as error:
        raise InputError(f"{dataset.name} {failure(dataset.url, error)}. {by_hand}") from error
    return folders[-1]


def _download(dataset: DownloadedDataset, url: str, folder: Path) -> None:
    """Only an archive that reads as the published corpus gets into the cache."""
    name = PurePosixPath(urlsplit(url).path).name
    with downloaded(url, dataset.name) as archive:
        with Files(archive) as files:
            if collect(dataset, dataset.parse(files)).status == "modified":
                raise InputError("its rows or checksum differ from the published corpus")
        folder.mkdir(exist_ok=True)
        name = name if name.endswith(ARCHIVES) else f"{dataset.name}.zip"
        seal(folder, [archive.replace(folder / name)])
