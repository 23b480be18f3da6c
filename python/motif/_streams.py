"""Order between Motif's queues and other libraries' CUDA streams. The host never waits."""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import _native
from ._device import Device
from ._queue import Queue, current_queue

LEGACY = 1  # the number that DLPack and the array interface give the default stream


@functools.lru_cache(32)
def adopt(device: int, stream: int) -> tuple[Any, Queue]:
    """Whatever keeps a stream alive, and a queue in it. A tuple drops its last item first."""
    if stream == LEGACY:
        return adopt(device, 0)
    cupy = sys.modules.get("cupy")  # which destroys its streams, unlike PyTorch and JAX
    owner = cupy and cupy.cuda.get_current_stream(device)
    return owner, _native.queue_adopt(f"cuda:{device}", stream)


def own_stream(device: Device) -> int:
    """The stream that the caller's work on `device` goes to."""
    return _native.queue_stream(current_queue(device)) or LEGACY


def hand_over(device: Device, stream: int) -> None:
    """Holds a stream's later work until the caller's work on `device` is complete."""
    adopt(device.index, stream)[1].wait(current_queue(device).record())


def take_over(device: Device, stream: int) -> None:
    """Holds the caller's later work on `device` until a stream's work is complete."""
    current_queue(device).wait(adopt(device.index, stream)[1].record())


class Loan:
    """Holds an Array for a consumer, whose work may still be queued when it lets go."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __del__(self) -> None:
        if not sys.is_finalizing():
            array = self.array
            adopt(array.device.index, LEGACY)[1].notify(lambda error: array)
