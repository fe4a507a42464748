import numpy as np
import pytest
import torch

from czbench import ModelContext
from czbench.data.tasks import SingleLabel
from czbench_models.encoders.presets import MiniLm
from czbench_models.training.hardware import choose_hardware
from czbench_models.training.loop import train
from czbench_models.training.network import Network
from czbench_models.training.recipe import Recipe
from czbench_models.training.stepper import Encoded

DATA = Encoded([torch.tensor([number]) for number in range(20)], np.arange(20) % 2)


class Lookup(torch.nn.Embedding):
    pads, room = False, 1

    def __init__(self):
        super().__init__(20, 8)
        self.seen = []

    def forward(self, texts):
        if self.training:
            self.seen += [text.item() for text in texts]
        return super().forward(torch.cat(texts))


def trained(dev_scores=None, **settings):
    """Trains with scripted dev scores. Gives the context and the body's weights at each epoch."""
    torch.manual_seed(0)
    network = Network(Lookup(), torch.nn.Linear(8, 2), choose_hardware("cpu", "fp32"))
    context, weights = ModelContext(SingleLabel(("a", "b")), 0), [network.body.weight.clone()]

    def score(*_):
        weights.append(network.body.weight.clone())
        return dev_scores[len(weights) - 2] if dev_scores else 0.5

    context.score = score
    train(
        network,
        DATA,
        DATA,
        Recipe(**{"batch_size": 4, "learning_rate": 0.1} | settings),
        context,
        "",
    )
    return network, context, weights


def test_the_best_dev_epoch_is_restored():
    network, context, weights = trained([0.5, 0.9, 0.7], epochs=3)
    assert context.details["best_epoch"] == 2
    assert network.body.weight.equal(weights[2])
    assert not network.body.weight.equal(weights[3])
    assert [point["dev"] for point in context.curve] == [0.5, 0.9, 0.7]


def test_early_stopping_waits_for_the_first_candidate():
    scores = [1, 0.1, 0.1, 0.6, 0.5, 0.5, 0.9, 0.9]
    _, context, _ = trained(scores, epochs=8, patience=2, first_candidate=4)
    assert (len(context.curve), context.details["best_epoch"]) == (6, 4)


def test_frozen_epochs_leave_the_body_alone():
    _, context, weights = trained(epochs=1, frozen_epochs=2, frozen_learning_rate=0.05)
    assert [weights[0].equal(later) for later in weights[1:]] == [True, True, False]
    assert context.curve[1]["loss"] < context.curve[0]["loss"]


def test_short_epochs_go_through_all_the_data_before_repeating():
    seen = trained(epochs=4, epoch_size=5)[0].body.seen
    assert sorted(seen) == list(range(20)) != seen


def test_a_nan_loss_fails_the_run():
    with pytest.raises(FloatingPointError, match=r"became (nan|inf)"):
        trained(epochs=3, learning_rate=1e30, max_grad_norm=0)


def test_the_rate_rises_and_falls_linearly():
    recipe = Recipe(epochs=1, batch_size=1, learning_rate=1, warmup=1 / 3)
    assert [recipe.rate(step, 6) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


@pytest.mark.parametrize("examples", [1, 9, 80, 800, 8000])
def test_defaults_train_a_minimum_of_steps_before_any_epoch_is_kept(examples):
    recipe = MiniLm().recipe(examples)
    assert recipe.epochs >= recipe.first_candidate
    assert recipe.first_candidate * recipe.steps_per_epoch(examples) >= 100


@pytest.mark.parametrize(
    ("cuda", "bf16", "mps", "expected"),
    [
        (True, True, True, ("cuda", "bf16")),
        (True, False, False, ("cuda", "fp16")),
        (False, False, True, ("mps", "fp32")),
    ],
)
def test_a_gpu_is_chosen_with_its_fastest_precision(monkeypatch, cuda, bf16, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: bf16)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    hardware = choose_hardware()
    assert (hardware.device.type, hardware.precision) == expected
    assert choose_hardware("cpu").device.type == "cpu"


def test_given_values_are_obeyed_exactly():
    recipe = MiniLm(epochs=1, batch_size=64, learning_rate=1e-5).recipe(80)
    assert (recipe.epochs, recipe.batch_size, recipe.learning_rate) == (1, 64, 1e-5)
