"""Checks and mistakes as tables, JUnit XML and CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any
from xml.etree import ElementTree

from czbench.audit.gate import Check, Checked
from czbench.audit.mistakes import Mistake, Mistakes
from czbench.reports.flat import csv_text
from czbench.reports.layout import Table, plain


def _points(value: float | None) -> str:
    return "" if value is None else f"{100 * value:.2f}"


def check_table(check: Check) -> Table:
    failed = sum(bool(row.failures) for row in check.rows)
    cells = [
        {
            "Verdict": "FAIL" if row.failures else "pass",
            "Dataset": row.dataset,
            "Model": row.model,
            "Perturbations": " ".join(row.perturbations),
            "Metric": row.metric,
            "Baseline": _points(row.baseline),
            "Now": _points(row.score),
            "Allowed drop": _points(row.allowed),
            "Notes": "; ".join(row.failures + row.notes),
        }
        for row in sorted(check.rows, key=lambda row: not row.failures)
    ]
    title = f"{failed} of {len(cells)} rows failed" if failed else f"All {len(cells)} rows passed"
    new = [f"{check.unchecked} row(s) have no baseline, and were not checked."]
    return Table.of(title, cells, new * bool(check.unchecked))


def junit(check: Check) -> bytes:
    failed = sum(bool(row.failures) for row in check.rows)
    counts = {"tests": str(len(check.rows)), "failures": str(failed), "errors": "0"}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="czbench check")
    suite.extend(map(_case, check.rows))
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, "utf-8", xml_declaration=True))


def _case(row: Checked) -> ElementTree.Element:
    name = plain(" ".join([row.model, *row.perturbations]))
    case = ElementTree.Element("testcase", classname=plain(row.dataset), name=name)
    if row.failures:
        failure = ElementTree.SubElement(case, "failure", message="; ".join(row.failures))
        now = _points(row.score) or "missing"
        failure.text = plain(f"{row.metric}: baseline {_points(row.baseline)}, now {now}")
    return case


def mistake_tables(found: Mistakes, limit: int, width: int) -> Iterator[Table]:
    likely = [one for one in found.wrong if one.likely_mislabelled]
    others = found.wrong[len(likely) :]
    several_files = len({one.file for one in found.wrong}) > 1
    why = (
        f"{', '.join(found.judges)} gave the same other label, without having trained on the row, "
        "and as surely as in most right answers. That is a hint: read each before changing it."
    )
    sure = "Sure: the share of the model's right answers that it was less sure of."
    for title, mistakes, notes in (
        ("Most likely mislabelled", likely, [why]),
        ("Other mistakes" if likely else "Mistakes", others, [sure]),
    ):
        cells = [
            {
                "File": one.file * several_files,
                "Row": str(one.row),
                "Id": one.id,
                "Label": _listed(one.label),
                "Predicted": _listed(one.predicted),
                "Sure": "" if one.confidence is None else f"{one.confidence:.0%}",
                "Text": _shortened(one.text, width),
            }
            for one in mistakes[:limit]
        ]
        if cells:
            yield Table.of(f"{title}: {len(cells):,} of {len(mistakes):,}", cells, notes)


def _shortened(text: str, width: int) -> str:
    text = " ".join(text[: 4 * width].split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _listed(label: Any) -> str:
    return label if isinstance(label, str) else "|".join(label) or "[]"


def mistakes_csv(found: Sequence[Mistakes]) -> str:
    lines = [
        vars(one) | {"label": _listed(one.label), "predicted": _listed(one.predicted)}
        for mistakes in found
        for one in mistakes.wrong
    ]
    return csv_text(lines) if lines else ",".join(field.name for field in fields(Mistake))
