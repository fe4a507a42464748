"""The tables that a study asks for: one option across, and the others down."""

from collections.abc import Sequence

from czbench.reports.crossed import common_options, without
from czbench.reports.details import per_class
from czbench.reports.layout import Table, fold_flags, percent, protocol_of, title_of
from czbench.reports.ranking import natural
from czbench.reports.row import Row
from czbench.score.metrics import direction


def pivot(title: str, rows: Sequence[Row], across: str | None) -> Table:
    """The rows share a protocol. With "classes" across, it is the best row on dev, by class."""
    if across == "classes":
        best = per_class(max(rows, key=lambda row: direction(row.metric) * row.dev_score))
        return Table(
            title, best.header, best.body, [f"The best on dev: {best.title}.", *best.notes]
        )
    common = [one for one in common_options(rows) if one.partition("=")[0] != across]
    cells: dict[tuple[str, str], Row] = {}
    several = len({without(common, row.model)[0] for row in rows}) > 1
    for row in rows:
        name, *options = without(common, row.model)
        column = next((one for one in options if one.partition("=")[0] == across), "")
        line = [name] * several + [one for one in options if one != column]
        cells[" ".join([":".join(line) or name, *row.perturbations]), column] = row
    lines = dict.fromkeys(line for line, _ in cells)
    columns = sorted({column for _, column in cells}, key=natural)
    body = [[line, *(_cell(cells.get((line, one))) for one in columns)] for line in lines]
    unknown = " In brackets: unknown test words." * any(row.unknown_words for row in rows)
    partial = dict.fromkeys(flag for row in rows for flag in fold_flags(row))
    notes = [
        "; ".join([f"{title_of(rows[0].metric)} on {protocol_of(rows)}", *partial]) + "." + unknown
    ]
    notes += filter(None, [f"All have {':'.join(common)}." * bool(common), rows[0].notice])
    return Table(
        title, ["Options", *(one or title_of(rows[0].metric) for one in columns)], body, notes
    )


def _cell(row: Row | None) -> str:
    if row is None:
        return ""
    unknown = f" ({row.unknown_words:,.0f})" if row.unknown_words else ""
    return f"{'collapsed ' * bool(row.collapsed)}{percent(row.score)}{unknown}"
