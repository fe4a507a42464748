"""Which column is what: as the user names it, or by an obvious English or Czech name."""

import re
from collections.abc import Sequence

from czbench.data.tables.table import Table, tidy, words_in
from czbench.errors import InputError, nearest

_LABELS = (
    "class category sentiment polarity rating stars target topic tag intent trida kategorie "
    "hodnoceni polarita znamka hvezdicky tema rubrika oznaceni zamer"
)
_TEXTS = (
    "review comment sentence content body message post tweet document article description "
    "recenze komentar veta obsah zprava prispevek dokument clanek popis"
)
SEVERAL_LABELS = "labels stitky classes categories topics tags tridy temata tagy rubriky"
# For each role, names in order of preference.
_NAMES = {
    role: [names.split() for names in tiers]
    for role, tiers in {
        "text": ["text texts texty", _TEXTS, "tokens tokeny words slova"],
        "label": ["label labels stitek stitky", f"{_LABELS} {SEVERAL_LABELS}"],
        "tags": ["nertags ner tags tagy", "labels label stitky"],
        "id": ["id identifikator"],
        "split": ["split", "set subset partition sada cast rozdeleni mnozina"],
        "group": ["group groupid skupina"],
    }.items()
}
_TELLING = {word for role in ("text", "label") for tier in _NAMES[role] for word in tier}


def key(name: str) -> str:
    """Equal for headers that differ in case, spaces or diacritics."""
    return "".join(words_in(re.sub(r" \(column \d+\)$", "", name))) or name


def count_named(cells: Sequence[str], asked: Sequence[str]) -> int:
    short = [cell for cell in cells if len(cell) < 200]
    obvious = sum(bool(guesses(short, role)) for role in ("text", "label"))
    return obvious + 2 * len(
        {*map(key, short)} & {key(name) for name in asked if not name.isdigit()}
    )


def guesses(columns: Sequence[str], role: str) -> list[str]:
    for tier in _NAMES[role]:
        if found := [column for column in columns if key(column) in tier]:
            return found
    # Such as "text recenze", but not "review id".
    own = {word for tier in _NAMES[role] for word in tier}
    split = ((column, words_in(column)) for column in columns)
    return [name for name, words in split if words and words[0] in own and {*words} <= _TELLING]


def named(table: Table, name: str, role: str) -> str:
    found = [column for column in table.columns if key(column) == key(name)]
    if tidy(name) in found and not any(one.endswith(")") for one in found if one != tidy(name)):
        return tidy(name)
    if len(found) > 1 and name.endswith(")") and name in found:
        return name
    if len(found) > 1:
        raise InputError(f"'{table.name}' has several columns called '{name}'. Rename all but one.")
    if not found:
        close = nearest(name, table.columns)
        raise InputError(
            f"'{table.name}' has no column '{name}' for the {role}. {_listing(table)} "
            + (close if close.endswith("?") else f"Name the right one as :{role}=...")
        )
    return found[0]


def guessed(table: Table, role: str, taken: Sequence[str]) -> str:
    found = guesses([column for column in table.columns if column not in taken], role)
    if len(found) == 1:
        return found[0]
    doubt = f"Any of {', '.join(found)} may hold" if found else "No column is named like"
    several = ", or several as :text=[a,b]" * (role == "text")
    no_header = "" if found else " If that row is not a header, add :header=0 and use numbers."
    raise InputError(
        f"{doubt} the {role} in '{table.name}'. {_listing(table)} Name the right one as "
        f":{role}=...{several}.{no_header}".replace("....", "...")
    )


def _listing(table: Table) -> str:
    shown = [name if len(name) <= 40 else f"{name[:39]}…" for name in table.columns[:40]]
    return f"Its columns are: {', '.join(shown)}{', …' * (len(table.columns) > 40)}."
