"""Reading a file that may be compressed, a line at a time."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os.path import expanduser
from pathlib import Path, PurePath
from typing import IO, Any, Self

from czbench.data import limits
from czbench.data.decoding import encoding_of
from czbench.errors import InputError, summary

DAMAGE = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
_SAMPLE = 1 << 20


def _zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(file, "zstd"))


_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstd,
}


@dataclass(frozen=True)
class Stream:
    """A file, or a member of an archive. The ending of `name` tells if it is compressed."""

    name: str
    opener: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, path: str | Path) -> Self:
        return cls(str(path), partial(open_file, Path(expanduser(path))))

    @property
    def compressed(self) -> bool:
        return PurePath(self.name).suffix.lower() in _UNPACKERS

    @property
    def suffix(self) -> str:
        """Of the content, as ".csv" is of reviews.csv.gz."""
        path = PurePath(self.name.lower())
        return (path.with_suffix("") if self.compressed else path).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        unpack = _UNPACKERS.get(PurePath(self.name).suffix.lower())
        try:
            with self.opener() as file:
                yield unpack(file) if unpack else file
        except DAMAGE as error:
            if reason := getattr(error, "strerror", None):
                raise InputError(f"'{self.name}' cannot be read: {reason}.") from error
            raise InputError(
                f"'{self.name}' is damaged or cut short ({summary(error)})."
            ) from error

    def encoding(self) -> str:
        """Told by the first block that is not plain ASCII, so that memory stays flat."""
        with self.open() as file:
            blocks = iter(partial(file.read, _SAMPLE), b"")
            sample = bytearray(next((block for block in blocks if not block.isascii()), b""))
            # After two such bytes, no character is cut in half.
            while not sample[-2:].isascii() and (more := file.read(2)):
                sample += more
        return encoding_of(bytes(sample), f"'{self.name}'")

    def lines(self, encoding: str) -> Iterator[str]:
        """Whatever ends a line, it ends in LF here."""
        number = 0
        with self.open() as file:
            read = partial(io.TextIOWrapper(file, encoding).readline, limits.MAX_LINE + 1)
            try:
                for number, line in enumerate(iter(read, ""), 1):
                    if len(line) > limits.MAX_LINE:
                        raise InputError(
                            f"Line {number} of '{self.name}' has over {limits.MAX_LINE:,} "
                            "characters, czbench's limit."
                        )
                    # Files that were joined have a byte-order mark in the middle too.
                    yield line.removeprefix("\ufeff")
            except UnicodeError as error:
                before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                line_number = number + 1 + before.count(b"\n")
                raise InputError(
                    f"Line {line_number} of '{self.name}' is not in {encoding}. The file is cut "
                    "short, mixes encodings, or needs :encoding=..."
                ) from error


def open_file(path: Path) -> IO[bytes]:
    if (size := path.stat().st_size) > limits.MAX_BYTES:
        raise InputError(
            f"'{path}' has {size / 1e9:,.0f} GB, and czbench takes files of up to "
            f"{limits.MAX_BYTES / 1e9:.0f} GB. Take a sample."
        )
    return path.open("rb")
