"""Arrays that stay on a device."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import _exchange, _native, _streams
from ._device import Device, DeviceLike
from ._exchange import CPU, CUDA, Layout
from ._lazy import Operators
from ._types import as_dtype, f32, is_struct, scalar_code, scalar_dtype, scalar_name
from ._vectors import Aggregate

HostArray = np.ndarray[Any, Any]
Shape = int | Sequence[int]


class Array(Operators, _native.ArrayBase):
    """An array in a device's memory, from `motif.array`, `zeros`, `empty`, `full` or `from_dlpack`.

    A launch on Arrays alone returns at once; reading one waits for the work that writes it.
    Slices and transposes are views that share its memory.
    """

    __module__ = "motif"
    _records: np.dtype[Any] | None = None  # the library knows only a record's size
    device: Device  #: Where it is.

    @property
    def _layout(self) -> Layout:
        return Layout(*_native.array_layout(self))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its items."""
        return scalar_dtype(self._scalar) if self._records is None else self._records

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of items."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The size of its items together."""
        return self.size * self.dtype.itemsize

    def numpy(self) -> HostArray:
        """A copy in the host's memory. It waits, and raises a kernel's fault if there was one."""
        return _native.array_read(self, self.dtype)

    def item(self) -> Any:
        """Its only item, as a Python number."""
        return self.numpy().item()

    def tolist(self) -> Any:
        """Its items, as nested lists of Python numbers."""
        return self.numpy().tolist()

    def map(self) -> HostArray:
        """Its own memory as a NumPy array, after waiting. It must be pinned, or on the CPU."""
        return _native.array_map(self, self.dtype)

    def to(self, device: Device | str) -> Array:
        """Itself if it is on `device`, and otherwise a copy there."""
        there = _native.device_get(device)
        return self if there is self.device else _native.array_clone(self, there)

    def copy(self) -> Array:
        """A dense copy on the same device."""
        return _native.array_clone(self, None)

    def astype(self, dtype: Any) -> Array:
        """A copy with items of another type, converted as a cast in a kernel would."""
        return _native.array_apply(_conversion(as_dtype(dtype)), self)

    def reshape(self, *shape: Shape) -> Array:
        """The items in another shape, in which one length may be -1: a view where that can be."""
        lengths = _lengths(shape[0] if len(shape) == 1 else shape)
        return _native.array_reshape(self, lengths)

    def transpose(self, *axes: Shape) -> Array:
        """A view with its axes in this order; by default, reversed."""
        order = _lengths(axes[0] if len(axes) == 1 else axes or range(self.ndim)[::-1])
        order = tuple(axis + self.ndim if axis < 0 else axis for axis in order)
        if sorted(order) != list(range(self.ndim)):
            raise ValueError(f"{order} is not an order of {self.ndim} axes")
        return _native.array_permute(self, *order)

    def fill(self, value: Any) -> None:
        """Sets every item to `value`, which may be a vector or a struct."""
        self._write(value)

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key]._write(value)

    def _write(self, value: Any) -> None:
        if isinstance(value, Array) and value.dtype.names and value.shape != self.shape:
            value = value.numpy()  # no kernel broadcasts records
        if not isinstance(value, Array):
            value = _converted(value, self.dtype)
            if not value.ndim:
                _native.array_fill(self, value)
                return
        while value.ndim > self.ndim and len(value) == 1:
            value = value[0, ...]
        if not isinstance(value, Array):
            _native.array_write(self, np.broadcast_to(value, self.shape))
        elif value.shape == self.shape:
            same = value.dtype == self.dtype
            _native.array_copy(self, value if same else value.astype(self.dtype))
        else:
            _native.array_apply_into(self, _conversion(self.dtype), value.to(self.device))

    def __matmul__(self, other: Any) -> Array:
        from ._matmul import matmul

        product: Array = matmul(self, other)
        return product

    def __rmatmul__(self, other: Any) -> Array:
        from ._matmul import matmul

        product: Array = matmul(other, self)
        return product

    def __imatmul__(self, other: Any) -> Array:
        product = self @ other
        if product.shape != self.shape:
            raise ValueError(f"the result has shape {product.shape}, and the array {self.shape}")
        _native.array_apply_into(self, _conversion(product.dtype), product)
        return self

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"an Array of {self.size} items is neither true nor false: "
                "of bools, motif.max says whether any holds, and motif.min whether all do"
            )
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        if copy is False and not self.device.host:
            raise ValueError(f"NumPy cannot use memory on {self.device.id} without a copy")
        host = self.map() if copy is False else self.numpy()
        return np.asarray(host, dtype, copy=False if copy is False else None)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> Any:
        place, device = self.__dlpack_device__(), self.device
        wanted = tuple(dl_device or place)
        if wanted[0] == CPU:
            if copy is False and not device.host:
                raise BufferError(f"an array on {device.id} reaches the host only as a copy")
            host: Any = self.map() if device.host and not copy else self.numpy()
            return host.__dlpack__(max_version=max_version) if max_version else host.__dlpack__()
        versioned = bool(max_version) and max_version[0] >= 1
        if wanted != place or self.dtype.names or (self._layout.read_only and not versioned):
            raise BufferError(f"{self!r} cannot be shared in the way that was asked")
        shared = self.copy() if copy else self
        _native.array_share(shared)
        if stream != -1:
            _streams.hand_over(device, stream or _streams.LEGACY)
        return _native.dlpack_capsule(shared, _streams.Loan(shared), versioned)

    def __dlpack_device__(self) -> tuple[int, int]:
        """Only `cpu` and `cuda` can share memory; other back ends offer a copy on the host."""
        device = self.device
        return (CUDA, device.index) if device.backend == "cuda" else (CPU, 0)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device.backend != "cuda":
            raise AttributeError(f"an array on {self.device.id} has no __cuda_array_interface__")
        address = _native.array_share(self)
        _streams.hand_over(self.device, _streams.LEGACY)  # PyTorch ignores the stream
        layout = self._layout
        return {
            "version": 3,
            "data": (address if self.size else 0, layout.read_only),
            "typestr": self.dtype.str,
            "shape": layout.shape,
            "strides": layout.strides,
            "stream": _streams.own_stream(self.device),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self.numpy(),)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Array:
        return self.copy()

    def __repr__(self) -> str:
        kind = scalar_name(self.dtype) or self.dtype
        return f"<motif.Array {kind}{list(self.shape)} on {self.device.id}>"


