"""What the extension calls, and the classes that it makes instances of."""

import sys
import warnings
from typing import Any

from ._arguments import convert, parameter_index
from ._array import Array
from ._capture import MISSING, Name, Scope
from ._device import Device
from ._errors import error
from ._graph import Graph
from ._graphics import GraphicsHandle
from ._image import Image
from ._profile import Profile
from ._program import Program
from ._queue import Event, Queue, Timer, entered
from ._reflection import KernelHandle
from ._streams import adopt

__all__ = [
    "Array", "Device", "Event", "Graph", "GraphicsHandle", "Image", "KernelHandle", "Profile",
    "Program", "Queue", "Timer", "adopt", "convert", "entered", "error", "output",
    "parameter_index", "resolve",
]  # fmt: skip

_MISSING = Name(MISSING).encoded()


def resolve(serial: int, name: str) -> Any:
    """A motif_resolver."""
    scope = Scope.living.get(serial)
    if scope is None:
        return _MISSING
    if name not in scope.answers:
        scope.answers.setdefault(name, scope.resolve(name).encoded())
    return scope.answers[name]


def output(is_warning: bool, encoded: bytes) -> None:
    """A motif_output."""
    text = encoded.decode(errors="replace")
    if is_warning:
        warnings.warn(text.strip(), RuntimeWarning, stacklevel=2)
    elif sys.stdout is not None:
        sys.stdout.write(text)
