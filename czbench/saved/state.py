"""A plugin's state as JSON, with its arrays in one safetensors file. Nothing is pickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from czbench.errors import InputError

_FILE, _ARRAY = "czbench.safetensors", "$array"


class Arrays:
    def __init__(self, folder: Path | None = None) -> None:
        self._arrays: dict[str, Any] = load_file(folder / _FILE) if folder else {}

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(save(self._arrays))

    def put(self, value: Any) -> Any:
        """The JSON that stands for `value`."""
        match value:
            case np.ndarray() if value.dtype.kind in "biuf":
                self._arrays[key := str(len(self._arrays))] = np.array(value, order="C", copy=None)
                return {_ARRAY: key}
            case np.generic():
                return self.put(value.item())
            case Mapping() if all(isinstance(key, str) for key in value):
                # Wrapped, because its keys may be the words of a text.
                return {"map": {key: self.put(one) for key, one in value.items()}}
            case list() | tuple():
                return list(map(self.put, value))
            case float() if not np.isfinite(value):
                return {"float": repr(value)}
            case None | str() | bool() | int() | float():
                return value
        raise InputError(
            f"A saved model cannot hold a {type(value).__name__}: only arrays of numbers, and "
            "JSON values."
        )

    def get(self, value: Any) -> Any:
        match value:
            case {"map": dict(items)}:
                return {key: self.get(one) for key, one in items.items()}
            case {"float": str(text)}:
                return float(text)
            case dict():
                return self._arrays[value[_ARRAY]]
            case list():
                return list(map(self.get, value))
        return value
