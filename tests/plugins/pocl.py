"""PoCL, the reference for kernels in OpenCL C. A test is skipped without it."""

import functools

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
