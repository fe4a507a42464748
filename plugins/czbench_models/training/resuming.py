"""A long training's state after an epoch, so that a killed run goes on from there."""

import hashlib
import json
import logging
import time
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

import czbench
from czbench import ModelContext
from czbench_models.training.network import Network
from czbench_models.training.recipe import Recipe
from czbench_models.training.stepper import Encoded, Stepper

log = logging.getLogger("czbench")
# Less training than this is quicker to repeat than to write.
SECONDS_BETWEEN_SAVES = 30.0


@dataclass
class Standing:
    """Where a training stands."""

    epoch: int
    best_score: float = -1e30
    best_epoch: int = 0
    best_weights: list[Tensor] = field(default_factory=list)
    curve: list[dict[str, float]] = field(default_factory=list)


class Resumer:
    """`about` tells apart the trainings of one run, of which a wrapper makes several."""

    def __init__(
        self,
        network: Network,
        parts: Sequence[Encoded],
        recipe: Recipe,
        context: ModelContext,
        about: str,
    ) -> None:
        self._network, self._context, self._parts, self._recipe = network, context, parts, recipe
        # Other hardware rounds differently.
        self._about = repr((about, context.seed, asdict(recipe), network.hardware.facts()))
        self._started = self._saved = time.perf_counter()

    def _name(self) -> str:
        digest = hashlib.sha256(self._about.encode())
        for part in self._parts:
            for values in (*(text.numpy() for text in part.texts), *part.labels):
                digest.update(np.asarray(values).tobytes() + b"|")
        return f"{digest.hexdigest()[:32]}.safetensors"

    def save(self, standing: Standing, stepper: Stepper) -> None:
        folder = self._context.unfinished
        if folder is None or time.perf_counter() - self._saved < SECONDS_BETWEEN_SAVES:
            return
        lists = {
            "weights": [self._network.master(one).detach() for one in self._network.parameters()],
            "best": standing.best_weights,
            "random": _random_states(self._network),
        }
        tensors = {f"{name}.{at}": one for name, own in lists.items() for at, one in enumerate(own)}
        tensors = {
            name: one.cpu().contiguous() for name, one in (tensors | stepper.state()).items()
        }
        about = json.dumps(
            {
                "standing": vars(standing) | {"best_weights": []},
                "seconds": time.perf_counter() - self._started,
                "tokens_per_pass": self._network.tokens_per_pass,
            }
        )
        try:
            with czbench.drafted(folder / self._name()) as draft:
                save_file(tensors, draft, {"about": about, "check": _checksum(tensors, about)})
        except (OSError, SafetensorError) as error:
            log.warning("The epoch could not be kept, and training goes on (%s).", error)
        self._saved = time.perf_counter()

    def load(self) -> tuple[Standing, Stepper] | None:
        folder = self._context.unfinished
        if folder is None or not folder.is_dir():
            return None
        try:
            file: Any = safe_open(folder / self._name(), "pt")
            tensors, notes = {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
        except (OSError, SafetensorError):
            return None
        if not notes or notes.get("check") != _checksum(tensors, notes.get("about", "")):
            return None
        about = json.loads(notes["about"])
        standing = Standing(**about["standing"] | {"best_weights": _listed(tensors, "best")})
        self._network.restore(_listed(tensors, "weights"))
        self._network.tokens_per_pass = about["tokens_per_pass"]
        stepper = Stepper(self._network, self._recipe, frozen=standing.epoch < 1)
        stepper.restore(tensors)
        _set_random_states(self._network, _listed(tensors, "random"))
        self._started -= about["seconds"]
        self._context.earlier_seconds += about["seconds"]
        self._context.note(resumed_after_epoch=standing.epoch)
        return standing, stepper


def _listed(tensors: Mapping[str, Tensor], name: str) -> list[Tensor]:
    return [tensors[f"{name}.{at}"] for at in range(sum(k.startswith(f"{name}.") for k in tensors))]


def _checksum(tensors: Mapping[str, Tensor], about: str) -> str:
    value = zlib.crc32(about.encode())
    for name in sorted(tensors):
        value = zlib.crc32(tensors[name].reshape(-1).numpy().data, zlib.crc32(name.encode(), value))
    return str(value)


def _random_states(network: Network) -> list[Tensor]:
    device = network.hardware.device
    own = [] if device.type == "cpu" else [torch.get_device_module(device).get_rng_state(device)]
    return [torch.get_rng_state(), *own]


def _set_random_states(network: Network, states: list[Tensor]) -> None:
    torch.set_rng_state(states[0])
    for state in states[1:]:
        torch.get_device_module(device := network.hardware.device).set_rng_state(state, device)
