"""Training throughput beside the tuned Hugging Face Trainer."""

import pytest

import czbench
from finetuning_sides import grouped_batches, time_in_fresh_process
from support import MBERT, MINILM

STEPS = 10


@pytest.mark.parametrize(
    ("checkpoint", "size"),
    [(MBERT, 64), (MBERT, 32), (MINILM, 32)],
    ids=["mbert-64", "mbert-32", "minilm-32"],
)
def test_training_beside_the_tuned_trainer(benchmark, record, facebook, hub, checkpoint, size):
    folder = hub(checkpoint)
    train = czbench.make_split(czbench.load_corpus("facebook")).train
    batches = grouped_batches(folder, train.texts, size, STEPS)
    seconds = {"trainer": [], "czbench": []}

    def run(side):
        seconds[side].append(time_in_fresh_process(side, folder, train, batches))

    benchmark.pedantic(run, ("czbench",), setup=lambda: run("trainer"), rounds=2)
    ours, peer = (size * STEPS * 2 / sum(seconds[side]) for side in ("czbench", "trainer"))
    record(examples_per_second=ours, tuned_trainer=peer, speedup=ours / peer)
