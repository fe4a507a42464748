"""Regenerate docs/options.md from the built-in plugins."""

from collections.abc import Iterator
from pathlib import Path

import czbench
from czbench.plugins.catalog import OptionInfo
from czbench.reports.layout import plain

PAGE = Path(__file__).parent.parent / "docs" / "options.md"


def _line(option: OptionInfo) -> str:
    default = "required" if option.required else f"`{option.default}`" if option.default else ""
    defaults = [default, *(f"`{one}` for {task}" for task, one in option.task_defaults.items())]
    cells = (
        f"`{option.name}`",
        option.accepts,
        "; ".join(filter(None, defaults)),
        option.description,
    )
    return "| " + " | ".join(plain(cell).replace("|", "\\|") for cell in cells) + " |"


def _section(kind: str) -> Iterator[str]:
    """A plugin lists only the options that an earlier one does not have in the same form."""
    shown: dict[str, set[str]] = {}
    own = [info for info in czbench.list_plugins(kind) if info.package == "czbench"]
    yield f"## {kind.capitalize()}"
    for info in sorted(own, key=lambda info: not any(o.required for o in info.options)):
        lines = list(map(_line, info.options))
        bases = [name for name, has in shown.items() if _names(has) <= _names(set(lines))]
        base = max(bases, key=lambda name: len(shown[name] & {*lines}), default=None)
        base = base if base and len(shown[base] & {*lines}) > 2 else None
        shown[info.name] = set(lines)
        yield f"### {info.name}"
        like = f" It has the options of [`{base}`](#{base})." if base else ""
        yield f"{info.description} Tasks: {', '.join(info.tasks)}.{like}"
        if lines := [line for line in lines if not base or line not in shown[base]]:
            yield "\n".join(["| Option | Takes | Default | Meaning |", "|---|---|---|---|", *lines])


def _names(lines: set[str]) -> set[str]:
    return {line.split()[1] for line in lines}


def page() -> str:
    start = "`tools/write_options.py` generates this page. `czbench describe NAME` shows the same."
    kinds = "datasets", "models", "perturbations", "metrics"
    return "\n\n".join(["# Options", start, *(p for kind in kinds for p in _section(kind))]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
