"""The commands that read a results folder."""

import logging
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import czbench
from czbench.cli.common import Json, print_json, valued

log = logging.getLogger("czbench")
Folder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
_FORMATS = "table, markdown, html, latex, csv or json; svg or pdf for a folder of charts."
_PROBLEMS_SHOWN = 40


def report(
    context: typer.Context,
    folder: Folder = Path("results"),
    format: Annotated[str | None, valued("FORMAT", _FORMATS, "--format")] = None,
    output: Annotated[
        Path | None, valued("PATH", "Write here. Its ending tells the format.")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Add per-class scores and confusion matrices.")
    ] = False,
) -> None:
    """Show the leaderboard of a results folder."""
    if format in ("svg", "pdf") and output and output.suffix != f".{format}":
        print(*czbench.save_charts(folder, output, format, plugins=context.obj), sep="\n")
        return
    text = czbench.report(folder, format, output=output, details=details, plugins=context.obj)
    if output is None:
        print(text)
    else:
        log.info("The report is in '%s'.", output)


def compare(
    context: typer.Context,
    folder: Folder,
    model_a: Annotated[str, Argument(metavar="MODEL_A")],
    model_b: Annotated[str, Argument(metavar="MODEL_B")],
    as_json: Json = False,
) -> None:
    """Say whether two models really differ, by a paired test."""
    from czbench.reports.comparing import comparison_table
    from czbench.reports.markup import terminal

    found = czbench.compare(folder, model_a, model_b, plugins=context.obj)
    if as_json:
        print_json([asdict(one) for one in found])
    else:
        print(terminal(comparison_table(found)))


def errors(
    context: typer.Context,
    folder: Folder = Path("results"),
    datasets: Annotated[
        list[str] | None, valued("SPEC", "Which data, and where it is.", "-d", "--dataset")
    ] = None,
    model: Annotated[
        str | None, valued("SPEC", "Default: the best on dev.", "-m", "--model")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="Lines in each table.")] = 15,
    format: Annotated[
        Literal["table", "csv"], valued("FORMAT", "table or csv.", "--format")
    ] = "table",
    output: Annotated[
        Path | None, valued("PATH", "Write every mistake here as CSV.", "-o", "--output")
    ] = None,
) -> None:
    """Show the examples that a model got wrong, and those most likely mislabelled."""
    from czbench.audit.outputs import mistake_tables, mistakes_csv
    from czbench.reports.layout import plain
    from czbench.reports.markup import terminal

    found = czbench.find_errors(
        folder, datasets=datasets or (), model=model, output=output, plugins=context.obj
    )
    if output:
        log.info("%d mistakes are in '%s'.", sum(len(one.wrong) for one in found), output)
    elif format == "csv":
        print(mistakes_csv(found))
    else:
        width = max(60, shutil.get_terminal_size((140, 24)).columns - 50)
        for one in found:
            title = f"{one.model} on {one.dataset}: {len(one.wrong):,} of {one.tested:,} wrong"
            print(
                plain(title),
                *map(terminal, mistake_tables(one, limit, width)),
                "",
                sep="\n\n",
                end="",
            )


def verify(
    context: typer.Context,
    folder: Folder = Path("results"),
    datasets: Annotated[
        list[str] | None, valued("SPEC", "Where private data is. Repeatable.", "-d", "--dataset")
    ] = None,
) -> None:
    """Reload each corpus and score the stored predictions again."""
    from czbench.reports.layout import plain

    found = czbench.verify(folder, datasets=datasets or (), plugins=context.obj)
    verdict = f"{found.runs:,} runs are consistent with their data and predictions."
    if not found.passed:
        verdict = f"FAILED: {len(found.problems):,} problem(s) in {found.runs:,} runs."
    print(*map(plain, [*found.problems[:_PROBLEMS_SHOWN], *found.notes, verdict]), sep="\n")
    raise typer.Exit(not found.passed)


def check(
    folder: Folder,
    baseline: Annotated[Path, valued("DIR", "The results to hold it to.")],
    tolerance: Annotated[float, valued("SHARE", "The drop allowed; 0.01 is a point.")] = 0.01,
    max_slowdown: Annotated[float | None, valued("FACTOR", "Also limit time.")] = None,
    max_memory_growth: Annotated[float | None, valued("FACTOR", "Also limit memory.")] = None,
    markdown: Annotated[Path | None, valued("PATH", "Write the table as Markdown.")] = None,
    junit: Annotated[Path | None, valued("PATH", "Write JUnit XML.")] = None,
) -> None:
    """Fail if a row of the baseline got worse or is missing."""
    from czbench.audit.outputs import check_table
    from czbench.reports.markup import terminal

    found = czbench.check(
        folder,
        baseline,
        tolerance=tolerance,
        max_slowdown=max_slowdown,
        max_memory_growth=max_memory_growth,
        markdown=markdown,
        junit=junit,
    )
    print(terminal(check_table(found)))
    raise typer.Exit(not found.passed)
