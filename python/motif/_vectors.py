"""Vectors, matrices and quaternions.

In a kernel these names are built-in types. On the host they make immutable values, to be passed
as arguments or captured, and serve NumPy as dtypes: `np.zeros(n, float3)` has shape (n, 3).
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

# fmt: off
__all__ = [
    "float2", "float3", "float4", "half2", "half3", "half4", "double2", "double3", "double4",
    "int2", "int3", "int4", "uint2", "uint3", "uint4", "uchar2", "uchar3", "uchar4", "float2x2",
    "float2x3", "float2x4", "float3x2", "float3x3", "float3x4", "float4x2", "float4x3",
    "float4x4", "quat",
]
# fmt: on

_AXES = ("xyzw", "rgba")


def _each(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        values = operation(self._values, np.asarray(other))
        # As in a kernel: the widest float of the vectors, where a plain number has no width.
        types = [x.dtype.base for x in (self, other) if isinstance(x, Aggregate)]
        widest = np.result_type(
            *[each for each in types if each.kind == "f"] or [np.dtype(np.float32)]
        )
        if values.dtype.kind == "f" and widest != self.dtype.base:
            return _vector_of(values.astype(widest))
        return type(self)(values)

    return method


def _each_reversed(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return _each(lambda values, other: operation(other, values))


class Aggregate:
    """A fixed number of scalars of one type."""

    dtype: ClassVar[np.dtype[Any]]
    _values: np.ndarray[Any, Any]
    __array_priority__ = 1.0  # so that `f32(2) * v` is a vector too

    def __init_subclass__(cls, of: type | None = None, shape: tuple[int, ...] = ()) -> None:
        if of is not None:
            cls.dtype = np.dtype((of, shape))
            cls.__module__ = "motif"

    def __init__(self, *parts: Any) -> None:
        """Takes nothing (zeros), one scalar for every element, or parts that add up to it."""
        flat = [value for part in parts for value in np.ravel(part).tolist()] or [0]
        values = np.empty(self.dtype.shape, self.dtype.base)
        if len(flat) not in (1, values.size):
            raise TypeError(f"{type(self).__name__} has {values.size} elements, not {len(flat)}")
        values.reshape(-1)[:] = flat
        values.flags.writeable = False
        object.__setattr__(self, "_values", values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self._values, dtype)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __getitem__(self, index: int | tuple[int, int]) -> Any:
        return self._values[index]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and np.array_equal(self._values, np.asarray(other))

    def __hash__(self) -> int:
        return hash(tuple(self._values.flat))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._values,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(str, self._values.flat))})"

    def __neg__(self) -> Self:
        return type(self)(-self._values)

    def __abs__(self) -> Self:
        return type(self)(abs(self._values))

    if TYPE_CHECKING:  # in a kernel, a variable's elements can be assigned

        def __setattr__(self, name: str, value: Any) -> None: ...
        def __setitem__(self, index: int | tuple[int, int], value: Any) -> None: ...
        def __add__(self, other: Any) -> Self: ...
        def __mul__(self, other: Any) -> Self: ...
        def __matmul__(self, other: Any) -> Any: ...
        def __lt__(self, other: Any) -> Any: ...

        __radd__ = __sub__ = __rsub__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __floordiv__ = __mod__ = __pow__ = __and__ = __or__ = __xor__ = __add__
        __lshift__ = __rshift__ = __add__
        __le__ = __gt__ = __ge__ = __lt__
    else:
        __add__, __radd__ = _each(operator.add), _each_reversed(operator.add)
        __sub__, __rsub__ = _each(operator.sub), _each_reversed(operator.sub)
        __mul__, __rmul__ = _each(operator.mul), _each_reversed(operator.mul)
        __truediv__, __rtruediv__ = _each(operator.truediv), _each_reversed(operator.truediv)

        def __setattr__(self, name, value):
            raise AttributeError(f"a {type(self).__name__} can be changed only inside a kernel")


class Vector(Aggregate):
    """Two to four scalars, with swizzles: `v.x`, `v.zyx`, `v.rgb`."""

    def __getattr__(self, name: str) -> Any:
        for axes in _AXES:
            if 0 < len(name) <= 4 and set(name) <= set(axes[: self.dtype.shape[0]]):
                chosen = self._values[[axes.index(letter) for letter in name]]
                return chosen[0] if len(name) == 1 else _vector_of(chosen)
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")


def _vector_of(values: np.ndarray[Any, Any]) -> Vector:
    dtype = np.dtype((values.dtype, values.shape))
    for kind in Vector.__subclasses__():
        if kind.dtype == dtype:
            return kind(values)
    raise TypeError(f"no vector has the shape {values.shape}")


class Matrix(Aggregate):
    """Rows of f32, indexed `m[row, column]`. In a kernel, `@` multiplies."""

    @property
    def T(self) -> Any:
        """The transpose."""
        rows, columns = self.dtype.shape
        return globals()[f"float{columns}x{rows}"](self._values.T)


# fmt: off
class float2(Vector, of=np.float32, shape=(2,)): ...
class float3(Vector, of=np.float32, shape=(3,)): ...
class float4(Vector, of=np.float32, shape=(4,)): ...
class half2(Vector, of=np.float16, shape=(2,)): ...
class half3(Vector, of=np.float16, shape=(3,)): ...
class half4(Vector, of=np.float16, shape=(4,)): ...
class double2(Vector, of=np.float64, shape=(2,)): ...
class double3(Vector, of=np.float64, shape=(3,)): ...
class double4(Vector, of=np.float64, shape=(4,)): ...
class int2(Vector, of=np.int32, shape=(2,)): ...
class int3(Vector, of=np.int32, shape=(3,)): ...
class int4(Vector, of=np.int32, shape=(4,)): ...
class uint2(Vector, of=np.uint32, shape=(2,)): ...
class uint3(Vector, of=np.uint32, shape=(3,)): ...
class uint4(Vector, of=np.uint32, shape=(4,)): ...
class uchar2(Vector, of=np.uint8, shape=(2,)): ...
class uchar3(Vector, of=np.uint8, shape=(3,)): ...
class uchar4(Vector, of=np.uint8, shape=(4,)): ...
class float2x2(Matrix, of=np.float32, shape=(2, 2)): ...
class float2x3(Matrix, of=np.float32, shape=(2, 3)): ...
class float2x4(Matrix, of=np.float32, shape=(2, 4)): ...
class float3x2(Matrix, of=np.float32, shape=(3, 2)): ...
class float3x3(Matrix, of=np.float32, shape=(3, 3)): ...
class float3x4(Matrix, of=np.float32, shape=(3, 4)): ...
class float4x2(Matrix, of=np.float32, shape=(4, 2)): ...
class float4x3(Matrix, of=np.float32, shape=(4, 3)): ...
class float4x4(Matrix, of=np.float32, shape=(4, 4)): ...
# fmt: on


class quat(Vector, of=np.float32, shape=(4,)):
    """A quaternion (x, y, z, w), with w the real part. In a kernel, `*` is Hamilton's product."""

    def __mul__(self, other: Any) -> Any:
        if not np.isscalar(other):
            raise TypeError("quaternions can be multiplied only inside a kernel")
        return super().__mul__(other)
