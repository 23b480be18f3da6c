"""Tells the compiler what the names in a kernel are bound to, and notes where each was found.

The compiler asks a scope for one name at a time (motif_resolver in motif/source.h). A number, a
type or a library function is answered with an expression that spells it; a function or a struct
with its text and a scope of its own. Every place that was read becomes a watch, which a launch
compares with what is there now.
"""

from __future__ import annotations

import builtins
import enum
import itertools
import os
import sys
import weakref
from collections.abc import Hashable
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Annotated, Any, NamedTuple, get_origin

import numpy as np

from . import _native, _source
from ._constants import Refused, constant_key, library_name, literal
from ._image import Image
from ._types import Annotation, StructOrigin, Subscripted, noted, type_name

MISSING, EXPRESSION, DEFINITION, SCOPE, REFUSED = range(5)
UNBOUND = object()
CHANGEABLE = (list, dict, set, bytearray, np.ndarray, memoryview)


class Name(NamedTuple):
    """A motif_name."""

    kind: int
    text: str = ""
    file: str = ""
    line: int = 0
    scope: Scope | None = None

    def encoded(self) -> tuple[int, bytes, bytes, int, int]:
        """As the extension takes it."""
        text, file = self.text.encode(errors="replace"), os.fsencode(self.file)
        return self.kind, text, file, self.line, self.scope.serial if self.scope else 0


def read(holder: Any, name: str) -> Any:
    """A dictionary's item or another object's attribute, as the launch path reads it."""
    if type(holder) is dict:
        return holder.get(name, UNBOUND)
    try:
        return getattr(holder, name, UNBOUND)
    except ValueError:  # an empty cell
        return UNBOUND


class Capture:
    """All that one compilation has learned from the running program."""

    def __init__(self) -> None:
        self.watches: list[tuple[Any, ...]] = []  # the extension reads this list
        self._first_reads: dict[tuple[int, str], tuple[Any]] = {}
        self._names: dict[Any, tuple[Any, Name]] = {}
        self._functions: dict[Hashable, FunctionType] = {}

    def watch(self, holder: Any, name: str) -> Any:
        """Reads a name once: later answers agree with the first, whatever has happened since."""
        latest = (read(holder, name),)
        first = self._first_reads.setdefault((id(holder), name), latest)
        if first is latest:
            self.watches.append(_watch(holder, sys.intern(name), first[0]))
        return first[0]

    def default_of(self, function: FunctionType, name: str) -> Any:
        """A parameter's default, if it has one. Only then is there more for a launch to watch."""
        if name not in defaults_of(function):
            return UNBOUND
        if name in (function.__kwdefaults__ or ()):
            return self.watch(self.watch(function, "__kwdefaults__"), name)
        return _by_position(function, self.watch(function, "__defaults__")).get(name, UNBOUND)

    def still_holds(self) -> bool:
        """Whether each name that was bound anew means what it did, as `N = 1000` run twice does."""
        for index, (holder, name, *bound) in enumerate(self.watches):
            old, new = bound[0] if bound else UNBOUND, read(holder, name)
            if new is not old:
                if constant_key(old) != constant_key(new):
                    return False
                self.watches[index] = _watch(holder, name, new)
        return True

    def name_of(self, value: Any) -> Name:
        """Describes a value. Those that mean the same get the same scope, which this keeps."""
        if value is UNBOUND:
            return Name(MISSING)
        value = _function_in(value) or value
        parts = PartsScope(self)
        try:
            text = parts.spell(value)
            if text and not parts.parts:
                return Name(EXPRESSION, text)
            key = (text, *map(_identity, parts.parts.values())) if text else _identity(value)
            if key not in self._names:
                name = Name(EXPRESSION, text, scope=parts) if text else self._describe(value)
                self._names.setdefault(key, (value, name))
        except (Refused, _source.NoSource) as reason:
            return Name(REFUSED, str(reason))
        return self._names[key][1]

    def first_like(self, argument: Any) -> Any:
        """The first argument that meant the same, so that a function made anew is compiled once.

        Its closure is watched at once, since it stands for the others only while that is unchanged.
        """
        if not isinstance(argument, FunctionType):
            return argument
        first = self._functions.setdefault(meaning_of(argument), argument)
        if first is argument:
            for cell in argument.__closure__ or ():
                self.watch(cell, "cell_contents")
        return first

    def _describe(self, value: Any) -> Name:
        if isinstance(value, FunctionType):
            self.watch(value, "__code__")  # IPython's autoreload replaces it
            return Name(DEFINITION, *_source.function_source(value), FunctionScope(self, value))
        if isinstance(value, type) and (origin := vars(value).get("__motif_struct__")):
            return Name(DEFINITION, *_struct_source(value, origin), StructScope(self, value))
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> Name:
        if isinstance(value, CHANGEABLE) or hasattr(type(value), "__dlpack__"):
            raise Refused(
                f"a captured {type(value).__name__} could change unseen: "
                "pass it as an argument, or make it a tuple"
            )
        if callable(value) and not isinstance(value, type):
            raise Refused(f"{value!r} is not a plain Python function, so it cannot be compiled")
        return Name(SCOPE, scope=ObjectScope(self, value))


