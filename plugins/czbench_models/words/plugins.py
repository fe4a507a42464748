"""The options of `mlp` and `cnn`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from czbench import Predictor, option
from czbench_models.training.options import Schedule, Trained

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Labelled, ModelContext, State

_Widths = tuple[Annotated[int, Field(ge=1, le=65_536)], ...]


class WordNetwork(Trained):
    citation = (
        "Lenc and Král 2016, Deep Neural Networks for Czech Multi-label Document Classification"
    )

    vocabulary: int = option(20_000, "How many of train's commonest words are known.", ge=1)
    hidden: _Widths = option((), "The widths of the hidden layers.")
    dropout: float = option(0.2, "Dropout after each hidden layer.", ge=0, lt=1)
    max_grad_norm: float = 0.0

    def prepare(self) -> None:
        if self.device != "auto":
            from czbench_models.training.hardware import choose_hardware

            choose_hardware(self.device)

    def warm_up(self) -> None:
        import_module("czbench_models.words.networks")

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        from czbench_models.words.networks import fit_words

        return fit_words(self, train, dev, context)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        from czbench_models.words.networks import load_words

        return load_words(self, state, context)


class Mlp(WordNetwork):
    """A multi-layer perceptron on a binary bag of words."""

    name = "mlp"
    schedules = {
        "single-label": Schedule(epochs=3, batch_size=64, min_steps=100),
        "multi-label": Schedule(epochs=10, batch_size=64, min_steps=300),
    }
    hidden: _Widths = option((1024, 512), "The widths of the hidden layers.", min_length=1)


class Cnn(WordNetwork):
    """A convolutional network on word embeddings that it learns."""

    name = "cnn"
    schedules = {
        "single-label": Schedule(epochs=4, batch_size=32, min_steps=200),
        "multi-label": Schedule(epochs=16, batch_size=32, min_steps=400),
    }
    task_defaults = {"multi-label": {"learning_rate": 0.003, "dropout": 0.5}}
    hidden: _Widths = (256,)
    max_length: int = option(400, "Known words read per text.", ge=1)
    dimensions: int = option(200, "The width of an embedding.", ge=1, le=4096)
    kernels: int = option(40, "How many kernels slide along each dimension.", ge=1, le=1024)
    kernel_size: int = option(16, "Words that a kernel spans.", ge=1, le=512)
