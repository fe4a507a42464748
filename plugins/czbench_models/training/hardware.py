"""Where and in what precision a network runs."""

from dataclasses import dataclass

import torch

from czbench import InputError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    def autocast(self) -> torch.autocast:
        """Weights stay in fp32; only the arithmetic inside this block is narrowed."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return self.device.type


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if device == "auto":
        device = next(name for name, found in available.items() if found)
    elif not available[device]:
        raise InputError(f"device={device} was asked for, but torch finds no such device here.")
    if precision == "auto":
        precision = "bf16" if _has_bf16(device) else "fp32"
    return Hardware(torch.device(device), precision)


def _has_bf16(device: str) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is slower than fp32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
