"""Three answers for someone with a dataset: which model, more labels, and how much noise."""

from collections.abc import Sequence

from czbench.reports.findings import finding
from czbench.reports.layout import Table, p_text, percent, protocol_of, title_of
from czbench.reports.ranking import Standing, rank
from czbench.reports.row import Row
from czbench.reports.sweeps import Series, find_series
from czbench.score.intervals import LEVEL
from czbench.score.metrics import direction


def advice(rows: Sequence[Row]) -> Table | None:
    """Only where several models ran, and the leader has a learning curve and a noise curve."""
    standings = [one for one in rank([row for row in rows if not row.perturbations]) if one.place]
    if len(standings) < 2:
        return None
    leader = next((one.row for one in standings if not one.row.collapsed), standings[0].row)
    curves = {
        one.role: one
        for one in find_series([row for row in rows if row.model == leader.model])
        if any(row is leader for _, row in one.points)
    }
    if not {"size", "noise"} <= curves.keys():
        return None
    body = [
        ["Which model?", _which(standings)],
        ["More labels?", _more_labels(curves["size"], leader)],
        ["Wrong labels?", f"{leader.model} {finding(curves['noise'])}, on top of any in the data."],
    ]
    return Table(f"Advice on {protocol_of(rows)}", ["Question", "Answer"], body)


def _which(standings: Sequence[Standing]) -> str:
    (leader, *_), *others = standings
    tied = [one for one in others if one.tied]
    if any(row.collapsed == row.runs for row in (leader, *(one.row for one in tied))):
        return "No model is clearly better than giving every text the same answer."
    lead = f"{leader.model} leads with {percent(leader.score)} {title_of(leader.metric)}"
    if tied:
        names = ", ".join(one.row.model for one in tied)
        return f"{lead}, but the lead may be chance: it cannot be told apart from {names}."
    second, gap = others[0].row, abs(leader.score - others[0].row.score)
    return (
        f"{lead}, and the lead is real: {100 * gap:.1f} points over {second.model} "
        f"(p {p_text(others[0].p_value)})."
    )


def _more_labels(curve: Series, leader: Row) -> str:
    whole = leader.n_train + leader.n_dev
    smaller = [point for point in curve.points if point[0] < whole]
    labels, row = min(smaller, key=lambda point: abs(point[0] - whole / 2))
    if (gap := leader.against(row)) is None:
        return finding(curve)
    gain, margin = 100 * direction(leader.metric) * gap.value, 100 * gap.margin
    step = f"going from {labels:,.0f} to {whole:,.0f} labels gave {gain:+.1f} ± {margin:.1f} points"
    if gain > 0 and gap.p_value < LEVEL:
        return f"Probably yes: {step}."
    return f"{'Hardly' if gain + margin < 2 else 'Too few rows to tell'}: {step}."
