"""Rows laid out as leaderboards."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from czbench.data.tasks import task_type
from czbench.reports.advice import advice
from czbench.reports.crossed import common_options, crossed, without
from czbench.reports.details import main_confusion, per_class
from czbench.reports.findings import findings
from czbench.reports.layout import (
    ORACLE_NOTE,
    Table,
    agreement,
    flags,
    p_text,
    percent,
    protocol_of,
    title_of,
)
from czbench.reports.overall import overall
from czbench.reports.ranking import Standing, rank
from czbench.reports.row import Row, by_protocol
from czbench.score.metrics import MAIN, ORACLE, direction

# Options that all the models share move under the table if they are longer than this.
_LONG_OPTIONS = 30


def build_tables(rows: Sequence[Row], details: bool = False) -> Iterator[Table]:
    """A table for each protocol, since only rows of one protocol can be ranked together."""
    protocols = by_protocol(rows)
    for comparable in protocols:
        board, *others = tables_of(comparable)
        yield from (board, *others)
        for row in (standing.row for standing in board.standings if details):
            yield per_class(row)
            if row.main_confusion:
                yield main_confusion(row)
    yield from overall(protocols)


def tables_of(rows: Sequence[Row]) -> Iterator[Table]:
    """Of one protocol, with the leaderboard first."""
    return filter(
        None, [_leaderboard(list(rank(rows))), crossed(rows), findings(rows), advice(rows)]
    )


def _leaderboard(standings: Sequence[Standing]) -> Table:
    rows = [standing.row for standing in standings]
    first = rows[0]
    datasets = list(dict.fromkeys(row.dataset for row in rows))
    added = dict.fromkeys(name for row in rows for name in row.metrics if name not in row.intervals)
    common = common_options(rows) if len(rows) > 1 else []
    common = common if len(":".join(common)) > _LONG_OPTIONS else []
    cells = [
        {
            "#": str(standing.place or ""),
            "Dataset": row.dataset if len(datasets) > 1 else "",
            "Perturbations": " ".join(row.perturbations),
            "Model": ":".join(without(common, row.model)),
            title_of(row.metric): percent(row.score),
            "95% interval": f"{percent(row.low)}–{percent(row.high)}{'†' * row.sampling_only}",
            "p": p_text(standing.p_value),
            "Dev": percent(row.dev_score),
            **{title_of(name): percent(row.metrics[name]) for name in _beside(first)},
            "Main dev": percent(row.dev_metrics[MAIN + row.metric]) if row.main_confusion else "",
            # An added metric need not be a share, so it is shown as it is.
            **{name: f"{row.metrics[name]:.4g}" if name in row.metrics else "" for name in added},
            "Unknown words": "" if row.unknown_words is None else f"{row.unknown_words:,.0f}",
            "Runs": str(row.runs),
            "Train": f"{row.n_train:,.0f}",
            "Fit s": _seconds(row.fit_seconds),
            "Shared s": _seconds(row.shared_seconds) if row.shared_seconds else "",
            "Notes": "; ".join(filter(None, [*flags(row), standing.remark, standing.verdict])),
        }
        for row, standing in zip(rows, standings, strict=True)
    ]
    notes = [f"Every model also has {':'.join(common)}."] * bool(common)
    notes.append("Percentages, as means over runs, with intervals for test sampling and training.")
    if any(row.sampling_only for row in rows):
        notes.append("† A single run: its interval and its p cover test sampling only.")
    if any(standing.p_value is not None for standing in standings):
        notes.append("p: a paired test against the leader under the same perturbations, by Holm.")
    if first.given_split and len(rows) >= 5:  # a corpus's own dev set may differ from its test
        notes += filter(None, [agreement(rows)])
    table = Table.of(protocol_of(rows), cells, [*notes, *_footnotes(first)])
    return replace(table, standings=standings)


def _beside(row: Row) -> list[str]:
    names = [*task_type(row.task).headline, ORACLE + row.metric, MAIN + row.metric]
    return [name for name in names if name != row.metric and name in row.metrics]


def _footnotes(row: Row) -> Iterator[str]:
    if scoring := task_type(row.task).scoring:
        yield scoring
    if direction(row.metric) < 0:
        yield "A document is an error unless all its labels are right. Lower is better."
    if ORACLE + row.metric in row.metrics:
        yield ORACLE_NOTE
    if row.main_confusion:
        yield "Main: the same predictions, right if they lie in the right main class."
    if row.overlap:
        yield f"{row.overlap:,.0f} of {row.n_test:,.0f} test texts are also in train or dev."
    if row.skipped:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in row.skipped.items())
        yield f"Rows not used: {counts}."
    if row.notice:
        yield row.notice


def _seconds(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:,.0f}"
