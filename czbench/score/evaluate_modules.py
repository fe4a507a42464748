"""Feeding predictions to a Hugging Face `evaluate` module."""

import json
import os
from collections.abc import Mapping
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from czbench.data.downloads import is_offline
from czbench.errors import InputError, nearest, summary
from czbench.score.evaluation import Predictions
from czbench.score.metrics import OVERALL


@cache
def load_module(name: str, variant: str | None = None) -> Any:
    import evaluate
    from datasets import DownloadConfig

    downloads = DownloadConfig(local_files_only=is_offline())
    try:
        # Without keep_in_memory, commands that run side by side collide on one cache file.
        return evaluate.load(
            os.path.expanduser(name), variant, keep_in_memory=True, download_config=downloads
        )
    except Exception as error:
        raise InputError(
            f"'{name}' is not one of czbench's metrics, and `evaluate` cannot load it "
            f"({summary(error)}). {nearest(name, OVERALL)}"
        ) from error


def compute(name: str, predictions: Predictions, options: Mapping[str, str]) -> dict[str, float]:
    # The variant in which evaluate's own modules take a row of zeros and ones.
    module = load_module(name, "multilabel" if predictions.gold.ndim == 2 else None)
    features = module.features[0] if isinstance(module.features, list) else module.features
    inputs = {column: _column(column, kind, predictions) for column, kind in features.items()}
    found = module.compute(**inputs, **{key: _typed(text) for key, text in options.items()})
    values = {}
    classes = predictions.task.classes
    for key, value in found.items():
        if isinstance(value, Real):
            values[key] = float(value)
        elif isinstance(value, list | np.ndarray) and np.shape(value) == (len(classes),):
            values |= {f"{key}/{c}": float(one) for c, one in zip(classes, value, strict=True)}
    return values


def _column(column: str, kind: Any, predictions: Predictions) -> list[Any]:
    """Each input in the type that the module declares, since `evaluate` casts without a word."""
    dtype = getattr(kind, "dtype", None)
    scalar = isinstance(dtype, str) and dtype != "list"
    if column == "prediction_scores":
        if (scores := predictions.scores) is None:
            raise InputError("it needs class scores, and the run's scores file is missing")
        if scalar and scores.shape[1] != 2:
            raise InputError("it takes one score per document, which suits two classes only")
        return list((scores[:, 1] if scalar else scores).tolist())
    if column not in ("predictions", "references"):
        raise InputError(f"it needs an input '{column}', which czbench does not have")
    labels = predictions.gold if column == "references" else predictions.predicted
    if predictions.task.name == "tagging":
        if scalar:
            raise InputError("it takes one label per document")
        return predictions.task.named(labels)
    labels = labels.astype(int)
    if scalar and labels.ndim == 2:
        raise InputError("it takes one label per document")
    named = np.array(predictions.task.classes)[labels] if dtype == "string" else labels
    return list(named.tolist())


def _typed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None if text.lower() == "none" else text
