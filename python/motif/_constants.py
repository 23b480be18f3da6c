"""The values that a kernel takes as they are: how the compiler spells them, and when two agree."""

import builtins
import math
from types import MethodType, ModuleType
from typing import Any

import numpy as np

from ._types import scalar_name
from ._vectors import Aggregate

LIBRARIES = ("motif", "math", "numpy", "numpy.linalg", "builtins")


class Refused(Exception):
    """A value that no kernel can use."""


def library_name(value: Any) -> str | None:
    """`math.sin` and the like, for what the compiler knows by name."""
    import motif

    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return None
    if isinstance(value, ModuleType):
        return name if name in LIBRARIES else None
    if (
        isinstance(value, type)
        and issubclass(value, np.generic)
        and (value in np.ScalarType or name == "bfloat16")
    ):
        if scalar := scalar_name(np.dtype(value)):
            return f"motif.{scalar}"
    for library in (builtins, motif, math, np, np.linalg):
        if vars(library).get(name) is value:
            return f"{library.__name__}.{name}"
    return None


def _float_literal(value: float) -> str:
    if math.isfinite(value):
        return float.__repr__(value)
    return ("-" if math.copysign(1, value) < 0 else "") + f"math.{abs(value)}"


def literal(value: Any) -> str | None:
    """Spells a number, a vector or a string exactly. NumPy's numbers keep their types."""
    if isinstance(value, np.number | np.bool_) or type(value).__name__ == "bfloat16":
        if not (scalar := scalar_name(value.dtype)):
            raise Refused(f"kernels have no type for {value.dtype}")
        return f"motif.{scalar}({literal(value.item())})"
    if isinstance(value, Aggregate):
        elements = np.ravel(value).tolist()
        return f"motif.{type(value).__name__}({', '.join(str(literal(x)) for x in elements)})"
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, int):
        if value.bit_length() > 1024:
            raise Refused("this integer is too large for any type")
        return int.__repr__(value)
    if isinstance(value, float):
        return _float_literal(value)
    return str.__repr__(value) if isinstance(value, str) else None


class _Itself:
    """A key for one object, which it keeps so that no other can take its address."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.value is self.value


def constant_key(value: Any) -> Any:
    """Equal for values that mean the same to a kernel."""
    if type(value) is MethodType:  # made anew each time that it is read
        return value
    if type(value) is tuple:
        return tuple(map(constant_key, value))
    try:
        return (type(value), text) if (text := literal(value)) else _Itself(value)
    except Refused:
        return _Itself(value)
