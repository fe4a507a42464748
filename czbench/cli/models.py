"""The commands `train` and `predict`."""

import logging
import shlex
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import czbench
from czbench.cli.common import Json, counts, print_json, valued
from czbench.specs.syntax import split_list

log = logging.getLogger("czbench")
_USES = {
    "train": "trained on",
    "dev": "held out as dev, to choose epochs and thresholds",
    "test": "held out as test",
    "left out": "left out",
}


def train(
    context: typer.Context,
    dataset: Annotated[str, valued("SPEC", "The dataset.", "-d", "--dataset")],
    model: Annotated[str, valued("SPEC", "The model.", "-m", "--model")],
    save: Annotated[Path, valued("DIR", "A new folder for the model.")],
    perturbations: Annotated[
        list[str] | None, valued("SPEC", "Such as a text part. Repeatable.", "-p", "--perturbation")
    ] = None,
    fold: Annotated[int | None, valued("N", "Train as this fold's run does.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The seed's number.")] = 0,
    as_json: Json = False,
) -> None:
    """Train a model on a whole dataset, and save it for `predict`."""
    with redirect_stdout(sys.stderr):
        done = czbench.train(
            dataset,
            model,
            save=save,
            perturbations=perturbations or (),
            fold=fold,
            seed=seed,
            plugins=context.obj,
        )
    if as_json:
        print_json(asdict(done) | {"folder": str(save), "non_commercial": done.non_commercial})
    else:
        print(*_summary(done, save), sep="\n")


def _summary(done: "czbench.Training", save: Path) -> Iterator[str]:
    from czbench.reports.layout import percent, plain, title_of

    yield plain(f"Trained {done.model} on {done.dataset}.")
    yield from (f"  {count:>9,} rows {_USES[use]}" for use, count in done.rows.items())
    yield from (f"  {count:>9,} rows not used: {why}" for why, count in done.skipped.items())
    yield f"'{save / 'rows.csv'}' lists each row's use."
    scores = ", ".join(f"{percent(score)} on {part}" for part, score in done.scores.items())
    yield f"{title_of(done.metric)}: {scores}. `czbench run` gives a score with an interval."
    if done.collapsed:
        yield "COLLAPSED: the model gave every dev text the same answer."
    for title, restricted in (
        ("NOT FOR COMMERCIAL USE, as it inherits", True),
        ("It inherits", False),
    ):
        own = {k: v for k, v in done.licences.items() if (k in done.non_commercial) == restricted}
        if own:
            yield plain(f"{title}: {'; '.join(f'{k} ({v})' for k, v in own.items())}.")
    yield f"Use it with: czbench predict {shlex.quote(str(save))} FILE"


def predict(
    context: typer.Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="A saved model.")],
    file: Annotated[str, Argument(metavar="FILE", help="A table, or a .txt file of lines.")],
    output: Annotated[
        Path | None, valued("PATH", "A .csv or .jsonl file. Default: stdout.", "-o", "--output")
    ] = None,
    format: Annotated[str | None, valued("FORMAT", "csv or jsonl.", "--format")] = None,
    text: Annotated[
        list[str] | None, valued("COLUMN", "The text's column. Default: as in training.")
    ] = None,
    encoding: Annotated[str | None, valued("NAME", "Of the file. Default: found.")] = None,
    delimiter: Annotated[str | None, valued("NAME", "comma, semicolon, tab or pipe.")] = None,
    sheet: Annotated[str | None, valued("NAME", "Of a workbook.")] = None,
    header: Annotated[int | None, valued("ROW", "The header's row; 0 for none.")] = None,
    trust_code: Annotated[
        bool, Option("--trust-code", help="Run the Python code that the model comes with.")
    ] = False,
) -> None:
    """Label the rows of a file with a saved model."""
    columns = [
        n for one in text or () for n in (split_list(one[1:-1]) if one[:1] == "[" else [one])
    ]
    done = czbench.predict(
        folder,
        file,
        output,
        format=format,
        text=columns,
        trust_code=trust_code,
        plugins=context.obj,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        header=header,
    )
    skipped = f" Not labelled: {counts(done.skipped)}." * bool(done.skipped)
    log.info("%s rows were labelled.%s", f"{done.rows:,}", skipped)
