"""Loading a checkpoint's tokenizer and weights, and refusing those that would mislead."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from logging import CRITICAL
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from czbench import InputError, summary
from czbench_models.encoders.packed import first_position

_PROBE = "Příliš žluťoučký kůň úpěl ďábelské ódy"
_TEXTS_PER_CALL = 1024


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Keep the library's chatter off the screen, and turn its errors into one message."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(CRITICAL)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    except Exception as error:
        raise InputError(f"The checkpoint '{name}' cannot be loaded ({summary(error)}).") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


class Tokenizer:
    def __init__(
        self, folder: Path, name: str, max_length: int | None, settings: Mapping[str, Any]
    ) -> None:
        with _loading(name):
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            # Without splitting, a literal "[PAD]" in a text would become the special token.
            self._tokenizer: Any = AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, split_special_tokens=True, **settings
            )
        limit = getattr(config, "max_position_embeddings", 512) - first_position(config)
        if max_length and max_length > limit:
            raise InputError(f"max_length={max_length} is more than the {limit} that {name} reads.")
        self.max_length: int = max_length or min(limit, 512)
        self.padding: int = self._tokenizer.pad_token_id or 0
        self._probe(name, config.vocab_size)

    def _probe(self, name: str, rows: int) -> None:
        ids = self._tokenizer(_PROBE, add_special_tokens=False)["input_ids"]
        read = self._tokenizer.decode(ids)
        if _letters(read) != _letters(_PROBE):
            raise InputError(
                f"The tokenizer of '{name}' mangles Czech: it reads '{_PROBE}' as '{read}'."
            )
        if len(self._tokenizer) > rows:
            raise InputError(
                f"The tokenizer of '{name}' has {len(self._tokenizer)} tokens and its model only "
                f"{rows}. Take both from one revision."
            )

    def encode(self, texts: Sequence[str]) -> tuple[list[Tensor], int]:
        """Token ids for each text, and how many texts were cut short."""
        encoded, cut = [], 0
        for at in range(0, len(texts), _TEXTS_PER_CALL):
            batch = self._tokenizer(
                list(texts[at : at + _TEXTS_PER_CALL]), truncation=True, max_length=self.max_length
            )
            encoded += [torch.tensor(ids or [self.padding]) for ids in batch["input_ids"]]
            cut += sum(bool(encoding.overflowing) for encoding in batch.encodings)
        return encoded, cut


def _letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).lower().split())


def load_weights(folder: Path, name: str) -> Any:
    with _loading(name):
        # Weights would otherwise load in the precision they were saved in.
        model, report = AutoModel.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(
            f"The checkpoint '{name}' lacks {len(missing)} of its encoder's weights, such as "
            f"{missing[0]}. They would be random."
        )
    return model
