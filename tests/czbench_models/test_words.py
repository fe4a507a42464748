import numpy as np
import pytest
import torch
from torch.nn import functional

import czbench
from czbench import ModelContext
from czbench_models.words.networks import _Bag, _Convolution, _Embedding
from czbench_models.words.plugins import Cnn, Mlp
from czbench_models.words.vocabulary import Vocabulary, words_of

CORPUS = czbench.load_corpus("demo")
SPLIT = czbench.make_split(CORPUS)
TEXTS = [torch.tensor(ids) for ids in ([3], [1, 2, 4, 5, 6, 7], [2, 8])]
QUICK = {"hidden": (32, 16), "learning_rate": 0.01}
SMALL = [Mlp(**QUICK), Cnn(**QUICK, dimensions=16, kernels=4, kernel_size=2)]


def assert_alike(body, found, expected):
    """In value and in every gradient."""
    pull = torch.randn_like(expected)
    ours, theirs = (
        torch.autograd.grad(x, list(body.parameters()), pull) for x in (found, expected)
    )
    torch.testing.assert_close([found, *(g.to_dense() for g in ours)], [expected, *theirs])


def test_the_bag_is_a_dense_layer_on_binary_features():
    torch.manual_seed(0)
    body, present = _Bag(9, 5), torch.stack([t.bincount(minlength=9) for t in TEXTS]).float()
    assert_alike(body, body(TEXTS), (present @ body.rows + body.bias).relu())


def test_the_convolution_equals_torchs_own():
    torch.manual_seed(0)
    body = _Convolution(_Embedding(9, 5), Cnn(dimensions=5, kernels=4, kernel_size=3))

    def plainly(text):
        signals = functional.pad(body.embedding.rows[text].T[:, None], (0, 2))
        found = functional.conv1d(signals, body.kernels.weight[:, None], body.kernels.bias)
        return found.amax(dim=-1).flatten().relu()

    assert_alike(body, body(TEXTS), torch.stack(list(map(plainly, TEXTS))))


def test_words_are_lower_case_and_all_numbers_are_one():
    assert words_of("V 9:30 stál Byt 1.500,50 Kč") == ["v", "0", "stál", "byt", "0", "kč"]


def test_only_trains_commonest_words_are_known():
    vocabulary = Vocabulary.of(["a a a b b c"], 2, ModelContext(CORPUS.task, 0))
    assert vocabulary.encode(["b c a new", "c", ""]) == [[2, 1], [0], [0]]


@pytest.mark.parametrize("model", SMALL, ids=lambda model: model.name)
def test_a_network_learns_repeatably_and_ignores_batch_mates(model):
    contexts = [ModelContext(CORPUS.task, 0) for _ in range(2)]
    fitted, again = (model.fit(SPLIT.train, SPLIT.dev, context) for context in contexts)
    scores = fitted.scores(SPLIT.test)
    assert (scores.argmax(axis=1) == CORPUS.documents.labels[SPLIT.test.ids]).mean() > 0.5
    assert (again.scores(SPLIT.test) == scores).all()
    assert fitted.scores(SPLIT.test.take(np.array([7]))) == pytest.approx(scores[7:8], abs=0.02)
    assert len(contexts[0].curve) == contexts[0].details["epochs"]
