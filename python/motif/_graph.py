"""Graphs: work that is recorded once and replayed."""

from __future__ import annotations

import functools
from typing import Any, Self

from . import _native, _queue
from ._arguments import convert
from ._array import Array
from ._capture import Capture
from ._device import DeviceLike
from ._image import Image
from ._reflection import describe
from ._source import as_python_spells


class Graph(_native.Handle):
    """Launches and copies on Arrays, from `with motif.record(device) as graph:`.

    Nothing in the block runs until `run`, except that Arrays are created at once.
    """

    __module__ = "motif"

    def __enter__(self) -> Self:
        _queue.enter(self, _native.graph_queue(self))
        return self

    def __exit__(self, *exception: object) -> None:
        _queue.leave(self)

    def run(self, times: int = 1) -> None:
        """Queues the recorded work this many times, and returns without waiting."""
        if not 0 <= times < 2**32:
            raise ValueError(f"a graph cannot be run {times} times")
        _native.graph_run(self, times)

    def set(self, launch: int | None = None, /, **arguments: Any) -> None:
        """Replaces arguments by name: in the launch of this number, or in each that has the name.

        Runs that are already queued are not affected.
        """
        if launch is not None and not 0 <= launch < 2**31:
            raise IndexError(f"the graph has no launch {launch}")
        which = -1 if launch is None else launch
        for name, value in arguments.items():
            if type(value) in (int, float, bool) and name.isascii():
                _native.graph_set(self, which, name, value, None)
            else:
                capture = Capture()
                _native.graph_set(self, which, *self._convert(launch, name, value, capture))
                self._captures[launch, name] = capture

    @functools.cached_property
    def _captures(self) -> dict[tuple[int | None, str], Capture]:
        """Where the compiler finds the functions and types that `set` has been given."""
        return {}

    def _convert(self, launch: int | None, name: str, value: Any, capture: Capture) -> Any:
        """The parameter's name as its kernel has it, and the pair that `convert` gives."""
        handles = _native.graph_kernels(self)
        for handle in handles if launch is None else handles[launch : launch + 1]:
            compiled = describe(handle, capture)
            for index, parameter in enumerate(compiled.parameters):
                if name in (parameter.name, as_python_spells(parameter.name)):
                    return parameter.name, *convert(compiled, index, value)
        return name, value, None

    def replace(self, old: Array | Image, new: Array | Image) -> None:
        """Replaces an Array, and every view within it, by another of the same type and layout."""
        _native.graph_replace(self, old, new)

    def __repr__(self) -> str:
        launches, device = _native.graph_kernels(self), _native.graph_queue(self).device
        return f"<motif.Graph of {len(launches)} launches on {device.id}>"


def record(device: DeviceLike = None) -> Graph:
    """A graph that records a `with` block's launches and copies, to `run` them at less cost."""
    return _native.graph_create(device)