def _watch(holder: Any, name: str, value: Any) -> tuple[Any, ...]:
    return (holder, name) if value is UNBOUND else (holder, name, value)


def _identity(value: Any) -> Any:
    """A lambda written in a tuple is a new object at each launch, but the same function."""
    if not isinstance(value, FunctionType) or value.__annotations__ or defaults_of(value):
        return id(value)
    return id(value.__code__), id(value.__globals__), *map(id, value.__closure__ or ())


def meaning_of(function: Any) -> Hashable:
    """Equal for the functions that one `def` or `lambda` makes out of equal constants."""
    if not isinstance(function, FunctionType):
        return constant_key(function)
    values = [read(cell, "cell_contents") for cell in function.__closure__ or ()]
    values += [*defaults_of(function).values(), *function.__annotations__.values()]
    return id(function.__code__), id(function.__globals__), *map(constant_key, values)


def _function_in(value: Any) -> FunctionType | None:
    """A plain function, or the one behind a kernel, which other kernels may call."""
    if isinstance(value, _native.Launcher):
        value = getattr(value, "__wrapped__", None)
    return value if isinstance(value, FunctionType) else None


def _struct_source(cls: type, origin: StructOrigin) -> _source.Source:
    try:
        return _source.class_source(cls.__name__, origin.code, origin.line)
    except _source.NoSource:  # the fields are all that a struct without methods needs
        fields = "".join(f"    {name}: {type_name(kind)}\n" for name, kind in origin.fields.items())
        return _source.Source(f"class {cls.__name__}:\n{fields}", origin.code.co_filename, 1)


class Scope:
    """Where the compiler looks names up. It knows a scope by its serial number."""

    living: weakref.WeakValueDictionary[int, Scope] = weakref.WeakValueDictionary()
    _serials = itertools.count(1)

    def __init__(self) -> None:
        self.serial = next(Scope._serials)
        self.answers: dict[str, Any] = {}  # kept for the sake of their strings
        Scope.living[self.serial] = self

    def resolve(self, name: str) -> Name:
        """What `name` is bound to here."""
        raise NotImplementedError


class LiveScope(Scope):
    """A part of the running program."""

    def __init__(self, capture: Capture) -> None:
        super().__init__()
        self.capture = capture

    def resolve(self, name: str) -> Name:
        try:
            return self.capture.name_of(self.look_up(_source.as_python_spells(name)))
        except Exception as error:
            return Name(REFUSED, f"reading {name!r} raised {type(error).__name__}: {error}")

    def look_up(self, name: str) -> Any:
        raise NotImplementedError

    def look_up_global(self, namespace: dict[str, Any], name: str) -> Any:
        value = self.capture.watch(namespace, name)
        return vars(builtins).get(name, UNBOUND) if value is UNBOUND else value


class PartsScope(LiveScope):
    """The functions and structs inside an expression, under names made up for them."""

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self.parts: dict[str, Any] = {}

    def look_up(self, name: str) -> Any:
        return self.parts.get(name, UNBOUND)

    def spell(self, value: Any) -> str | None:
        if (text := literal(value)) is not None:
            return text
        if isinstance(value, enum.Enum):
            return self._part(value.value)
        if type(value) is tuple:
            return f"({''.join(f'{self._part(each)}, ' for each in value)})"
        if isinstance(value, Subscripted):
            return f"motif.{value.name}[{', '.join(map(self._part, value.arguments))}]"
        if get_origin(value) is Annotated:
            return self._part(value.__origin__)
        if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
            return self._method(value.__func__, value.__self__)
        if isinstance(value, np.dtype):
            return self._part(noted(value, "struct", value.type))
        if origin := vars(type(value)).get("__motif_struct__"):
            fields = (self._part(getattr(value, name)) for name in origin.fields)
            return f"{self._part(type(value))}({', '.join(fields)})"
        if isinstance(value, type) and issubclass(value, Annotation | Image):
            return f"motif.{value.__name__}"
        return library_name(value)

    def _method(self, function: FunctionType, owner: Any) -> str:
        code, defaults = function.__code__, defaults_of(function)
        names = code.co_varnames[1 : code.co_argcount]
        keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        formals = [
            f"{n}={self._part(self.capture.default_of(function, n))}" if n in defaults else n
            for n in names + keywords
        ]
        formals[len(names) : len(names)] = ["*"] * bool(keywords)
        arguments = ", ".join([self._part(owner), *names, *(f"{n}={n}" for n in keywords)])
        return f"(lambda {', '.join(formals)}: {self._part(function)}({arguments}))"

    def _part(self, value: Any) -> str:
        if (text := self.spell(value)) is not None:
            return text
        value = _function_in(value) or value
        label = str(getattr(value, "__name__", ""))
        name = f"{label if label.isidentifier() else 'part'}_{len(self.parts)}"
        self.parts[name] = value
        return name


