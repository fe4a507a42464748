"""A corpus's files, in a folder or an archive.

Archives are read where they lie. Nothing is unpacked, so no member can land outside a folder.
"""

import io
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Self

from czbench.data.decoding import decode, split_lines
from czbench.data.jsonlines import JsonLine, json_lines
from czbench.data.streams import DAMAGE, Stream, open_file
from czbench.errors import InputError, summary

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_Open = Callable[[], IO[bytes]]
_Members = dict[str, _Open]


class Files:
    """Finds files by name at any depth, because copies differ in their top folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stack = ExitStack()
        self._indexes: dict[Path, dict[str, _Members]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def lines(self, name: str) -> list[str]:
        """The lines of a text file, without their ends and without blank ones at the end."""
        return split_lines(decode(self.read(name), f"{name} in '{self.path}'"))

    def read(self, name: str) -> bytes:
        if not (found := self._find(re.escape(name), name)):
            raise InputError(f"'{self.path}' holds no {name}.")
        with self._reading(found[0]), found[2]() as file:
            return file.read()

    def stream(self, pattern: str, name: str) -> Stream | None:
        """The file whose name matches, if any. It may be compressed."""
        found = self._find(pattern, name)
        return Stream(str(found[0] / found[1]), found[2]) if found else None

    def json_lines(self, pattern: str, name: str) -> Iterator[JsonLine]:
        if stream := self.stream(pattern, name):
            yield from json_lines(stream)

    def streams(self) -> dict[PurePosixPath, Stream]:
        """Every file but the hidden ones, in the order of their names."""
        with self._reading(self.path):
            members = dict(self._members(self.path))
        return {
            member: Stream(str(self.path / member), members[member])
            for member in sorted(members)
            if not _is_hidden(member)
        }

    def _find(self, pattern: str, name: str) -> tuple[Path, str, _Open] | None:
        for place in self._places():
            with self._reading(place):
                index = self._index(place)
            matches = {m: o for n in index if re.fullmatch(pattern, n) for m, o in index[n].items()}
            if len(matches) > 1:
                raise InputError(
                    f"'{place}' holds more than one {name} ({', '.join(sorted(matches))}). "
                    "Point path= at a single corpus."
                )
            if matches:
                return place, *matches.popitem()
        return None

    def texts(self, wanted: Callable[[PurePosixPath], bool]) -> Iterator[tuple[PurePosixPath, str]]:
        """Every wanted UTF-8 file, in one pass and in no fixed order. No other is read."""
        for place in self._places():
            found = False
            with self._reading(place):
                for member, opener in self._members(place):
                    if not _is_hidden(member) and wanted(member):
                        found = True
                        yield member, _utf8(opener(), f"{member} in '{place}'")
            if found:
                return
        raise InputError(f"'{self.path}' holds none of the corpus's text files.")

    def _places(self) -> Iterator[Path]:
        yield self.path
        if self.path.is_dir():
            yield from sorted(file for file in self.path.iterdir() if file.name.endswith(ARCHIVES))

    def _index(self, place: Path) -> dict[str, _Members]:
        if place not in self._indexes:
            index: dict[str, _Members] = defaultdict(dict)
            for member, opener in self._members(place):
                index[member.name][str(member)] = opener
            self._indexes[place] = index
        return self._indexes[place]

    def _members(self, place: Path) -> Iterator[tuple[PurePosixPath, _Open]]:
        members: Iterable[tuple[str, _Open]]
        if place.is_dir():
            files = (file for file in place.rglob("*") if file.is_file())
            members = ((str(file.relative_to(place)), partial(open_file, file)) for file in files)
        elif zipfile.is_zipfile(place):
            archive = self._stack.enter_context(zipfile.ZipFile(place))
            names = (name for name in archive.namelist() if not name.endswith("/"))
            members = ((name, partial(archive.open, name)) for name in names)
        else:
            tar = self._stack.enter_context(tarfile.open(place))  # noqa: SIM115
            members = ((one.name, partial(_open_tar, tar, one)) for one in tar if one.isfile())
        return ((PurePosixPath(name.replace("\\", "/")), opener) for name, opener in members)

    @contextmanager
    def _reading(self, place: Path) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise InputError(f"'{error.filename}' cannot be read: {error.strerror}.") from error
        except DAMAGE as error:
            raise InputError(
                f"'{place}' is not a folder or a whole zip or tar archive. It may have been cut "
                f"short ({summary(error).rstrip(':')})."
            ) from error


def _is_hidden(member: PurePosixPath) -> bool:
    """Also what macOS adds to an archive, and the lock of a workbook that is open."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in member.parts)


def _open_tar(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    file = tar.extractfile(member)
    assert file is not None
    return file


def _utf8(file: IO[bytes], name: str) -> str:
    """With line ends as LF. Guessing the encoding of thousands of files would take a minute."""
    try:
        with io.TextIOWrapper(file, "utf-8-sig") as text:
            return text.read()
    except UnicodeError as error:
        raise InputError(f"{name} is not in UTF-8, as the published files are.") from error
