"""What the compiler says of a kernel: its name, options and parameters."""

from __future__ import annotations

import operator
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from . import _native, _vectors
from ._capture import Capture
from ._types import noted, number_of, scalar_dtype, type_name

_KINDS = ("value", "buffer", "local", "constant", "generic")
_MATH = ("default", "exact", "fast")


class Options(TypedDict, total=False):
    """How a kernel is compiled."""

    local_size: int | tuple[int, ...] | None
    math: Literal["default", "exact", "fast"]
    optimize: bool
    checks: bool


DEFAULT_OPTIONS = Options(local_size=None, math="default", optimize=True, checks=True)


def encode_options(given: Options) -> tuple[Any, ...]:
    """Checks options, and gives them as the extension takes them."""
    if unknown := set(given) - set(DEFAULT_OPTIONS):
        raise TypeError(f"{min(unknown)!r} is not an option; they are {', '.join(DEFAULT_OPTIONS)}")
    options = DEFAULT_OPTIONS | given
    for name, value in ("optimize", options["optimize"]), ("checks", options["checks"]):
        number_of(value, (False, True), name)  # or None would remove the bounds checks
    math = number_of(options["math"], _MATH, "math")
    local_size = encode_local_size(options["local_size"])
    return local_size, math, options["optimize"], options["checks"]


def encode_local_size(given: Any) -> tuple[int, ...]:
    if given is None:
        return 0, 0, 0
    sizes = [operator.index(size) for size in (given if np.iterable(given) else [given])]
    if not 1 <= len(sizes) <= 3 or not all(0 < size < 2**31 for size in sizes):
        raise ValueError(f"local_size must be one to three positive integers, not {given!r}")
    return (*sizes, 1, 1)[:3]


def _decode_options(local_size: tuple[int, ...], math: Any, optimize: int, checks: int) -> Options:
    sizes = tuple(max(size, 1) for size in local_size) if any(local_size) else None
    math = _MATH[math]
    return Options(local_size=sizes, math=math, optimize=bool(optimize), checks=bool(checks))


def _dtype(described: Any, count: int = 0) -> np.dtype[Any]:
    """The dtype of a motif_type, or of `count` of them.

    A padded vector, as float3 is in C, has its padding as a last element, and its true length in
    the metadata.
    """
    _, scalar, rows, columns, size, fields = described
    outer = (count,) if count else ()
    if fields:
        names, types, offsets, counts = zip(*fields, strict=True)
        formats = list(map(_dtype, types, counts))
        layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
        return np.dtype((np.dtype(layout), outer))
    base = scalar_dtype(scalar)
    padded = size // (max(rows, 1) * base.itemsize)
    shape = (rows, padded) if rows > 1 else (padded,) if columns > 1 else ()
    if shape and padded != columns:
        base = np.dtype(base, metadata={"columns": columns})
    return np.dtype((base, outer + shape))


def unpadded_shape(dtype: np.dtype[Any]) -> tuple[int, ...]:
    """The shape of a vector, matrix or array field, as a kernel sees it."""
    columns = noted(dtype.base, "columns")
    return (*dtype.shape[:-1], columns) if columns else dtype.shape


class Parameter(NamedTuple):
    """One of a kernel's parameters."""

    name: str
    kind: str  #: "value", "buffer", "local", "constant" or "generic".
    type: Any  #: Of the value or a buffer's elements: `f32`, `float3`, a struct's name, or None.
    dtype: np.dtype[Any] | None  #: The same as it lies in memory, for `np.zeros(n, dtype)`.
    rank: int  #: A buffer's axes; 0 for anything else.
    read: bool
    written: bool
    image: str | None = None  #: The kind of a buffer that is an image: "2d", "cube".

    def __str__(self) -> str:
        element = self.type if isinstance(self.type, str) else type_name(self.type)
        if self.image:
            return f"{self.name}: Image[{element}, {self.image!r}]"
        if self.kind == "buffer":
            return f"{self.name}: Buffer[{element}{f', {self.rank}' * (self.rank != 1)}]"
        if self.kind == "constant":
            return f"{self.name}: Const" + f"[{element}]" * (self.type is not None)
        return self.name if self.type is None else f"{self.name}: {element}"


def _parameter(
    name: str, kind: int, described: Any, rank: int, read: int, write: int, image: str
) -> Parameter:
    dtype = _dtype(described) if described else None
    element: Any = None
    if dtype is not None:
        plain = not dtype.shape and not dtype.names
        element = dtype.type if plain else vars(_vectors).get(described[0], described[0])
    return Parameter(
        name, _KINDS[kind], element, dtype, rank, bool(read), bool(write), image or None
    )


class KernelHandle(_native.Handle):
    """A motif_kernel."""


class Compiled(NamedTuple):
    """A kernel as it was compiled. The extension reads the first two items."""

    handle: KernelHandle
    watches: list[tuple[Any, ...]]
    capture: Capture
    name: str
    options: Options
    parameters: tuple[Parameter, ...]


def describe(handle: KernelHandle, capture: Capture) -> Compiled:
    """Asks the library about a kernel whose names came from `capture`."""
    name, options, described = _native.kernel_describe(handle)
    parameters = tuple(_parameter(*each) for each in described)
    return Compiled(handle, capture.watches, capture, name, _decode_options(*options), parameters)
