"""From a network and a way to encode texts to a trained predictor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from czbench import Documents, Labelled, ModelContext, Predictor, State
from czbench_models.training.loop import train
from czbench_models.training.network import Network
from czbench_models.training.objectives import SIGMOID
from czbench_models.training.output import output_of
from czbench_models.training.recipe import Recipe
from czbench_models.training.stepper import Encoded

Encode = Callable[[Sequence[str]], Sequence[Tensor]]


@dataclass(frozen=True)
class TrainedNetwork(Predictor):
    encode: Encode
    network: Network
    state: Callable[[Path], State]

    def save(self, folder: Path) -> State:
        return self.state(folder)

    def scores(self, documents: Documents) -> NDArray[np.float32]:
        return self.network.probabilities(self.encode(documents.texts))


def fit_network(
    network: Network,
    encode: Encode,
    data: Encoded,
    dev: Labelled,
    recipe: Recipe,
    context: ModelContext,
) -> None:
    if network.objective is SIGMOID:
        output_of(network.head).start_at_odds(data.labels)
    context.note(**network.hardware.facts(), epochs=recipe.epochs, batch_size=recipe.batch_size)
    train(network, data, Encoded(encode(dev.texts), dev.labels), recipe, context)


def arrays_of(network: Network, part: nn.Module) -> State:
    return {name: one.numpy() for name, one in network.weights_of(part).items()}


def load_arrays(part: nn.Module, state: State) -> None:
    part.load_state_dict({name: torch.from_numpy(one) for name, one in state.items()})
