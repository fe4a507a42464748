"""What a report knows of one dataset, model and perturbation setting."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from czbench.plugins.contracts import Role
from czbench.score.jackknife import Evidence
from czbench.score.paired import Difference, difference


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Row:
    """Scores run from 0 to 1. They, the sizes and the times are means over the runs."""

    dataset: str
    model: str
    perturbations: list[str]
    metric: str
    score: float
    low: float
    high: float
    sampling_only: bool  # of a single run, whose interval cannot cover training randomness
    dev_score: float
    metrics: dict[str, float]
    dev_metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    runs: int
    fold_scores: dict[int, float]
    total_folds: int
    uneven_seeds: bool  # then `score` leans towards the folds with more runs
    collapsed: int  # runs that predicted one class only
    n_train: float
    n_dev: float
    n_test: float
    overlap: float
    truncated: float  # share of training texts cut short
    unmatched: float  # share of texts in which no keyword was found
    unknown_words: float | None  # words of test that have no vector
    noise: list[float]  # share of train's labels that each perturbation changed
    roles: list[Role | None]  # of the perturbations
    fit_seconds: float
    predict_seconds: float
    shared_seconds: float
    peak_memory_mb: float
    curve: list[dict[str, float]]  # of the first run
    command: str
    per_class: dict[str, dict[str, Estimate]]
    support: dict[str, int]  # test documents of each class, over the folds
    confusion: list[list[int]]  # summed over the runs; gold classes in rows
    main_confusion: dict[str, list[int]]  # the same by main class, if there are any
    revision: str | None
    dataset_name: str
    documents: int
    task: str
    given_split: bool
    fingerprint: str
    status: str
    skipped: dict[str, int]
    notice: str | None
    evidence: dict[int, Evidence] = field(compare=False, repr=False)  # for `score`, by fold

    @property
    def protocol(self) -> tuple[object, ...]:
        """Rows are ranked together only if this is equal."""
        split = self.total_folds, self.given_split
        return self.fingerprint, self.status, split, tuple(self.per_class), self.metric

    @property
    def is_choice(self) -> bool:
        """Whether its data is whole and sound, so that it is a way to train that one could pick."""
        return all(role == "choice" for role in self.roles)

    def against(self, other: "Row") -> Difference | None:
        """This row's score less the other's, on the folds that both have."""
        shared = sorted(self.evidence.keys() & other.evidence.keys())
        if not shared or self.protocol != other.protocol:
            return None
        return difference(*([row.evidence[fold] for fold in shared] for row in (self, other)))


def by_protocol(rows: Iterable[Row]) -> list[list[Row]]:
    protocols: dict[object, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.dataset, row.fingerprint)):
        protocols[row.protocol].append(row)
    return list(protocols.values())
