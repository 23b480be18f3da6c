"""Adapters that run a problem on other compilers and libraries. Those for CPUs have fast maths on.

Each imports its package only when it runs, so that a missing one is named and passed over.
"""

import ctypes
import functools
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .harness import Clock, Contender, Missing, Peer, Problem, Run, wall_clock

Group = tuple[int, ...]


def _narrow(scalar: Any) -> Any:
    return {int: np.int32, float: np.float32}.get(type(scalar), type(scalar))(scalar)


def _aligned(host: Any) -> Any:
    """A copy at the start of a cache line, where Motif's own arrays are."""
    raw = np.empty(host.nbytes + 64, np.uint8)
    copy = raw[-raw.ctypes.data % 64 :][: host.nbytes].view(host.dtype).reshape(host.shape)
    copy[...] = host
    return copy


def group_size(problem: Problem) -> Group:
    """The usual one, for peers that must be told."""
    return [(256,), (16, 16), (8, 8, 4)][len(problem.grid) - 1]


def numpy(function: Callable[..., object]) -> Peer:
    """A function of the problem's arguments, which writes the output."""

    def prepare(problem: Problem) -> Contender:
        args = problem.copied(_aligned, _narrow)
        return Contender(lambda: function(*args), lambda: args[problem.output])

    return prepare


def prange(count: int) -> range:
    """Marks the loop that Numba shares among threads."""
    return range(count)


def numba_compile(function: Callable[..., object]) -> Any:
    import numba

    function.__globals__["prange"] = numba.prange
    return numba.njit(parallel=True, fastmath=True, error_model="numpy")(function)


def numba(function: Callable[..., object]) -> Peer:
    """The same as `numpy`, compiled, for a function with a loop over `prange`."""
    return lambda problem: numpy(numba_compile(function))(problem)


_DRIVER = """
void {name}({types}, int, int);
void run({parameters}, int count) {{
    int chunk = (count / 64 + {multiple}) / {multiple} * {multiple};
#pragma omp parallel for schedule(dynamic)
    for (int first = 0; first < count; first += chunk)
        {name}({names}, first, first + chunk < count ? first + chunk : count);
}}
"""


def _library(command: str, source: str, text: str, driver: str) -> ctypes.CDLL:
    if not shutil.which(compiler := command.split()[0]):
        raise Missing(f"no {compiler} on the PATH")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, source).write_text(text)
        Path(folder, "driver.c").write_text(driver)
        for step in (
            f"{command} {source} -o peer.o",
            "cc -O2 -fopenmp -fPIC -shared driver.c peer.o -lm -o peer.so",
        ):
            subprocess.run(step.split(), cwd=folder, check=True)
        return ctypes.CDLL(f"{folder}/peer.so")


def ispc(text: str, name: str) -> Peer:
    """An exported function of the arguments, then `first` and `last`: a part of the last axis."""
    command = "ispc -O3 --pic --woff --opt=fast-math --target=host"
    return _on_threads(command, "peer.ispc", text, name)


def openmp(text: str, name: str) -> Peer:
    """The same in C, for gcc to vectorise."""
    command = "gcc -O3 -ffast-math -march=native -mtune=generic -fPIC -c"
    return _on_threads(command, "peer.c", text, name)


def _on_threads(command: str, source: str, text: str, name: str) -> Peer:
    def prepare(problem: Problem) -> Contender:
        args = problem.copied(_aligned)
        types = [{int: "int", float: "float"}.get(type(arg), "void *") for arg in args]
        driver = _DRIVER.format(
            name=name,
            types=", ".join(types),
            parameters=", ".join(f"{kind} p{i}" for i, kind in enumerate(types)),
            names=", ".join(f"p{i}" for i in range(len(args))),
            multiple=64 if len(problem.grid) == 1 else 1,
        )
        run = _library(command, source, text, driver).run
        raw = [a.ctypes if isinstance(a, np.ndarray) else _C_TYPES[type(a)](a) for a in args]
        return Contender(lambda: run(*raw, problem.grid[-1]), lambda: args[problem.output])

    return prepare


