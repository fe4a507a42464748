"""The `encoder` model's options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from czbench import InputError, Predictor, TaskName, option
from czbench_models.encoders import checkpoint as checkpoints
from czbench_models.encoders.options import CheckpointModel
from czbench_models.training.options import Schedule, Trained
from czbench_models.training.recipe import Recipe

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Documents, Labelled, ModelContext, State, Task

# At the encoder's rate, dozens of sigmoids or tags take many epochs to be told apart.
_QUICK_RATE = 0.003


class Encoder(CheckpointModel, Trained):
    """Fine-tune any Hugging Face encoder, by Hub id or folder."""

    name = "encoder"
    tasks = (*Trained.tasks, "tagging")
    checked_with = {"checkpoint": "minilm", "learning_rate": "1e-4"}
    schedules = {
        "single-label": Schedule(epochs=2, batch_size=32, min_steps=100),
        "multi-label": Schedule(epochs=4, batch_size=16, min_steps=300),
        "tagging": Schedule(epochs=5, batch_size=16, min_steps=300),
    }

    learning_rate: float = 5e-5
    head_learning_rate: float | None = option(
        None,
        f"The head's peak rate. Default: the same; {_QUICK_RATE} for multi-label and tagging.",
        gt=0,
    )
    frozen_epochs: int = option(0, "Extra first epochs that train the head alone.", ge=0)
    frozen_learning_rate: float = option(1e-3, "Adam's rate in frozen epochs.", gt=0)
    head: Literal["linear", "cnn", "rnn", "rcnn", "dpcnn"] = option(
        "linear", "The classifier on top of the encoder."
    )
    train_embeddings: bool = option(True, "Train the word embeddings too.")

    @classmethod
    def claim(cls, shorthand: str) -> Mapping[str, str] | None:
        # Presets inherit this method, but a shorthand means the general plugin.
        if cls is Encoder and checkpoints.looks_like_checkpoint(shorthand):
            return {"checkpoint": shorthand}
        return None

    @property
    def first_only(self) -> bool:
        return self.head == "linear"

    def check(self, task: Task, documents: Documents) -> None:
        super().check(task, documents)
        if task.name == "tagging" and self.head != "linear":
            raise InputError(f"head={self.head} classifies whole texts. Tagging takes head=linear.")

    def warm_up(self) -> None:
        import_module("czbench_models.encoders.finetune")

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        from czbench_models.encoders.finetune import fine_tune

        return fine_tune(self, train, dev, context)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        from czbench_models.encoders.finetune import load_fine_tuned

        return load_fine_tuned(self, state, context)

    def recipe(self, examples: int, task: TaskName = "single-label") -> Recipe:
        quick = task != "single-label" and self.head == "linear"
        head_rate = self.head_learning_rate or (_QUICK_RATE if quick else self.learning_rate)
        return replace(
            super().recipe(examples, task),
            frozen_epochs=self.frozen_epochs,
            frozen_learning_rate=self.frozen_learning_rate,
            head_pace=head_rate / self.learning_rate,
        )
