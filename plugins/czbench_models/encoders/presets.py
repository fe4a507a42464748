"""Named checkpoints."""

from czbench_models.encoders.options import HUB_IDS, LICENCES, LOWERCASE
from czbench_models.encoders.plugin import Encoder


class _Preset(Encoder):
    checked_with = {}


class RobeCzech(_Preset):
    """RobeCzech, a Czech RoBERTa of base size."""

    name = "robeczech"
    licence = LICENCES[name]
    citation = "Straka, Náplava, Straková and Samuel 2021, RobeCzech"
    checkpoint: str = HUB_IDS[name]


class Czert(_Preset):
    """Czert-B, a cased Czech BERT of base size."""

    name = "czert"
    licence = LICENCES[name]
    citation = "Sido et al. 2021, Czert: Czech BERT-like Model for Language Representation"
    checkpoint: str = HUB_IDS[name]
    lowercase: bool | None = LOWERCASE[name]


class CzertA(Czert):
    """Czert-A, an uncased Czech ALBERT of base size."""

    name = "czert-a"
    checkpoint: str = HUB_IDS[name]
    lowercase: bool | None = LOWERCASE[name]


class MBert(_Preset):
    """Multilingual BERT, cased, of base size."""

    name = "mbert"
    licence = LICENCES[name]
    citation = "Devlin, Chang, Lee and Toutanova 2019, BERT"
    checkpoint: str = HUB_IDS[name]


class Xlmr(_Preset):
    """XLM-RoBERTa of base size."""

    name = "xlmr"
    licence = LICENCES[name]
    citation = "Conneau et al. 2020, Unsupervised Cross-lingual Representation Learning at Scale"
    checkpoint: str = HUB_IDS[name]


class MiniLm(_Preset):
    """Multilingual MiniLM, with a quarter of a base model's arithmetic."""

    name = "minilm"
    task_defaults = {"tagging": {"learning_rate": 2e-4}}
    licence = LICENCES[name]
    citation = "Reimers and Gurevych 2020, Making Monolingual Sentence Embeddings Multilingual"
    checkpoint: str = HUB_IDS[name]
    learning_rate: float = 1e-4
    train_embeddings: bool = False
