"""The commands `list`, `describe` and `data`."""

import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer
from typer import Argument

import czbench
from czbench.cli.common import Json, counts, print_json
from czbench.plugins.catalog import OptionInfo, PluginInfo
from czbench.plugins.registry import PLURALS

data = typer.Typer(help="Fetch or inspect a dataset.", no_args_is_help=True)
DatasetSpec = Annotated[str, Argument(help="A dataset spec.")]
_STATUS = {
    "published": "matches the published corpus",
    "modified": "NOT THE PUBLISHED CORPUS",
    "own": "",
}


def list_plugins(
    context: typer.Context,
    kind: Annotated[
        str | None, Argument(help="datasets, models, perturbations, metrics or studies.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List datasets, models, perturbations, metrics and studies."""
    found = czbench.list_plugins(kind, plugins=context.obj)
    if as_json:
        print_json([asdict(info) for info in found])
        return
    sections = [
        f"{PLURALS[kind].capitalize()}\n{_pairs([(one.name, one.description) for one in group])}"
        for kind, group in groupby(found, key=lambda info: info.kind)
    ]
    print("\n\n".join(sections))


def describe(context: typer.Context, name: str, as_json: Json = False) -> None:
    """Show a plugin's options, licence and citation, or a study's file."""
    found = czbench.describe(name, plugins=context.obj)
    if as_json:
        print_json([asdict(info) for info in found])
    else:
        print("\n\n".join(map(_description, found)))


@data.command()
def fetch(context: typer.Context, dataset: DatasetSpec) -> None:
    """Download a corpus if it is not here, check it, and print where it is."""
    print(czbench.fetch(dataset, plugins=context.obj) or f"{dataset} needs no download.")


@data.command()
def stats(context: typer.Context, dataset: DatasetSpec, as_json: Json = False) -> None:
    """Show a corpus's size, classes, lengths and repeats."""
    found = czbench.corpus_stats(dataset, plugins=context.obj)
    if as_json:
        print_json(asdict(found))
        return
    total = sum(found.classes.values()) if found.task == "tagging" else found.documents
    shares = (f"{name} {n:,} ({n / total:.1%})" for name, n in found.classes.items())
    sizes = (f"{n:,} with {labels}" for labels, n in found.label_counts.items())
    facts = [
        ("Task", found.task),
        ("Documents", f"{found.documents:,}"),
        ("Not used", counts(found.skipped) or None),
        *zip(["Classes", *[""] * len(found.classes)], shares, strict=False),
        ("Labels", ", ".join(sizes) if found.task == "multi-label" else None),
        ("Words", f"{counts(found.words)}; blank texts: {found.blank:,}"),
        ("Diacritics", f"{found.without_diacritics:.1%} of the texts have none"),
        ("Repeats", f"{found.repeats:,}; texts with conflicting labels: {found.conflicts:,}"),
        ("Folds", f"{found.folds}; in the first, {counts(found.first_fold)}"),
        ("Overlap", f"{found.overlap:,} test texts are also in train or dev"),
        ("Fingerprint", f"{found.fingerprint[:16]} {_STATUS[found.status]}"),
        ("Note", found.notice),
    ]
    print(f"{found.dataset}\n{_pairs(facts)}")


def _description(info: PluginInfo) -> str:
    facts = [
        ("Package", info.package),
        ("Tasks", ", ".join(info.tasks) or None),
        ("Licence", info.licence),
        ("Citation", info.citation),
        ("Note", info.notice),
    ]
    parts = [f"{info.name} ({info.kind}): {info.description}\n{_pairs(facts)}"]
    if info.options:
        parts.append(f"Options\n{_pairs([(one.name, _option(one)) for one in info.options])}")
    if info.source:
        parts.append(textwrap.indent(info.source.strip(), "  "))
    return "\n\n".join(parts)


def _option(option: OptionInfo) -> str:
    default = "required" if option.required else option.default and f"default {option.default}"
    others = [f"{value} for {task}" for task, value in option.task_defaults.items()]
    return f"{option.description} ({'; '.join(filter(None, [option.accepts, default, *others]))})"


def _pairs(pairs: Sequence[tuple[str, str | None]]) -> str:
    """Names and wrapped texts in two columns. A table library takes too long to import."""
    indent = max(14, *(len(name) + 4 for name, _ in pairs))
    width = min(shutil.get_terminal_size((100, 24)).columns, 110)
    return "\n".join(
        textwrap.fill(
            text or "-",
            max(width, indent + 20),
            initial_indent=f"  {name}".ljust(indent),
            subsequent_indent=" " * indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for name, text in pairs
        if text is not None
    )
