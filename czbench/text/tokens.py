"""Splitting and normalising text, with no model."""

import re
import unicodedata
from collections.abc import Iterator

_ADDRESS = r"(?:https?://|www\.)\S+"
_EMOTICON = r"""
    (?:[:;=]'?-?|[:;]o)(?:\)+|\(+|[DPpOoSs]+(?!\w)|[*/\\|](?![/\w]))  # :-) ;( :DD :*
    | \b[xX]D+\b | </?3+(?!\d) | \^_*\^
"""
# The last choice takes "...", "!!!" or an emoji.
_TOKEN = re.compile(rf"{_ADDRESS} | {_EMOTICON} | \w+ | ([^\w\s])\1*", re.VERBOSE)
# The look-ahead passes over other characters ten times as fast.
_EMOTICONS = re.compile(rf"(?=[:;=xX<^hw]) (?:{_ADDRESS} | ({_EMOTICON}))", re.VERBOSE)
_MARKS = re.compile("[\u0300-\u036f]")


def tokenize(text: str) -> list[str]:
    """Words, emoticons and runs of one punctuation mark. One-letter words such as "v" stay."""
    return [match.group() for match in _TOKEN.finditer(text)]


def token_spans(text: str) -> list[tuple[int, int]]:
    """Where each token of `tokenize` starts and ends."""
    return [match.span() for match in _TOKEN.finditer(text)]


def emoticon_spans(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _EMOTICONS.finditer(text) if match[1])


def nfc(text: str) -> str:
    """Half a surrogate pair, as JSON can hold and nothing can store, becomes U+FFFD."""
    if text.isascii():
        return text
    whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unicodedata.normalize("NFC", whole)


def strip_diacritics(text: str) -> str:
    """Text as it is typed on a keyboard with no Czech layout: "kůň" becomes "kun"."""
    return nfc(_MARKS.sub("", unicodedata.normalize("NFD", text)))
