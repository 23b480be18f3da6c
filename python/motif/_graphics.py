"""Drawing: a Pipeline is how, a Canvas is where, and a Window shows the result."""

from __future__ import annotations

import contextlib
import operator
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self, get_args

import numpy as np

from . import _native
from ._array import Array, array
from ._device import Device
from ._image import Image
from ._kernel import Kernel
from ._reflection import Compiled
from ._source import as_written
from ._types import number_of

# Each is in the order of its C enumeration.
Primitive = Literal["triangles", "triangle_strip", "lines", "line_strip", "points"]
Cull = Literal[None, "back", "front"]
DepthTest = Literal[None, "<", "==", "<=", ">", "!=", ">=", "always"]
Blend = Literal[None, "alpha", "premultiplied", "add", "multiply", "min", "max"]

Color = float | Sequence[float]
Rectangle = tuple[int, int, int, int]
_MAX_COLORS = 4
_CLEAR, _LOAD = 1, 2  # of motif_start


class GraphicsHandle(_native.Handle):
    """A motif_pipeline, motif_canvas, motif_pass or motif_window."""


class Pipeline:
    """A vertex function and a fragment function, with the rasteriser's settings.

    `depth_test` compares a fragment's depth with the stored one; with None, depth is neither
    tested nor written. A pipeline serves any canvas.
    """

    __module__ = "motif"

    def __init__(
        self,
        vertex: Kernel,
        fragment: Kernel,
        primitive: Primitive = "triangles",
        *,
        cull: Cull = None,
        depth_test: DepthTest = None,
        depth_write: bool = True,
        blend: Blend = None,
    ) -> None:
        if not isinstance(vertex, Kernel) or not isinstance(fragment, Kernel):
            raise TypeError("a pipeline takes a @motif.vertex and a @motif.fragment function")
        self.vertex, self.fragment = vertex, fragment
        self._state = (
            number_of(primitive, get_args(Primitive), "primitive"),
            number_of(cull, get_args(Cull), "cull"),
            number_of(depth_test, get_args(DepthTest), "depth_test"),
            not depth_write,
            number_of(blend, get_args(Blend), "blend"),
        )
        self._built: tuple[Any, ...] = (None, None, None)
        self._current()

    def _current(self) -> tuple[GraphicsHandle, Compiled, Compiled]:
        """Builds it again if a name that a stage captured has a new meaning."""
        built, vertex, fragment = self._built, self.vertex._current(), self.fragment._current()
        if built[1] is not vertex or built[2] is not fragment:
            handle = _native.pipeline_create(vertex.handle, fragment.handle, *self._state)
            built = self._built = handle, vertex, fragment
        return built

    def __repr__(self) -> str:
        return f"<motif.Pipeline of {self.vertex.name} and {self.fragment.name}>"


