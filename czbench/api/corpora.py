"""Datasets and models outside a run."""

import logging
from pathlib import Path

from czbench.api.objects import Data, specs_of
from czbench.data.corpus import Corpus, load
from czbench.data.sources import locate
from czbench.data.stats import CorpusStats, measure
from czbench.plugins.contracts import Dataset, DownloadedDataset, Model
from czbench.plugins.registry import Plugins, Registry
from czbench.specs.resolve import Configured, resolve_one

log = logging.getLogger("czbench")


def load_corpus(dataset: Data, *, plugins: Plugins = ()) -> Corpus:
    """A dataset's documents and labels, as runs see them."""
    return load(_configured(dataset, plugins).plugin)


def make_model(model: str, *, plugins: Plugins = ()) -> Model:
    """The untrained model that a spec stands for."""
    return resolve_one(Model, model, Registry.of(plugins)).plugin


def fetch(dataset: Data, *, plugins: Plugins = ()) -> Path | None:
    """Get and check a corpus. Returns its place, or None if its plugin keeps the data itself."""
    configured = _configured(dataset, plugins)
    warn_if_modified(configured.spec, load(configured.plugin))
    return locate(configured.plugin) if isinstance(configured.plugin, DownloadedDataset) else None


def corpus_stats(dataset: Data, *, plugins: Plugins = ()) -> CorpusStats:
    """Sizes, classes, lengths and repeats of a dataset."""
    configured = _configured(dataset, plugins)
    return measure(configured.spec, load(configured.plugin))


def _configured(dataset: Data, plugins: Plugins) -> Configured[Dataset]:
    registry = Registry.of(plugins)
    return resolve_one(Dataset, specs_of(Dataset, [dataset], registry)[0], registry)


def warn_if_modified(spec: str, corpus: Corpus) -> None:
    if corpus.status == "modified":
        log.warning(
            "%s, with %d documents, is not the published corpus: it was cut short, sampled or "
            "edited. Its scores are marked, and are not ranked with the published corpus's.",
            spec,
            len(corpus.documents),
        )
