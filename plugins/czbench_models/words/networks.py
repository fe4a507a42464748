"""The two networks of Lenc and Král."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from czbench import Labelled, ModelContext, Predictor, State
from czbench_models.training.embeddings import adds_rows
from czbench_models.training.fitting import TrainedNetwork, arrays_of, fit_network, load_arrays
from czbench_models.training.hardware import choose_hardware
from czbench_models.training.network import Body, Network
from czbench_models.training.output import Output
from czbench_models.training.stepper import Encoded
from czbench_models.words.plugins import Cnn, WordNetwork
from czbench_models.words.vocabulary import Vocabulary


class _Bag(Body):
    """A hidden layer on a binary bag of words, as the sum of the weights of the words present."""

    pads, room = False, 64

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.empty(words, width).uniform_(-0.02, 0.02))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        starts = torch.tensor([0, *itertools.accumulate(map(len, texts[:-1]))])
        ids, starts = torch.cat(list(texts)).to(self.rows.device), starts.to(self.rows.device)
        sums = functional.embedding_bag(
            ids, self.rows, starts, mode="sum", sparse=adds_rows(self.rows)
        )
        return (sums + self.bias).relu()


class _Convolution(Body):
    """Each kernel slides along each dimension of the embeddings apart, and keeps its maximum."""

    pads, room = False, 16

    def __init__(self, words: int, options: Cnn) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.empty(words, options.dimensions).uniform_(-0.05, 0.05))
        self.rows.data[0] = 0
        self.kernels = nn.Linear(options.kernel_size, options.kernels)
        nn.init.zeros_(self.kernels.bias)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        size, device = self.kernels.in_features, self.rows.device
        # Zeros follow each text, so that a window starts at every word and meets no other text.
        ids = torch.cat([functional.pad(text, (0, size - 1)) for text in texts]).to(device)
        vectors = functional.embedding(ids, self.rows, padding_idx=0, sparse=adds_rows(self.rows))
        blocks = torch.split(vectors, [len(text) + size - 1 for text in texts])
        with torch.autocast(device.type, enabled=False):
            return torch.stack([self._pool(block) for block in blocks]).flatten(1).relu()

    def _pool(self, vectors: Tensor) -> Tensor:
        """Only the winning windows are computed with a gradient, which is all that they have."""
        weights, size = self.kernels.weight, self.kernels.in_features
        with torch.no_grad():
            answers = (vectors.unfold(0, size, 1).contiguous() @ weights.T).flatten(1)
            # As an image with channels last, where torch finds maxima many at a time.
            image = answers[None, :, None].permute(0, 3, 1, 2)
            _, starts = functional.max_pool2d(image, (len(answers), 1), return_indices=True)
        places = starts.reshape(vectors.shape[1], -1, 1) + torch.arange(size, device=starts.device)
        windows = vectors.T.contiguous().gather(1, places.flatten(1)).view(places.shape)
        return (windows * weights).sum(dim=-1) + self.kernels.bias


def fit_words(
    options: WordNetwork, train: Labelled, dev: Labelled, context: ModelContext
) -> Predictor:
    vocabulary = Vocabulary.of(train.texts, options.vocabulary, context)
    if isinstance(options, Cnn):
        cut = sum(len(ids) > options.max_length for ids in vocabulary.encode(train.texts))
        context.note(truncated=cut / len(train))
    predictor = _assemble(options, vocabulary, context)
    data = Encoded(predictor.encode(train.texts), train.labels)
    recipe = options.recipe(len(train), context.task.name)
    fit_network(predictor.network, predictor.encode, data, dev, recipe, context)
    return predictor


def load_words(options: WordNetwork, state: State, context: ModelContext) -> Predictor:
    predictor = _assemble(options, Vocabulary(state["words"], context), context)
    load_arrays(predictor.network, state["weights"])
    return predictor


def _assemble(
    options: WordNetwork, vocabulary: Vocabulary, context: ModelContext
) -> TrainedNetwork:
    cnn = options if isinstance(options, Cnn) else None

    def encode(texts: Sequence[str]) -> list[Tensor]:
        known = vocabulary.encode(texts)
        return [torch.tensor(ids[: cnn.max_length] if cnn else sorted({*ids})) for ids in known]

    torch.manual_seed(context.seed)
    widths = (cnn.dimensions * cnn.kernels, *cnn.hidden) if cnn else options.hidden
    head = nn.Sequential(nn.Dropout(options.dropout))
    for before, after in itertools.pairwise(widths):
        head.extend([nn.Linear(before, after), nn.ReLU(), nn.Dropout(options.dropout)])
    head.append(Output(widths[-1], len(context.task.classes)))
    body = _Convolution(len(vocabulary), cnn) if cnn else _Bag(len(vocabulary), widths[0])
    hardware = choose_hardware(options.device, options.precision)
    network = Network(body, head, hardware, context.task.name)
    return TrainedNetwork(
        encode,
        network,
        lambda _: {"words": vocabulary.words, "weights": arrays_of(network, network)},
    )
