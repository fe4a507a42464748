"""Epochs of training, for any network that maps a list of token tensors to logits."""

import itertools
from collections.abc import Iterator

import numpy as np

from czbench import ModelContext
from czbench_models.training.network import Network
from czbench_models.training.recipe import Recipe
from czbench_models.training.resuming import Resumer, Standing
from czbench_models.training.stepper import Encoded, Stepper


def train(
    network: Network, data: Encoded, dev: Encoded, recipe: Recipe, context: ModelContext, about: str
) -> None:
    """Train `network`, and leave it with the weights of its best epoch on dev.

    `about` is whatever else the training depends on, such as the model's options.
    """
    steps = recipe.steps_per_epoch(len(data.texts))
    epochs = _epochs(len(data.texts), recipe, context.random("batches"))
    resumer, first = Resumer(network, (data, dev), recipe, context, about), 1 - recipe.frozen_epochs
    # Frozen epochs come before `epochs` and are numbered up to 0.
    at, stepper = resumer.load() or (Standing(first - 1), None)
    for batches in itertools.islice(epochs, at.epoch + 1 - first, recipe.epochs + 1 - first):
        at.epoch += 1
        if stepper is None or at.epoch == 1:
            stepper = Stepper(network, recipe, frozen=at.epoch < 1)
        losses = []
        with network.hardware.working():
            for step, batch in enumerate(batches, start=(at.epoch - 1) * steps):
                losses.append(stepper.step(data, batch, recipe.rate(step, steps)))
                done = (step + 1) / steps + recipe.frozen_epochs
                context.progress(done / (recipe.frozen_epochs + recipe.epochs))
        measured = context.score(dev.labels, dev.gather(network.probabilities(dev.texts)))
        at.curve.append({"epoch": at.epoch, "loss": float(np.mean(losses)), "dev": measured})
        last, candidate = at.epoch == recipe.epochs, at.epoch >= recipe.first_candidate
        if candidate and context.direction * measured >= at.best_score:
            at.best_score, at.best_epoch = context.direction * measured, at.epoch
            at.best_weights = [] if last else network.snapshot()
        elif candidate and recipe.patience and at.epoch - at.best_epoch >= recipe.patience:
            break
        if not last:
            resumer.save(at, stepper)
    if at.best_weights:
        network.restore(at.best_weights)
    context.curve += at.curve
    context.note(best_epoch=at.best_epoch, tokens_per_pass=network.tokens_per_pass)


def _epochs(size: int, recipe: Recipe, random: np.random.RandomState) -> Iterator[list[list[int]]]:
    """Each epoch's batches. An epoch shorter than the data goes on where the last one stopped."""
    stream = (row for _ in itertools.count() for row in random.permutation(size).tolist())
    while True:
        rows = list(itertools.islice(stream, recipe.epoch_size or size))
        yield [rows[at : at + recipe.batch_size] for at in range(0, len(rows), recipe.batch_size)]
