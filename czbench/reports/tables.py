"""Rows laid out as tables of plain strings, whatever format they end up in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from czbench.reports.ranking import Standing, rank
from czbench.reports.rows import Estimate, Row
from czbench.score.metrics import OVERALL, PER_CLASS

_TITLES = {"accuracy": "Accuracy", "macro-f1": "Macro-F1", "micro-f1": "Micro-F1", "mcc": "MCC"}
_TEXT_COLUMNS = {"Dataset", "Model", "Perturbations", "Notes", "Class"}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    body: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    @property
    def alignment(self) -> list[str]:
        return ["left" if name in _TEXT_COLUMNS else "right" for name in self.header]


def build_tables(rows: Sequence[Row], details: bool = False) -> Iterator[Table]:
    """A table for each protocol, since only rows of one protocol can be ranked together."""
    protocols: dict[object, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.dataset, row.fingerprint)):
        protocols[row.protocol].append(row)
    for comparable in protocols.values():
        standings = list(rank(comparable))
        yield _leaderboard(standings)
        if details:
            yield from (_per_class(row) for row, _, _ in standings)


def _leaderboard(standings: Sequence[Standing]) -> Table:
    rows = [row for row, _, _ in standings]
    first = rows[0]
    datasets = list(dict.fromkeys(row.dataset for row in rows))
    added = dict.fromkeys(name for row in rows for name in row.metrics if name not in OVERALL)
    beside = "macro-f1" if first.metric == "accuracy" else "accuracy"
    cells = [
        {
            "#": str(place or ""),
            "Dataset": row.dataset if len(datasets) > 1 else "",
            "Perturbations": " ".join(row.perturbations),
            "Model": row.model,
            _TITLES[row.metric]: _percent(row.score),
            "95% interval": f"{_percent(row.low)}–{_percent(row.high)}",
            "Dev": _percent(row.dev_score),
            _TITLES[beside]: _percent(row.metrics[beside]),
            # An added metric need not be a share, so it is shown as it is.
            **{name: f"{row.metrics[name]:.4g}" if name in row.metrics else "" for name in added},
            "Runs": str(row.runs),
            "Train": f"{row.n_train:,.0f}",
            "Fit s": _seconds(row.fit_seconds),
            "Shared s": _seconds(row.shared_seconds) if row.shared_seconds else "",
            "Notes": "; ".join(filter(None, [*_flags(row), remark])),
        }
        for row, place, remark in standings
    ]
    header = [name for name in cells[0] if any(line[name] for line in cells)]
    split = "given split" if first.given_split else f"{first.total_folds} folds"
    title = f"{', '.join(datasets)}: {split}"
    if first.status == "modified":
        title += f", NOT THE PUBLISHED CORPUS ({first.fingerprint[:8]})"
    body = [[line[name] for name in header] for line in cells]
    return Table(title, header, body, list(_footnotes(first)))


def _flags(row: Row) -> Iterator[str]:
    if row.collapsed:
        runs = "" if row.collapsed == row.runs else f" in {row.collapsed} of {row.runs} runs"
        yield f"collapsed{runs}"
    if len(row.fold_scores) < row.total_folds:
        yield f"{len(row.fold_scores)} of {row.total_folds} folds"
    if row.uneven_seeds:
        yield "more seeds on some folds"
    if row.truncated:
        yield f"{100 * row.truncated:.3g}% of texts truncated"


def _footnotes(row: Row) -> Iterator[str]:
    yield "Percentages, as means over runs. Intervals cover the sampling of test documents only."
    if row.overlap:
        yield f"{row.overlap:,.0f} of {row.n_test:,.0f} test texts are also in train or dev."
    if row.skipped:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in row.skipped.items())
        yield f"Rows not used: {counts}."
    if row.notice:
        yield row.notice


def _per_class(row: Row) -> Table:
    scores = [name.capitalize() for name in PER_CLASS]
    body = [
        [label, *(_estimate(values[name]) for name in PER_CLASS), *(f"{n:,}" for n in counts)]
        for (label, values), counts in zip(row.per_class.items(), row.confusion, strict=True)
    ]
    overall = ", ".join(
        f"{_TITLES[name]} {_estimate(Estimate(row.metrics[name], *row.intervals[name]))}"
        for name in OVERALL
    )
    return Table(
        title=" ".join([row.dataset, row.model, *row.perturbations]),
        header=["Class", *scores, *(f"as {label}" for label in row.per_class)],
        body=body,
        notes=[f"{overall}.", *_flags(row)],
    )


def _estimate(estimate: Estimate) -> str:
    return f"{_percent(estimate.value)} ({_percent(estimate.low)}–{_percent(estimate.high)})"


def _percent(value: float) -> str:
    return f"{100 * value:.1f}"


def _seconds(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:,.0f}"
