"""Operators on Arrays. Their results are computed when they are needed, a whole chain at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from . import _native
from ._types import is_float

# NumPy's names for the operations that the library spells in another way.
UFUNCS = {
    "power": "pow", "absolute": "abs", "fabs": "abs", "rint": "round", "arcsin": "asin",
    "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "arcsinh": "asinh", "arccosh": "acosh",
    "arctanh": "atanh", "rad2deg": "degrees", "deg2rad": "radians",
}  # fmt: skip
# For integers, these do not mean what the library's operations do.
FOR_FLOATS_ONLY = "fabs", "fmod"


def apply(op: str, *operands: Any) -> Any:
    """An Array; operands in the host's memory are first brought to the others' device."""
    result = _native.array_apply(op, *operands)
    if result is not NotImplemented:
        return result
    from ._operands import returned

    moved, to_host = _on_device(operands)
    result = _native.array_apply(op, *moved)
    if result is NotImplemented:
        raise TypeError(f"{op} takes arrays, and real numbers of up to 64 bits")
    return returned(result, to_host)


def _on_device(operands: tuple[Any, ...]) -> tuple[list[Any], bool]:
    from ._operands import on_one_device

    is_number = [isinstance(x, int | float | np.number | np.bool_) for x in operands]
    arrays = tuple(x for x, number in zip(operands, is_number, strict=True) if not number)
    moved, to_host = on_one_device(arrays, None)
    mixed = [x if number else moved.pop(0) for x, number in zip(operands, is_number, strict=True)]
    return mixed, to_host


def _is_operand(value: Any) -> bool:
    return isinstance(value, list | tuple) or hasattr(value, "__array__")


def _binary(op: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        operands = (other, self) if reflected else (self, other)
        result = _native.array_apply(op, *operands)
        return apply(op, *operands) if result is NotImplemented and _is_operand(other) else result

    return method


def _in_place(op: str) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        result = _native.array_apply_into(self, op, self, other)
        if result is NotImplemented and _is_operand(other):
            return _native.array_apply_into(self, op, *_on_device((self, other))[0])
        return result

    return method


def _forms(op: str) -> tuple[Callable[[Any, Any], Any], ...]:
    return _binary(op), _binary(op, reflected=True), _in_place(op)


def _on_host(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Operators) else value


def _is_real(value: Any) -> bool:
    is_array = isinstance(value, Operators)
    return is_float(value.dtype) if is_array else isinstance(value, float)


class Operators:
    """The arithmetic of `Array`."""

    __add__, __radd__, __iadd__ = _forms("add")
    __sub__, __rsub__, __isub__ = _forms("subtract")
    __mul__, __rmul__, __imul__ = _forms("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _forms("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _forms("floor_divide")
    __mod__, __rmod__, __imod__ = _forms("remainder")
    __and__, __rand__, __iand__ = _forms("bitwise_and")
    __or__, __ror__, __ior__ = _forms("bitwise_or")
    __xor__, __rxor__, __ixor__ = _forms("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _forms("left_shift")
    __rshift__, __rrshift__, __irshift__ = _forms("right_shift")
    _power, __rpow__, __ipow__ = _forms("pow")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")
    __hash__ = object.__hash__

    def __pow__(self, exponent: Any) -> Any:
        if type(exponent) is int and exponent == 2:
            return apply("multiply", self, self)
        return self._power(exponent)

    def __neg__(self) -> Self:
        return _native.array_apply("negative", self)

    def __pos__(self: Any) -> Any:
        return self.copy()

    def __abs__(self) -> Self:
        return _native.array_apply("abs", self)

    def __invert__(self) -> Self:
        return _native.array_apply("invert", self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        """NumPy's functions stay on the device where Motif has them, and otherwise take a copy."""
        name = ufunc.__name__
        if method == "__call__" and not options and vars(np).get(name) is ufunc:
            agrees = name not in FOR_FLOATS_ONLY or any(map(_is_real, operands))
            if agrees and _native.array_op_operands(op := UFUNCS.get(name, name)):
                return apply(op, *operands)
            if ufunc is np.matmul:
                from ._matmul import matmul

                return matmul(*operands)
        written = operands[:1] if method == "at" else options.get("out", ())
        if any(isinstance(each, Operators) for each in written):
            return NotImplemented  # only a copy would change
        options = {key: _on_host(value) for key, value in options.items()}
        return getattr(ufunc, method)(*map(_on_host, operands), **options)
