"""A training that is killed goes on from its last epoch, and ends where it would have."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

import czbench
import tiny
from czbench.store.folder import ResultFolder
from czbench_models.training import resuming
from czbench_models.training.stepper import Stepper
from support import alive, started, stored, wait_for


def assert_same(first, second):
    (one,), (other,) = stored(first), stored(second)
    assert one.curve == other.curve
    assert np.array_equal(ResultFolder(first).scores(one), ResultFolder(second).scores(other))
    assert not list(Path("cache/unfinished").iterdir())
    return other


def interrupted(request, monkeypatch, after):
    monkeypatch.setattr(resuming, "SECONDS_BETWEEN_SAVES", 0)
    save = resuming.Resumer.save

    def stopping(self, standing, stepper):
        save(self, standing, stepper)
        if standing.epoch == after:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(resuming.Resumer, "save", stopping)
        czbench.run(**request)


@pytest.mark.parametrize(
    ("dataset", "model", "after"),
    [
        ("demo", "robeczech:checkpoint=./tiny:epochs=4:learning_rate=0.003", 2),
        ("demo", "robeczech:checkpoint=./tiny:epochs=2:frozen_epochs=2", -1),
        ("demo", "robeczech:checkpoint=./tiny:epochs=2:frozen_epochs=1:precision=bf16", 0),
        ("demo-news", "mlp:hidden=[8]:epochs=4", 3),
        ("demo-ner", "bilstm:units=8:epochs=3", 1),
    ],
)
def test_it_ends_bit_for_bit_the_same(dataset, model, after, monkeypatch):
    tiny.like_robeczech("tiny")
    request = {"datasets": dataset, "models": model, "folds": [0], "jobs": 1}
    czbench.run(**request, out="calm")
    interrupted(request, monkeypatch, after)
    steps, step = [], Stepper.step
    monkeypatch.setattr(Stepper, "step", lambda *given: steps.append(1) or step(*given))
    czbench.run(**request)
    run = assert_same("calm", "results")
    assert run.details["resumed_after_epoch"] == after
    assert len(steps) == (run.details["epochs"] - after) * -(
        -run.n_train // run.details["batch_size"]
    )


def test_a_damaged_state_is_not_trusted(monkeypatch):
    request = {"datasets": "demo", "models": "mlp:hidden=[8]:epochs=3", "folds": [0], "jobs": 1}
    czbench.run(**request, out="calm")
    interrupted(request, monkeypatch, 1)
    with next(Path("cache/unfinished").rglob("*.safetensors")).open("rb+") as file:
        file.seek(-9000, os.SEEK_END)
        file.write(b"\x7f" * 8)
    czbench.run(**request)
    assert "resumed_after_epoch" not in assert_same("calm", "results").details


def test_two_trainings_in_one_run_keep_apart(monkeypatch):
    monkeypatch.setattr(resuming, "SECONDS_BETWEEN_SAVES", 0)
    split, task = czbench.make_split(corpus := czbench.load_corpus("demo")), corpus.task

    def resumes(dropout, dev):
        context = czbench.ModelContext(task, 0, unfinished=Path("state"))
        model = czbench.make_model(f"mlp:hidden=[8]:epochs=2:dropout={dropout}")
        model.fit(split.train, dev, context)
        return "resumed_after_epoch" in context.details

    fits = (0.9, split.dev), (0.1, split.dev), (0.1, split.dev.take(np.arange(2))), (0.9, split.dev)
    assert [resumes(*fit) for fit in fits] == [False, False, False, True]


def test_after_a_real_kill(plugin, cli):
    file = plugin("""
        from czbench_models.words.plugins import Mlp
        class Slow(Mlp):
            name = "slow"
            def warm_up(self):
                from czbench_models.training import resuming
                resuming.SECONDS_BETWEEN_SAVES = 0
    """)
    study = (
        "run",
        "-d",
        "demo",
        "-m",
        "slow:hidden=[8]:epochs=150",
        "--folds",
        "0",
        "--plugin",
        file,
    )
    process = started(*study)
    wait_for(lambda: list(Path("cache").rglob("*.safetensors")))
    os.killpg(process.pid, signal.SIGKILL)
    wait_for(lambda: not alive(process.pid))
    process.communicate()
    assert cli(*study).status == cli(*study, "--out", "calm").status == 0
    assert assert_same("calm", "results").details["resumed_after_epoch"] >= 1
