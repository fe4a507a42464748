"""What every model that reads a checkpoint has in common. This module stays free of torch."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

from czbench import InputError, nearest, option
from czbench_models.encoders import checkpoint as checkpoints
from czbench_models.training.options import OnDevice

HUB_IDS = {
    "robeczech": "ufal/robeczech-base",
    "czert": "UWB-AIR/Czert-B-base-cased",
    "czert-a": "UWB-AIR/Czert-A-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
    "xlmr": "FacebookAI/xlm-roberta-base",
    "minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
LICENCES = dict.fromkeys(["robeczech", "czert", "czert-a"], "CC BY-NC-SA 4.0") | {
    "mbert": "Apache 2.0",
    "xlmr": "MIT",
    "minilm": "Apache 2.0",
}
# Left to their own files, these tokenizers would lower-case and strip diacritics.
LOWERCASE = {"czert": False, "czert-a": True}


class CheckpointModel(OnDevice):
    libraries: ClassVar[tuple[str, ...]] = ("torch", "transformers", "tokenizers")
    needs_consent = ("trust_remote_code",)

    checkpoint: str = option(
        cast(str, ...), "A Hub id, a checkpoint folder or a name such as xlmr.", min_length=1
    )
    checkpoint_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    trust_remote_code: bool | None = option(
        None, "For a checkpoint that comes with code: run that, or else transformers' own."
    )
    lowercase: bool | None = option(
        None, "Whether a WordPiece tokenizer lower-cases. Either value keeps diacritics."
    )
    check_tokenizer: bool = option(True, "Refuse a tokenizer that mangles Czech.")
    max_length: int | None = option(
        None, "Tokens read per text, or per window in tagging. Default: up to 512.", ge=3
    )

    @property
    def source(self) -> str:
        return HUB_IDS.get(self.checkpoint, self.checkpoint)

    @property
    def lowercases(self) -> bool | None:
        known = {HUB_IDS[name].lower(): value for name, value in LOWERCASE.items()}
        return known.get(self.source.lower()) if self.lowercase is None else self.lowercase

    @property
    @abstractmethod
    def first_only(self) -> bool:
        """Whether nothing but a text's first token is classified."""

    @property
    def reading(self) -> tuple[object, ...]:
        """The options that decide which tokens a text becomes."""
        asked = self.trust_remote_code, self.lowercases, self.check_tokenizer, self.max_length
        return self.source, self.checkpoint_revision, *asked

    def folder(self) -> Path:
        return checkpoints.fetch(self.source, self.checkpoint_revision)

    def revision(self) -> str:
        try:
            return checkpoints.revision(self.source, self.checkpoint_revision)
        except InputError as error:
            if checkpoints.looks_like_checkpoint(self.source):
                raise
            raise InputError(f"{error} {nearest(self.source, HUB_IDS)}") from error

    def licences(self) -> Mapping[str, str]:
        """The checkpoint's, whichever name it goes by."""
        known = {HUB_IDS[name].lower(): one for name, one in LICENCES.items()}
        stated = (
            known.get(self.source.lower()) or self.licence or checkpoints.licence(self.folder())
        )
        name = self.folder().name if checkpoints.is_path(self.source) else self.source
        return {name: stated or "not stated"}

    def carry(self, folder: Path) -> Mapping[str, Any]:
        """The tokenizer and the configuration. A predictor adds the weights."""
        from czbench_models.encoders.tokenizer import Tokenizer

        Tokenizer(self).save(folder)
        local = {"checkpoint": folder, "checkpoint_revision": None, "lowercase": self.lowercases}
        return {**super().carry(folder), **local}

    def count_tokens(self, words: Sequence[str]) -> Sequence[int]:
        from czbench_models.encoders.tokenizer import word_counter

        return word_counter(self).count(words)

    def fetch(self) -> None:
        if not checkpoints.weights_kind(self.folder()):
            raise InputError(
                f"The checkpoint '{self.source}' has no safetensors, PyTorch or TensorFlow weights."
            )

    def prepare(self) -> None:
        self.fetch()  # before the slow imports, so that a wrong name is refused at once
        from czbench_models.encoders.checks import check

        check(self)
