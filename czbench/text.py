"""Czech text tools."""

import re
import unicodedata

_TOKEN = re.compile(
    r"""
    (?:https?://|www\.)\S+
    | (?:[:;=]'?-?|[:;]o)(?:\)+|\(+|[DPpOoSs]+(?!\w)|[*/\\|](?![/\w]))  # :-) ;( :DD :*
    | \b[xX]D+\b | </?3+(?!\d) | \^_*\^
    | \w+
    | ([^\w\s])\1*                                                      # ... !!! an emoji
    """,
    re.VERBOSE,
)
_MARKS = re.compile("[\u0300-\u036f]")


def tokenize(text: str) -> list[str]:
    """Words, emoticons and runs of one punctuation mark. One-letter words such as "v" stay."""
    return [match.group() for match in _TOKEN.finditer(text)]


def strip_diacritics(text: str) -> str:
    """Text as it is typed on a keyboard with no Czech layout: "kůň" becomes "kun"."""
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFD", text)))
