"""Specs: kernels that are declared, and not written."""

from __future__ import annotations

import operator
from typing import Any, Literal, NamedTuple, Self, get_args

from . import _native
from ._kernel import Kernel
from ._program import Program, _Member
from ._reflection import Compiled, Options, encode_local_size
from ._types import as_dtype, f32, number_of, scalar_name
from ._vectors import Aggregate, float4

Direction = Literal["in", "out", "inout"]
Edge = Literal["clamp", "wrap", "mirror", "zero"]

# In the order of the C enumerations.
TEMPLATES = ("elementwise", "reduction", "scan", "stencil", "convolve2d", "sort", "geometry_emit")
DIRECTIONS, EDGES = get_args(Direction), get_args(Edge)


def _type_text(kind: Any, tagged: bool = True) -> str:
    """A type as the library takes it. One that is not `tagged` is a field's, in C's own words."""
    if isinstance(kind, type) and issubclass(kind, Aggregate):
        return kind.__name__
    if origin := getattr(kind, "__motif_struct__", None):
        fields = " ".join(f"{_type_text(of, False)} {name};" for name, of in origin.fields.items())
        return f"struct {kind.__name__ * tagged} {{ {fields} }}"
    if isinstance(kind, str):
        return kind
    name = kind is not None and scalar_name(as_dtype(kind))
    if not name:
        raise TypeError(f"a spec's type is a scalar, a vector, a matrix or a struct, not {kind!r}")
    if tagged:
        return name
    floats = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "bool": "bool"}
    return floats.get(name) or f"{as_dtype(kind).name}_t"


class _Declared(NamedTuple):
    """A motif_spec, and the origin of its kernel."""

    kind: int
    bindings: tuple[tuple[str, int, str, int, bool], ...] = ()
    constants: tuple[tuple[str, str], ...] = ()
    op: str | None = None
    body: str | None = None
    edge: int = 0
    workgroup: tuple[int, ...] = (0, 0, 0)
    start_set: int = 0
    start_binding: int = 0
    given_name: str | None = None

    @property
    def name(self) -> str:
        return self.given_name or self.op or TEMPLATES[self.kind]

    def build(self, options: Options) -> Compiled:
        program: Program = _native.spec_build(*self)
        return _Member(program, self.name).build(options)


class Spec:
    """Declares a kernel by its template, its bindings and constants, and an op or a body.

    Each method changes the spec and returns it. The kernel's parameters are the bindings and then
    the constants, each in the order of their declaration.

        gain = Spec("elementwise").buffer("signal", "inout").constant("by").op("scale").build()
        gain(signal, 2.0)
    """

    __module__ = "motif"

    def __init__(self, template: str) -> None:
        self._declared = _Declared(number_of(template, TEMPLATES, "a spec's template"))

    def _with(self, **changes: Any) -> Self:
        self._declared = self._declared._replace(**changes)
        return self

    def _bind(self, name: str, direction: str, kind: Any, rank: int, image: bool) -> Self:
        way = number_of(direction, DIRECTIONS, f"the direction of {name!r}")
        binding = (name, way, _type_text(kind), operator.index(rank), image)
        return self._with(bindings=(*self._declared.bindings, binding))

    def buffer(self, name: str, direction: Direction, type: Any = f32, rank: int = 1) -> Self:
        """Adds a buffer. A body indexes one with two axes as `name[y][x]`."""
        return self._bind(name, direction, type, rank, False)

    def texture(self, name: str, type: Any = float4) -> Self:
        """Adds a 2D image that is only read. For an integer format the type is int4 or uint4."""
        return self._bind(name, "in", type, 2, True)

    def image(self, name: str, direction: Direction = "out", type: Any = float4) -> Self:
        """Adds a 2D image."""
        return self._bind(name, direction, type, 2, True)

    def constant(self, name: str, type: Any = f32) -> Self:
        """Adds a value that each launch gives."""
        return self._with(constants=(*self._declared.constants, (name, _type_text(type))))

    def op(self, name: str) -> Self:
        """Chooses one of the template's ops."""
        return self._with(op=name)

    def body(self, text: str) -> Self:
        """Gives statements in C, which see the bindings, the constants, and `i` or `coord`."""
        return self._with(body=text)

    def edge(self, edge: Edge) -> Self:
        """Says what a stencil or a convolution finds beyond its input. By default it clamps."""
        return self._with(edge=number_of(edge, EDGES, "edge"))

    def workgroup(self, x: int, y: int = 1, z: int = 1) -> Self:
        """Sets the local size. A spec that runs as a sequence chooses its own."""
        return self._with(workgroup=encode_local_size((x, y, z)))

    def start_set(self, number: int) -> Self:
        """Sets the descriptor set of the emitted GLSL and SPIR-V."""
        return self._with(start_set=number)

    def start_binding(self, number: int) -> Self:
        """Sets the number of their first binding."""
        return self._with(start_binding=number)

    def build(self, name: str | None = None) -> Kernel:
        """The kernel, which needs no grid. A spec that makes no sense raises `ValueError`, and a
        bad body `CompileError`."""
        kernel = Kernel(self._declared._replace(given_name=name), {})
        kernel._current()
        return kernel
