"""The forward pass of BERT-like encoders without padding, on transformers' own weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from czbench_models.encoders.attention import Layout, attend, attend_first
from czbench_models.encoders.heads import Tokens, within
from czbench_models.training.dropout import dropout

_ROBERTA_LIKE = {"roberta", "xlm-roberta", "camembert"}
_PACKABLE = {"bert", "electra", "albert", *_ROBERTA_LIKE}


def can_pack(config: Any) -> bool:
    return config.model_type in _PACKABLE and not getattr(config, "is_decoder", False)


def first_position(config: Any) -> int:
    """RoBERTa counts positions from just after its padding id."""
    return config.pad_token_id + 1 if config.model_type in _ROBERTA_LIKE else 0


@dataclass(frozen=True)
class _Layer:
    """The parts of one transformer layer, whatever the architecture calls them."""

    attention: Any
    merge: nn.Module
    attention_norm: nn.Module
    widen: nn.Module
    activation: Callable[[Tensor], Tensor]
    narrow: nn.Module
    output_norm: Callable[[Tensor], Tensor]
    output_dropout: bool


def _bert_layers(model: Any) -> list[_Layer]:
    return [
        _Layer(
            attention=layer.attention.self,
            merge=layer.attention.output.dense,
            attention_norm=layer.attention.output.LayerNorm,
            widen=layer.intermediate.dense,
            activation=layer.intermediate.intermediate_act_fn,
            narrow=layer.output.dense,
            output_norm=layer.output.LayerNorm,
            output_dropout=True,
        )
        for layer in model.encoder.layer
    ]


def _albert_layers(model: Any) -> list[_Layer]:
    groups, depth = model.encoder.albert_layer_groups, model.config.num_hidden_layers
    return [
        _Layer(
            attention=layer.attention,
            merge=layer.attention.dense,
            attention_norm=layer.attention.LayerNorm,
            widen=layer.ffn,
            activation=layer.activation,
            narrow=layer.ffn_output,
            output_norm=layer.full_layer_layer_norm,
            output_dropout=False,
        )
        for index in range(depth)
        for layer in groups[index * len(groups) // depth].albert_layers
    ]


class PackedEncoder(nn.Module):
    """Maps texts to the last layer's states: of every token, or of the first alone."""

    path = "packed"

    def __init__(self, model: Any, first_only: bool) -> None:
        super().__init__()
        self._first_only = first_only
        self.model = model
        self._config = model.config
        albert = model.config.model_type == "albert"
        self._layers = _albert_layers(model) if albert else _bert_layers(model)

    def forward(self, texts: Sequence[Tensor]) -> Tokens:
        order = np.argsort([len(ids) for ids in texts], kind="stable")
        texts = [texts[index] for index in order]
        lengths = [len(ids) for ids in texts]
        layout = Layout(lengths, self._config.num_attention_heads, self.model.device)
        states = self._embed(texts)
        rate = self._config.attention_probs_dropout_prob if self.training else 0.0
        for layer in self._layers[:-1] if self._first_only else self._layers:
            states = self._finish(layer, states, attend(layer.attention, states, layout, rate))
        back = torch.as_tensor(np.argsort(order))
        if self._first_only:
            # Nothing reads the other tokens' last states, so they are not computed.
            mixed = attend_first(self._layers[-1].attention, states, layout, rate)
            firsts = self._finish(self._layers[-1], states[layout.padded[:, 0]], mixed)
            return Tokens(firsts[back, None], torch.ones_like(back))
        padded, sizes = layout.pad(states)[back], torch.tensor(lengths)[back]
        return Tokens(padded * within(sizes, padded), sizes)

    def _embed(self, texts: Sequence[Tensor]) -> Tensor:
        parts, device = self.model.embeddings, self.model.device
        positions = torch.cat([torch.arange(len(ids)) for ids in texts])
        states: Tensor = (
            parts.word_embeddings(torch.cat(list(texts)).to(device))
            + parts.token_type_embeddings.weight[0]
            + parts.position_embeddings(positions.to(device) + first_position(self._config))
        )
        states = self._drop(parts.LayerNorm(states))
        for name in ("embeddings_project", "embedding_hidden_mapping_in"):
            for owner in (self.model, self.model.encoder):
                if hasattr(owner, name):  # ELECTRA and ALBERT embed in a narrower space
                    states = getattr(owner, name)(states)
        return states

    def _finish(self, layer: _Layer, states: Tensor, mixed: Tensor) -> Tensor:
        """The rest of a layer, after attention."""
        states = layer.attention_norm(states + self._drop(layer.merge(mixed)))
        update = layer.narrow(layer.activation(layer.widen(states)))
        if layer.output_dropout:
            update = self._drop(update)
        return layer.output_norm(states + update)

    def _drop(self, states: Tensor) -> Tensor:
        return dropout(states, self._config.hidden_dropout_prob, self.training)