class FunctionScope(LiveScope):
    """A function's annotations ("x:"), defaults ("x="), closure and globals."""

    def __init__(self, capture: Capture, function: FunctionType) -> None:
        super().__init__(capture)
        self.function = function
        self.cells = _cells_of(function)

    def look_up(self, name: str) -> Any:
        if name.endswith(":"):
            return self._annotation(name[:-1])
        if name.endswith("="):
            return self.capture.default_of(self.function, name[:-1])
        if name in self.cells:
            return self.capture.watch(self.cells[name], "cell_contents")
        return self.look_up_global(self.function.__globals__, name)

    def _annotation(self, name: str) -> Any:
        known = getattr(self.function, "__motif_annotations__", self.function.__annotations__)
        annotation = known.get(name, UNBOUND)
        return UNBOUND if isinstance(annotation, str) else annotation  # the text says the same


def _cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _by_position(function: FunctionType, defaults: tuple[Any, ...] | None) -> dict[str, Any]:
    code = function.__code__
    return dict(
        zip(code.co_varnames[: code.co_argcount][::-1], (defaults or ())[::-1], strict=False)
    )


def defaults_of(function: FunctionType) -> dict[str, Any]:
    return _by_position(function, function.__defaults__) | (function.__kwdefaults__ or {})


def settle_annotations(function: FunctionType, frame_locals: dict[str, Any]) -> None:
    """Evaluates postponed annotations now, while the enclosing function's names still exist."""
    settled = dict(function.__annotations__)
    for name, annotation in settled.items():
        if isinstance(annotation, str):
            try:
                settled[name] = eval(annotation, function.__globals__, frame_locals)
            except Exception:
                continue  # the compiler reads it later, and reports it with its place
    function.__dict__["__motif_annotations__"] = settled


class StructScope(LiveScope):
    """A struct's fields' types and defaults, and the closures and globals of its methods."""

    def __init__(self, capture: Capture, cls: type) -> None:
        super().__init__(capture)
        self.cls = cls
        self.origin: StructOrigin = vars(cls)["__motif_struct__"]
        self.cells: dict[str, CellType] = {}
        for method in self.origin.methods:
            self.cells |= _cells_of(method)

    def look_up(self, name: str) -> Any:
        if name.endswith(":"):
            return self.origin.fields.get(name[:-1], UNBOUND)
        if name.endswith("="):
            is_field = name[:-1] in self.origin.fields
            return vars(self.cls).get(name[:-1], UNBOUND) if is_field else UNBOUND
        if name == self.cls.__name__:
            return self.cls
        if name in self.cells:
            return self.capture.watch(self.cells[name], "cell_contents")
        if name in self.origin.enclosed:  # in a method's defaults or annotations
            return self.origin.enclosed[name]
        return self.look_up_global(self.origin.globals, name)


class ObjectScope(LiveScope):
    """The attributes of a module, a class or a settings object."""

    def __init__(self, capture: Capture, holder: Any) -> None:
        super().__init__(capture)
        self.holder = holder

    def resolve(self, name: str) -> Name:
        if name != "*":
            return super().resolve(name)
        kind: Any = type(self.holder)
        if isinstance(self.holder, tuple):
            return self.capture.name_of(tuple(self.holder))
        if kind.__eq__ is object.__eq__:
            return Name(MISSING)
        return Name(
            REFUSED,
            f"a kernel can read the attributes of a captured {kind.__name__}, but not its value "
            "or its items; make it a number or a tuple",
        )

    def look_up(self, name: str) -> Any:
        plain = isinstance(self.holder, ModuleType) and name in vars(self.holder)
        return self.capture.watch(vars(self.holder) if plain else self.holder, name)
