"""Other libraries' arrays, through the buffer protocol, DLPack and __cuda_array_interface__."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from . import _native, _streams
from ._types import scalar_code

CPU, CUDA, CUDA_MANAGED = 1, 2, 13  # DLPack's device types


class Layout(NamedTuple):
    """A motif_view."""

    address: int
    scalar: int
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None  # in bytes; None if the items are dense
    read_only: bool = False


class Borrowed(NamedTuple):
    """CUDA memory that stays valid in the order of its owner's stream."""

    layout: Layout
    device: int
    stream: int


def cuda_index(value: Any) -> int | None:
    """The GPU that holds an array, or None if it is not on one."""
    if hasattr(value, "__dlpack_device__"):
        kind, index = value.__dlpack_device__()
        return int(index) if kind in (CUDA, CUDA_MANAGED) else None
    return 0 if hasattr(value, "__cuda_array_interface__") else None


def _detached(value: Any) -> Any:
    return value.detach() if getattr(value, "requires_grad", False) else value


def _is_immutable(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] in ("jax", "jaxlib")


def unmasked(value: Any) -> Any:
    """The value itself, unless NumPy's conversion of it would drop a mask."""
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        raise TypeError("a kernel would not see a masked array's mask: pass .data or .filled()")
    return value


def host_view(value: Any) -> np.ndarray[Any, Any] | None:
    """A NumPy array over the same host memory, or None if `value` is not an array."""
    if isinstance(value, np.ndarray):
        return np.asarray(unmasked(value))
    if hasattr(value, "__dlpack__"):
        try:
            host = np.from_dlpack(_detached(value))
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"this {type(value).__name__} cannot be shared: {error}") from None
        if _is_immutable(value):
            host.flags.writeable = False
        return host
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None


def cuda_view(value: Any, index: int) -> Any:
    """An Array over the same memory, which the current queue uses after the owner's work."""
    device = _native.device_get(f"cuda:{index}")
    if not hasattr(value, "__dlpack__"):
        layout, _, stream = _borrow(value, index)
        _streams.take_over(device, stream)
        return _native.array_wrap(device, layout, value)
    capsule = _capsule(value, _streams.own_stream(device))
    layout = Layout(*_native.dlpack_layout(capsule))
    read_only = layout.read_only or _is_immutable(value)
    return _native.array_wrap(device, layout._replace(read_only=read_only), capsule)


def _capsule(value: Any, stream: int) -> Any:
    try:
        return _detached(value).__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before version 1
        return _detached(value).__dlpack__(stream=stream)


def _borrow(value: Any, index: int) -> Borrowed:
    interface = _detached(value).__cuda_array_interface__
    dtype, (address, read_only) = np.dtype(interface["typestr"]), interface["data"]
    if interface.get("mask") is not None:
        raise TypeError("a kernel would not see a masked array's mask")
    shape, strides = tuple(interface["shape"]), tuple(interface.get("strides") or ()) or None
    layout = Layout(address, scalar_code(dtype), dtype.itemsize, shape, strides, read_only)
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):  # whose interface names no stream
        return Borrowed(layout, index, torch.cuda.current_stream(index).cuda_stream)
    return Borrowed(layout, index, interface.get("stream") or _streams.LEGACY)


def argument(value: Any) -> Any:
    """Any library's array in a form that a launch takes, or None if it is not an array."""
    if isinstance(value, type | np.generic):
        return None
    if isinstance(value, np.ndarray) or (index := cuda_index(value)) is None:
        return host_view(value)
    # CUDA's array interface cannot name bf16.
    if _is_immutable(value) or str(getattr(value, "dtype", "")).endswith("bfloat16"):
        return cuda_view(value, index)
    if hasattr(type(value), "__cuda_array_interface__") or not hasattr(value, "__dlpack__"):
        return _borrow(value, index)
    layout = Layout(*_native.dlpack_layout(_capsule(value, _streams.LEGACY)))
    return Borrowed(layout, index, _streams.LEGACY)
