"""The two sides of the fine-tuning benchmark. Both train on the same texts.

A whole epoch takes too long, and the Trainer's first steps are not typical of it, because its
sampler starts with the longest texts. So the Trainer gets batches spread evenly over the lengths
in a real epoch of its own sampler, and czbench gets those texts in random batches.
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
import transformers as hf
from transformers.trainer_pt_utils import LengthGroupedSampler

from czbench_models.encoders import finetune
from czbench_models.encoders.plugin import Encoder
from czbench_models.training.hardware import choose_hardware
from czbench_models.training.loop import Encoded, Stepper

WARM_UP = 2  # untimed steps, in which both sides allocate their memory


def grouped_batches(folder, texts, size, steps):
    lengths = np.array(list(map(len, hf.AutoTokenizer.from_pretrained(folder)(texts).input_ids)))
    generator = torch.Generator().manual_seed(0)
    order = list(LengthGroupedSampler(size, lengths=lengths.tolist(), generator=generator))
    batches = [order[at : at + size] for at in range(0, len(order) - size + 1, size)]
    batches.sort(key=lambda batch: lengths[batch].max())
    picked = [batches[int((step + 0.5) * len(batches) / steps)] for step in range(steps)]
    return [picked[step] for step in np.random.RandomState(0).permutation(steps)]


def time_in_fresh_process(side, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit({"trainer": _trainer, "czbench": _czbench}[side], *arguments).result()


def _trainer(folder, train, batches):
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    longest = max(batches, key=lambda batch: sum(len(train.texts[row]) for row in batch))
    rows = [row for batch in [longest] * WARM_UP + batches for row in batch]
    examples = [{**tokenizer(train.texts[row]), "labels": int(train.labels[row])} for row in rows]
    ends = []

    class Clock(hf.TrainerCallback):
        def on_step_end(self, *_, **__):
            ends.append(time.perf_counter())

    hardware = choose_hardware()
    with tempfile.TemporaryDirectory() as scratch:
        arguments = hf.TrainingArguments(
            scratch,
            per_device_train_batch_size=len(batches[0]),
            num_train_epochs=1,
            train_sampling_strategy="sequential",  # the batches are grouped by length already
            bf16=hardware.precision == "bf16",
            use_cpu=hardware.device.type == "cpu",
            optim="adamw_torch_fused",
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        hf.Trainer(
            hf.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=3),
            arguments,
            train_dataset=examples,
            data_collator=hf.DataCollatorWithPadding(tokenizer),
            callbacks=[Clock()],
        ).train()
    return ends[-1] - ends[WARM_UP - 1]


def _czbench(folder, train, batches):
    options = Encoder(checkpoint=str(folder), batch_size=len(batches[0]))
    tokenizer, model, hardware = finetune.load(options)
    # The whole training set, so that as many embedding rows train as in a real run.
    data = Encoded(tokenizer.encode(train.texts)[0], train.labels)
    network = finetune.build_network(
        model, data.texts, classes=3, dropout=0.1, padding=tokenizer.padding, hardware=hardware
    )
    stepper = Stepper(network, options.recipe(len(train)))
    shuffled = np.random.RandomState(0).permutation(np.ravel(batches)).reshape(len(batches), -1)
    for step, batch in enumerate(shuffled.tolist()[:WARM_UP] + shuffled.tolist()):
        if step == WARM_UP:
            start = time.perf_counter()
        stepper.step(data, batch, options.learning_rate)
    return time.perf_counter() - start
