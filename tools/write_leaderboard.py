"""Regenerate the tables in leaderboard/README.md from the runs beside it."""

import re
from dataclasses import replace
from pathlib import Path

import czbench
from czbench.plugins.registry import Registry
from czbench.reports.findings import findings
from czbench.reports.layout import Table
from czbench.reports.markup import markdown
from czbench.reports.published import published
from czbench.reports.row import by_protocol
from czbench.reports.tables import tables_of

PAGE = Path(__file__).parent.parent / "leaderboard" / "README.md"
_TABLES = re.compile(r"(?s)(?<=<!-- tables -->\n).*(?=<!-- end of tables -->)")


def tables() -> str:
    rows = czbench.load_results(PAGE.parent)
    parts = [czbench.report([row for row in rows if row.is_choice], "markdown")]
    for own in by_protocol(rows):
        parts += map(markdown, filter(None, [findings(own), published(own[0], Registry())]))
    points = by_protocol(row for row in rows if not row.is_choice)
    every = "\n\n".join(markdown(_points(own)) for own in points)
    parts.append(f"<details><summary>Every point of the curves</summary>\n\n{every}\n\n</details>")
    return "\n\n".join(parts)


def _points(rows: list[czbench.Row]) -> Table:
    """Without the rest of a report, whose findings would lack each curve's sound end."""
    table = next(tables_of(rows))
    return replace(table, title=f"Curves on {table.title}")


def page() -> str:
    return _TABLES.sub(lambda _: f"\n{tables()}\n\n", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
