"""Fail if the core names a dataset or a model. Imports are checked by import-linter."""

import ast
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

import czbench

# These names are ordinary words too, so they count only as a whole string.
_ORDINARY = {"encoder", "file", "frozen", "hub", "keywords", "contracts", "majority"}


def mentions(source: str, names: Collection[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(source.lower().split("\n"), 1):
        for name in set(names) - _ORDINARY:
            if re.search(rf"(?<![a-z]){name.replace('-', '[-_]?')}(?![a-z])", line):
                yield number, name
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in _ORDINARY & set(names):
            yield node.lineno, str(node.value)


def main(core: Path) -> int:
    names = [info.name for kind in ("datasets", "models") for info in czbench.list_plugins(kind)]
    found = [
        f"{path}:{line}: the core names '{name}'"
        for path in sorted(core.rglob("*.py"))
        for line, name in mentions(path.read_text(encoding="utf-8"), names)
    ]
    print("\n".join(found) or f"The core names none of the {len(names)} datasets and models.")
    return 1 if found or not names else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
