"""The three sentiment corpora of Habernal, Ptáček and Steinberger."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from czbench import DownloadedDataset, Example, InputError, Published, Skipped
from czbench_datasets.published import FACEBOOK, LINDAT

if TYPE_CHECKING:
    from czbench import Files

_AUTHORS = "http://nlp.kiv.zcu.cz/data/research/sentiment"
_CODES = {"p": "positive", "0": "neutral", "n": "negative"}


class _Habernal(DownloadedDataset):
    licence = "CC BY-NC-SA 3.0"
    citation = (
        "Habernal, Ptáček and Steinberger 2013, Sentiment Analysis in Czech Social Media Using "
        "Supervised Machine Learning"
    )
    homepage = "https://corpora.kiv.zcu.cz/sentiment/"


class Facebook(_Habernal):
    """9,752 Facebook posts in three sentiment classes."""

    name = "facebook"
    homepage = "https://hdl.handle.net/11858/00-097C-0000-0022-FE82-7"
    published = Published(
        rows=10_000, fingerprint="ce5256dcb3cc948a8992ea84f6b9b78b4006d25b233fc79986e0a886fd480e65"
    )
    published_scores = FACEBOOK
    url: str = f"{LINDAT}/11858/00-097C-0000-0022-FE82-7/facebook.zip"

    def parse(self, files: Files) -> Iterator[Example | Skipped]:
        posts, codes = files.lines("gold-posts.txt"), files.lines("gold-labels.txt")
        if len(posts) != len(codes):
            raise InputError(
                f"In '{files.path}', gold-posts.txt has {len(posts):,} lines and gold-labels.txt "
                f"{len(codes):,}. One of them is truncated or edited; the published files have "
                "10,000 each."
            )
        for line, (post, written) in enumerate(zip(posts, codes, strict=True), 1):
            code = written.strip().lower()
            if code in _CODES:
                yield Example(post, _CODES[code]) if post.strip() else Skipped("blank")
            elif code == "b":
                yield Skipped("bipolar")
            elif not code and not post.strip():
                yield Skipped("blank")
            else:
                raise InputError(
                    f"In '{files.path}', line {line} of gold-labels.txt is '{written[:40]}', "
                    "not p, 0, n or b."
                )


class _Reviews(_Habernal):
    def parse(self, files: Files) -> Iterator[Example | Skipped]:
        for label in _CODES.values():
            if not (reviews := files.lines(f"{label}.txt")):
                raise InputError(f"In '{files.path}', {label}.txt is empty.")
            for review in reviews:
                yield Example(review, label) if review.strip() else Skipped("blank")


class Csfd(_Reviews):
    """91,381 film reviews from ČSFD in three sentiment classes."""

    name = "csfd"
    published = Published(rows=91_381)
    url: str = f"{_AUTHORS}/csfd.zip"


class Mall(_Reviews):
    """145,307 product reviews from Mall.cz in three sentiment classes."""

    name = "mall"
    published = Published(rows=145_307)
    notice = "Repeated reviews stay in one fold, so scores are lower than on a random split."
    url: str = f"{_AUTHORS}/mallcz.zip"
