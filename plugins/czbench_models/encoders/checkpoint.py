"""Finding a checkpoint's files. This stays free of torch, because resuming asks for revisions."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from os.path import expanduser
from pathlib import Path
from typing import Any

from czbench import InputError, file_digest, is_offline, summary

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.py", "README.md"]
TENSORFLOW = "tf_model.h5"
# In order of preference. Czert-B has only the second kind, and Czert-A only the third.
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin", TENSORFLOW]


def looks_like_checkpoint(text: str) -> bool:
    return bool(_HUB_ID.fullmatch(text)) or is_path(text)


def is_path(text: str) -> bool:
    path = Path(expanduser(text))
    return path.is_absolute() or text.startswith((".", "~")) or (path / "config.json").is_file()


def revision(checkpoint: str, wanted: str | None) -> str:
    """The commit of a Hub model, or a digest of a folder's content."""
    if not is_path(checkpoint):
        return _commit(checkpoint, wanted)
    folder = fetch(checkpoint, wanted)
    files = sorted(path for kind in _SMALL_FILES + _WEIGHTS for path in folder.glob(kind))
    listing = "".join(path.name + file_digest(path) for path in files)
    return f"sha256:{hashlib.sha256(listing.encode()).hexdigest()}"


def fetch(checkpoint: str, wanted: str | None) -> Path:
    """A folder with the configuration, tokenizer and weights, all of one revision."""
    if is_path(checkpoint):
        folder = Path(expanduser(checkpoint))
        if not (folder / "config.json").is_file():
            raise InputError(f"'{checkpoint}' is not a checkpoint folder: it has no config.json.")
        if wanted:
            raise InputError(f"Only Hub models have revisions, and '{checkpoint}' is a folder.")
    else:
        folder = _download(checkpoint, _commit(checkpoint, wanted))
    return folder


@cache  # so that all of a process's files come from one commit, whatever is pushed meanwhile
def _commit(checkpoint: str, wanted: str | None) -> str:
    from huggingface_hub import hf_hub_download

    with _explained(checkpoint):
        file = hf_hub_download(
            checkpoint, "config.json", revision=wanted, local_files_only=is_offline()
        )
    return Path(file).parent.name


@cache
def _download(checkpoint: str, commit: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *args: Any, **settings: Any) -> None:
            super().__init__(*args, **settings | {"disable": True})  # type: ignore[no-untyped-call]

    download = partial(
        snapshot_download,
        checkpoint,
        revision=commit,
        ignore_patterns="*/*",
        local_files_only=is_offline(),
    )
    with _explained(checkpoint):
        folder = Path(download(allow_patterns=_SMALL_FILES, tqdm_class=Silent))
        for kind in _WEIGHTS:
            # Even with a file of this kind here, other shards may be missing.
            download(allow_patterns=kind, tqdm_class=Silent if any(folder.glob(kind)) else None)
            if any(folder.glob(kind)):
                break
    return folder


def licence(folder: Path) -> str | None:
    """As its model card states it."""
    card = folder / "README.md"
    stated = card.is_file() and re.search(rb"(?m)^license:\s*-?\s*(\S+)", card.read_bytes())
    return stated[1].decode(errors="replace").strip("'\"") if stated else None


def weights_kind(folder: Path) -> str | None:
    return next((kind for kind in _WEIGHTS if any(folder.glob(kind))), None)


@contextmanager
def _explained(checkpoint: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_offline():
            raise InputError(
                f"The checkpoint '{checkpoint}' is not here, and nothing is downloaded offline or "
                "on a cluster. Run --fetch-only first."
            ) from error
        raise InputError(
            f"The checkpoint '{checkpoint}' is not a folder here and could not be fetched from "
            f"the Hugging Face Hub ({summary(error.__cause__ or error)}). Check its name and "
            "your connection, or download it elsewhere and give its folder as checkpoint=."
        ) from error
