"""Vertex and fragment functions: their decorators, and the functions that exist inside them."""

# mypy: disable-error-code="empty-body"

from collections.abc import Callable
from typing import Any, Unpack, overload

from ._builtins import Number, _in_kernel
from ._kernel import Kernel, kernel_of
from ._reflection import Options

# fmt: off
__all__ = [
    "vertex", "fragment", "vertex_id", "instance_id", "fragment_coord", "point_coord",
    "front_facing", "discard", "dfdx", "dfdy", "fwidth",
]
# fmt: on

_VERTEX, _FRAGMENT = 1, 2  # of motif_stage


@overload
def vertex(function: Callable[..., Any], /, **options: Unpack[Options]) -> Kernel: ...
@overload
def vertex(**options: Unpack[Options]) -> Callable[[Callable[..., Any]], Kernel]: ...
def vertex(function: Any = None, /, **options: Unpack[Options]) -> Any:
    """Makes a vertex function, for a `Pipeline`. The options are those of `motif.kernel`.

    It returns a position in clip space: a float4, or a struct with a float4 called `position`.
    The struct may have a `point_size`, and its other fields go to the fragment function.
    """
    if function is None:
        return lambda function: kernel_of(function, options, _VERTEX)
    return kernel_of(function, options, _VERTEX)


@overload
def fragment(function: Callable[..., Any], /, **options: Unpack[Options]) -> Kernel: ...
@overload
def fragment(**options: Unpack[Options]) -> Callable[[Callable[..., Any]], Kernel]: ...
def fragment(function: Any = None, /, **options: Unpack[Options]) -> Any:
    """Makes a fragment function, for a `Pipeline`. The options are those of `motif.kernel`.

    Its first parameter may be annotated with the struct that the vertex function returns. It
    returns a color, or a tuple or struct of them; a field called `depth` replaces the depth.
    """
    if function is None:
        return lambda function: kernel_of(function, options, _FRAGMENT)
    return kernel_of(function, options, _FRAGMENT)


@_in_kernel
def vertex_id() -> int:
    """This vertex's number, or in an indexed draw its index."""


@_in_kernel
def instance_id() -> int:
    """The number of the instance that this vertex belongs to."""


@_in_kernel
def fragment_coord() -> Any:
    """A float4: the pixel's centre from the top left, its depth, and 1 / w."""


@_in_kernel
def point_coord() -> Any:
    """A float2: the place within a point, from 0 at its top left to 1."""


@_in_kernel
def front_facing() -> bool:
    """Whether the triangle's vertices run counter-clockwise."""


@_in_kernel
def discard() -> None:
    """Ends this fragment, which leaves no color and no depth."""


@_in_kernel
def dfdx(x: Number) -> Number:
    """How much `x` grows from a pixel to the next on its right."""


@_in_kernel
def dfdy(x: Number) -> Number:
    """How much `x` grows from a pixel to the next below it."""


@_in_kernel
def fwidth(x: Number) -> Number:
    """abs(dfdx(x)) + abs(dfdy(x))."""
