"""Tables of plain strings, whatever format they end up in, and how figures are written in them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import correlation
from typing import Self

from czbench.reports.ranking import Standing, mid_ranks
from czbench.reports.row import Estimate, Row
from czbench.score.metrics import MAIN, ORACLE

_TITLES = {
    "accuracy": "Accuracy",
    "macro-f1": "Macro-F1",
    "micro-f1": "Micro-F1",
    "micro-precision": "Precision",
    "micro-recall": "Recall",
    "mcc": "MCC",
    "error-rate": "Error rate",
}
_TEXT_COLUMNS = {"Dataset", "Model", "Perturbations", "Notes", "Class", "Options", "Most taken for"}
_TEXT_COLUMNS |= {"Sweep", "Finding", "Verdict", "Metric", "System", "Protocol", "Source"}
_TEXT_COLUMNS |= {"Question", "Answer", "File", "Id", "Label", "Predicted", "Text"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
ORACLE_NOTE = "The oracle is told how many labels each test document has. It is not a model."


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    body: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    standings: Sequence[Standing] = ()  # a leaderboard's, line by line

    @classmethod
    def of(cls, title: str, cells: Sequence[Mapping[str, str]], notes: Sequence[str]) -> Self:
        """Without the columns that are empty throughout."""
        header = [name for name in cells[0] if any(line[name] for line in cells)]
        return cls(title, header, [[line[name] for name in header] for line in cells], notes)

    @property
    def alignment(self) -> list[str]:
        return ["left" if name in _TEXT_COLUMNS else "right" for name in self.header]


def title_of(metric: str) -> str:
    if metric.startswith((ORACLE, MAIN)):
        kind, _, plain = metric.partition("-")
        return f"{kind.capitalize()} {title_of(plain).lower().replace('f1', 'F1')}"
    return _TITLES[metric]


def protocol_of(rows: Sequence[Row]) -> str:
    """What every table of these rows must say, since each may be copied alone."""
    first = rows[0]
    split = "given split" if first.given_split else f"{first.total_folds} folds"
    title = f"{', '.join(dict.fromkeys(row.dataset for row in rows))}: {split}"
    if first.status == "modified":
        title += f", NOT THE PUBLISHED CORPUS ({first.fingerprint[:8]})"
    return title


def fold_flags(row: Row) -> Iterator[str]:
    if len(row.fold_scores) < row.total_folds:
        yield f"{len(row.fold_scores)} of {row.total_folds} folds"
    if row.uneven_seeds:
        yield "more seeds on some folds"


def flags(row: Row) -> Iterator[str]:
    if row.collapsed:
        runs = "" if row.collapsed == row.runs else f" in {row.collapsed} of {row.runs} runs"
        yield f"collapsed{runs}"
    yield from fold_flags(row)
    if row.truncated:
        yield f"{100 * row.truncated:.3g}% of texts truncated"
    if row.unmatched:
        yield f"{100 * row.unmatched:.3g}% of texts with no keyword"


def agreement(rows: Sequence[Row]) -> str:
    """How far dev is a guide to test."""
    dev, test = [row.dev_score for row in rows], [row.score for row in rows]
    if min(len(set(dev)), len(set(test))) < 2:
        return ""
    pearson, spearman = correlation(dev, test), correlation(mid_ranks(dev), mid_ranks(test))
    return f"Dev and test correlate at {pearson:.2f} (Pearson) and {spearman:.2f} (Spearman)."


def plain(text: str) -> str:
    """A label must not break a line or steer the terminal."""
    return _CONTROL.sub(" ", text)


def p_text(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.3f}" if value >= 0.001 else f"{value:.0e}" if value > 1e-90 else "<1e-90"


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def with_interval(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} ({percent(estimate.low)}–{percent(estimate.high)})"
