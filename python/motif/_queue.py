"""Queues, and the events and timers that mark places in their work."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from . import _native

if TYPE_CHECKING:
    from ._device import Device


class _Entered(threading.local):
    """The queues of the `with` blocks that this thread is in."""

    def __init__(self) -> None:
        self.queues: list[Queue] = []


_entered = _Entered()


def enter(queue: Queue) -> None:
    """Makes `queue` the thread's current one."""
    _entered.queues.append(queue)
    _native.queue_use(queue)


def leave() -> None:
    """Goes back to the queue that was current before."""
    queues = _entered.queues
    _native.queue_use(queues[-2] if len(queues) > 1 else None)
    queues.pop()


def current_queue(device: Device) -> Queue:
    """Where this thread's work for `device` goes."""
    queues = _entered.queues
    return queues[-1] if queues and queues[-1].device is device else device.default_queue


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
        enter(self)
        return self

    def __exit__(self, *exception: object) -> None:
        leave()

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
