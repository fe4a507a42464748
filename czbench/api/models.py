"""Training a model to keep, and labelling new texts with it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from os.path import expanduser
from pathlib import Path
from typing import Any, TextIO

from pydantic import ValidationError

from czbench.api.corpora import warn_if_modified
from czbench.api.objects import Data, specs_of
from czbench.data.split import Splitter
from czbench.data.tables.dataset import FileOptions
from czbench.data.tables.opening import open_tables
from czbench.data.tables.table import Table
from czbench.errors import InputError, nearest
from czbench.execute.single import Job, Workspace
from czbench.plan.identity import identify, revision
from czbench.plan.planner import Run, make_plan
from czbench.plan.study import Grid
from czbench.plugins.contracts import Dataset, Model, Perturbation
from czbench.plugins.registry import Plugins, Registry
from czbench.saved.model import SavedModel
from czbench.saved.predicting import FORMATS, Labelling, label_tables
from czbench.saved.training import Training, check_savable, train_and_save
from czbench.store.atomic import check_writable, drafted, protect


def train(
    dataset: Data,
    model: str,
    *,
    save: str | Path,
    perturbations: str | Sequence[str] = (),
    fold: int | None = None,
    seed: int = 0,
    plugins: Plugins = (),
    progress: bool = True,
) -> Training:
    """Train on every row but a given test set, with a tenth as dev, and save the model.

    With `fold`, it is the model of that fold's run.
    """
    from czbench.execute.progress import RunProgress

    registry, folder = Registry.of(plugins), Path(expanduser(save)).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"'{save}' exists and is not empty. Remove it, or save elsewhere.")
    grid = Grid(
        datasets=specs_of(Dataset, dataset, registry),
        models=specs_of(Model, model, registry),
        perturbations=specs_of(Perturbation, perturbations, registry),
        folds=(fold or 0,),
    )
    if len((plan := make_plan([grid], registry)).runs) > 1:
        raise InputError(
            "That is a sweep, and train takes one setting. `czbench run` finds the best."
        )
    setting, (corpus,) = plan.runs[0].setting, plan.corpora.values()
    check_savable(setting)
    warn_if_modified(setting.dataset.spec, corpus)
    job = Job(Run(setting, fold or 0, seed), identify(setting, corpus, revision(setting)), "")
    with _writing(save):
        check_writable(folder.parent)
    for step in setting.steps:
        step.fetch()
        step.prepare()
    with RunProgress([job], progress) as bar, _writing(save):
        workspace = Workspace(corpus, Splitter(corpus))
        return train_and_save(
            job, workspace, fold is None, folder, registry, lambda share: bar.update(job, share)
        )


def load_model(
    folder: str | Path, *, trust_code: bool = False, plugins: Plugins = ()
) -> SavedModel:
    """A model that `train` saved. Its `predict` takes texts."""
    return SavedModel(Path(expanduser(folder)), Registry.of(plugins), trust_code)


def predict(
    model: str | Path | SavedModel,
    data: Any,
    output: str | Path | None = None,
    *,
    format: str | None = None,
    text: str | Sequence[str] = (),
    trust_code: bool = False,
    plugins: Plugins = (),
    **file_options: Any,
) -> Labelling:
    """Write the rows of a file or frame, with labels and scores, to `output` or to stdout.

    `file_options` are `encoding`, `delimiter`, `sheet` and `header`.
    """
    format, target = _format(format, output), output and Path(expanduser(output))
    if output and isinstance(data, str | Path):
        protect([data], output)
    if not isinstance(model, SavedModel):
        model = load_model(model, trust_code=trust_code, plugins=plugins)
    columns = [text] if isinstance(text, str) else list(text)
    with (
        _tables(data, columns or model.about.text_columns, file_options) as tables,
        _opened(target or None, format) as stream,
        redirect_stdout(sys.stderr),  # what plugins print is not part of the output
    ):
        return label_tables(model, tables, columns, stream, format)


def _format(format: str | None, output: str | Path | None) -> str:
    ending = Path(output or "").suffix.lower()
    if format is None and ending not in ("", ".csv", ".jsonl", ".ndjson"):
        raise InputError(f"Predictions are written as .csv or .jsonl, not {ending}.")
    if (format := format or ("jsonl" if "json" in ending else "csv")) not in FORMATS:
        raise InputError(f"There is no format '{format}'. {nearest(format, FORMATS)}")
    return format


def _tables(
    data: Any, columns: Sequence[str], given: dict[str, Any]
) -> AbstractContextManager[Sequence[Table]]:
    if not isinstance(data, str | Path):
        from czbench.data.tables.frames import as_table

        return nullcontext([as_table(data, "the data")])
    try:
        return open_tables(data, FileOptions(**given).format(columns), or_lines=True)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{problem['loc'][0]} cannot be {problem['input']}: {reason}.") from error


@contextmanager
def _opened(path: Path | None, format: str) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with (
        _writing(path),
        drafted(path) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        yield file


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"'{path}' cannot be written: {error.strerror or error}.") from error
