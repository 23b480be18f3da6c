"""The functions that exist inside kernels.

The compiler knows them by name. They are here for editors and type checkers, and from ordinary
Python only the elementwise ones can be called, on arrays.
"""

# mypy: disable-error-code="empty-body"

import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal, ParamSpec, TypeVar, cast

import numpy as np

from . import _native
from ._lazy import Operators, apply

# fmt: off
__all__ = [
    "global_id", "global_size", "local_id", "local_size", "group_id", "group_count", "shared",
    "private", "barrier", "atomic_add", "atomic_sub", "atomic_min", "atomic_max", "atomic_and",
    "atomic_or", "atomic_xor", "atomic_exchange", "atomic_store", "atomic_compare_exchange",
    "atomic_load", "subgroup_size", "subgroup_lane", "subgroup_shuffle", "subgroup_ballot",
    "subgroup_reduce", "subgroup_scan", "group_reduce", "group_scan", "sqrt", "rsqrt", "exp",
    "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos",
    "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "floor", "ceil", "trunc",
    "round", "fract", "sign", "isnan", "isinf", "sigmoid", "relu", "popcount", "clz", "ctz",
    "pow", "atan2", "hypot", "copysign", "fma", "minimum", "maximum", "fmin", "fmax", "clamp",
    "mix", "step", "smoothstep", "leaky_relu", "dot", "cross", "length", "distance",
    "normalize", "reflect", "refract", "bitcast", "pack_unorm4x8", "unpack_unorm4x8",
    "pack_snorm4x8", "unpack_snorm4x8", "pack_unorm2x16", "unpack_unorm2x16", "pack_snorm2x16",
    "unpack_snorm2x16", "pack_half2x16", "unpack_half2x16", "random",
    "erfc", "cbrt", "fmod", "degrees", "radians",
    "determinant", "inverse", "conjugate", "rotate",
    "tile", "tile_load", "tile_store", "tile_multiply", "tile_transposed", "tile_row",
    "tile_column",
]
# fmt: on

P = ParamSpec("P")
T = TypeVar("T")
Number = Any  # a scalar, or a vector whose elements are taken one by one
Index = int | tuple[int, ...]
Operation = Literal["sum", "min", "max"] | str | Callable[[Any, Any], Any]


def _in_kernel(declared: Callable[P, T]) -> Callable[P, T]:
    name, takes_arrays = declared.__name__, _native.array_op_operands(declared.__name__)

    @functools.wraps(declared)
    def outside(*args: P.args, **kwargs: P.kwargs) -> T:
        if len(args) == takes_arrays == 1 and isinstance(args[0], Operators) and not kwargs:
            return cast(T, _native.array_apply(name, args[0]))
        if not takes_arrays or not any(isinstance(x, Operators | np.ndarray) for x in args):
            also = ", or on arrays" if takes_arrays else ""
            raise RuntimeError(f"motif.{name} can be called only inside a kernel{also}")
        if kwargs or len(args) < takes_arrays:
            bound = inspect.signature(declared).bind(*args, **kwargs)
            bound.apply_defaults()
            return cast(T, apply(name, *bound.args))
        return cast(T, apply(name, *args))

    outside.__module__ = "motif"
    return outside


@_in_kernel
def global_id(axis: int) -> int:
    """This work-item's position in the grid along `axis`, which is 0, 1 or 2."""


@_in_kernel
def global_size(axis: int) -> int:
    """The number of work-items in the grid along `axis`."""


@_in_kernel
def local_id(axis: int) -> int:
    """This work-item's position in its group along `axis`."""


@_in_kernel
def local_size(axis: int) -> int:
    """The number of work-items in a group along `axis`."""


@_in_kernel
def group_id(axis: int) -> int:
    """The position of this work-item's group along `axis`."""


@_in_kernel
def group_count(axis: int) -> int:
    """The number of groups along `axis`."""


@_in_kernel
def shared(type: Any, shape: Index) -> Any:
    """An array of constant shape that the work-items of a group share."""


@_in_kernel
def private(type: Any, shape: Index) -> Any:
    """An array of constant shape that belongs to this work-item."""


@_in_kernel
def tile(rows: int, columns: int) -> Any:
    """A matrix of f32 zeros that the group holds together, as this work-item's share of it."""


