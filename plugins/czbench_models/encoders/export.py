"""Writing a fine-tuned encoder as a checkpoint that transformers itself can use."""

import copy
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from czbench import Task
from czbench_models.encoders.quiet import quietly

log = logging.getLogger("czbench")
# Transformers' heads have a hidden layer, and ours has none. It passes its input on if tanh is
# kept near 0, or if ReLU and GELU are kept far above it. These are the scales and shifts.
_PASSING = (2.0**-12, 0.0), (1.0, 64.0)


def save_encoder(model: Any, weights: Mapping[str, Tensor], folder: Path) -> None:
    with quietly():
        model.save_pretrained(folder, state_dict=dict(weights))


@torch.no_grad()
def save_classifier(
    model: Any, weights: Mapping[str, Tensor], output: nn.Linear, task: Task, folder: Path
) -> None:
    config = copy.deepcopy(model.config)
    config.id2label = dict(enumerate(task.columns))
    config.label2id = {name: number for number, name in enumerate(task.columns)}
    if not (tagging := task.name == "tagging"):
        config.problem_type = f"{task.name.replace('-', '_')}_classification"
    kind: Any = AutoModelForTokenClassification if tagging else AutoModelForSequenceClassification
    if config.model_type == "modernbert":
        config.classifier_pooling, config.classifier_bias = "cls", True
    try:
        with quietly():
            whole = kind.from_config(config, dtype=torch.float32)
        whole.eval().base_model.load_state_dict(weights, strict=False)
        _set_head(whole, output.weight.cpu(), output.bias.cpu(), slice(None) if tagging else 0)
    except ValueError:
        log.warning(
            "transformers has no such head for %s: only czbench loads it.", config.model_type
        )
        save_encoder(model, weights, folder)
        return
    with quietly():
        whole.save_pretrained(folder)


def _set_head(whole: Any, weight: Tensor, bias: Tensor, tokens: slice | int) -> None:
    """Raises ValueError unless its logits then equal those of our head."""
    inside = set(whole.base_model.modules())
    *hidden, last = (
        layer
        for name, layer in whole.named_modules()
        if isinstance(layer, nn.Linear)
        and (layer not in inside or ("pooler" in name and tokens == 0))
    )
    ids = torch.arange(5, 17)[None]
    wanted = whole.base_model(input_ids=ids).last_hidden_state[:, tokens] @ weight.T + bias
    for scale, shift in _PASSING if hidden else [(1.0, 0.0)]:
        last.weight.copy_(weight / scale)
        last.bias.copy_(bias - shift * weight.double().sum(dim=1))
        for layer in hidden:
            layer.weight.copy_(scale * torch.eye(*layer.weight.shape))
            layer.bias.fill_(shift)
        if whole.config.model_type == "modernbert":
            _repeat_last_norm(whole, shift)
            last.load_state_dict({"weight": weight, "bias": bias})
        if torch.allclose(whole(input_ids=ids).logits, wanted, atol=1e-3):
            return
    raise ValueError


def _repeat_last_norm(whole: Any, shift: float) -> None:
    """Its head ends in a norm, so the hidden layer undoes the encoder's last one."""
    norm = whole.model.final_norm
    whole.head.dense.weight.copy_(torch.diag(1 / norm.weight))
    whole.head.dense.bias.copy_(shift - (0 if norm.bias is None else norm.bias) / norm.weight)
    whole.head.norm.load_state_dict(norm.state_dict())
