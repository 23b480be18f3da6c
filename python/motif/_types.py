"""The types of parameters and variables: scalars, buffers, constants and structs."""

from __future__ import annotations

import builtins
import functools
import sys
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar, cast, dataclass_transform

import numpy as np

from . import _native

T = TypeVar("T")
MYPY = False  # mypy alone takes this as true

if TYPE_CHECKING:  # a kernel mixes its scalars as freely as Python mixes numbers
    i8: TypeAlias = int
    u8: TypeAlias = int
    i16: TypeAlias = int
    u16: TypeAlias = int
    i32: TypeAlias = int
    u32: TypeAlias = int
    i64: TypeAlias = int
    u64: TypeAlias = int
    f16: TypeAlias = float
    bf16: TypeAlias = float
    f32: TypeAlias = float
    f64: TypeAlias = float
    bool: TypeAlias = builtins.bool
else:
    i8, i16, i32, i64 = np.int8, np.int16, np.int32, np.int64
    u8, u16, u32, u64 = np.uint8, np.uint16, np.uint32, np.uint64
    f16, f32, f64, bool = np.float16, np.float32, np.float64, np.bool_

    class Bfloat(type):
        """Finds NumPy's type for bf16 only when an array needs it."""

        @property
        def dtype(cls) -> np.dtype[Any]:
            try:
                import ml_dtypes
            except ImportError:
                raise TypeError("NumPy needs a package for bf16: pip install ml_dtypes") from None
            return np.dtype(ml_dtypes.bfloat16)

    class bf16(metaclass=Bfloat):
        """A float of 16 bits with the range of f32. On the host it is `ml_dtypes.bfloat16`."""

        __module__ = "motif"

        def __new__(cls, value: Any = 0) -> Any:
            return cls.dtype.type(value)


def scalar_name(dtype: np.dtype[Any]) -> str | None:
    """Motif's name for a NumPy scalar type, or None if it has no such type."""
    return SCALARS[_native.scalar_of(dtype)] or None


def is_float(dtype: np.dtype[Any]) -> builtins.bool:
    """Whether it is a floating type, which to NumPy itself bf16 is not."""
    return dtype.kind == "f" or scalar_name(dtype) == "bf16"


# In the order of motif_scalar, whose first value stands for records.
SCALARS = (
    "", "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "bf16",
)  # fmt: skip


def scalar_code(dtype: np.dtype[Any]) -> int:
    """The motif_scalar for items of this type."""
    code: int = _native.scalar_of(dtype)
    if code or (dtype.names and not dtype.hasobject):
        return code
    raise TypeError(f"Motif has no type for {dtype}")


@functools.cache
def scalar_dtype(code: int) -> np.dtype[Any]:
    """The type of a motif_scalar."""
    return as_dtype(globals()[SCALARS[code]])


def number_of(word: object, words: tuple[object, ...], what: str) -> int:
    """The place of a word among those that may be chosen."""
    if word not in words:
        raise ValueError(f"{what} must be one of {', '.join(map(str, words))}, not {word!r}")
    return words.index(word)


def noted(dtype: np.dtype[Any], key: str, default: Any = None) -> Any:
    """What Motif has put in a dtype's metadata."""
    return dtype.metadata.get(key, default) if dtype.metadata else default


def as_dtype(kind: Any) -> np.dtype[Any]:
    """The dtype of a Motif or NumPy type. As in a kernel, `int` and `float` are 32 bits wide."""
    if isinstance(kind, str) and kind in ("i8", "u8"):
        raise TypeError(
            f"{kind!r} has 8 bits in Motif and 64 in NumPy: pass motif.{kind} or motif.{kind[0]}64"
        )
    if isinstance(kind, str) and kind in SCALARS[1:]:
        kind = globals()[kind]
    if kind is bf16:  # NumPy would hide the reason why it has no type
        return cast(Any, kind).dtype
    return np.dtype(np.int32 if kind is int else np.float32 if kind is float else kind)


def type_name(kind: Any) -> str:
    """How a type is written in an annotation."""
    if isinstance(kind, type) and issubclass(kind, np.generic):
        return scalar_name(np.dtype(kind)) or kind.__name__
    return kind.__name__ if isinstance(kind, type) else repr(kind)


