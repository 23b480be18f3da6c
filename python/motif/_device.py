"""Devices: finding them, and what they can do."""

from __future__ import annotations

import contextlib
import functools
import itertools
from typing import Any, NamedTuple, Self

from . import _native, _queue
from ._errors import DeviceError
from ._queue import Queue, Timer

_KINDS = ("cpu", "software", "integrated", "discrete")


class Limits(NamedTuple):
    """The most that a device offers."""

    memory_bytes: int
    max_buffer_bytes: int
    compute_units: int  # multiprocessors, or threads on a CPU
    subgroup_size: int
    max_group_items: int
    max_local_size: tuple[int, int, int]
    max_shared_bytes: int
    max_buffers: int


class MemoryUsage(NamedTuple):
    """What a device's arrays hold, including those that queued work still uses."""

    bytes: int
    peak_bytes: int
    allocations: int


class Device(_native.Handle):
    """A CPU or GPU, from `motif.device`. Inside `with device:` it is the default."""

    __module__ = "motif"
    id: str  #: What `motif.device` takes, such as "cuda:0".
    backend: str  #: "cpu", "cuda", "vulkan", "opencl", "metal" or "check".
    index: int  #: Its place among the back end's devices.
    name: str  #: The hardware's.
    driver: str
    kind: str  #: "cpu", "software" (a GPU driver on the CPU), "integrated" or "discrete".
    host: bool  #: Whether kernels use host memory in place.
    limits: Limits
    features: frozenset[str]  #: What it does natively, such as "f64" and "subgroups".

    def _describe(self) -> Self:
        """Called by the extension, before anyone else sees the object."""
        facts = _native.device_describe(self)
        self.id, self.backend, self.index, name, driver, kind, host, limits, features = facts
        self.name, self.driver = name.decode(errors="replace"), driver.decode(errors="replace")
        self.kind, self.host = _KINDS[kind], bool(host)
        self.limits, self.features = Limits(*limits), frozenset(features)
        return self

    @property
    def memory(self) -> MemoryUsage:
        """How much of its memory Motif is using."""
        return MemoryUsage(*_native.device_memory(self))

    @functools.cached_property
    def default_queue(self) -> Queue:
        """Where work goes outside any `with queue:`."""
        return _native.device_queue(self)

    def queue(self) -> Queue:
        """A new queue, whose work may overlap that of the others."""
        return _native.queue_create(self)

    def timer(self) -> Timer:
        """A timer for the current queue: `with device.timer() as t: ...`, then `t.seconds`."""
        return _queue.current_queue(self).timer()

    def synchronize(self) -> None:
        """Waits for all of its queues, and raises a kernel's fault if there was one."""
        _native.device_synchronize(self)

    def __enter__(self) -> Self:
        _queue.enter(self, _queue.current_queue(self))
        return self

    def __exit__(self, *exception: object) -> None:
        _queue.leave(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.id,)

    def __repr__(self) -> str:
        return f"<motif.Device {self.id}: {self.name}>"


DeviceLike = Device | str | None


def device(name: DeviceLike = None) -> Device:
    """The device of this name, or the default one. A named device never falls back to another.

    The names are "cpu", "cuda", "vulkan", "opencl", "metal" and "check", with an optional ":N".
    """
    return _native.device_get(name)


def devices() -> list[Device]:
    """Every device on this machine, with the preferred back ends first."""
    found: list[Device] = []
    for backend in itertools.takewhile(bool, map(_native.backend_name, itertools.count())):
        with contextlib.suppress(DeviceError):
            found += _native.backend_devices(backend)
    return found
