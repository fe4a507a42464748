"""The Czech Named Entity Corpus, in its Extended form."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import czbench
from czbench import DownloadedDataset, Example, InputError, Published
from czbench_datasets.published import CNEC, LINDAT

if TYPE_CHECKING:
    from czbench import Files

_PARTS: dict[Literal["train", "dev", "test"], str] = {
    "train": "train",
    "dev": "dev|dtest",
    "test": "test|etest",
}


class Cnec(DownloadedDataset):
    """CNEC 2.0 Extended: about 8,900 sentences with named entities of seven types."""

    name = "cnec"
    tasks = ("tagging",)
    licence = "CC BY-NC-SA 3.0"
    citation = (
        "Ševčíková, Žabokrtský and Krůza 2007, Named Entities in Czech; Konkol and Konopík 2013, "
        "CRF-based Czech Named Entity Recognizer and Consolidation of Czech NER Research"
    )
    homepage = "https://hdl.handle.net/11234/1-3493"
    # CNEC 2.0 has 8,993 sentences, and the Extended form of 1.1 has 75 fewer than its source.
    published = Published(rows=range(8_900, 8_994))
    published_scores = CNEC
    notice = (
        "Types: A numbers in addresses, G geography, I institutions, M media, O artifacts, "
        "P persons, T time."
    )

    url: str = f"{LINDAT}/11234/1-3493/cnec2.0_extended.zip"

    def parse(self, files: Files) -> Iterator[Example]:
        for part, names in _PARTS.items():
            if not (stream := files.stream(rf"({names})\.conll(\.gz)?", f"{part}.conll")):
                raise InputError(f"'{files.path}' holds no {part}.conll.")
            yield from czbench.read_sentences(stream, part)
