"""From a network and a way to encode texts to a trained predictor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from czbench import Documents, Labelled, ModelContext, Predictor, State
from czbench_models.training.inputs import Inputs
from czbench_models.training.loop import train
from czbench_models.training.network import Network
from czbench_models.training.objectives import Sigmoid
from czbench_models.training.options import Trained
from czbench_models.training.output import output_of
from czbench_models.training.stepper import Encoded

Encode = Callable[[Sequence[str]], Inputs]


@dataclass(frozen=True)
class TrainedNetwork(Predictor):
    encode: Encode
    network: Network
    state: Callable[[Path], State]

    def save(self, folder: Path) -> State:
        return self.state(folder)

    def scores(self, documents: Documents) -> NDArray[np.float32]:
        inputs = self.encode(documents.texts)
        return inputs.gather(self.network.probabilities(inputs.texts))


def fit_network(
    predictor: TrainedNetwork,
    inputs: Inputs,
    data: Labelled,
    dev: Labelled,
    options: Trained,
    context: ModelContext,
) -> None:
    """`inputs` are those of `data`."""
    network, recipe = predictor.network, options.recipe(len(inputs.texts), context.task.name)
    if isinstance(network.objective, Sigmoid):
        output_of(network.head).start_at_odds(data.labels)
    context.note(**network.hardware.facts(), epochs=recipe.epochs, batch_size=recipe.batch_size)
    dev_inputs = predictor.encode(dev.texts)
    held_out = Encoded(dev_inputs.texts, dev.labels, dev_inputs.gather)
    taught = Encoded(inputs.texts, inputs.spread(data.labels))
    train(network, taught, held_out, recipe, context, repr(options))


def arrays_of(network: Network, part: nn.Module) -> State:
    return {name: one.numpy() for name, one in network.weights_of(part).items()}


def load_arrays(part: nn.Module, state: State) -> None:
    part.load_state_dict({name: torch.from_numpy(one) for name, one in state.items()})
