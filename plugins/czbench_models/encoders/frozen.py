"""The `frozen` model's options."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Literal

from czbench import Predictor, option
from czbench_models.classical.options import LinearModel
from czbench_models.encoders.options import CheckpointModel

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Labelled, ModelContext, State


class Frozen(CheckpointModel, LinearModel):
    """Logistic regression on a checkpoint's embeddings: the quick few-shot baseline."""

    name = "frozen"
    libraries = (*CheckpointModel.libraries, "scikit-learn", "scipy")

    checkpoint: str = "minilm"
    pooling: Literal["mean", "first"] = option(
        "mean", "The mean of a text's last states, or its first token's."
    )
    c: float = option(0.003, "Inverse strength of the regularisation.", gt=0)
    balanced: bool = option(True, "Weigh rare classes up, which suits macro-F1.")

    @property
    def first_only(self) -> bool:
        return self.pooling == "first"

    def warm_up(self) -> None:
        import_module("czbench_models.encoders.probe")

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        from czbench_models.encoders.probe import fit_probe

        return fit_probe(self, train, context)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        from czbench_models.classical.linear import Fitted
        from czbench_models.encoders.probe import Embeddings

        return Fitted.load(Embeddings(self, context), state)
