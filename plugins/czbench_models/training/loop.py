"""Epochs of training, for any network that maps a list of token tensors to logits."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from czbench import ModelContext
from czbench_models.training.network import Network
from czbench_models.training.recipe import Recipe
from czbench_models.training.stepper import Encoded, Stepper


def train(
    network: Network, data: Encoded, dev: Encoded, recipe: Recipe, context: ModelContext
) -> None:
    """Train `network`, and leave it with the weights of its best epoch on dev."""
    steps = recipe.steps_per_epoch(len(data.texts))
    epochs = _epochs(len(data.texts), recipe, context.random("batches"))
    best_score, best_epoch, best_weights = -math.inf, 0, None
    # Frozen epochs come before `epochs` and are numbered up to 0.
    for epoch in range(1 - recipe.frozen_epochs, recipe.epochs + 1):
        if epoch in (1 - recipe.frozen_epochs, 1):
            stepper = Stepper(network, recipe, frozen=epoch < 1)
        losses = []
        with network.hardware.working():
            for step, batch in enumerate(next(epochs), start=(epoch - 1) * steps):
                losses.append(stepper.step(data, batch, recipe.rate(step, steps)))
                done = (step + 1) / steps + recipe.frozen_epochs
                context.progress(done / (recipe.frozen_epochs + recipe.epochs))

        measured = context.score(dev.labels, dev.gather(network.probabilities(dev.texts)))
        context.curve.append({"epoch": epoch, "loss": float(np.mean(losses)), "dev": measured})
        score = context.direction * measured
        if epoch < recipe.first_candidate:
            continue
        if score >= best_score:
            best_score, best_epoch = score, epoch
            if epoch < recipe.epochs:
                best_weights = network.snapshot()
        elif recipe.patience and epoch - best_epoch >= recipe.patience:
            break
    if best_weights and best_epoch < recipe.epochs:
        network.restore(best_weights)
    context.note(best_epoch=best_epoch, tokens_per_pass=network.tokens_per_pass)


def _epochs(size: int, recipe: Recipe, random: np.random.RandomState) -> Iterator[list[list[int]]]:
    """Each epoch's batches. An epoch shorter than the data goes on where the last one stopped."""
    stream = (row for _ in itertools.count() for row in random.permutation(size).tolist())
    while True:
        rows = list(itertools.islice(stream, recipe.epoch_size or size))
        yield [rows[at : at + recipe.batch_size] for at in range(0, len(rows), recipe.batch_size)]