class Subscripted:
    """An annotation with arguments, such as `Buffer[f32, 2]`. The compiler gives it meaning."""

    def __init__(self, name: str, arguments: Any) -> None:
        self.name = name
        self.arguments: tuple[Any, ...] = arguments if type(arguments) is tuple else (arguments,)

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, Subscripted) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.name, self.arguments))

    def __repr__(self) -> str:
        return f"{self.name}[{', '.join(map(type_name, self.arguments))}]"


class Annotation:
    """A name that only annotates parameters."""

    def __class_getitem__(cls, arguments: Any) -> Any:
        return Subscripted(cls.__name__, arguments)

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(
            f"{cls.__name__} only annotates a kernel's parameters: "
            "pass a NumPy array, or make an Array with motif.array"
        )


if MYPY:  # mypy allows no number among the arguments of a class
    Buffer: Any
else:

    class Buffer(Annotation):
        """A parameter that is an array in the device's memory.

        `Buffer` is flat f32, and takes a contiguous array of any shape. `Buffer[i32]` names the
        element's type. `Buffer[f32, 2]` has two axes and is indexed `a[y, x]`.
        """

        __module__ = "motif"
        shape: tuple[int, ...]

        if TYPE_CHECKING:

            def __len__(self) -> int: ...
            def __getitem__(self, index: int | tuple[int, ...]) -> Any: ...
            def __setitem__(self, index: int | tuple[int, ...], value: Any) -> None: ...


if TYPE_CHECKING:
    Const: TypeAlias = Annotated[T, "known at compile time"]
else:

    class Const(Annotation):
        """A parameter whose value is compiled into the kernel, as in `radius: Const[int]`."""

        __module__ = "motif"


class StructOrigin:
    """Where a struct was defined, and its fields' types and its methods as they were then."""

    def __init__(self, cls: type, frame: Any) -> None:
        import inspect

        self.code = frame.f_code
        self.line: int = frame.f_lineno
        self.globals: dict[str, Any] = frame.f_globals
        around = dict(frame.f_locals)
        self.fields = inspect.get_annotations(
            cls, globals=frame.f_globals, locals=around, eval_str=True
        )
        # A property has its function in `fget`, and a static or class method in `__func__`.
        members = (getattr(m, "fget", getattr(m, "__func__", m)) for m in vars(cls).values())
        self.methods = [member for member in members if inspect.isfunction(member)]
        bodies = [c for c in self.code.co_consts if getattr(c, "co_name", "") == cls.__name__]
        # The variables of an enclosing function that the class statement uses.
        self.enclosed = {n: around[n] for body in bodies for n in body.co_freevars if n in around}


def is_struct(kind: type) -> builtins.bool:
    """Whether it is a @motif.struct class."""
    return hasattr(kind, "__motif_struct__")


def _field_dtype(cls: type, name: str, kind: Any) -> np.dtype[Any]:
    if kind in (int, float, builtins.bool) or isinstance(getattr(kind, "dtype", None), np.dtype):
        return as_dtype(kind)
    if isinstance(kind, type) and issubclass(kind, np.generic) and scalar_name(np.dtype(kind)):
        return np.dtype(kind)
    raise TypeError(
        f"field {name!r} of {cls.__name__} is {type_name(kind)}, "
        "but a struct holds only scalars, vectors, matrices and other structs"
    )


@dataclass_transform()
def struct(cls: type[T]) -> type[T]:
    """Makes a class with annotated fields a type for kernels, laid out as C would lay it out.

    On the host it is a frozen dataclass, and a NumPy dtype: `np.zeros(n, Particle)`.
    """
    import dataclasses

    origin = StructOrigin(cls, sys._getframe(1))
    if not origin.fields:
        raise TypeError(f"struct {cls.__name__} has no annotated field")
    fields = [(name, _field_dtype(cls, name, kind)) for name, kind in origin.fields.items()]
    made: Any = dataclasses.dataclass(frozen=True)(cls)
    made.__motif_struct__ = origin
    # The metadata lets an array of structs name its type to a generic kernel.
    made.dtype = np.dtype(fields, align=True, metadata={"struct": made})
    return cls
