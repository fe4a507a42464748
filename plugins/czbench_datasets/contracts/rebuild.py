"""Building a corpus in the published format from what the API has today."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

import czbench
from czbench import InputError, KeywordOptions, Keywords, nearest
from czbench_datasets.contracts.categories import Category, categories
from czbench_datasets.contracts.client import Client
from czbench_datasets.contracts.fetching import Fetcher

API = "https://api.hlidacstatu.cz/api/v2"
TOKEN_VARIABLE = "HLIDAC_TOKEN"
_FETCHED = ".fetched"
_DEV_PARTS = 10
_Rows = list[tuple[Category, Path]]

log = logging.getLogger("czbench")


def rebuild(
    folder: str | Path,
    *,
    only: Sequence[int | str] = (),
    per_category: int = 1000,
    keywords: str | None = None,
    lemmas: str = "morphodita",
    tagger: str | None = None,
    tokenizer: str | None = None,
    pause: float = 1.0,
    url: str = API,
) -> dict[str, int]:
    """Write train.jsonl and dev.jsonl into `folder`, and return their sizes. Repeating resumes.

    `only` lists categories by code, and `tokenizer` is an encoder's spec.
    """
    folder, wanted = Path(folder).expanduser(), _chosen(only)
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip().removeprefix("Token ")):
        raise InputError(f"Put your API token from hlidacstatu.cz into {TOKEN_VARIABLE}.")
    if per_category < 1 or not 0 <= pause <= 3600:
        raise InputError("It takes at least one contract a category, and a pause of 0 to 3600 s.")
    # Hours of fetching come next, so whatever the windows need is tried first.
    options = _keyword_options(keywords=keywords, lemmas=lemmas, tagger=tagger)
    given = options.read_keywords()
    options.prepare()
    if measure := czbench.make_model(tokenizer).count_tokens if tokenizer else None:
        measure(["zkouška"])
    try:
        if folder.exists() and any(folder.iterdir()) and not (folder / _FETCHED).is_dir():
            raise InputError(f"'{folder}' holds other files. Choose a new or empty folder.")
        with closing(Client(url, token, pause)) as client:
            (folder / _FETCHED).mkdir(parents=True, exist_ok=True)
            splits = _split(Fetcher(client, folder / _FETCHED).fetch(wanted, per_category))
        log.info("Looking for keyword windows.")
        found = given or _learn(options, splits["train"], wanted)
        for name, rows in splits.items():
            analyses = options.analyser().analyse_each(_texts(rows))
            windows = (found.windows(one, measure=measure) for one in analyses)
            _write(folder / f"{name}.jsonl", rows, windows, learned=given is None)
    except OSError as error:
        raise InputError(f"'{folder}' cannot be written: {error.strerror}.") from error
    return {name: len(rows) for name, rows in splits.items()}


def _chosen(names: Sequence[int | str]) -> list[Category]:
    known = {key: one for one in categories().values() for key in (str(one.code), one.search)}
    for name in map(str, names):
        if name not in known:
            raise InputError(f"There is no category '{name}'. {nearest(name, known)}")
    return list(dict.fromkeys(known[str(name)] for name in names or known))


def _keyword_options(**values: Any) -> KeywordOptions:
    try:
        return KeywordOptions(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(" ".join([*map(str, problem["loc"]), problem["msg"]])) from error


def _split(fetched: dict[Category, list[Path]]) -> dict[str, _Rows]:
    """Every tenth text goes to dev, a category at a time. Its copies go with it."""
    splits: dict[str, _Rows] = {"train": [], "dev": []}
    places: dict[bytes, str] = {}
    for category, files in sorted(fetched.items()):
        rows = [(category, file) for file in files]
        texts = zip(_texts(rows), files, strict=True)
        keys = (czbench.text_key(text) or file.name for text, file in texts)
        digests = (hashlib.sha256(key.encode(errors="replace")).digest() for key in keys)
        for digest, row in sorted(zip(digests, rows, strict=True)):
            turn = "dev" if len(places) % _DEV_PARTS == _DEV_PARTS // 2 else "train"
            splits[places.setdefault(digest, turn)].append(row)
    if not splits["train"]:
        raise InputError("The API has no contracts in these categories.")
    return splits


def _texts(rows: _Rows) -> Iterator[str]:
    return (json.loads(file.read_bytes())["PlainTextContent"] for _, file in rows)


def _learn(options: KeywordOptions, train: _Rows, wanted: Sequence[Category]) -> Keywords:
    labels = np.equal.outer([one.code for one, _ in train], [one.code for one in wanted])
    analyses = options.analyser().analyse_each(_texts(train))
    return Keywords.learn(analyses, labels, options.keywords_per_class)


def _write(
    path: Path, rows: _Rows, windows: Iterator[list[tuple[int, int]]], learned: bool
) -> None:
    draft = path.parent / _FETCHED / "split.part"
    # Half a surrogate pair goes back into the escape that it came as.
    with draft.open("w", encoding="utf-8", errors="backslashreplace") as lines:
        for (category, file), ranges in zip(rows, windows, strict=True):
            added = {"Label": category.code, "WindowsRange": ranges, "WindowsLearned": learned}
            print(json.dumps(json.loads(file.read_bytes()) | added, ensure_ascii=False), file=lines)
    draft.replace(path)
