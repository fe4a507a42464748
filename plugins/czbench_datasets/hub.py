"""Datasets on the Hugging Face Hub."""

from __future__ import annotations

import hashlib
import logging
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, cast

from pydantic import model_validator

import czbench
from czbench import FileOptions, InputError, TableDataset, option, summary

if TYPE_CHECKING:
    from czbench import Table

log = logging.getLogger("czbench")
_ID, _COMMIT = r"^(\w[\w.-]*/)?\w[\w.-]*$", re.compile("[0-9a-f]{40}")
_LICENCE = "licence"


class Hub(TableDataset):
    """Any dataset on the Hugging Face Hub, pinned to a commit."""

    name = "hub"

    path: str = option(cast(str, ...), "Its id on the Hub, as owner/name.", pattern=_ID)
    revision: str = option("main", "A branch, tag or commit. Rows are named by the commit.")
    config: str | None = option(None, "Its configuration, if it has several.")

    @model_validator(mode="before")
    @classmethod
    def _pinned(cls, given: dict[str, Any]) -> dict[str, Any]:
        path, revision = str(given.get("path", "")), str(given.get("revision", "main"))
        if _COMMIT.fullmatch(revision) or not re.fullmatch(_ID, path):
            return given
        name = hashlib.sha256(repr((path, revision)).encode()).hexdigest()[:24]
        last = czbench.cache_folder() / cls.name / f"{name}.commit"
        if czbench.is_offline() and last.is_file():
            return given | {"revision": last.read_text(errors="replace")}
        from huggingface_hub import HfApi

        with _explained(
            path, " With no network, --offline takes the commit that was last fetched."
        ):
            commit = str(HfApi().dataset_info(path, revision=revision).sha)
            with czbench.drafted(last) as draft:
                draft.write_text(commit)
        return given | {"revision": commit}

    def tables(self) -> AbstractContextManager[Sequence[Table]]:
        return czbench.open_tables(self._copy(), FileOptions().format([*self.text, *self.label]))

    def licences(self) -> Mapping[str, str]:
        stated = (self._copy() / _LICENCE).read_text("utf-8")
        return {self.path: stated} if stated else {}

    def _copy(self) -> Path:
        """Kept by commit. With no network, `datasets` would use whichever revision it has."""
        name = hashlib.sha256(repr((self.path, self.revision, self.config)).encode()).hexdigest()

        def make(folder: Path) -> None:
            with _explained(self.path):
                self._download(folder)

        return czbench.kept_folder(czbench.cache_folder() / self.name / name[:24], make)

    def _download(self, folder: Path) -> None:
        import datasets
        from huggingface_hub import HfApi

        card = HfApi().dataset_info(self.path, revision=self.revision).card_data
        stated = card and card.get("license")
        (folder / _LICENCE).write_text(
            ", ".join(stated) if isinstance(stated, list) else stated or "", "utf-8"
        )
        address = f"hf://datasets/{self.path}"  # a local folder of that name must not stand in
        builder = datasets.load_dataset_builder(address, self.config, revision=self.revision)
        if builder.name not in ("csv", "json"):
            builder.download_and_prepare()
            for split, rows in builder.as_dataset().items():
                rows.to_parquet(folder / f"{split}.parquet")
            return
        # Its readers would turn "NA" into a missing value, and merge the labels 01 and 1.
        for split, addresses in builder.config.data_files.items():
            for at, file in enumerate(datasets.DownloadManager().download(list(addresses))):
                endings = "".join(PurePosixPath(addresses[at]).suffixes[-2:])
                shutil.copyfile(file, folder / f"{split}-{at:05}{endings}")


@contextmanager
def _explained(path: str, advice: str = "") -> Iterator[None]:
    if czbench.is_offline():
        raise InputError(f"The dataset '{path}' is not here. Run --fetch-only first, online.")
    try:
        yield
    except Exception as error:
        if "config name" in (reason := " ".join(str(error).split())).lower():
            raise InputError(f"'{path}' needs :config=... ({reason})") from error
        raise InputError(
            f"The dataset '{path}' could not be fetched from the Hugging Face Hub "
            f"({summary(error)}). Check its name and revision.{advice}"
        ) from error