@_in_kernel
def tile_load(tile: Any, matrix: Any) -> None:
    """Sets a tile to the top left corner of a matrix, with zeros past the matrix's edges."""


@_in_kernel
def tile_store(tile: Any, matrix: Any) -> None:
    """Writes a tile to the top left corner of a matrix, as far as the matrix reaches."""


@_in_kernel
def tile_multiply(tile: Any, a: Any, b: Any, rounded: bool = False) -> None:
    """Adds `a @ b` to a tile, on matrix units where there are any. Both are f16, or both bf16."""


@_in_kernel
def tile_transposed(matrix: Any) -> Any:
    """A view of a matrix with its two axes exchanged."""


@_in_kernel
def tile_row(tile: Any, element: int) -> int:
    """The row of the tile that `tile[element]` is in."""


@_in_kernel
def tile_column(tile: Any, element: int) -> int:
    """The column of the tile that `tile[element]` is in."""


@_in_kernel
def barrier() -> None:
    """Waits for the group's running work-items, and makes their stores visible to each other."""


@_in_kernel
def atomic_add(buffer: Any, index: Index, value: Any) -> Any:
    """Adds `value` to an element in one step, and returns the old value."""


@_in_kernel
def atomic_sub(buffer: Any, index: Index, value: Any) -> Any:
    """Subtracts `value` from an element in one step, and returns the old value."""


@_in_kernel
def atomic_min(buffer: Any, index: Index, value: Any) -> Any:
    """Lowers an element to `value` in one step, and returns the old value."""


@_in_kernel
def atomic_max(buffer: Any, index: Index, value: Any) -> Any:
    """Raises an element to `value` in one step, and returns the old value."""


@_in_kernel
def atomic_and(buffer: Any, index: Index, value: Any) -> Any:
    """Applies `& value` to an element in one step, and returns the old value."""


@_in_kernel
def atomic_or(buffer: Any, index: Index, value: Any) -> Any:
    """Applies `| value` to an element in one step, and returns the old value."""


@_in_kernel
def atomic_xor(buffer: Any, index: Index, value: Any) -> Any:
    """Applies `^ value` to an element in one step, and returns the old value."""


@_in_kernel
def atomic_exchange(buffer: Any, index: Index, value: Any) -> Any:
    """Replaces an element with `value` in one step, and returns the old value."""


@_in_kernel
def atomic_store(buffer: Any, index: Index, value: Any) -> Any:
    """Stores `value` in an element in one step, and returns the old value."""


@_in_kernel
def atomic_compare_exchange(buffer: Any, index: Index, expected: Any, value: Any) -> Any:
    """Stores `value` if the element equals `expected`, in one step; returns the old value."""


@_in_kernel
def atomic_load(buffer: Any, index: Index) -> Any:
    """Reads an element that other work-items may be changing."""


@_in_kernel
def subgroup_size() -> int:
    """The number of lanes in a subgroup, which depends on the device."""


@_in_kernel
def subgroup_lane() -> int:
    """This work-item's position in its subgroup."""


@_in_kernel
def subgroup_shuffle(x: T, lane: int) -> T:
    """The value that `x` has in another lane of the subgroup."""


@_in_kernel
def subgroup_ballot(condition: Any, word: int = 0) -> Any:
    """A bit for each lane in which `condition` holds, among the 32 lanes of this word."""


@_in_kernel
def subgroup_reduce(x: T, op: Operation = "sum") -> T:
    """`x` combined over the subgroup; every work-item gets the result."""


@_in_kernel
def subgroup_scan(x: T, op: Operation = "sum", exclusive: bool = False) -> T:
    """`x` combined over the subgroup's items before this one and, unless `exclusive`, it."""


@_in_kernel
def group_reduce(x: T, op: Operation = "sum") -> T:
    """`x` combined over the group; every work-item gets the result."""


@_in_kernel
def group_scan(x: T, op: Operation = "sum", exclusive: bool = False) -> T:
    """`x` combined over the group's work-items before this one and, unless `exclusive`, it."""


@_in_kernel
def sqrt(x: Number) -> Number:
    """The square root, correctly rounded."""


@_in_kernel
def rsqrt(x: Number) -> Number:
    """1 / sqrt(x), within 2 ULP."""


@_in_kernel
def exp(x: Number) -> Number:
    """e to the power `x`."""


