"""A checkpoint's tokenizer, checked on a Czech sentence."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoTokenizer, BertTokenizer

from czbench import InputError, ModelContext
from czbench_models.encoders.loading import load_config, loading
from czbench_models.encoders.options import CheckpointModel
from czbench_models.encoders.packed import first_position
from czbench_models.encoders.quiet import quietly
from czbench_models.training.inputs import Windows

_PROBE = "Příliš žluťoučký kůň úpěl ďábelské ódy"
_TEXTS_PER_CALL = 1024
_COUNTS_KEPT = 1_000_000


class Tokenizer:
    def __init__(self, options: CheckpointModel) -> None:
        config, name, asked = load_config(options), options.source, options.max_length
        limit = getattr(config, "max_position_embeddings", 512) - first_position(config)
        if asked and asked > limit:
            raise InputError(f"max_length={asked} is more than the {limit} that {name} reads.")
        self.max_length: int = asked or min(limit, 512)
        with loading(options):
            self._tokenizer = _load(options, config)
            self.padding: int = self._tokenizer.pad_token_id or 0
            self._check_size(name, config.vocab_size)
            self._check_czech(options)
        self._config, self._counts = config, dict[str, int]()

    def save(self, folder: Path) -> None:
        self._tokenizer.model_max_length = self.max_length
        with quietly():
            self._tokenizer.save_pretrained(folder)
            self._config.save_pretrained(folder)

    def _check_size(self, name: str, rows: int) -> None:
        # Special tokens that no text gets, such as a mask token, may lie past the last row.
        special = set(self._tokenizer.all_special_ids)
        ids = {*self._tokenizer.get_vocab().values()} - special
        if (size := max(*ids, *self._tokenizer("")["input_ids"], self.padding) + 1) > rows:
            raise InputError(
                f"The tokenizer of '{name}' has {size} tokens and its model only {rows}. "
                "Take both from one revision."
            )

    def _check_czech(self, options: CheckpointModel) -> None:
        ids = self._tokenizer(_PROBE, add_special_tokens=False)["input_ids"]
        read = self._tokenizer.decode(ids)
        start = f"The tokenizer of '{options.source}'"
        if options.check_tokenizer and _letters(read) != _letters(_PROBE):
            raise InputError(
                f"{start} mangles Czech: it reads '{_PROBE}' as '{read}'. If its vocabulary has "
                "diacritics, :lowercase=false or :lowercase=true may keep them; "
                ":check_tokenizer=false runs it as it is."
            )
        folds_case = self._tokenizer(_PROBE.lower(), add_special_tokens=False)["input_ids"] == ids
        if options.lowercases not in (None, folds_case):
            raise InputError(f"{start} cannot take the option lowercase.")

    def encode(self, texts: Sequence[str]) -> tuple[list[Tensor], list[bool]]:
        """Token ids for each text, and whether it was cut short."""
        encoded, cut = [], []
        for at in range(0, len(texts), _TEXTS_PER_CALL):
            part = list(texts[at : at + _TEXTS_PER_CALL])
            with quietly():
                batch = self._tokenizer(
                    part, truncation=True, max_length=self.max_length, return_attention_mask=False
                )
                if batch.encodings:
                    cut += [bool(encoding.overflowing) for encoding in batch.encodings]
                else:  # a tokenizer written in Python
                    cut += [len(ids) > self.max_length for ids in self._tokenizer(part).input_ids]
            encoded += [torch.tensor(ids or [self.padding]) for ids in batch.input_ids]
        return encoded, cut

    def windows(self, sentences: Sequence[str]) -> Windows:
        """A word that gives no token, as a lone soft hyphen does, is read as the unknown one."""
        split = [sentence.split() for sentence in sentences]
        words = [*dict.fromkeys(word for one in split for word in one), "a"]
        unknown = [self._tokenizer.unk_token_id or self.padding]
        ids = {word: one or unknown for word, one in zip(words, self._pieces(words), strict=True)}
        whole, size = self._tokenizer(" a").input_ids, len(ids["a"])
        at = next(at for at in range(len(whole)) if whole[at : at + size] == ids["a"])
        around = whole[:at], whole[at + size :]
        return Windows([list(map(ids.__getitem__, one)) for one in split], self.max_length, around)

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        """After a space, since a byte-level tokenizer reads a word differently without one."""
        with quietly():
            found = self._tokenizer([f" {word}" for word in words], add_special_tokens=False)
        return list(found.input_ids)

    def count(self, words: Sequence[str]) -> list[int]:
        """The tokens of each word, as it stands after a space."""
        if len(self._counts) > _COUNTS_KEPT:
            self._counts.clear()
        if new := [word for word in set(words) if word not in self._counts]:
            self._counts.update(zip(new, map(len, self._pieces(new)), strict=True))
        return list(map(self._counts.__getitem__, words))


@lru_cache(maxsize=2)
def word_counter(options: CheckpointModel) -> Tokenizer:
    return Tokenizer(options)


def shared_tokenizer(options: CheckpointModel, context: ModelContext) -> Tokenizer:
    """Loading one can take seconds, which is as long as a small run on a GPU."""
    return context.once((Tokenizer, options.reading), lambda: Tokenizer(options))


def _load(options: CheckpointModel, config: Any) -> Any:
    folder, trusted = options.folder(), bool(options.trust_remote_code)
    # Without splitting, a literal "[PAD]" in a text would become the special token.
    settings = {"split_special_tokens": True, "trust_remote_code": trusted}
    if options.lowercases is not None:
        settings |= {"do_lower_case": options.lowercases, "strip_accents": False}
    # ALBERT's own tokenizer would not read a WordPiece vocabulary, and make every word unknown.
    wordpiece = config.model_type == "albert" and (folder / "vocab.txt").is_file()
    loader: Any = BertTokenizer if wordpiece else AutoTokenizer
    return loader.from_pretrained(folder, truncation_side="right", **settings)


def _letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).lower().split())
