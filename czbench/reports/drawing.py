"""Drawing a chart with matplotlib."""

import io
import itertools
import re
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from czbench.reports.charts import Chart, Point
from czbench.reports.layout import plain

# Visible on light and dark. Colour-blind readers tell the first eight apart, and all by marker.
_COLOURS = (
    *("#1f7fc4", "#e08a00", "#009e73", "#cc6fa3", "#d55e00", "#56b4e9", "#8f7ad6", "#8a8a8a"),
    *("#a08c1e", "#a5694a", "#d6335a", "#2aa6a6"),
)
_MARKERS = "osD^vP<>p*Xh"
_INK = "#1a1b1c"
_STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], _INK),
    **dict.fromkeys(["xtick.color", "ytick.color", "grid.color"], _INK),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "text.parse_math": False,  # a "$" in a name is text
    "font.size": 9.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.12,
    "svg.fonttype": "none",
    "svg.hashsalt": "czbench",
    "pdf.fonttype": 42,
}


def draw(chart: Chart, format: str, captioned: bool = True) -> bytes:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(layout="constrained")
        axes = figure.add_subplot()
        height = (_bars if chart.kind == "bars" else _plot)(figure, axes, chart)
        if captioned:  # a file gets passed on without the page around it
            lines = textwrap.wrap(plain(chart.caption), 84)
            figure.suptitle("\n".join(lines), fontsize=7)
            height += 0.12 * len(lines)
        figure.set_size_inches(4.8, height)
        undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}[format]
        figure.savefig(file := io.BytesIO(), format=format, transparent=True, metadata=undated)
    return file.getvalue()


def inline_svg(chart: Chart) -> str:
    """In the colour of the page's text."""
    text = draw(chart, "svg", captioned=False).decode()
    text = re.sub("<metadata>.*?</metadata>", "", text[text.index("<svg") :], flags=re.DOTALL)
    return text.replace(_INK, "currentColor")


def _wrapped(name: str, width: int) -> str:
    return "\n".join(textwrap.wrap(plain(name), width, max_lines=3, placeholder="…"))


def _errors(points: Sequence[Point]) -> list[list[float]]:
    return [[max(0, p.score - p.low) for p in points], [max(0, p.high - p.score) for p in points]]


def _bars(figure: Figure, axes: Axes, chart: Chart) -> float:
    points = [point for (point,) in chart.series.values()]
    names = [
        name + " (collapsed)" * p.collapsed for name, p in zip(chart.series, points, strict=True)
    ]
    names, places = [_wrapped(name, 34) for name in names], range(len(points))
    scores = [point.score for point in points]
    axes.barh(places, scores, 0.62, xerr=_errors(points), color=_COLOURS[0], ecolor=_INK)
    for place, point in zip(places, points, strict=True):
        at = point.high, place
        axes.annotate(f"{point.score:.1f}", at, (3, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, names, fontsize=8)
    axes.set(xlabel=f"{chart.metric}, %", ylim=(len(points) - 0.5, -0.5))
    axes.margins(x=0.16)
    axes.grid(False, axis="y")
    return 0.7 + len(points) * (0.14 + 0.12 * max(name.count("\n") + 1 for name in names))


def _plot(figure: Figure, axes: Axes, chart: Chart) -> float:
    handles: list[Any] = []
    names = [_wrapped(name, 60) for name in chart.series]
    for points, at in zip(chart.series.values(), chart.colours, strict=False):
        colour, marker = _COLOURS[at], _MARKERS[at]
        x, y, low, high, _ = zip(*points, strict=True)
        if chart.kind == "curves":
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
            handles += axes.plot(x, y, color=colour, marker=marker, markersize=3.5)
        else:
            handles += axes.plot(x, y, marker, color=colour, markersize=5)
            axes.vlines(x, low, high, colour, linewidth=1, alpha=0.6)
    if fallen := [p for p in itertools.chain(*chart.series.values()) if p.collapsed]:
        handles += axes.plot([p.x for p in fallen], [p.score for p in fallen], "x", color=_INK)
        names.append("collapsed")
    axes.set(xlabel=chart.across, ylabel=f"{chart.metric}, %")
    if chart.logarithmic:
        axes.set_xscale("log")
        left, right = axes.get_xlim()
        steps = (1,) if right > 300 * left else (1, 2, 5) if right > 4 * left else range(1, 10)
        axes.xaxis.set_major_locator(LogLocator(subs=steps))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.10g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    columns = max(1, min(4, 56 // (6 + max(map(len, names)))))
    figure.legend(handles, names, loc="outside lower center", ncols=columns, fontsize=8.5)
    return 2.9 + 0.19 * sum(name.count("\n") + 1 for name in names) / columns
