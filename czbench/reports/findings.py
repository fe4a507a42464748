"""What each sweep comes down to, in a sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from czbench.reports.layout import Table, fold_flags, percent, protocol_of, with_interval
from czbench.reports.ranking import family
from czbench.reports.row import Estimate, Row
from czbench.reports.sweeps import Series, find_series
from czbench.score.metrics import direction

_SHARE_OF_FULL, _LOSS = 0.95, 0.05
# A line between sizes that differ by a larger factor says little about the curve.
_WIDEST_STEP = 5


def findings(rows: Sequence[Row]) -> Table | None:
    """The rows share a protocol."""
    body = [
        [one.model, one.label, _flagged(finding(one), [row for _, row in one.points])]
        for one in find_series(rows)
    ]
    notes = ["Labels count train and dev. Figures are interpolated, and sizes on a log scale."]
    if choices := list(_best_choices(rows)):
        notes.append("A best setting is chosen on dev, and its score is on test.")
    if not body and not choices:
        return None
    title = f"What the sweeps show on {protocol_of(rows)}"
    return Table(title, ["Model", "Sweep", "Finding"], body + choices, notes[not body :])


def _flagged(sentence: str, rows: Sequence[Row]) -> str:
    collapsed = sum(row.collapsed > 0 for row in rows)
    marks = [f"collapsed in {collapsed} of {len(rows)} settings"] * bool(collapsed)
    marks += fold_flags(rows[0])
    return "; ".join([sentence, *marks])


def _merit(row: Row) -> float:
    return row.score if direction(row.metric) > 0 else 1 - row.score


def finding(series: Series) -> str:
    return _labels_needed(series) if series.role == "size" else _harm_borne(series)


def _labels_needed(series: Series) -> str:
    labels, whole = series.points[-1]
    if labels < whole.documents - whole.n_test - 0.5 and _only_cut_here(series):
        return "add a run on all the data to see how many labels are needed"
    claim = f"of {labels:,.0f} labels give 95% of the full score"
    if not (crossing := _first_below(series.points[::-1], _SHARE_OF_FULL * _merit(whole))):
        return f"at most {series.points[0][0]:,.0f} {claim}"
    more, fewer, share = crossing
    # On a log scale, as the chart draws it.
    needed = min(more, max(fewer, float(f"{more * (fewer / more) ** share:.2g}")))
    gap = f"; rough, as no size between {fewer:,.0f} and {more:,.0f} was run"
    return f"about {needed:,.0f} {claim}{gap * (more > _WIDEST_STEP * fewer)}"


def _harm_borne(series: Series) -> str:
    (start, sound), (end, last) = series.points[0], series.points[-1]
    if start:
        return "add a run at 0 to see how much it bears"
    option = re.findall(r"\w+=(?=…)", series.label)[-1]
    scale, place = (100, "{}% of labels wrong") if series.role == "noise" else (1, option + "{}")
    if crossing := _first_below(series.points, _merit(sound) - _LOSS):
        before, after, share = crossing
        borne = float(f"{scale * (before + share * (after - before)):.2g}")
        return f"loses 5 points at about {place.format(f'{borne:g}')}"
    loss = round(100 * (_merit(sound) - _merit(last)), 1)
    amount = f"{loss} points" if loss > 0 else "nothing"
    return f"loses {amount} at {place.format(f'{scale * end:.3g}')}"


def _only_cut_here(series: Series) -> bool:
    """Whether the last point is still a sample, and not the row without this perturbation."""
    return len({len(row.perturbations) for _, row in series.points}) == 1


def _first_below(
    points: Sequence[tuple[float, Row]], floor: float
) -> tuple[float, float, float] | None:
    """The places between which the curve falls under `floor`, and the share of that way."""
    for (start, before), (end, after) in pairwise(points):
        if _merit(after) < floor <= _merit(before):
            return start, end, (_merit(before) - floor) / (_merit(before) - _merit(after))
    return None


def _best_choices(rows: Sequence[Row]) -> Iterator[list[str]]:
    families: dict[tuple[str, tuple[int, ...]], list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.model, row.perturbations)):
        if row.is_choice and not row.uneven_seeds:
            families[family(row), tuple(row.fold_scores)].append(row)
    for (name, _), group in families.items():
        if len(group) > 1:
            best = max(group, key=lambda row: direction(row.metric) * row.dev_score)
            score = with_interval(Estimate(best.score, best.low, best.high))
            setting = " ".join([best.model, *best.perturbations])
            sentence = f"best is {setting}: dev {percent(best.dev_score)}, test {score}"
            yield [name, f"{len(group)} settings", _flagged(sentence, [best])]
