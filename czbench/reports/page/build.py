"""Filling the page's template. A row's details go in as data, and are laid out when opened."""

from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from czbench.plugins.registry import Registry
from czbench.reports.charts import charts_of
from czbench.reports.details import per_class
from czbench.reports.drawing import inline_svg
from czbench.reports.layout import Table, flags, percent, protocol_of
from czbench.reports.overall import overall
from czbench.reports.published import published
from czbench.reports.row import Row, by_protocol
from czbench.reports.tables import tables_of

_HERE = Path(__file__).parent


def build_page(rows: Sequence[Row], registry: Registry, first: Sequence[Table] = ()) -> str:
    templates = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    protocols, numbers = by_protocol(rows), {id(row): at for at, row in enumerate(rows)}
    return templates.get_template("page.html").render(
        version=metadata.version("czbench"),
        runs=sum(row.runs for row in rows),
        overall=[*first, *overall(protocols)],
        sections=[_section(group, registry) for group in protocols],
        number=lambda row: numbers[id(row)],
        details=list(map(_details, rows)),
        style=Markup((_HERE / "page.css").read_text("utf-8")),
        script=Markup((_HERE / "page.js").read_text("utf-8")),
    )


def _section(rows: Sequence[Row], registry: Registry) -> dict[str, Any]:
    return {
        "title": protocol_of(rows),
        "name": rows[0].dataset,
        "warning": rows[0].notice,
        "tables": list(tables_of(rows)),
        "range": (min(row.low for row in rows), max(row.high for row in rows)),
        # matplotlib escapes the text that it writes into an SVG.
        "charts": [(chart, Markup(inline_svg(chart))) for chart in charts_of(rows)],
        "published": published(rows[0], registry),
    }


def _details(row: Row) -> dict[str, Any]:
    table = per_class(row, with_confusion=False)
    matrices = [_matrix("Confusion matrix", list(row.per_class), row.confusion)]
    if main := row.main_confusion:
        matrices.append(_matrix("By main class", list(main), list(main.values())))
    return {
        "title": table.title,
        "flags": list(flags(row)),
        "command": row.command,
        "folds": [f"{fold}: {percent(score)}" for fold, score in row.fold_scores.items()],
        "classes": {"header": table.header, "body": table.body, "sides": table.alignment},
        "summary": table.notes[0],
        "matrices": matrices,
        "task": row.task,
        "curve": row.curve,
    }


def _matrix(title: str, names: Sequence[str], counts: Sequence[Sequence[int]]) -> dict[str, Any]:
    """Only the cells that are not 0, and the classes that have any."""
    cells = [(r, c, n) for r, line in enumerate(counts) for c, n in enumerate(line) if n]
    used = {at: new for new, at in enumerate(sorted({at for cell in cells for at in cell[:2]}))}
    return {
        "title": title,
        "names": [names[at] for at in used],
        "cells": [(used[r], used[c], n) for r, c, n in cells],
    }
