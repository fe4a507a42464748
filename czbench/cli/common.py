"""What the commands have in common."""

import json
from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON.")]


def valued(metavar: str, help: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=help)


def counts(named: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in named.items())


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))
