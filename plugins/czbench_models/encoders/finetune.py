"""Putting a checkpoint, a head and the training loop together."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from czbench import Labelled, ModelContext, Predictor, State, TaskName
from czbench_models.encoders.export import save_classifier, save_encoder
from czbench_models.encoders.heads import build_head
from czbench_models.encoders.loading import hardware_for, load_weights
from czbench_models.encoders.packed import PackedEncoder, can_pack, is_stock
from czbench_models.encoders.padded import PaddedEncoder
from czbench_models.encoders.plugin import Encoder
from czbench_models.encoders.tokenizer import shared_tokenizer
from czbench_models.training.embeddings import UsedRows, fix, with_whole_tables
from czbench_models.training.fitting import TrainedNetwork, arrays_of, fit_network, load_arrays
from czbench_models.training.hardware import Hardware
from czbench_models.training.inputs import Inputs
from czbench_models.training.network import Network
from czbench_models.training.output import output_of


def build_network(
    model: Any,
    texts: Sequence[Tensor],
    *,
    classes: int,
    dropout: float,
    padding: int,
    hardware: Hardware,
    head: str = "linear",
    train_embeddings: bool = True,
    task: TaskName = "single-label",
) -> Network:
    """A classifier on `model` that is ready to train on `texts`."""
    if not train_embeddings:
        fix(model.get_input_embeddings())
    elif is_stock(model) and type(embedding := model.get_input_embeddings()) is nn.Embedding:
        model.set_input_embeddings(UsedRows(embedding, torch.unique(torch.cat(list(texts)))))
    first_only = head == "linear"
    body = PackedEncoder(model, first_only) if can_pack(model) else PaddedEncoder(model, padding)
    return Network(
        body, build_head(head, model.config.hidden_size, classes, dropout), hardware, task
    )


def fine_tune(options: Encoder, data: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
    tokenizer = shared_tokenizer(options, context)
    if context.task.name == "tagging":
        inputs: Inputs = tokenizer.windows(data.texts)
    else:
        texts, cut = tokenizer.encode(data.texts)
        inputs = Inputs(texts)
        context.note(truncated=fmean(cut))
    predictor = _assemble(options, inputs.texts, context)
    context.note(path=predictor.network.body.path, max_length=tokenizer.max_length)
    fit_network(predictor, inputs, data, dev, options, context)
    return predictor


def load_fine_tuned(options: Encoder, state: State, context: ModelContext) -> Predictor:
    """By now, the options name the saved folder as their checkpoint."""
    predictor = _assemble(options, [], context)
    load_arrays(predictor.network.head, state)
    return predictor


def _assemble(options: Encoder, texts: Sequence[Tensor], context: ModelContext) -> TrainedNetwork:
    tokenizer, task = shared_tokenizer(options, context), context.task
    model, hardware = load_weights(options), hardware_for(options)
    torch.manual_seed(context.seed)
    network = build_network(
        model,
        texts,
        classes=len(task.columns),
        dropout=options.dropout,
        padding=tokenizer.padding,
        hardware=hardware,
        head="each" if task.name == "tagging" else options.head,
        train_embeddings=options.train_embeddings and bool(texts),
        task=task.name,
    )

    def save(folder: Path) -> State:
        weights = with_whole_tables(model, network.weights_of(model))
        if options.head == "linear" and is_stock(model):
            save_classifier(model, weights, output_of(network.head), task, folder)
        else:
            save_encoder(model, weights, folder)
        return arrays_of(network, network.head)

    if task.name == "tagging":
        return TrainedNetwork(tokenizer.windows, network, save)
    return TrainedNetwork(lambda new: Inputs(tokenizer.encode(new)[0]), network, save)
