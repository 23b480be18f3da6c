"""The arguments that the launch path does not read by itself: vectors, structs, records,
functions, and other libraries' arrays."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _exchange
from ._array import Array
from ._capture import REFUSED, SCOPE
from ._image import Image
from ._reflection import Compiled, Parameter, unpadded_shape
from ._source import as_python_spells, as_written
from ._types import Subscripted, is_float, is_struct, noted, scalar_code
from ._vectors import Aggregate


def convert(compiled: Compiled, index: int, value: Any) -> tuple[Any, Any]:
    """Gives a value that the extension can read, or None; and a motif_name, or None."""
    parameter = compiled.parameters[index]
    try:
        if parameter.kind == "constant":
            return None, _name(compiled, value)
        if parameter.kind == "generic":
            return _generic(compiled, value)
        if parameter.kind == "buffer":
            return _buffer(parameter, value), None
        return _value(parameter, value), None
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{compiled.name}(): argument '{parameter.name}': {error}") from None


def parameter_index(compiled: Compiled, keyword: str) -> int:
    """For a keyword that the launch path did not find by its exact spelling."""
    names = [parameter.name for parameter in compiled.parameters]
    if (name := as_written(keyword, names)) not in names:
        raise TypeError(f"{compiled.name}() has no parameter {keyword!r}")
    return names.index(name)


def _name(compiled: Compiled, value: Any) -> Any:
    name = compiled.capture.name_of(compiled.capture.first_like(value))
    if name.kind in (REFUSED, SCOPE):
        raise TypeError(name.text or f"a kernel cannot take a {type(value).__name__}")
    return name.encoded()


def _as_array(value: Any) -> Any:
    """An array of any library, in a form that the extension reads; or None."""
    if isinstance(value, Array | Image):
        return value
    array = _exchange.argument(value)
    if isinstance(array, np.ndarray):
        scalar_code(array.dtype)
        if array.ndim > 8:
            raise ValueError(f"an array has at most 8 axes, not {array.ndim}")
    return array


def _generic(compiled: Compiled, value: Any) -> tuple[Any, Any]:
    if isinstance(value, Aggregate) or is_struct(type(value)):
        return _pack(type(value).dtype, value), _name(compiled, type(value))
    if isinstance(value, list):
        raise TypeError("a list is not an array: pass np.array(...), or a tuple for a constant")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise ValueError("this integer is too large for any type")
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value), None
    if (array := _as_array(value)) is None:
        return None, _name(compiled, value)
    if not _holds_records(array):
        return array, None
    struct = noted(array.dtype, "struct")
    if struct is None:
        raise TypeError("records need a @motif.struct class as their dtype, or an annotation")
    return array, _name(compiled, Subscripted("Buffer", (struct, max(array.ndim, 1))))


def _holds_records(array: Any) -> bool:
    return isinstance(array, Array | np.ndarray) and array.dtype.names is not None


def _buffer(parameter: Parameter, value: Any) -> Any:
    if (array := _as_array(value)) is None:
        raise TypeError(f"expected an array, not {type(value).__name__}")
    if _holds_records(array) and not _has_layout(array.dtype, parameter.dtype):
        raise TypeError(f"expected items laid out as {parameter.dtype}, not {array.dtype}")
    return array


@functools.lru_cache(64)
def _has_layout(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Fields may have other names, and padding may be written as fields."""
    return given.itemsize == wanted.itemsize and set(_scalars(wanted)) <= set(_scalars(given))


def _scalars(dtype: np.dtype[Any], offset: int = 0) -> Iterator[tuple[int, str]]:
    if dtype.shape:
        for index in np.ndindex(unpadded_shape(dtype)):
            position = int(np.ravel_multi_index(index, dtype.shape))
            yield from _scalars(dtype.base, offset + position * dtype.base.itemsize)
    elif dtype.fields:
        for field, field_offset, *_ in dtype.fields.values():
            yield from _scalars(field, offset + field_offset)
    else:
        yield offset, dtype.str


def _value(parameter: Parameter, value: Any) -> Any:
    dtype = parameter.dtype
    if parameter.kind == "value" and dtype is not None and (dtype.shape or dtype.names):
        return _pack(dtype, value)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, numbers.Real):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    if not isinstance(value, numbers.Integral) or (dtype is not None and is_float(dtype)):
        return float(value)
    if not -(2**63) <= int(value) < 2**64:
        raise ValueError(f"this integer does not fit {dtype}")
    return int(value)


def _pack(dtype: np.dtype[Any], value: Any) -> bytes:
    memory = np.zeros((), dtype)
    _store(memory, dtype, value)
    return memory.tobytes()


def _store(memory: Any, dtype: np.dtype[Any], value: Any) -> None:
    if dtype.names:
        for name, field in zip(dtype.names, _fields(dtype.names, value), strict=True):
            _store(memory[name], dtype[name], field)
    elif dtype.base.names:
        if len(value) != len(memory):
            raise TypeError(f"expected {len(memory)} structs, not {len(value)}")
        for index, item in enumerate(value):
            _store(memory[index, ...], dtype.base, item)
    else:
        shape, values = unpadded_shape(dtype), np.asarray(value)
        if values.shape != shape or (
            values.dtype != dtype.base and values.dtype.kind not in _kinds_for(dtype.base)
        ):
            raise TypeError(f"expected {dtype.base} of shape {shape}, not {value!r}")
        memory[(*map(slice, shape), ...)] = np.array(values.tolist(), dtype.base)


def _kinds_for(dtype: np.dtype[Any]) -> str:
    return "biuf" if is_float(dtype) else "b" if dtype.kind == "b" else "biu"


def _fields(names: tuple[str, ...], value: Any) -> list[Any]:
    """A struct's fields, from a tuple, a mapping, a NumPy record or an object."""
    if isinstance(value, np.void | np.ndarray) and value.dtype.names and value.size == 1:
        value = {name: np.reshape(value, ())[name] for name in value.dtype.names}
    try:
        if isinstance(value, Mapping):
            return [value[name if name in value else as_python_spells(name)] for name in names]
        if type(value) in (tuple, list) and len(value) == len(names):
            return list(value)
        return [getattr(value, as_python_spells(name)) for name in names]
    except (KeyError, AttributeError):
        raise TypeError(f"expected a struct of {', '.join(names)}, not {value!r}") from None