@_in_kernel
def exp2(x: Number) -> Number:
    """2 to the power `x`."""


@_in_kernel
def expm1(x: Number) -> Number:
    """exp(x) - 1, accurate near zero."""


@_in_kernel
def log(x: Number) -> Number:
    """The natural logarithm."""


@_in_kernel
def log2(x: Number) -> Number:
    """The logarithm to base 2."""


@_in_kernel
def log10(x: Number) -> Number:
    """The logarithm to base 10."""


@_in_kernel
def log1p(x: Number) -> Number:
    """log(1 + x), accurate near zero."""


@_in_kernel
def sin(x: Number) -> Number:
    """The sine of an angle in radians."""


@_in_kernel
def cos(x: Number) -> Number:
    """The cosine of an angle in radians."""


@_in_kernel
def tan(x: Number) -> Number:
    """The tangent of an angle in radians."""


@_in_kernel
def asin(x: Number) -> Number:
    """The inverse sine, in radians."""


@_in_kernel
def acos(x: Number) -> Number:
    """The inverse cosine, in radians."""


@_in_kernel
def atan(x: Number) -> Number:
    """The inverse tangent, in radians."""


@_in_kernel
def sinh(x: Number) -> Number:
    """The hyperbolic sine."""


@_in_kernel
def cosh(x: Number) -> Number:
    """The hyperbolic cosine."""


@_in_kernel
def tanh(x: Number) -> Number:
    """The hyperbolic tangent."""


@_in_kernel
def asinh(x: Number) -> Number:
    """The inverse hyperbolic sine."""


@_in_kernel
def acosh(x: Number) -> Number:
    """The inverse hyperbolic cosine."""


@_in_kernel
def atanh(x: Number) -> Number:
    """The inverse hyperbolic tangent."""


@_in_kernel
def erf(x: Number) -> Number:
    """The error function."""


@_in_kernel
def floor(x: Number) -> Number:
    """Rounds down, keeping the type."""


@_in_kernel
def ceil(x: Number) -> Number:
    """Rounds up, keeping the type."""


@_in_kernel
def trunc(x: Number) -> Number:
    """Rounds toward zero, keeping the type."""


@_in_kernel
def round(x: Number) -> Number:
    """Rounds to the nearest whole number, with ties to even, keeping the type."""


@_in_kernel
def fract(x: Number) -> Number:
    """x - floor(x)."""


@_in_kernel
def sign(x: Number) -> Number:
    """-1, 0 or 1, as `x` is negative, zero or positive."""


@_in_kernel
def isnan(x: Number) -> Number:
    """Whether `x` is NaN."""


@_in_kernel
def isinf(x: Number) -> Number:
    """Whether `x` is infinite."""


@_in_kernel
def sigmoid(x: Number) -> Number:
    """1 / (1 + exp(-x))."""


@_in_kernel
def relu(x: Number) -> Number:
    """`x` where it is positive, and 0 where it is negative."""


@_in_kernel
def popcount(x: Number) -> Number:
    """The number of bits that are set."""


@_in_kernel
def clz(x: Number) -> Number:
    """The number of zero bits above the highest one that is set."""


@_in_kernel
def ctz(x: Number) -> Number:
    """The number of zero bits below the lowest one that is set."""


@_in_kernel
def pow(x: Number, y: Number) -> Number:
    """`x` to the power `y`."""


@_in_kernel
def atan2(y: Number, x: Number) -> Number:
    """The angle of the point (x, y), from -pi to pi."""


@_in_kernel
def hypot(x: Number, y: Number) -> Number:
    """sqrt(x*x + y*y), without overflow on the way."""


@_in_kernel
def copysign(x: Number, y: Number) -> Number:
    """The magnitude of `x` with the sign of `y`."""


@_in_kernel
def fma(a: Number, b: Number, c: Number) -> Number:
    """a*b + c, rounded once."""


@_in_kernel
def minimum(a: Number, b: Number) -> Number:
    """The smaller value, or NaN if either is NaN."""


@_in_kernel
def maximum(a: Number, b: Number) -> Number:
    """The larger value, or NaN if either is NaN."""


@_in_kernel
def fmin(a: Number, b: Number) -> Number:
    """The smaller value, ignoring a NaN."""


@_in_kernel
def fmax(a: Number, b: Number) -> Number:
    """The larger value, ignoring a NaN."""