def _conversion(dtype: np.dtype[Any]) -> str:
    if not (name := scalar_name(dtype)):
        raise TypeError(f"an Array converts only to one of Motif's scalar types, not to {dtype}")
    return name


def _lengths(shape: Any) -> tuple[int, ...]:
    if type(shape) is int:
        return (shape,)
    return tuple(map(operator.index, shape if np.iterable(shape) else [shape]))


def _with_dtype(made: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.names:
        made._records = dtype
    return made


def empty(shape: Shape, dtype: Any = f32, device: DeviceLike = None, pinned: bool = False) -> Array:
    """An Array whose items are not set. A pinned one is in host memory that kernels can reach.

    A vector type adds its axis to the shape, as it does in NumPy.
    """
    kind = as_dtype(dtype)
    lengths = _lengths(shape) + kind.shape
    layout = 0, scalar_code(kind.base), kind.base.itemsize, lengths, None, False
    return _with_dtype(_native.array_create(device, layout, pinned), kind.base)


def zeros(shape: Shape, dtype: Any = f32, device: DeviceLike = None, pinned: bool = False) -> Array:
    """An Array of zeros."""
    made = empty(shape, dtype, device, pinned)
    _native.array_fill(made, np.zeros((), made.dtype))
    return made


def ones(shape: Shape, dtype: Any = f32, device: DeviceLike = None, pinned: bool = False) -> Array:
    """An Array of ones."""
    return full(shape, 1, dtype, device, pinned)


def empty_like(other: Array) -> Array:
    """An Array with another's shape, type and device, whose items are not set."""
    return empty(other.shape, other.dtype, other.device)


def zeros_like(other: Array) -> Array:
    """An Array of zeros with another's shape, type and device."""
    return zeros(other.shape, other.dtype, other.device)


def full(
    shape: Shape, value: Any, dtype: Any = None, device: DeviceLike = None, pinned: bool = False
) -> Array:
    """An Array of copies of `value`, whose type it has unless `dtype` is given."""
    if dtype is None:
        dtype = type(value) if isinstance(value, Aggregate) else as_host_array(value).dtype
    made = empty(shape, dtype, device, pinned)
    made.fill(value)
    return made


def _as_tuples(data: Any) -> Any:
    """NumPy takes a record as a tuple, and knows nothing of a struct's instances."""
    if is_struct(type(data)):
        return tuple(_as_tuples(getattr(data, name)) for name in type(data).dtype.names)
    return type(data)(map(_as_tuples, data)) if type(data) in (list, tuple) else data


def _converted(data: Any, dtype: np.dtype[Any]) -> HostArray:
    _exchange.unmasked(data)
    return np.asarray(_as_tuples(data) if dtype.names else data, dtype)


def as_host_array(data: Any, dtype: Any = None) -> HostArray:
    """As in a kernel, Python's own numbers are 32 bits wide."""
    if dtype is None and type(data) is np.ndarray:
        return data
    if dtype is not None:
        return _converted(data, as_dtype(dtype).base)
    first = data
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if is_struct(type(first)):
        return _converted(data, as_dtype(type(first)))
    host = np.asarray(_exchange.unmasked(data))
    if type(first) in (int, float, list, tuple, range) and host.dtype.kind in "if":
        return np.asarray(data, as_dtype(int if host.dtype.kind == "i" else float))
    return host


def array(data: Any, dtype: Any = None, device: DeviceLike = None, pinned: bool = False) -> Array:
    """A copy of `data` on a device: by default that of `data`, or else the default one.

    An array keeps its type unless `dtype` is given. Python's floats become f32, and its ints i32.
    """
    if not isinstance(data, (Array, np.ndarray)) and _exchange.cuda_index(data) is not None:
        data = from_dlpack(data)
    if isinstance(data, Array) and not pinned:
        if dtype is not None and (item := as_dtype(dtype).base) != data.dtype:
            return data.astype(item).to(device or data.device)
        return _native.array_clone(data, device)
    host = as_host_array(data, dtype)
    device = device or (data.device if isinstance(data, Array) else None)
    if not host.dtype.isnative:
        host = host.astype(host.dtype.newbyteorder("="))
    scalar_code(host.dtype)
    return _with_dtype(_native.array_create(device, host, pinned), host.dtype)


def from_dlpack(source: Any) -> Array:
    """An Array that shares the memory of another library's array, on `cpu` or `cuda`."""
    if isinstance(source, Array):
        return source
    if (index := _exchange.cuda_index(source)) is not None:
        return _exchange.cuda_view(source, index)
    if (host := _exchange.host_view(source)) is None:
        raise TypeError(f"a {type(source).__name__} has no memory to share")
    return _with_dtype(_native.array_wrap("cpu", host, host), host.dtype)
