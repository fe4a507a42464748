"""A results folder. Files are written whole or not at all, and none is ever deleted."""

import hashlib
import io
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os.path import expanduser
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from czbench.data.documents import Scores
from czbench.errors import InputError
from czbench.store.atomic import check_writable, write_whole
from czbench.store.records import Gold, Identity, RunResult, StoredLabel

_Record = TypeVar("_Record", bound=BaseModel)
log = logging.getLogger("czbench")


class ResultFolder:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(expanduser(root))

    @classmethod
    def existing(cls, root: str | Path) -> Self:
        if not (folder := cls(root)).root.is_dir():
            raise InputError(f"There is no folder '{root}'.")
        return folder

    def ensure_writable(self) -> None:
        with self._writing():
            check_writable(self.root / "runs")

    def everything(self) -> list[RunResult]:
        return self._read_runs((self.root / "runs").rglob("fold*.json"))

    def changed_since(self, file: Path) -> bool:
        """A folder's time changes whenever a run comes or goes."""
        times = (os.stat(folder).st_mtime_ns for folder, _, _ in os.walk(self.root / "runs"))
        return not file.exists() or max(times, default=0) >= file.stat().st_mtime_ns

    def scan(self) -> Iterator[tuple[Path, RunResult | str]]:
        """Each run's file, with the run or the reason why it cannot be read."""
        paths = sorted((self.root / "runs").rglob("fold*.json"))
        return ((path, _parse(RunResult, path)) for path in paths)

    def like(self, identity: Identity) -> list[RunResult]:
        """The current runs with these specs, whatever data and code made them."""
        runs = self._read_runs(self._folder(identity).glob("fold*.json"))
        return [run for run in runs if run.identity.specs == identity.specs]

    def shelved(self, identity: Identity) -> list[RunResult]:
        """Superseded runs that are good again, as when a change has been undone."""
        folder = self._folder(identity, "superseded")
        runs = self._read_runs(folder.glob(f"fold*-{identity.digest}.json"))
        return [run for run in runs if self.is_whole(run, "superseded")]

    def save(self, result: RunResult, scores: Scores | None = None) -> None:
        path = self.path(result)
        if scores is not None:
            np.save(buffer := io.BytesIO(), scores.astype(np.float32), allow_pickle=False)
            self._write(_scores_path(path), buffer.getvalue())
        self._write(path, result.model_dump_json().encode())

    def supersede(self, result: RunResult) -> None:
        """Move a run out of the reports."""
        self._move(self.path(result), self._folder(result.identity, "superseded"))

    def restore(self, result: RunResult) -> None:
        self._move(self.path(result, "superseded"), self._folder(result.identity))

    def _move(self, path: Path, target: Path) -> None:
        with self._writing():
            target.mkdir(parents=True, exist_ok=True)
            for file in (_scores_path(path), path):
                with suppress(FileNotFoundError):
                    file.replace(target / file.name)

    def scores(self, result: RunResult, shelf: str = "runs") -> Scores | None:
        """The class scores of the test documents, unless that file was left out."""
        try:
            return np.asarray(np.load(_scores_path(self.path(result, shelf)), allow_pickle=False))
        except Exception:  # NumPy raises many kinds for a damaged file
            return None

    def is_whole(self, result: RunResult, shelf: str = "runs") -> bool:
        """Class scores may be left out, but not damaged."""
        if not (path := _scores_path(self.path(result, shelf))).exists():
            return True
        scores = self.scores(result, shelf)
        if not (whole := scores is not None and checksum(scores) == result.scores_crc32):
            log.warning("'%s' is damaged, so its run is trained again.", path)
        return whole

    def gold(self, fingerprint: str) -> list[StoredLabel] | None:
        path = self._gold_path(fingerprint)
        gold = _read(Gold, path) if path.exists() else None
        return gold.labels if gold and gold.fingerprint == fingerprint else None

    def save_gold(self, fingerprint: str, labels: list[StoredLabel]) -> None:
        gold = Gold(fingerprint=fingerprint, labels=labels)
        path, content = self._gold_path(fingerprint), gold.model_dump_json().encode()
        with suppress(OSError):
            if path.read_bytes() == content:
                return
        self._write(path, content)

    def _gold_path(self, fingerprint: str) -> Path:
        return self.root / "gold" / f"{fingerprint[:16]}.json"

    def _folder(self, identity: Identity, shelf: str = "runs") -> Path:
        dataset, model, *perturbations = identity.specs
        names = dataset, model, " ".join(perturbations) or "plain"
        return self.root.joinpath(shelf, *map(_slug, names))

    def path(self, result: RunResult, shelf: str = "runs") -> Path:
        # With the digest in the name, copying one folder over another replaces only equal runs.
        name = f"fold{result.fold}-seed{result.seed}-{result.version}.json"
        return self._folder(result.identity, shelf) / name

    def _read_runs(self, paths: Iterable[Path]) -> list[RunResult]:
        return [run for path in sorted(paths) if (run := _read(RunResult, path))]

    def _write(self, path: Path, content: bytes) -> None:
        with self._writing():
            write_whole(path, content)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Results cannot be written to '{self.root}': {error.strerror}. Put that right, "
                "or choose another folder with --out."
            ) from error


def checksum(scores: Scores) -> int:
    return zlib.crc32(scores.astype("<f4").tobytes())


def _scores_path(path: Path) -> Path:
    return path.with_suffix(".scores.npy")


def _slug(spec: str) -> str:
    """A folder name that is readable, portable, and distinct for distinct specs."""
    slug = re.sub(r"[^a-z0-9=.-]+", "_", spec.lower())[:48].strip("._")
    return slug if slug == spec else f"{slug}-{hashlib.sha256(spec.encode()).hexdigest()[:8]}"


def _parse(record: type[_Record], path: Path) -> _Record | str:
    try:
        return record.model_validate_json(path.read_bytes())
    except OSError as error:
        return str(error.strerror)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            return "it was written by a newer czbench"
        return f"{'.'.join(map(str, problem['loc']))} {problem['msg']}".strip()


def _read(record: type[_Record], path: Path) -> _Record | None:
    if isinstance(found := _parse(record, path), str):
        log.warning("'%s' cannot be read and is left out (%s).", path, found)
        return None
    return found
