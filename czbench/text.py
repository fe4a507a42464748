"""Czech text tools."""

import re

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


def tokenize(text: str) -> list[str]:
    """Words, emoticons and runs of one punctuation mark. One-letter words such as "v" stay."""
    return [match.group() for match in _TOKEN.finditer(text)]