def _share_out(
    stages: Sequence[Compiled], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> list[tuple[Any, ...]]:
    """Gives each stage the arguments that it has a parameter for."""
    own = [[each.name for each in stage.parameters] for stage in stages]
    names = list(dict.fromkeys(own[0] + own[1]))
    title = f"a draw with {stages[0].name}() and {stages[1].name}()"
    if len(args) > len(names):
        raise TypeError(f"{title} takes {len(names)} arguments, but {len(args)} were given")
    given = dict(zip(names, args, strict=False))
    kwargs = {name if name in names else as_written(name, names): kwargs[name] for name in kwargs}
    for name in kwargs:
        if name in given or name not in names:
            problem = "got two values for" if name in given else "has no parameter"
            raise TypeError(f"{title} {problem} {name!r}")
    given |= kwargs
    shares = []
    for stage, wanted in zip(stages, own, strict=True):
        # By position as far as can be, so that a parameter may be called `grid`.
        known = next((i for i, name in enumerate(wanted) if name not in given), len(wanted))
        later = {name: given[name] for name in wanted[known:] if name in given}
        shares.append((stage, tuple(given[name] for name in wanted[:known]), later))
    return shares


def _count(name: str, value: Any) -> int:
    if not 0 <= operator.index(value) < 2**31:
        raise ValueError(f"{name} must be from 0 to {2**31 - 1}, not {value}")
    return operator.index(value)


class Pass:
    """Draws on one canvas, from `Canvas.render`. They are queued together when its block ends."""

    __module__ = "motif"

    def __init__(self, handle: GraphicsHandle, canvas: Canvas) -> None:
        self._handle: GraphicsHandle | None = handle
        self._canvas = canvas

    def draw(
        self,
        pipeline: Pipeline,
        /,
        *args: Any,
        count: int | Array | None = None,
        first: int = 0,
        instances: int = 1,
        indices: Any = None,
        viewport: Rectangle | None = None,
        scissor: Rectangle | None = None,
        **kwargs: Any,
    ) -> None:
        """Draws `count` vertices from `first`, or that many of the u16 or u32 `indices`.

        The other arguments are the vertex function's and then the fragment function's; one that
        both have is given once. For an indirect draw, `count` is an Array that holds the count,
        and then optionally the instances. A rectangle is (x, y, width, height), in pixels.
        """
        if self._handle is None:
            raise ValueError("the pass has ended; draw within its `with` block")
        if not isinstance(pipeline, Pipeline):
            raise TypeError(f"a draw's first argument is a motif.Pipeline, not {pipeline!r}")
        if indices is not None and not isinstance(indices, Array):
            indices = array(indices, device=self._canvas.device)
        if count is None and indices is None:
            raise TypeError("a draw needs count= or indices=")
        indirect, count = (count, 0) if isinstance(count, Array) else (None, count)
        if count is None:
            count = max(indices.size - first, 0)
        numbers = _count("first", first), _count("count", count), _count("instances", instances)
        rectangles = [tuple(each or (0, 0, 0, 0)) for each in (viewport, scissor)]
        if not instances or any(each and not any(each) for each in (viewport, scissor)):
            rectangles[1] = (1, 1, 0, 0)  # to C, zeros mean the default
        handle, *stages = pipeline._current()
        shares = _share_out(stages, args, kwargs)
        with self._canvas._lock:
            _native.pass_draw(
                self._handle, handle, *shares, numbers, indices, indirect, *rectangles
            )


def _action(clear: Color | None, store: bool) -> tuple[Any, ...]:
    if clear is None:
        return _LOAD, (0, 0, 0, 0), not store
    channels = np.full(4, clear) if np.ndim(clear) == 0 else np.asarray(clear)
    if channels.ndim != 1 or not 1 <= len(channels) <= 4:
        raise ValueError(f"a color is a number, or up to four of them, not {clear!r}")
    return _CLEAR, (*channels, *(0, 0, 0, 1)[len(channels) :]), not store


class Canvas:
    """Up to four images of one size to draw into, on a device that can draw.

    With `depth=True` it keeps depth of its own; an image of "depth32f" or "depth16" receives it
    instead. With several `samples` to a pixel, the images receive their average.
    """

    __module__ = "motif"

    def __init__(self, *images: Image, depth: bool | Image = False, samples: int = 1) -> None:
        if len(images) > _MAX_COLORS:
            raise ValueError(f"a canvas has at most {_MAX_COLORS} images, not {len(images)}")
        if any(image is None for image in images):
            raise TypeError("a canvas is made of motif.Images, not None")
        if _count("samples", samples) == 0:
            raise ValueError("a canvas needs at least 1 sample")
        self._lock = threading.Lock()  # the library lets one thread at a time use a canvas
        self.images, self.depth, self.samples = images, depth, samples
        colors = images + (None,) * (_MAX_COLORS - len(images))
        depth_image: Any = None if isinstance(depth, bool) else depth
        self._handle = _native.canvas_create(colors, depth is True, depth_image, samples)
        self.device: Device = (images[0] if images else depth_image).array.device

    def _each(self, name: str, value: Any, several: bool) -> list[Any]:
        values = list(value) if several else [value] * len(self.images)
        if len(values) != len(self.images):
            raise ValueError(f"{name} has {len(values)} entries, for {len(self.images)} images")
        return values

    @contextlib.contextmanager
    def render(
        self,
        clear: Color | Sequence[Color | None] | None = 0,
        *,
        store: bool | Sequence[bool] = True,
        clear_depth: float | None = 1.0,
        store_depth: bool = True,
    ) -> Iterator[Pass]:
        """A pass, for a `with` block. If the block raises, nothing is drawn.

        The images are first cleared to the color `clear`; with None, they start from what they
        hold. An image that is not stored stays as it was. Both may be given for each image.
        """
        several = isinstance(clear, Sequence) and any(c is None or np.ndim(c) for c in clear)
        clears = self._each("clear", clear, several)
        stores = self._each("store", store, isinstance(store, Sequence))
        colors = [*map(_action, clears, stores), *[_action(None, False)] * _MAX_COLORS]
        depth = _action(clear_depth, store_depth)
        with self._lock:
            handle = _native.pass_begin(self._handle, colors[:_MAX_COLORS], depth)
        drawing = Pass(handle, self)
        try:
            yield drawing
        finally:
            drawing._handle = None
        with self._lock:
            _native.pass_end(handle)


class Window:
    """Shows images in a window that the application owns, whatever its size becomes.

    `create_surface` is given the address of a VkInstance and returns a VkSurfaceKHR, as integers;
    on Metal, an MTLDevice and a CAMetalLayer. Close this before destroying the application's own.
    """

    __module__ = "motif"

    def __init__(
        self, create_surface: Callable[[int], int], device: Device | str | None = None
    ) -> None:
        self._lock = threading.Lock()
        surface = create_surface(_native.window_instance(device))
        self._handle: GraphicsHandle | None = _native.window_create(device, surface)

    def present(self, image: Image) -> None:
        """Shows the image, stretched to the window. It waits if the display is frames behind."""
        if self._handle is None:
            raise ValueError("the window is closed")
        with self._lock:
            _native.window_present(self._handle, image)

    def close(self) -> None:
        """Destroys the surface."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
