"""Queues, and the events and timers that mark places in their work."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self

from . import _native

if TYPE_CHECKING:
    from ._device import Device


# The `with` blocks that this thread or task is in, each as its subject and its queue. The extension
# makes the last queue the library's current one for the length of every call.
_blocks: ContextVar[tuple[tuple[object, Queue], ...]] = ContextVar("motif blocks", default=())
entered = _blocks.get


def enter(subject: object, queue: Queue) -> None:
    """Makes `queue` the current one."""
    _blocks.set((*entered(), (subject, queue)))


def leave(subject: object) -> None:
    """Ends the latest block of `subject`, which a suspended generator's may outlast."""
    blocks = entered()
    for place in reversed(range(len(blocks))):
        if blocks[place][0] is subject:
            _blocks.set(blocks[:place] + blocks[place + 1 :])
            return


def current_queue(device: Device) -> Queue:
    """Where the caller's work for `device` goes."""
    blocks = entered()
    return blocks[-1][1] if blocks and blocks[-1][1].device is device else device.default_queue


class Event(_native.Handle):
    """The end of the work that a queue had been given when `Queue.record` was called."""

    __module__ = "motif"

    @property
    def done(self) -> bool:
        """Whether that work is complete. It does not wait."""
        return _native.event_query(self)

    def synchronize(self) -> None:
        """Waits for that work."""
        _native.event_synchronize(self)


class Timer(_native.Handle):
    """Measures the work queued inside `with timer:`, by the device's own clock."""

    __module__ = "motif"
    _queue: Queue

    def __enter__(self) -> Self:
        _native.timer_start(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _native.timer_stop(self)

    @property
    def seconds(self) -> float:
        """The time that the work took. Reading it waits for that work."""
        return _native.timer_read(self)


class Queue(_native.Handle):
    """A sequence of work on one device. Launches and copies inside `with queue:` go to it.

    Work on one queue takes effect in order; work on different ones is ordered only by events.
    """

    __module__ = "motif"

    @property
    def device(self) -> Device:
        """The device that runs its work."""
        return _native.queue_device(self)

    def __enter__(self) -> Self:
        enter(self, self)
        return self

    def __exit__(self, *exception: object) -> None:
        leave(self)

    def flush(self) -> None:
        """Starts any work that is being held back for batching."""
        _native.queue_flush(self)

    def synchronize(self) -> None:
        """Waits for its work, and raises a kernel's fault if there was one."""
        _native.queue_synchronize(self)

    def record(self) -> Event:
        """An event for the end of the work queued so far."""
        return _native.event_record(self)

    def wait(self, event: Event) -> None:
        """Holds its later work until `event`, without holding the caller."""
        _native.queue_wait(self, event)

    def notify(self, callback: Callable[[BaseException | None], object]) -> None:
        """Calls `callback`, on any thread, once the work so far is over: with its error or None."""
        if not callable(callback):
            raise TypeError(f"notify takes a function of an error or None, not {callback!r}")
        _native.queue_notify(self, callback)

    def timer(self) -> Timer:
        """A timer for stretches of this queue's work."""
        timer: Timer = _native.timer_new(self)
        timer._queue = self
        return timer

    def __repr__(self) -> str:
        return f"<motif.Queue on {self.device.id}>"
