"""How much data czbench takes. Past these, a mistake is likelier than a real need."""

from czbench.errors import InputError

MAX_BYTES = 20_000_000_000  # of a file as it lies on disk
MAX_ROWS = 10_000_000
MAX_CLASSES = 5_000
MAX_LINE = 100_000_000  # characters, also of a cell that spans lines


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"'{name}' has over {MAX_ROWS:,} rows, czbench's limit. Take a sample.")


def check_classes(count: int, name: str) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"{name} has {count:,} classes or more, and czbench takes {MAX_CLASSES:,}. Merge the "
            "rare ones."
        )
