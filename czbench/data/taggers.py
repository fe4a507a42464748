"""Finding a MorphoDiTa tagger's file: the user's, or the official one."""

from os.path import expanduser
from pathlib import Path

from czbench.data.digests import file_digest
from czbench.data.downloads import downloaded, failure, places
from czbench.data.files import Files
from czbench.data.seals import seal, set_aside_if_changed
from czbench.errors import InputError
from czbench.store.atomic import write_whole

_NAME = "czech-morfflex2.1-pdtc2.0-250909"
_HANDLE = "11234/1-5985"
_LINDAT = "https://lindat.mff.cuni.cz/repository/server/api/core/bitstreams/handle"
_URL = f"{_LINDAT}/{_HANDLE}/{_NAME}.zip"
_SHA256 = "4dcc33862cd4a2919c1079cd843d0e68b8ebbe01ea8895bb02179805e03774e7"


def tagger_file(path: str | Path | None) -> Path:
    if path is None:
        return _find_official() or _get_official()
    if not (file := Path(expanduser(path))).is_file():
        raise InputError(f"The tagger '{path}' is not a file. Give the path of a .tagger file.")
    return file


def tagger_revision(path: str | Path | None) -> str:
    """A digest of its content."""
    return f"sha256:{file_digest(tagger_file(path))}"


def _find_official() -> Path | None:
    """By its name alone, so that no other tagger in these folders stands in for it."""
    folders = places("morphodita")
    for file in (one / inner / f"{_NAME}.tagger" for one in folders for inner in (".", _NAME)):
        if file.parent == folders[-1]:
            set_aside_if_changed(file)
        if file.is_file():
            return file
    return None


def _get_official() -> Path:
    folders = places("morphodita")
    target = folders[-1] / f"{_NAME}.tagger"
    for archive in (folder / f"{_NAME}.zip" for folder in folders):
        if archive.is_file():
            return _unpack(archive, target)
    try:
        with downloaded(_URL, "MorphoDiTa's Czech model (103 MB, CC BY-NC-SA 4.0)") as archive:
            return _unpack(archive, target)
    except (OSError, InputError) as error:
        raise InputError(
            f"MorphoDiTa's Czech model {failure(_URL, error)}. Get {_NAME}.zip by hand from "
            f"https://hdl.handle.net/{_HANDLE} and put it into '{folders[0]}', or give a tagger's "
            "path as :tagger=... With no parts of speech, :lemmas=simplemma needs no download."
        ) from error


def _unpack(archive: Path, target: Path) -> Path:
    if file_digest(archive) != _SHA256:
        raise InputError(f"The checksum of '{archive}' is not that of {_NAME}.zip.")
    with Files(archive) as files:
        write_whole(target, files.read(target.name))
    seal(target.parent, [target])
    return target
