"""A plugin-based benchmark suite for Czech text classification.

This module is the whole public API, for users and plugins alike. Names load on first use, so
that `import czbench` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from czbench.api.auditing import check, find_errors, verify
    from czbench.api.corpora import corpus_stats, fetch, load_corpus, make_model
    from czbench.api.models import load_model, predict, train
    from czbench.api.objects import as_dataset, as_model
    from czbench.api.reporting import compare, load_results, report, save_charts, to_frame
    from czbench.api.running import Outcome, PlannedRun, fetch_study, job_script, plan_runs, run
    from czbench.audit.gate import Check
    from czbench.audit.mistakes import Mistake, Mistakes
    from czbench.audit.verifying import Verification
    from czbench.contributing.checks import PluginCheck, check_plugin, plugin_checks
    from czbench.contributing.scaffold import new_plugin
    from czbench.data.corpus import Corpus, are_ranges
    from czbench.data.digests import file_digest
    from czbench.data.documents import Documents, Labelled, Split
    from czbench.data.downloads import cache_folder, is_offline
    from czbench.data.files import Files
    from czbench.data.jsonlines import JsonLine, json_lines
    from czbench.data.seals import kept_folder
    from czbench.data.split import make_split, text_key
    from czbench.data.streams import Stream
    from czbench.data.tables.dataset import FileOptions, TableDataset
    from czbench.data.tables.examples import read_sentences
    from czbench.data.tables.opening import open_tables
    from czbench.data.tables.table import Table
    from czbench.data.tables.texts import read_texts
    from czbench.data.tasks import Task
    from czbench.errors import InputError, NoResultsError, nearest, summary
    from czbench.execute.context import Context, ModelContext
    from czbench.execute.runner import Failure
    from czbench.plugins.catalog import describe, list_plugins
    from czbench.plugins.contracts import (
        Dataset,
        DownloadedDataset,
        Example,
        Metric,
        Model,
        Perturbation,
        Predictor,
        Published,
        PublishedScore,
        Rule,
        Skipped,
        State,
        Step,
        TaskName,
        option,
    )
    from czbench.plugins.hooks import hookimpl
    from czbench.reports.comparing import Comparison
    from czbench.reports.row import Row
    from czbench.saved.model import Prediction, SavedModel
    from czbench.saved.training import Training
    from czbench.score.evaluation import Predictions
    from czbench.store.atomic import drafted
    from czbench.text.analysis import Analyser, Analysis, PartOfSpeech, Token
    from czbench.text.keyword_options import KeywordOptions
    from czbench.text.keywords import Keywords
    from czbench.text.lookup import Simplemma
    from czbench.text.morphodita import MorphoDiTa
    from czbench.text.stopwords import STOP_WORDS
    from czbench.text.tokens import strip_diacritics, tokenize
    from czbench.text.windows import token_offsets, window_stops

_HOMES = {
    "api.auditing": "find_errors check verify",
    "api.corpora": "corpus_stats fetch load_corpus make_model",
    "api.models": "load_model predict train",
    "api.objects": "as_dataset as_model",
    "api.reporting": "compare load_results report save_charts to_frame",
    "api.running": "fetch_study job_script Outcome PlannedRun plan_runs run",
    "audit.gate": "Check",
    "audit.mistakes": "Mistake Mistakes",
    "audit.verifying": "Verification",
    "contributing.checks": "PluginCheck check_plugin plugin_checks",
    "contributing.scaffold": "new_plugin",
    "data.corpus": "Corpus are_ranges",
    "data.digests": "file_digest",
    "data.documents": "Documents Labelled Split",
    "data.downloads": "is_offline cache_folder",
    "data.files": "Files",
    "data.jsonlines": "JsonLine json_lines",
    "data.seals": "kept_folder",
    "data.split": "text_key make_split",
    "data.streams": "Stream",
    "data.tables.dataset": "FileOptions TableDataset",
    "data.tables.examples": "read_sentences",
    "data.tables.opening": "open_tables",
    "data.tables.table": "Table",
    "data.tables.texts": "read_texts",
    "data.tasks": "Task",
    "errors": "InputError NoResultsError nearest summary",
    "execute.context": "Context ModelContext",
    "execute.runner": "Failure",
    "plugins.catalog": "describe list_plugins",
    "plugins.contracts": "Dataset DownloadedDataset Example Metric Model Perturbation Predictor "
    "Published PublishedScore Rule Skipped State Step TaskName option",
    "plugins.hooks": "hookimpl",
    "reports.comparing": "Comparison",
    "reports.row": "Row",
    "saved.model": "Prediction SavedModel",
    "saved.training": "Training",
    "score.evaluation": "Predictions",
    "store.atomic": "drafted",
    "text.analysis": "Analyser Analysis PartOfSpeech Token",
    "text.keyword_options": "KeywordOptions",
    "text.keywords": "Keywords",
    "text.lookup": "Simplemma",
    "text.morphodita": "MorphoDiTa",
    "text.stopwords": "STOP_WORDS",
    "text.tokens": "strip_diacritics tokenize",
    "text.windows": "token_offsets window_stops",
}

__all__ = [
    "STOP_WORDS",
    "Analyser",
    "Analysis",
    "Check",
    "Comparison",
    "Context",
    "Corpus",
    "Dataset",
    "Documents",
    "DownloadedDataset",
    "Example",
    "Failure",
    "FileOptions",
    "Files",
    "InputError",
    "JsonLine",
    "KeywordOptions",
    "Keywords",
    "Labelled",
    "Metric",
    "Mistake",
    "Mistakes",
    "Model",
    "ModelContext",
    "MorphoDiTa",
    "NoResultsError",
    "Outcome",
    "PartOfSpeech",
    "Perturbation",
    "PlannedRun",
    "PluginCheck",
    "Prediction",
    "Predictions",
    "Predictor",
    "Published",
    "PublishedScore",
    "Row",
    "Rule",
    "SavedModel",
    "Simplemma",
    "Skipped",
    "Split",
    "State",
    "Step",
    "Stream",
    "Table",
    "TableDataset",
    "Task",
    "TaskName",
    "Token",
    "Training",
    "Verification",
    "are_ranges",
    "as_dataset",
    "as_model",
    "cache_folder",
    "check",
    "check_plugin",
    "compare",
    "corpus_stats",
    "describe",
    "drafted",
    "fetch",
    "fetch_study",
    "file_digest",
    "find_errors",
    "hookimpl",
    "is_offline",
    "job_script",
    "json_lines",
    "kept_folder",
    "list_plugins",
    "load_corpus",
    "load_model",
    "load_results",
    "make_model",
    "make_split",
    "nearest",
    "new_plugin",
    "open_tables",
    "option",
    "plan_runs",
    "plugin_checks",
    "predict",
    "read_sentences",
    "read_texts",
    "report",
    "run",
    "save_charts",
    "strip_diacritics",
    "summary",
    "text_key",
    "to_frame",
    "token_offsets",
    "tokenize",
    "train",
    "verify",
    "window_stops",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"czbench.{module}"), name)
        raise AttributeError(f"module 'czbench' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
