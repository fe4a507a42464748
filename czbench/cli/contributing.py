"""The commands `new` and `test-plugin`."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import czbench
from czbench.cli.common import valued


def new(
    context: typer.Context,
    kind: Annotated[str, Argument(metavar="KIND", help="dataset, model or perturbation.")],
    name: Annotated[str, Argument(metavar="NAME")],
    output: Annotated[Path | None, valued("DIR", "Default: czbench-NAME.")] = None,
) -> None:
    """Start a package with a working plugin, a test and a CI workflow."""
    folder = czbench.new_plugin(kind, name, output, plugins=context.obj)
    steps = (folder / "README.md").read_text("utf-8").partition("```sh\n")[2].partition("```")[0]
    print(f"The package is in '{folder}'. There, run:\n\n{steps}", end="")


def check_plugin(
    context: typer.Context,
    spec: Annotated[str, Argument(metavar="NAME", help="A plugin's name, or a spec.")],
    kind: Annotated[str | None, valued("KIND", "If a name is of two kinds.", "--kind")] = None,
) -> None:
    """Check that a dataset, model or perturbation keeps the rules."""
    verdicts, output = Counter[str](), sys.stdout
    with redirect_stdout(sys.stderr):
        for one in czbench.check_plugin(spec, kind=kind, plugins=context.obj):
            verdicts[one.verdict] += 1
            verdict = "FAIL" if one.verdict == "fail" else one.verdict
            reason = f": {one.reason.rstrip('.')}." if one.reason else ""
            print(f"{verdict}  {one.check}{reason}", file=output, flush=True)
    print(f"\n{verdicts['pass']} passed, {verdicts['skip']} skipped, {verdicts['fail']} failed.")
    raise typer.Exit(verdicts["fail"] > 0)
