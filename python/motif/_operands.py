"""What the primitives share: bringing their operands to a device, and their results back."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _exchange, _native
from ._array import Array, array, as_host_array, from_dlpack
from ._capture import UNBOUND, Capture, LiveScope, meaning_of
from ._device import Device, DeviceLike
from ._types import is_float

MOST_KEPT_FUNCTIONS = 256


def on_one_device(operands: tuple[Any, ...], device: DeviceLike) -> tuple[list[Array], bool]:
    """The operands as Arrays, and whether all were in the host's memory. The CPU copies none."""
    if device is None and len(operands) == 1 and type(operands[0]) is Array:
        return [operands[0]], False
    given = [from_dlpack(x) if _is_on_cuda(x) else x for x in operands]
    homes = [x.device for x in given if isinstance(x, Array)]
    there = homes[0] if homes and device is None else _native.device_get(device)
    return [_moved(x, there) for x in given], not homes


def _is_on_cuda(operand: Any) -> bool:
    known = isinstance(operand, (Array, np.ndarray))
    return not known and _exchange.cuda_index(operand) is not None


def _moved(operand: Any, there: Device) -> Array:
    if isinstance(operand, Array):
        return operand if operand.device is there else operand.to(there)
    host = as_host_array(operand)
    if there.host and _native.scalar_of(host.dtype):
        shared: Array = _native.array_wrap(there, host, host)
        return shared
    return array(host, device=there)


def returned(result: Array, to_host: bool) -> Any:
    """A NumPy array or number for operands that were the host's, and otherwise the Array."""
    if not to_host:
        return result
    return (result.map() if result.device.host else result.numpy())[()]


class UserFunction(LiveScope):
    """The scope in which a primitive's kernel finds a Python function."""

    _kept: dict[Any, UserFunction] = {}  # noqa: RUF012
    _lock = threading.Lock()

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(Capture())
        self.function = self.capture.first_like(function)

    def look_up(self, name: str) -> Any:
        return self.function if name == "user_function" else UNBOUND

    @classmethod
    def of(cls, function: Callable[..., Any]) -> UserFunction:
        """The same scope, and so the same code, while the function means what it did."""
        key = meaning_of(function)
        with cls._lock:
            scope = cls._kept.pop(key, None)
            if scope is None or not scope.capture.still_holds():
                scope = cls(function)
            cls._kept[key] = scope
            if len(cls._kept) > MOST_KEPT_FUNCTIONS:
                del cls._kept[next(iter(cls._kept))]
        return scope


def identity_bytes(identity: Any, dtype: np.dtype[Any], components: int) -> bytes | None:
    """One item, refusing a float for integers and a number that does not fit."""
    if identity is None:
        return None
    if not is_float(dtype) and np.asarray(identity).dtype.kind == "f":
        raise TypeError(f"the identity {identity!r} is not of the array's type, {dtype}")
    return np.broadcast_to(np.array(identity, dtype), components).tobytes()
