"""PoCL, the reference for kernels in OpenCL C. A test is skipped without it."""

import functools

import numpy as np
import pytest


@functools.cache
def pocl_queue():
    cl = pytest.importorskip("pyopencl")
    for platform in cl.get_platforms():
        if platform.name == "Portable Computing Language":
            return cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    pytest.skip("PoCL is not installed")


@functools.cache
def pocl_program(text):
    return pytest.importorskip("pyopencl").Program(pocl_queue().context, text).build("-w")


class Local(int):
    """The size in bytes of a `local` pointer's memory."""


def run_on_pocl(program, name, args, grid, local_size):
    """The arrays among the arguments receive the results."""
    queue, cl = pocl_queue(), pytest.importorskip("pyopencl")
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR

    def passed(arg):
        if isinstance(arg, np.ndarray):
            return cl.Buffer(queue.context, flags, hostbuf=arg)
        return cl.LocalMemory(arg) if isinstance(arg, Local) else arg

    handles = [passed(arg) for arg in args]
    cl.Kernel(program, name)(queue, grid, local_size, *handles)
    for arg, handle in zip(args, handles, strict=True):
        if isinstance(arg, np.ndarray):
            cl.enqueue_copy(queue, arg, handle)
