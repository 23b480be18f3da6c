"""Motif compiles kernels written in Python or C, and runs them on the CPU or on any GPU.

@motif.kernel
def vecadd(a: Buffer, b: Buffer, out: Buffer, n: int):
    i = motif.global_id(0)
    if i < n:
        out[i] = a[i] + b[i]

vecadd(a, b, out, len(out))
"""

# ruff: noqa: F403

from . import _builtins, _hooks, _native, _primitives, _stages, _vectors
from ._array import Array, array, empty, empty_like, from_dlpack, full, ones, zeros, zeros_like
from ._builtins import *
from ._device import Device, Limits, MemoryUsage, device, devices
from ._errors import CompileError, DeviceError, KernelError
from ._filters import convolve2d, stencil
from ._graph import Graph, record
from ._graphics import Canvas, Pass, Pipeline, Window
from ._image import Image, Texture, empty_image, image
from ._kernel import Kernel, Trial, kernel
from ._matmul import matmul
from ._primitives import *
from ._profile import Profile, ProfileRow, profile
from ._program import Program, export, load
from ._program import compile as compile
from ._queue import Event, Queue, Timer
from ._reflection import Parameter
from ._spec import Spec
from ._stages import *
from ._types import (
    Buffer,
    Const,
    bf16,
    f16,
    f32,
    f64,
    i8,
    i16,
    i32,
    i64,
    struct,
    u8,
    u16,
    u32,
    u64,
)
from ._types import bool as bool
from ._vectors import *

# fmt: off
__all__ = [
    "Array", "array", "empty", "from_dlpack", "full", "zeros", "Device", "Limits",
    "MemoryUsage", "device", "devices", "CompileError", "DeviceError", "KernelError", "Graph",
    "record", "Kernel", "Trial", "kernel", "Program", "export", "load", "Event",
    "Queue", "Timer", "Parameter", "Buffer", "Const", "f16", "f32", "f64", "i8", "i16",
    "i32", "i64", "struct", "u8", "u16", "u32", "u64", "matmul", "bf16", "Spec", "convolve2d",
    "stencil", "ones", "empty_like", "zeros_like", "Image", "Texture", "empty_image", "image",
    "Profile", "ProfileRow", "profile", "Canvas", "Pass", "Pipeline", "Window",
]
# fmt: on
__all__ += _stages.__all__
__all__ += _vectors.__all__
# These, and `bool` and `compile`, would hide Python's own in a module that imports everything.
__all__ += [name for name in _builtins.__all__ if name not in ("round", "pow")]
__all__ += [name for name in _primitives.__all__ if name not in ("sum", "min", "max")]

__version__: str = _native.version
_native.connect_hooks(dict(vars(_hooks)))
