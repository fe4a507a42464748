"""Where and in what precision a network runs."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache

import torch
import torch.utils.deterministic

from czbench import InputError

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        return _TYPES[self.precision]

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return self.device.type

    def facts(self) -> dict[str, str | int]:
        """What a result records, and all that rounding depends on."""
        return {
            "device": self.name,
            "precision": self.precision,
            "threads": torch.get_num_threads(),
        }

    def autocast(self) -> torch.autocast:
        """Weights stay as they are; only the arithmetic inside this block is narrowed."""
        narrow = self.precision != "fp32"
        return torch.autocast(self.device.type, self.dtype if narrow else None, enabled=narrow)

    def working(self) -> AbstractContextManager[None]:
        """The process-wide settings under which networks train and predict."""
        if self.device.type == "cuda":
            return _deterministic()
        return _keeping_freed_memory() if platform.libc_ver()[0] == "glibc" else nullcontext()


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if device == "auto":
        device = next(name for name, found in available.items() if found)
    elif not available[device]:
        raise InputError(f"device={device} was asked for, but torch finds no such GPU here.")
    return Hardware(torch.device(device), _fastest(device) if precision == "auto" else precision)


def _fastest(device: str) -> str:
    """A narrow type only where it runs in hardware. Emulated, it is slower than fp32."""
    if device == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if device == "cpu" and has_bf16_instructions() else "fp32"


@cache
def has_bf16_instructions() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA has an exception type for it."""
    return any(words in str(error) for words in ("out of memory", "can't allocate memory"))


@contextmanager
def _deterministic() -> Iterator[None]:
    """Left alone, some CUDA kernels add gradients up in a different order each time."""
    before = torch.get_deterministic_debug_mode()
    filling = torch.utils.deterministic.fill_uninitialized_memory  # type: ignore[attr-defined]
    torch.set_deterministic_debug_mode("error")
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)
        torch.utils.deterministic.fill_uninitialized_memory = filling  # type: ignore[attr-defined]


@contextmanager
def _keeping_freed_memory() -> Iterator[None]:
    """glibc would hand the activations back after each pass, and fault them in again."""
    # Nearly every pass has new shapes. oneDNN's kernels for the last 1,024 would take 0.5 GB.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        # Where glibc's own sliding threshold ends up in a process that uses large arrays.
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)
