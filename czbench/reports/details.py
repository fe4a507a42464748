"""One row's scores by class."""

from collections.abc import Sequence

from czbench.data.tasks import task_type
from czbench.reports.layout import Table, flags, protocol_of, title_of, with_interval
from czbench.reports.row import Estimate, Row

# With more classes, the confusion matrix would not fit on a screen.
_WIDEST_CONFUSION = 8


def per_class(row: Row, with_confusion: bool = True) -> Table:
    classes, task = list(row.per_class), task_type(row.task)
    whole = with_confusion and row.task == "single-label" and len(classes) <= _WIDEST_CONFUSION
    body = [
        [
            label,
            f"{row.support[label]:,}",
            *(with_interval(row.per_class[label][name]) for name in task.per_class),
            *([f"{n:,}" for n in counts] if whole else [_most_taken_for(label, classes, counts)]),
        ]
        for column, (label, counts) in enumerate(zip(classes, row.confusion, strict=True))
        if whole or row.support[label] or any(line[column] for line in row.confusion)
    ]
    overall = ", ".join(
        f"{title_of(name)} {with_interval(Estimate(row.metrics[name], *bounds))}"
        for name, bounds in row.intervals.items()
    )
    confusion = [f"as {label}" for label in classes] if whole else ["Most taken for"]
    return Table(
        title=_title(row),
        header=["Class", task.counted, *map(str.capitalize, task.per_class), *confusion],
        body=body,
        notes=[f"{overall}.", *flags(row)],
    )


def main_confusion(row: Row) -> Table:
    """Columns go by number, since names would not fit."""
    numbered = list(enumerate(row.main_confusion.items(), 1))
    return Table(
        title=f"{_title(row)}, by main class",
        header=["#", "Class", *(f"as {number}" for number, _ in numbered)],
        body=[[str(at), name, *(f"{n:,}" for n in counts)] for at, (name, counts) in numbered],
        notes=list(flags(row)),
    )


def _title(row: Row) -> str:
    return f"{' '.join([row.model, *row.perturbations])} on {protocol_of([row])}"


def _most_taken_for(label: str, classes: Sequence[str], counts: Sequence[int]) -> str:
    others = {other: n for other, n in zip(classes, counts, strict=True) if other != label}
    most = max(others, key=others.__getitem__)
    return f"{most}: {others[most]:,}" if others[most] else ""
