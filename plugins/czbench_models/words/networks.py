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
from czbench_models.training.inputs import Inputs
from czbench_models.training.network import Body, Network
from czbench_models.training.output import Output
from czbench_models.words.lexicon import PADDING, UNKNOWN, Lexicon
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


class _Embedding(nn.Module):
    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.empty(words, width).uniform_(-0.05, 0.05))
        self.rows.data[0] = 0

    def forward(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.rows, padding_idx=0, sparse=adds_rows(self.rows))


class _Convolution(Body):
    """Each kernel slides along each dimension of the embeddings apart, and keeps its maximum."""

    pads, room = False, 16

    def __init__(self, embedding: nn.Module, options: Cnn) -> None:
        super().__init__()
        self.embedding = embedding
        self.kernels = nn.Linear(options.kernel_size, options.kernels)
        nn.init.zeros_(self.kernels.bias)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        size, device = self.kernels.in_features, self.kernels.weight.device
        # Zeros follow each text, so that a window starts at every word and meets no other text.
        ids = torch.cat([functional.pad(text, (0, size - 1)) for text in texts]).to(device)
        vectors = self.embedding(ids)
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
    words: Vocabulary | Lexicon
    if isinstance(options, Cnn) and not options.reads_plainly:
        words = Lexicon.of(options, train.texts, context)
    else:
        words = Vocabulary.of(train.texts, options.vocabulary, context)
    if isinstance(options, Cnn):
        cut = sum(len(ids) > options.max_length for ids in _known(words, train.texts))
        context.note(truncated=cut / len(train))
    predictor = _assemble(options, words, context)
    fit_network(predictor, predictor.encode(train.texts), train, dev, options, context)
    return predictor


def load_words(options: WordNetwork, state: State, context: ModelContext) -> Predictor:
    if isinstance(options, Cnn) and not options.reads_plainly:
        predictor = _assemble(options, Lexicon.load(options, state["words"], context), context)
    else:
        predictor = _assemble(options, Vocabulary(state["words"], context), context)
    load_arrays(predictor.network, state["weights"])
    return predictor


def _known(words: Vocabulary | Lexicon, texts: Sequence[str]) -> list[list[int]]:
    if isinstance(words, Vocabulary):
        return words.encode(texts)
    return [[one for one in ids if one != UNKNOWN] or [PADDING] for ids in words.encode(texts)]


def _assemble(
    options: WordNetwork, words: Vocabulary | Lexicon, context: ModelContext
) -> TrainedNetwork:
    cnn = options if isinstance(options, Cnn) else None

    def encode(texts: Sequence[str]) -> Inputs:
        read = (ids[: cnn.max_length] if cnn else sorted({*ids}) for ids in _known(words, texts))
        return Inputs(list(map(torch.tensor, read)))

    torch.manual_seed(context.seed)
    width = words.width if isinstance(words, Lexicon) else cnn.dimensions if cnn else 0
    widths = (width * cnn.kernels, *cnn.hidden) if cnn else options.hidden
    head = nn.Sequential(nn.Dropout(options.dropout))
    for before, after in itertools.pairwise(widths):
        head.extend([nn.Linear(before, after), nn.ReLU(), nn.Dropout(options.dropout)])
    head.append(Output(widths[-1], len(context.task.classes)))
    hardware = choose_hardware(options.device, options.precision)
    network = Network(_body(options, words), head, hardware, context.task.name)
    return TrainedNetwork(
        encode, network, lambda _: {"words": words.save(), "weights": arrays_of(network, network)}
    )


def _body(options: WordNetwork, words: Vocabulary | Lexicon) -> Body:
    if isinstance(words, Lexicon):
        assert isinstance(options, Cnn)
        return _Convolution(words, options)
    if isinstance(options, Cnn):
        return _Convolution(_Embedding(len(words), options.dimensions), options)
    return _Bag(len(words), options.hidden[0])
