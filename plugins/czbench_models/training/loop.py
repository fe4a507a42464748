"""Training and prediction for any network that maps a list of token tensors to logits."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from czbench import ModelContext
from czbench_models.training.hardware import Hardware
from czbench_models.training.recipe import Recipe

# A batch with more tokens is taken in several passes whose gradients add up.
_TOKENS_PER_PASS = {"cpu": 2560, "mps": 8192, "cuda": 16384}


class Network(nn.Module):
    """`body` reads the texts and `head` classifies. Frozen epochs train the head alone."""

    def __init__(self, body: nn.Module, head: nn.Module, hardware: Hardware) -> None:
        super().__init__()
        self.body, self.head, self.hardware = body, head, hardware
        self.to(hardware.device)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        with self.hardware.autocast():
            logits: Tensor = self.head(self.body(texts))
        return logits.float()

    def passes(self, texts: Sequence[Tensor], rows: Sequence[int]) -> Iterator[list[int]]:
        """`rows` in order of length, cut into even runs that bound the memory of one pass."""
        ordered = sorted(rows, key=lambda row: len(texts[row]))
        ends = np.cumsum([len(texts[row]) for row in ordered])
        count = math.ceil(ends[-1] / _TOKENS_PER_PASS[self.hardware.device.type])
        for number in np.unique(numbers := (ends - 1) * count // ends[-1]):
            yield [ordered[index] for index in np.flatnonzero(numbers == number)]

    @torch.no_grad()
    def probabilities(self, texts: Sequence[Tensor]) -> NDArray[np.float32]:
        self.eval()
        order, parts = [], []
        for rows in self.passes(texts, range(len(texts))):
            order += rows
            parts.append(self([texts[row] for row in rows]).softmax(-1).cpu())
        return torch.cat(parts).numpy()[np.argsort(order)]


@dataclass(frozen=True)
class Encoded:
    texts: Sequence[Tensor]
    labels: NDArray[np.intp]


class Stepper:
    """Adam steps on one network."""

    def __init__(self, network: Network, recipe: Recipe, frozen: bool = False) -> None:
        network.body.requires_grad_(not frozen)
        self._network, self._max_norm = network, recipe.max_grad_norm
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        # Embeddings are not decayed, or training only the rows in use would change the result.
        matrices = {id(m.weight) for m in network.modules() if isinstance(m, nn.Linear)}
        groups = [
            {
                "params": [p for p in self._parameters if (id(p) in matrices) == decayed],
                "weight_decay": recipe.weight_decay if decayed else 0.0,
            }
            for decayed in (True, False)
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True)

    def step(self, data: Encoded, batch: Sequence[int], rate: float) -> float:
        """Learn from one batch, and return its mean loss."""
        network = self._network.train()
        total = torch.zeros((), device=network.hardware.device)
        for rows in network.passes(data.texts, batch):
            logits = network([data.texts[row] for row in rows])
            gold = torch.as_tensor(data.labels[rows], device=logits.device)
            loss = nn.functional.cross_entropy(logits, gold, reduction="sum") / len(batch)
            torch.autograd.backward(loss)
            total += loss.detach()
        if not total.isfinite():
            raise FloatingPointError(f"the loss became {total.item()}; lower the learning rate")
        if self._max_norm:
            nn.utils.clip_grad_norm_(self._parameters, self._max_norm, foreach=True)
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return total.item()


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
        for step, batch in enumerate(next(epochs), start=(epoch - 1) * steps):
            rate = recipe.frozen_learning_rate
            if epoch >= 1:
                rate = recipe.learning_rate * recipe.rate_factor(step, recipe.epochs * steps)
            losses.append(stepper.step(data, batch, rate))
            done = (step + 1) / steps + recipe.frozen_epochs
            context.progress(done / (recipe.frozen_epochs + recipe.epochs))

        score = context.score(dev.labels, network.probabilities(dev.texts))
        context.curve.append({"epoch": epoch, "loss": float(np.mean(losses)), "dev": score})
        if epoch < recipe.first_candidate:
            continue
        if score >= best_score:
            best_score, best_epoch = score, epoch
            if epoch < recipe.epochs:
                best_weights = {k: v.to("cpu", copy=True) for k, v in network.state_dict().items()}
        elif recipe.patience and epoch - best_epoch >= recipe.patience:
            break
    if best_weights and best_epoch < recipe.epochs:
        network.load_state_dict(best_weights)
    context.note(best_epoch=best_epoch)


def _epochs(size: int, recipe: Recipe, random: np.random.RandomState) -> Iterator[list[list[int]]]:
    """Each epoch's batches. An epoch shorter than the data goes on where the last one stopped."""
    stream = (row for _ in itertools.count() for row in random.permutation(size).tolist())
    while True:
        rows = list(itertools.islice(stream, recipe.epoch_size or size))
        yield [rows[at : at + recipe.batch_size] for at in range(0, len(rows), recipe.batch_size)]
