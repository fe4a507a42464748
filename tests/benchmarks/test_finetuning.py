"""Training throughput beside the tuned Hugging Face Trainer."""

import pytest

import czbench
from finetuning_sides import grouped_batches, time_in_fresh_process
from support import MBERT, MINILM

BATCH_SIZE, STEPS = 64, 10


@pytest.mark.parametrize("checkpoint", [MBERT, MINILM], ids=["mbert", "minilm"])
def test_training_beside_the_tuned_trainer(benchmark, record, facebook, hub, checkpoint):
    folder = hub(checkpoint)
    train = czbench.make_split(czbench.load_corpus("facebook")).train
    batches = grouped_batches(folder, train.texts, BATCH_SIZE, STEPS)
    seconds = {"trainer": [], "czbench": []}

    def run(side):
        seconds[side].append(time_in_fresh_process(side, folder, train, batches))

    benchmark.pedantic(run, ("czbench",), setup=lambda: run("trainer"), rounds=2)
    ours, peer = (BATCH_SIZE * STEPS * 2 / sum(seconds[side]) for side in ("czbench", "trainer"))
    record(examples_per_second=ours, tuned_trainer=peer, speedup=ours / peer)
