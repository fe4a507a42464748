"""Checking a results folder."""

import math
from collections import defaultdict
from contextlib import suppress
from os.path import expanduser
from pathlib import Path

from czbench.api.objects import Specs, specs_of
from czbench.audit import outputs
from czbench.audit.gate import Check, Limits, check_folder
from czbench.audit.mistakes import Mistakes, find_mistakes, is_named
from czbench.audit.verifying import Verification, verify_folder
from czbench.data.corpus import Corpus, load
from czbench.errors import InputError, NoResultsError
from czbench.plugins.contracts import Dataset, Model
from czbench.plugins.registry import Plugins, Registry
from czbench.reports import markup
from czbench.reports.formats import write
from czbench.reports.gold import reload_corpus
from czbench.specs.resolve import resolve_all, resolve_one
from czbench.store.atomic import protect
from czbench.store.current import by_setting
from czbench.store.folder import ResultFolder
from czbench.store.records import Identity, RunResult


def verify(
    folder: str | Path = "results", *, datasets: Specs = (), plugins: Plugins = ()
) -> Verification:
    """Reload each corpus and score the stored predictions again. `datasets` give private data."""
    registry, results = Registry.of(plugins), ResultFolder.existing(folder)
    return verify_folder(results, _given(datasets, registry), registry)


def _given(datasets: Specs, registry: Registry) -> list[Corpus]:
    specs = specs_of(Dataset, datasets, registry)
    return [load(one.plugin) for one in resolve_all(Dataset, specs, registry)]


def find_errors(
    folder: str | Path = "results",
    *,
    datasets: Specs = (),
    model: str | None = None,
    output: str | Path | None = None,
    plugins: Plugins = (),
) -> list[Mistakes]:
    """For each corpus, what `model` got wrong: by default, the model that is best on dev.

    `datasets` choose corpora and say where private data is. `output` gets every mistake as CSV.
    """
    registry, results = Registry.of(plugins), ResultFolder.existing(folder)
    if output is not None and Path(output).suffix.lower() != ".csv":
        raise InputError(f"Mistakes are written as CSV, so '{output}' should end in .csv.")
    by_data: dict[str, list[list[RunResult]]] = defaultdict(list)
    for runs in by_setting(results.everything()):
        by_data[runs[0].identity.data.fingerprint].append(runs)
    if not by_data:
        raise NoResultsError(f"'{folder}' holds no results.")
    if corpora := _given(datasets, registry):
        if any(corpus.fingerprint not in by_data for corpus in corpora):
            raise NoResultsError(
                f"'{folder}' has no results on that data. It may have been edited since, or read "
                "with other options."
            )
    else:
        corpora = [_reloaded(runs[0].identity, registry) for runs, *_ in by_data.values()]
    if model:
        with suppress(InputError):  # its plugin need not be installed here
            model = resolve_one(Model, model, registry).spec
        having = [c for c in corpora if any(is_named(r, model) for r in by_data[c.fingerprint])]
        corpora = having or corpora
    found = [find_mistakes(by_data[one.fingerprint], model, one, results) for one in corpora]
    if output is not None:
        protect({file for corpus in corpora for file in corpus.files}, output)
        write(output, f"{outputs.mistakes_csv(found)}\n".encode("utf-8-sig"))
    return found


def _reloaded(identity: Identity, registry: Registry) -> Corpus:
    try:
        return reload_corpus(identity, registry)
    except InputError as error:
        raise InputError(
            f"Results hold no texts, so say with -d where the data of {identity.dataset.spec} is "
            f"({error})"
        ) from error


def check(
    folder: str | Path,
    baseline: str | Path,
    *,
    tolerance: float = 0.01,
    max_slowdown: float | None = None,
    max_memory_growth: float | None = None,
    markdown: str | Path | None = None,
    junit: str | Path | None = None,
) -> Check:
    """Hold every row of `baseline` to its row in `folder`.

    `tolerance` is on the 0 to 1 scale of scores. The other two limits are factors, such as 1.5.
    """
    if not 0 <= tolerance < 1:
        raise InputError("The tolerance is a share from 0 to 1: 0.01 allows a drop of one point.")
    if not all(one is None or 1 <= one < math.inf for one in (max_slowdown, max_memory_growth)):
        raise InputError("A limit on time or memory is a factor of at least 1, such as 1.5.")
    # An earlier outcome must not stand in for a check that compares nothing.
    for earlier in (Path(expanduser(path)) for path in (markdown, junit) if path):
        if earlier.is_file():
            write(earlier, b"")
    limits = Limits(tolerance, max_slowdown, max_memory_growth)
    outcome = check_folder(ResultFolder.existing(folder), ResultFolder.existing(baseline), limits)
    if markdown:
        write(markdown, f"{markup.markdown(outputs.check_table(outcome))}\n".encode())
    if junit:
        write(junit, outputs.junit(outcome))
    return outcome
