"""Named checkpoints."""

from collections.abc import Mapping
from typing import Any, ClassVar

from czbench_models.encoders.plugin import Encoder


class RobeCzech(Encoder):
    """RobeCzech, a Czech RoBERTa of base size."""

    name = "robeczech"
    licence = "CC BY-NC-SA 4.0"
    citation = "Straka, Náplava, Straková and Samuel 2021, RobeCzech"
    checkpoint: str = "ufal/robeczech-base"


class Czert(Encoder):
    """Czert-B, a cased Czech BERT of base size."""

    name = "czert"
    licence = "CC BY-NC-SA 4.0"
    citation = "Sido et al. 2021, Czert: Czech BERT-like Model for Language Representation"
    # Left to its defaults, the tokenizer would lower-case and strip diacritics.
    tokenizer_settings: ClassVar[Mapping[str, Any]] = {
        "do_lower_case": False,
        "strip_accents": False,
    }
    checkpoint: str = "UWB-AIR/Czert-B-base-cased"


class MBert(Encoder):
    """Multilingual BERT, cased, of base size."""

    name = "mbert"
    licence = "Apache 2.0"
    citation = "Devlin, Chang, Lee and Toutanova 2019, BERT"
    checkpoint: str = "google-bert/bert-base-multilingual-cased"


class Xlmr(Encoder):
    """XLM-RoBERTa of base size."""

    name = "xlmr"
    licence = "MIT"
    citation = "Conneau et al. 2020, Unsupervised Cross-lingual Representation Learning at Scale"
    checkpoint: str = "FacebookAI/xlm-roberta-base"


class MiniLm(Encoder):
    """Multilingual MiniLM, with a quarter of a base model's arithmetic."""

    name = "minilm"
    licence = "Apache 2.0"
    citation = "Reimers and Gurevych 2020, Making Monolingual Sentence Embeddings Multilingual"
    checkpoint: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
