"""The options of `mlp`, `cnn` and `bilstm`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from czbench import InputError, Predictor, option
from czbench_models.training.options import Schedule, Trained
from czbench_models.vectors.options import VectorOptions

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Documents, Labelled, ModelContext, State, Task

_Widths = tuple[Annotated[int, Field(ge=1, le=65_536)], ...]


class _FromScratch(Trained):
    def prepare(self) -> None:
        if self.device != "auto":
            from czbench_models.training.hardware import choose_hardware

            choose_hardware(self.device)


class WordNetwork(_FromScratch):
    citation = (
        "Lenc and Král 2016, Deep Neural Networks for Czech Multi-label Document Classification"
    )

    vocabulary: int = option(20_000, "How many of train's commonest words are known.", ge=1)
    hidden: _Widths = option((), "The widths of the hidden layers.")
    dropout: float = option(0.2, "Dropout after each hidden layer.", ge=0, lt=1)
    max_grad_norm: float = 0.0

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


class Cnn(VectorOptions, WordNetwork):
    """A convolutional network on word embeddings that it learns, or on word vectors."""

    name = "cnn"
    schedules = {
        "single-label": Schedule(epochs=4, batch_size=32, min_steps=200),
        "multi-label": Schedule(epochs=16, batch_size=32, min_steps=400),
    }
    task_defaults = {"multi-label": {"learning_rate": 0.003, "dropout": 0.5}}
    hidden: _Widths = (256,)
    max_length: int = option(400, "Known words read per text.", ge=1)
    dimensions: int = 200
    lowercase: bool = True
    kernels: int = option(40, "How many kernels slide along each dimension.", ge=1, le=1024)
    kernel_size: int = option(16, "Words that a kernel spans.", ge=1, le=512)

    def check(self, task: Task, documents: Documents) -> None:
        super().check(task, documents)
        if "vocabulary" in self.model_fields_set and not self.reads_plainly:
            raise InputError("vocabulary limits only plain lower-case words, with no vectors.")

    @property
    def reads_plainly(self) -> bool:
        """As Lenc and Král do, with the commonest words in lower case."""
        return (self.vectors, self.lemmas, self.lowercase) == ("none", "none", True) and (
            not self.remove_stop_words
        )


class BiLstm(VectorOptions, _FromScratch):
    """A bidirectional LSTM over word vectors, which tags tokens or classifies documents."""

    name = "bilstm"
    tasks = (*Trained.tasks, "tagging")
    citation = (
        "Dařena and Süß 2020, Quality of Word Vectors and Its Impact on Named Entity Recognition "
        "in Czech"
    )
    schedules = {
        "single-label": Schedule(epochs=6, batch_size=32, min_steps=200),
        "multi-label": Schedule(epochs=12, batch_size=32, min_steps=400),
        "tagging": Schedule(epochs=12, batch_size=32, min_steps=400),
    }
    task_defaults = {task: {"lowercase": True} for task in Trained.tasks}

    units: int = option(200, "Of the LSTM in each direction.", ge=1, le=4096)
    max_length: int = option(400, "Words read per text, or per window in tagging.", ge=1)
    input_dropout: float = option(0.2, "Dropout on the word vectors.", ge=0, lt=1)
    learning_rate: float = 0.01
    dropout: float = 0.5
    max_grad_norm: float = 5.0

    def warm_up(self) -> None:
        import_module("czbench_models.words.recurrent")

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        from czbench_models.words.recurrent import fit_bilstm

        return fit_bilstm(self, train, dev, context)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        from czbench_models.words.recurrent import load_bilstm

        return load_bilstm(self, state, context)
