"""The command `run`."""

import json
import logging
import re
import sys
from collections import Counter, defaultdict
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import czbench
from czbench.cli.common import Json, valued
from czbench.errors import InputError

log = logging.getLogger("czbench")


def _specs(*flags: str, help: str) -> Any:
    return Option(*flags, metavar="SPEC", help=f"{help} Repeatable.")


def run(
    context: typer.Context,
    study: Annotated[str | None, Argument(help="A study's name or TOML file.")] = None,
    datasets: Annotated[list[str] | None, _specs("-d", "--dataset", help="A dataset.")] = None,
    models: Annotated[list[str] | None, _specs("-m", "--model", help="A model.")] = None,
    perturbations: Annotated[
        list[str] | None, _specs("-p", "--perturbation", help="A change to the data.")
    ] = None,
    metrics: Annotated[
        list[str] | None, _specs("--metric", help="Add a metric or an `evaluate` module.")
    ] = None,
    folds: Annotated[str | None, Option(metavar="0,1", help="Only these folds.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Runs per fold. Default: 1.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The results folder.")] = Path("results"),
    jobs: Annotated[
        int | None, Option("--jobs", "-j", metavar="N", help="Runs at once. Default: automatic.")
    ] = None,
    cluster: Annotated[
        str | None, valued("WHERE", "A Dask scheduler's address, or a file for PBS or Slurm.")
    ] = None,
    shard: Annotated[
        str | None, valued("I/N", "Only this part of the runs, for job arrays.")
    ] = None,
    fetch_only: Annotated[
        bool, Option("--fetch-only", help="Download all that it needs, and stop.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the plan and stop.")] = False,
    as_json: Json = False,
) -> None:
    """Run a study, or every dataset with every model. Repeating a command resumes it.

    A SPEC is NAME or NAME:option=value:option=value, and a comma list of values sweeps.
    `czbench describe NAME` shows the options.
    """
    request: dict[str, Any] = {
        "datasets": datasets or (),
        "models": models or (),
        "perturbations": perturbations or (),
        "metrics": metrics or (),
        "plugins": context.obj,
    }
    if fetch_only and not dry_run:
        czbench.fetch_study(study, **request)
        log.info("Everything is here. With --offline, the same command needs no network.")
        return
    request |= {
        "folds": None if folds is None else _folds(folds),
        "seeds": seeds,
        "out": out,
        "shard": None if shard is None else _shard(shard),
    }
    if dry_run:
        with redirect_stdout(sys.stderr):
            planned = czbench.plan_runs(study, **request)
        print(json.dumps([asdict(one) for one in planned], indent=2) if as_json else _plan(planned))
        if cluster and (script := czbench.job_script(cluster)):
            log.info("\nEach job of the cluster would run:\n\n%s", script)
        return
    try:
        with redirect_stdout(sys.stderr):  # what plugins print is not part of the results
            outcome = czbench.run(study, jobs=jobs, cluster=cluster, **request)
    except KeyboardInterrupt:
        log.info("Stopped. Finished runs are stored, and the same command resumes.")
        raise
    if outcome.rows or as_json:
        print(czbench.report(outcome.rows, "json") if as_json else outcome, flush=True)
    counts = outcome.trained, outcome.reused, len(outcome.failures)
    log.info("\n%d trained, %d reused, %d failed. Results are in '%s'.", *counts, out)
    if outcome.page:
        log.info("Open the report: %s", outcome.page.resolve().as_uri())
    if outcome.failures:
        raise typer.Exit(1)


def _shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text.strip())):
        raise InputError(f"--shard takes two numbers such as 2/8, not '{text}'.")
    return int(match[1]), int(match[2])


def _folds(text: str) -> list[int]:
    folds: list[int] = []
    for item in text.split(","):
        if not (match := re.fullmatch(r"\s*(\d{1,4})(?:-(\d{1,4}))?\s*", item)):
            raise InputError(f"--folds takes numbers such as 0,1 or 0-4, not '{text}'.")
        first, last = sorted((int(match[1]), int(match[2] or match[1])))
        folds += range(first, last + 1)
    return folds


def _plan(planned: "list[czbench.PlannedRun]") -> str:
    from tabulate import tabulate

    states: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for one in planned:
        states[one.dataset, one.model, " ".join(one.perturbations)][one.state] += 1
    body = [[*specs, n["new"], n["stale"], n["stored"]] for specs, n in states.items()]
    table = tabulate(body, ["Dataset", "Model", "Perturbations", "New", "Stale", "Stored"])
    reasons = dict.fromkeys(f"Stale: {reason}." for one in planned for reason in one.reasons)
    todo = sum(one.state != "stored" for one in planned)
    return "\n".join([table, "", *reasons, f"{todo} of {len(planned)} runs would be trained."])
