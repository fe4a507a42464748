"""The BiLSTM of Dařena and Süß, as a tagger or as a classifier."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from czbench import Labelled, ModelContext, Predictor, State
from czbench_models.encoders.heads import Tokens, build_head, within
from czbench_models.training.fitting import TrainedNetwork, arrays_of, fit_network, load_arrays
from czbench_models.training.hardware import choose_hardware
from czbench_models.training.inputs import Inputs, Windows
from czbench_models.training.network import Body, Network
from czbench_models.words.lexicon import PADDING, Lexicon
from czbench_models.words.plugins import BiLstm


class _BiLstm(Body):
    """Two LSTMs on padded texts, which torch runs several times as fast as packed ones."""

    def __init__(self, lexicon: Lexicon, options: BiLstm) -> None:
        super().__init__()
        self.lexicon, self.dropout = lexicon, nn.Dropout(options.input_dropout)
        self.ahead, self.back = (
            nn.LSTM(lexicon.width, options.units, batch_first=True) for _ in range(2)
        )

    def forward(self, texts: Sequence[Tensor]) -> Tokens:
        device, lengths = self.lexicon.rows.device, torch.tensor(list(map(len, texts)))
        ids = pad_sequence(list(texts), batch_first=True, padding_value=PADDING).to(device)
        # Each text backwards, with its padding still at the end.
        places = torch.arange(ids.shape[1])
        mirror = (lengths[:, None] - 1 - places).remainder(ids.shape[1]).to(device)
        each = torch.arange(len(texts), device=device)[:, None]
        with torch.autocast(device.type, enabled=False):
            vectors = self.dropout(self.lexicon(ids))
            backwards = self.back(vectors[each, mirror])[0][each, mirror]
            states = torch.cat([self.ahead(vectors)[0], backwards], dim=-1)
        return Tokens(states * within(lengths, states), lengths)


def fit_bilstm(options: BiLstm, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
    predictor = _assemble(options, Lexicon.of(options, train.texts, context), context)
    inputs = predictor.encode(train.texts)
    if context.task.name != "tagging":
        words = options.spelling().of_task(train.texts, context)
        context.note(truncated=sum(len(one) > options.max_length for one in words) / len(train))
    fit_network(predictor, inputs, train, dev, options, context)
    return predictor


def load_bilstm(options: BiLstm, state: State, context: ModelContext) -> Predictor:
    predictor = _assemble(options, Lexicon.load(options, state["words"], context), context)
    load_arrays(predictor.network, state["weights"])
    return predictor


def _assemble(options: BiLstm, lexicon: Lexicon, context: ModelContext) -> TrainedNetwork:
    task, limit = context.task, options.max_length
    tagging = task.name == "tagging"

    def encode(texts: Sequence[str]) -> Inputs:
        numbers = lexicon.encode(texts)
        if tagging:
            return Windows([[(one,) for one in text] for text in numbers], limit)
        return Inputs([torch.tensor(text[:limit] or [PADDING]) for text in numbers])

    pooling = "each" if tagging else "max"
    head = build_head(pooling, 2 * options.units, len(task.columns), options.dropout)
    hardware = choose_hardware(options.device, options.precision)
    network = Network(_BiLstm(lexicon, options), head, hardware, task.name)
    return TrainedNetwork(
        encode, network, lambda _: {"words": lexicon.save(), "weights": arrays_of(network, network)}
    )
