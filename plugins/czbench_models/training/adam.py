"""AdamW on fp32 masters, from gradients in the type that the network computes in."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from czbench_models.training.network import Network

# So many weights stay in a CPU's cache while they are widened, updated and narrowed again.
_CPU_BUCKET = 500_000


@dataclass(frozen=True)
class _Trained:
    parameter: Tensor
    gradient: Tensor
    master: Tensor
    moments: list[Tensor]  # the first, the second, and the number of steps


class Adam:
    def __init__(self, network: Network, weight_decay: float, head_pace: float) -> None:
        self._network = network
        self._on_cpu = network.hardware.device.type == "cpu"
        self._moments: dict[Tensor, list[Tensor]] = {}
        # Embeddings are not decayed, or training only the rows in use would change the result.
        matrices = {m.weight for m in network.modules() if isinstance(m, nn.Linear)}
        head = set(network.head.parameters())
        self._groups: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
        for one in network.parameters():
            if one.requires_grad:
                pace, decay = head_pace if one in head else 1, weight_decay * (one in matrices)
                self._groups[pace, decay].append(one)

    def state(self) -> dict[str, Tensor]:
        return {
            f"adam.{at}.{kind}": moment
            for at, parameter in enumerate(self._network.parameters())
            for kind, moment in enumerate(self._moments.get(parameter, ()))
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for at, parameter in enumerate(self._network.parameters()):
            if f"adam.{at}.0" in state:
                kept = (state[f"adam.{at}.{kind}"] for kind in range(3))
                self._moments[parameter] = [one.to(parameter.device, copy=True) for one in kept]
                # As a step leaves it. Sums into no gradient would round differently.
                parameter.grad = torch.zeros_like(parameter) if self._on_cpu else None

    def gradient_norm(self) -> float:
        found = [p.grad for group in self._groups.values() for p in group if p.grad is not None]
        if self._on_cpu:  # where a whole tensor's norm is taken on one thread
            norms = [torch.linalg.vector_norm(gradient, dim=-1).ravel() for gradient in found]
        else:
            norms = [norm[None] for norm in torch._foreach_norm(found, dtype=torch.float32)]
        return float(torch.linalg.vector_norm(torch.cat(norms).float()))

    @torch.no_grad()
    def step(self, rate: float, divisor: float) -> None:
        """Update the weights by their gradients over `divisor`, and clear the gradients."""
        for (pace, decay), parameters in self._groups.items():
            for bucket in self._buckets(parameters):
                self._update(bucket, rate * pace, decay, divisor)
        self._network.clear_gradients()

    def _buckets(self, parameters: list[nn.Parameter]) -> Iterator[list[_Trained]]:
        bucket: list[_Trained] = []
        room = size = _CPU_BUCKET if self._on_cpu else math.inf
        for parameter in parameters:
            if parameter.grad is None:
                continue
            master = self._network.master(parameter)
            if parameter not in self._moments:
                steps = master.new_zeros(())
                self._moments[parameter] = [*(torch.zeros_like(master) for _ in range(2)), steps]
            bucket.append(_Trained(parameter, parameter.grad, master, self._moments[parameter]))
            if (room := room - parameter.numel()) <= 0:
                yield bucket
                bucket, room = [], size
        if bucket:
            yield bucket

    def _update(self, bucket: list[_Trained], rate: float, decay: float, divisor: float) -> None:
        gradients = [one.gradient.float() for one in bucket]
        if divisor != 1:
            torch._foreach_mul_(gradients, 1 / divisor)
        first, second, steps = map(list, zip(*(one.moments for one in bucket), strict=True))
        adamw(
            [one.master for one in bucket],
            gradients,
            first,
            second,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )
        self._network.refresh([one.parameter for one in bucket])