@_in_kernel
def clamp(x: Number, low: Number, high: Number) -> Number:
    """`x` held between `low` and `high`; NaN stays NaN."""


@_in_kernel
def mix(a: Number, b: Number, t: Number) -> Number:
    """a + (b - a) * t."""


@_in_kernel
def step(edge: Number, x: Number) -> Number:
    """1 where x >= edge, and 0 elsewhere."""


@_in_kernel
def smoothstep(low: Number, high: Number, x: Number) -> Number:
    """A smooth rise from 0 at `low` to 1 at `high`."""


@_in_kernel
def leaky_relu(x: Number, slope: Number = 0.01) -> Number:
    """`x` where it is positive, and `slope * x` elsewhere."""


@_in_kernel
def dot(a: Number, b: Number) -> Number:
    """The dot product of two vectors."""


@_in_kernel
def cross(a: T, b: T) -> T:
    """The cross product of two 3-vectors."""


@_in_kernel
def length(v: Number) -> Number:
    """A vector's Euclidean length."""


@_in_kernel
def distance(a: Number, b: Number) -> Number:
    """The length of a - b."""


@_in_kernel
def normalize(v: T) -> T:
    """The vector of length 1 in the direction of `v`."""


@_in_kernel
def reflect(incident: T, normal: T) -> T:
    """The direction of a ray after a mirror with this unit normal."""


@_in_kernel
def refract(incident: T, normal: T, eta: float) -> T:
    """A ray bent by the ratio of indices `eta`; zero under total reflection."""


@_in_kernel
def erfc(x: Number) -> Number:
    """1 - erf(x), accurate for large `x`."""


@_in_kernel
def cbrt(x: Number) -> Number:
    """The cube root."""


@_in_kernel
def fmod(x: Number, y: Number) -> Number:
    """The remainder of x / y, with the sign of `x`."""


@_in_kernel
def degrees(x: Number) -> Number:
    """An angle in radians, as degrees."""


@_in_kernel
def radians(x: Number) -> Number:
    """An angle in degrees, as radians."""


@_in_kernel
def determinant(m: Any) -> float:
    """A square matrix's determinant."""


@_in_kernel
def inverse(x: T) -> T:
    """The inverse of a square matrix or a quaternion."""


@_in_kernel
def conjugate(q: T) -> T:
    """A quaternion with its vector part negated."""


@_in_kernel
def rotate(q: Any, v: T) -> T:
    """A 3-vector turned by a unit quaternion."""


@_in_kernel
def bitcast(x: Any, type: Callable[..., T]) -> T:
    """The bits of `x` as another type of the same size."""


@_in_kernel
def pack_unorm4x8(v: Any) -> int:
    """Packs four values from 0 to 1 into a u32, the first in the low bits."""


@_in_kernel
def unpack_unorm4x8(packed: int) -> Any:
    """The four values from 0 to 1 that a u32 holds, as a vector of f32."""


@_in_kernel
def pack_snorm4x8(v: Any) -> int:
    """Packs four values from -1 to 1 into a u32, the first in the low bits."""


@_in_kernel
def unpack_snorm4x8(packed: int) -> Any:
    """The four values from -1 to 1 that a u32 holds, as a vector of f32."""


@_in_kernel
def pack_unorm2x16(v: Any) -> int:
    """Packs two values from 0 to 1 into a u32, the first in the low bits."""


@_in_kernel
def unpack_unorm2x16(packed: int) -> Any:
    """The two values from 0 to 1 that a u32 holds, as a vector of f32."""


@_in_kernel
def pack_snorm2x16(v: Any) -> int:
    """Packs two values from -1 to 1 into a u32, the first in the low bits."""


@_in_kernel
def unpack_snorm2x16(packed: int) -> Any:
    """The two values from -1 to 1 that a u32 holds, as a vector of f32."""


@_in_kernel
def pack_half2x16(v: Any) -> int:
    """Packs two values of half precision into a u32, the first in the low bits."""


@_in_kernel
def unpack_half2x16(packed: int) -> Any:
    """The two values of half precision that a u32 holds, as a vector of f32."""


@_in_kernel
def random(seed: int, index: int) -> float:
    """A uniform f32 in [0, 1) that depends only on `seed` and `index`."""
