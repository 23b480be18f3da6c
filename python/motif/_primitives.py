"""Reductions, scans, sorting, selection and histograms.

Each takes Arrays and gives an Array at once, or takes NumPy arrays and gives NumPy's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native, _vectors
from ._array import Array
from ._device import DeviceLike
from ._lazy import apply
from ._operands import UserFunction, identity_bytes, on_one_device, returned

__all__ = [
    "argmax", "argmin", "argsort", "histogram", "max", "mean", "min", "reduce", "scan", "select",
    "sort", "sum", "transpose", "where",
]  # fmt: skip

Operator = str | Callable[[Any, Any], Any]


def _components(op: Operator, identity: Any) -> int:
    """Items are vectors if the identity is one, or the function's annotations say so."""
    if identity is not None and np.ndim(identity):
        return len(identity)
    for annotation in getattr(op, "__annotations__", {}).values():
        name = annotation.rpartition(".")[2] if isinstance(annotation, str) else None
        kind = vars(_vectors).get(name) if name else annotation
        if isinstance(kind, type) and issubclass(kind, _vectors.Vector):
            return kind.dtype.shape[0]
    return 1


def _combine(
    native: Callable[..., Array],
    x: Any,
    op: Operator,
    identity: Any,
    device: DeviceLike,
    *more: Any,
) -> Any:
    (data,), to_host = on_one_device((x,), device)
    if not isinstance(op, str) and not callable(op):
        raise TypeError(f"op must be a name, a C expression or a function, not {op!r}")
    # This keeps the function's scope alive until it is compiled.
    scope = None if isinstance(op, str) else UserFunction.of(op)
    components = _components(op, identity)
    item = identity_bytes(identity, data.dtype, components)
    encoded = (None, scope.serial) if scope else (op, 0)
    return returned(native(data, (*encoded, components, item), *more), to_host)


def reduce(
    x: Any, op: Operator, identity: Any = None, axis: int | None = None, device: DeviceLike = None
) -> Any:
    """Combines all the items, or those along an axis, in order.

    `op` is "sum", "prod", "min", "max", "and", "or" or "xor"; a function of two items; or a C
    expression of `a` and `b`. It must be associative. `identity` is the result for no items; if it
    is a tuple, each item is a vector of that length along the last axis.
    """
    if type(x) is Array and type(op) is str and device is identity is None:
        return _native.reduce_array(x, op, axis)
    return _combine(_native.reduce_array, x, op, identity, device, axis)


def sum(x: Any, axis: int | None = None, device: DeviceLike = None) -> Any:
    """The sum: pairwise for floats, and in 64 bits for integers."""
    return reduce(x, "sum", None, axis, device)


def mean(x: Any, axis: int | None = None, device: DeviceLike = None) -> Any:
    """The average."""
    return reduce(x, "mean", None, axis, device)


def min(x: Any, axis: int | None = None, device: DeviceLike = None) -> Any:
    """The least element, or NaN if there is one."""
    return reduce(x, "min", None, axis, device)


def max(x: Any, axis: int | None = None, device: DeviceLike = None) -> Any:
    """The greatest element, or NaN if there is one."""
    return reduce(x, "max", None, axis, device)


def argmin(x: Any, axis: int | None = None, device: DeviceLike = None) -> Any:
    """The position of the first NaN, or else of the first least element."""
    return reduce(x, "argmin", None, axis, device)


def argmax(x: Any, axis: int | None = None, device: DeviceLike = None) -> Any:
    """The position of the first NaN, or else of the first greatest element."""
    return reduce(x, "argmax", None, axis, device)


def scan(
    x: Any,
    op: Operator = "sum",
    exclusive: bool = False,
    identity: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Each item of the flattened array combined with all before it; if `exclusive`, only those.

    `op` is as for `reduce`. An exclusive scan starts with `identity`.
    """
    if type(x) is Array and type(op) is str and device is identity is None:
        return _native.scan_array(x, op, exclusive)
    return _combine(_native.scan_array, x, op, identity, device, exclusive)


def sort(keys: Any, values: Any = None, descending: bool = False, device: DeviceLike = None) -> Any:
    """The keys in order, or a pair of those and their values. It is stable, and puts NaN last."""
    if values is None:
        (data,), to_host = on_one_device((keys,), device)
        return returned(_native.sort_array(data, descending), to_host)
    (data, payload), to_host = on_one_device((keys, values), device)
    return tuple(returned(each, to_host) for each in _native.sort_array(data, descending, payload))


def argsort(keys: Any, descending: bool = False, device: DeviceLike = None) -> Any:
    """The positions of the keys in the order that `sort` gives."""
    (data,), to_host = on_one_device((keys,), device)
    return returned(_native.argsort_array(data, descending), to_host)


def select(x: Any, mask: Any, device: DeviceLike = None) -> Any:
    """The elements where `mask` is true, in order. It waits, to learn how many there are."""
    operands, to_host = on_one_device((x, mask), device)
    return returned(_native.select_array(*operands), to_host)


def histogram(
    x: Any, bins: int = 10, range: tuple[float, float] | None = None, device: DeviceLike = None
) -> Any:
    """The counts that `numpy.histogram` gives for equal bins. By default they span the data."""
    (data,), to_host = on_one_device((x,), device)
    if range is None:
        range = (min(data).item(), max(data).item()) if data.size else (0, 1)
    if not isinstance(bins, (int, np.integer)) or len(range) != 2:
        raise TypeError("a histogram takes a number of equal bins, and a range of (low, high)")
    if int(bins).bit_length() > 63:
        raise ValueError(f"a histogram cannot have {bins} bins")
    return returned(_native.histogram_array(data, bins, *range), to_host)


def where(condition: Any, x: Any, y: Any) -> Any:
    """`x` where the condition holds, and elsewhere `y`. The three are broadcast together."""
    return apply("where", condition, x, y)


def transpose(x: Any, axes: tuple[int, ...] | None = None, device: DeviceLike = None) -> Any:
    """A dense copy with its axes in this order; by default, reversed. `Array.T` is the view."""
    (data,), to_host = on_one_device((x,), device)
    view = data.T if axes is None else data.transpose(axes)
    result = view.copy() if view.dtype.names else view.astype(view.dtype)
    return returned(result, to_host)
