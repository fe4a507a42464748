"""Which charts a protocol's rows call for, and what is on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from czbench.data.tasks import task_type
from czbench.reports.crossed import common_options, without
from czbench.reports.layout import agreement, fold_flags, protocol_of, title_of
from czbench.reports.ranking import natural
from czbench.reports.row import Row
from czbench.reports.sweeps import Series, find_series
from czbench.score.metrics import direction
from czbench.specs.syntax import pieces

_LINES, _COLOURS, _BARS, _CURVE_CHARTS = 8, 12, 30, 16
_CURVES = {
    "size": ("Learning curve", "Training documents"),
    "noise": ("Label noise", "Wrong training labels, %"),
    "damage": ("Damaged text", "Rate"),
}


class Point(NamedTuple):
    x: float
    score: float
    low: float
    high: float
    collapsed: bool


@dataclass(frozen=True)
class Chart:
    kind: Literal["curves", "bars", "dots"]
    title: str
    caption: str
    across: str
    metric: str
    series: dict[str, list[Point]]
    logarithmic: bool = False
    colours: Sequence[int] = range(_COLOURS)  # of each series


def charts_of(rows: Sequence[Row]) -> Iterator[Chart]:
    choices = sorted((row for row in rows if row.is_choice), key=_best_first)
    if len(plain := [row for row in choices if not row.perturbations]) > 1:
        yield _bars("Scores", plain)
    if len(choices) > max(1, len(plain)):
        yield _bars("Text parts", choices)
    curves = find_series(rows)
    on_curves = {id(row) for series in curves for _, row in series.points}
    damaged = [r for r in rows if set(r.roles) == {"damage"} and id(r) not in on_curves]
    if models := {row.model for row in damaged}:
        sound = [row for row in plain if row.model in models]
        yield _bars("Text as people type it", sorted([*sound, *damaged], key=_by_name))
    legend = list(dict.fromkeys([*map(_dot_name, choices), *map(_curve_name, curves)]))
    yield from (_coloured(chart, legend) for chart in _plots(rows, curves, choices))


def _plots(
    rows: Sequence[Row], curves: Sequence[Series], choices: Sequence[Row]
) -> Iterator[Chart]:
    yield from _curves(rows, curves)
    if len(choices) > 1:
        costs = [max(0.001, row.fit_seconds + row.shared_seconds) for row in choices]
        across = "Seconds of training per run, with shared work"
        yield _dots("Score against training time", choices, costs, across, "", logarithmic=True)
    if len(choices) > 2:
        dev = [100 * row.dev_score for row in choices]
        yield _dots("Dev against test", choices, dev, "The same on dev, %", agreement(choices))


def _coloured(chart: Chart, legend: list[str]) -> Chart:
    """A model keeps its colour from chart to chart, while there are enough."""
    if len(legend) > _COLOURS or not chart.series.keys() <= set(legend):
        return chart
    return replace(chart, colours=list(map(legend.index, chart.series)))


def _dot_name(row: Row) -> str:
    return pieces(row.model)[0] + _partial(row)


def _curve_name(curve: Series) -> str:
    return curve.model + _partial(curve.points[0][1])


def _best_first(row: Row) -> float:
    return -direction(row.metric) * row.score


def _by_name(row: Row) -> list[list[str | float]]:
    return list(map(natural, [row.model, *row.perturbations]))


def _point(x: float, row: Row, metric: str | None = None) -> Point:
    figures = (
        (row.metrics[metric], *row.intervals[metric]) if metric else (row.score, row.low, row.high)
    )
    score, low, high = (100 * figure for figure in figures)
    return Point(x, score, low, high, row.collapsed > 0)


def _caption(rows: Sequence[Row], *more: str) -> str:
    return " ".join(filter(None, [f"{protocol_of(rows)}.", *more, rows[0].notice]))


def _partial(row: Row) -> str:
    return "".join(f" ({flag})" for flag in fold_flags(row))


def _bars(title: str, rows: Sequence[Row]) -> Chart:
    common, several = common_options(rows), len({row.model for row in rows}) > 1
    series = {}
    for row in rows[:_BARS]:
        steps = [spec.removeprefix("text-part:") for spec in row.perturbations]
        words = [":".join(without(common, row.model))] * several + steps
        series[" ".join(words or ["as it is"]) + _partial(row)] = [_point(0, row)]
    cut = f"The first {_BARS} of {len(rows)} rows." * (len(rows) > _BARS)
    caption = _caption(
        rows, f"All are {rows[0].model}." * (not several), "With 95% intervals.", cut
    )
    return Chart("bars", title, caption, "", title_of(rows[0].metric), series)


def _dots(
    title: str,
    rows: Sequence[Row],
    places: Sequence[float],
    across: str,
    note: str,
    logarithmic: bool = False,
) -> Chart:
    series = defaultdict(list)
    names = list(dict.fromkeys(map(_dot_name, rows)))
    shown = names if len(names) <= _COLOURS else names[: _COLOURS - 1]
    for row, place in zip(rows, places, strict=True):
        series[name if (name := _dot_name(row)) in shown else "others"].append(_point(place, row))
    metric = title_of(rows[0].metric)
    return Chart("dots", title, _caption(rows, note), across, metric, series, logarithmic)


def _place(role: str, x: float, row: Row) -> float:
    """Without dev, which a study may keep whole at every size."""
    return {"size": row.n_train, "noise": 100 * x}.get(role, x)


def _curves(rows: Sequence[Row], curves: Sequence[Series]) -> Iterator[Chart]:
    sweeps: dict[tuple[str, str], list[Series]] = defaultdict(list)
    for one in curves:
        sweeps[one.role, one.label].append(one)
    sheets = [
        (role, label, group[at : at + _LINES])
        for (role, label), group in sorted(sweeps.items(), key=lambda one: one[0][0] != "size")
        for at in range(0, len(group), _LINES)
    ]
    cut = f"One of the first {_CURVE_CHARTS} of {len(sheets)} such charts."
    for role, label, group in sheets[:_CURVE_CHARTS]:
        metric = title_of(rows[0].metric)
        series = {
            _curve_name(one): [_point(_place(role, x, row), row) for x, row in one.points]
            for one in group
        }
        if len(group) == 1:  # which leaves room for a second metric
            names = dict.fromkeys([rows[0].metric, *task_type(rows[0].task).headline[:2]])
            label, metric = f"{next(iter(series))} under {label}", "Score"
            series = {
                title_of(name): [
                    _point(_place(role, x, row), row, name) for x, row in group[0].points
                ]
                for name in names
            }
        note = f"{label}, with 95% intervals as bands."
        caption = _caption(rows, note, cut * (len(sheets) > _CURVE_CHARTS))
        title, across = _CURVES[role]
        yield Chart("curves", title, caption, across, metric, series, role == "size")
