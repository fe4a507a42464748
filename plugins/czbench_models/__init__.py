"""czbench's own models."""

from czbench import Model, hookimpl
from czbench_models.classical.plugins import MaxEnt, NaiveBayes, Svm
from czbench_models.encoders.frozen import Frozen
from czbench_models.encoders.plugin import Encoder
from czbench_models.encoders.presets import Czert, CzertA, MBert, MiniLm, RobeCzech, Xlmr
from czbench_models.majority import Majority
from czbench_models.matching.plugin import KeywordMatching
from czbench_models.words.plugins import BiLstm, Cnn, Mlp
from czbench_models.wrappers import FilterNoise, SelfTrain


@hookimpl
def register_models() -> list[type[Model]]:
    presets = RobeCzech, Czert, CzertA, MBert, Xlmr, MiniLm
    own = Majority, KeywordMatching, NaiveBayes, MaxEnt, Svm, Mlp, Cnn, BiLstm
    return [*own, Frozen, Encoder, *presets, SelfTrain, FilterNoise]
