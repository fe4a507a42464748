"""The options that every trained network has. This module stays free of torch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from czbench import Model, TaskName, option
from czbench_models.labelling import Classifier
from czbench_models.training.recipe import Recipe

_SMALLEST_BATCH = 8


@dataclass(frozen=True)
class Schedule:
    """How long a model trains by default."""

    epochs: int
    batch_size: int
    # With fewer steps than this, training tends to end up giving one answer to everything.
    min_steps: int


class OnDevice(Model):
    libraries: ClassVar[tuple[str, ...]] = ("torch",)
    multithreaded = True

    device: Literal["auto", "cpu", "cuda", "mps"] = option("auto", "Where to compute.")
    precision: Literal["auto", "fp32", "bf16", "fp16"] = option(
        "auto", "Of the arithmetic; auto is the fastest that the hardware has."
    )

    def carry(self, folder: Path) -> Mapping[str, Any]:
        return {"device": "auto"}


class Trained(OnDevice, Classifier):
    schedules: ClassVar[dict[TaskName, Schedule]]

    epochs: int | None = option(None, "Epochs of training. Default: to suit the data.", ge=1)
    batch_size: int | None = option(None, "Texts per step. Default: to suit the data.", ge=1)
    learning_rate: float = option(1e-3, "Adam's peak rate.", gt=0)
    warmup: float = option(0.1, "Share of steps over which the rate rises.", ge=0, lt=1)
    epoch_size: int | None = option(None, "Examples per epoch. Default: all.", ge=1)
    patience: int | None = option(
        None, "Stop after this many epochs with no gain on dev; set `epochs` too.", ge=1
    )
    dropout: float = option(0.1, "Dropout before the head.", ge=0, lt=1)
    weight_decay: float = option(0.0, "AdamW's decay, on weight matrices only.", ge=0)
    max_grad_norm: float = option(1.0, "Clip gradients to this norm; 0 turns it off.", ge=0)

    def recipe(self, examples: int, task: TaskName = "single-label") -> Recipe:
        """The options as given, with the open ones fitted to the size of the training set."""
        usual = self.schedules[task]
        roomy = (self.epoch_size or examples) * usual.epochs // usual.min_steps
        recipe = Recipe(
            epochs=self.epochs or usual.epochs,
            batch_size=self.batch_size or max(_SMALLEST_BATCH, min(usual.batch_size, roomy)),
            learning_rate=self.learning_rate,
            warmup=self.warmup,
            weight_decay=self.weight_decay,
            max_grad_norm=self.max_grad_norm,
            epoch_size=self.epoch_size,
            patience=self.patience,
        )
        enough = math.ceil(usual.min_steps / recipe.steps_per_epoch(examples))
        if self.epochs is None:
            return replace(recipe, epochs=max(usual.epochs, enough), first_candidate=enough)
        return replace(recipe, first_candidate=max(1, math.ceil(self.warmup * self.epochs)))