_C_TYPES: dict[type, Any] = {int: ctypes.c_int, float: ctypes.c_float}


@functools.cache
def pocl_queue() -> Any:
    import pyopencl as cl

    for platform in cl.get_platforms():
        if platform.name == "Portable Computing Language":
            return cl.CommandQueue(cl.Context(platform.get_devices(cl.device_type.CPU)))
    raise Missing("PoCL is not installed")


def pocl(text: str, name: str, group: Group | None = None) -> Peer:
    """A kernel in OpenCL C."""

    def prepare(problem: Problem) -> Contender:
        import pyopencl as cl
        import pyopencl.array

        queue = pocl_queue()
        kernel = cl.Kernel(cl.Program(queue.context, text).build("-w -cl-fast-relaxed-math"), name)
        args = problem.copied(lambda host: pyopencl.array.to_device(queue, host), _narrow)
        kernel.set_args(*(a if np.isscalar(a) else a.data for a in args))
        return Contender(
            lambda: cl.enqueue_nd_range_kernel(queue, kernel, problem.grid, group).wait(),
            lambda: args[problem.output].get(),
        )

    return prepare


def _cuda_clock(event: Callable[[], Any], elapsed: Callable[[Any, Any], float]) -> Clock:
    def clock(run: Run, count: int) -> float:
        start, stop = event(), event()
        start.record()
        wall_clock(run, count)
        stop.record()
        stop.synchronize()
        return elapsed(start, stop) / 1e3

    return clock


def cupy(function: Callable[..., object]) -> Peer:
    """A function of CuPy arrays, which writes the output."""

    def prepare(problem: Problem) -> Contender:
        import cupy as cp

        args = problem.copied(cp.asarray, _narrow)
        clock = _cuda_clock(cp.cuda.Event, cp.cuda.get_elapsed_time)
        return Contender(lambda: function(*args), args[problem.output].get, clock)

    return prepare


def torch(function: Callable[..., object]) -> Peer:
    """A function of PyTorch tensors on the GPU, which writes the output."""

    def prepare(problem: Problem) -> Contender:
        import torch

        args = problem.copied(lambda host: torch.from_numpy(host).cuda())
        clock = _cuda_clock(lambda: torch.cuda.Event(True), torch.cuda.Event.elapsed_time)
        return Contender(lambda: function(*args), lambda: args[problem.output].cpu().numpy(), clock)

    return prepare


_CUDA_PRELUDE = """
#define AXIS(of, axis) (int)(axis == 0 ? of.x : axis == 1 ? of.y : of.z)
#define get_local_id(axis) AXIS(threadIdx, axis)
#define get_local_size(axis) AXIS(blockDim, axis)
#define get_group_id(axis) AXIS(blockIdx, axis)
#define get_num_groups(axis) AXIS(gridDim, axis)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define barrier(flags) __syncthreads()
#define clamp(x, low, high) min(max(x, low), high)
typedef unsigned uint;
"""
_CUDA_WORDS = {"kernel": 'extern "C" __global__', "global": "", "local": "__shared__"}


def nvcc_compile(text: str, name: str) -> Any:
    import cupy as cp

    cuda = re.sub(r"\b(kernel|global|local)\b", lambda word: _CUDA_WORDS[word[0]], text)
    return cp.RawKernel(_CUDA_PRELUDE + cuda, name)


def nvcc(text: str, name: str, group: Group | None = None) -> Peer:
    """A kernel in OpenCL C, respelled for NVIDIA's compiler (through NVRTC). It needs a guard."""

    def prepare(problem: Problem) -> Contender:
        kernel, size = nvcc_compile(text, name), group or group_size(problem)
        count = tuple(-(-items // each) for items, each in zip(problem.grid, size, strict=True))
        return cupy(lambda *args: kernel(count, size, args))(problem)

    return prepare
