"""Streaming: y = a*x + y on a CPU, and a vector add on a GPU."""

from typing import Any

import motif
import numpy as np

from .. import peers, portable
from ..harness import Bench, Problem
from ..peers import prange

TEXT = """
kernel void saxpy(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

kernel void vecadd(global const float *a, global const float *b, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = a[i] + b[i];
}
"""

SLANG = """
void saxpy(StructuredBuffer<float> x, RWStructuredBuffer<float> y, uniform float a, uniform int n,
           uint3 id : SV_DispatchThreadID) {
    int i = id.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}
"""

SLANG_VECADD = """
void vecadd(StructuredBuffer<float> a, StructuredBuffer<float> b, RWStructuredBuffer<float> sums,
            uniform int n, uint3 id : SV_DispatchThreadID) {
    int i = id.x;
    if (i < n)
        sums[i] = a[i] + b[i];
}
"""

ISPC = """
export void saxpy(const uniform float x[], uniform float y[], uniform float a, uniform int n,
                  uniform int first, uniform int last) {
    foreach (i = first ... last)
        y[i] = a * x[i] + y[i];
}
"""


@motif.kernel
def saxpy(x: motif.Buffer, y: motif.Buffer, a: float, n: int) -> None:
    i = motif.global_id(0)
    if i < n:
        y[i] = a * x[i] + y[i]


@motif.kernel
def vecadd(a: motif.Buffer, b: motif.Buffer, out: motif.Buffer, n: int) -> None:
    i = motif.global_id(0)
    if i < n:
        out[i] = a[i] + b[i]


def for_numba(x: Any, y: Any, a: float, n: int) -> None:
    for i in prange(n):
        y[i] = a * x[i] + y[i]


def for_warp(wp: Any) -> Any:
    Floats: Any = wp.array(dtype=float)

    def saxpy(x: Floats, y: Floats, a: float, n: int) -> None:
        i = wp.tid()
        y[i] = a * x[i] + y[i]

    return saxpy


def for_taichi(ti: Any) -> Any:
    Floats: Any = ti.types.ndarray(float, 1)

    def saxpy(x: Floats, y: Floats, a: float, n: int):
        for i in range(n):
            y[i] = a * x[i] + y[i]

    return saxpy


def warp_vecadd(wp: Any) -> Any:
    Floats: Any = wp.array(dtype=float)

    def vecadd(a: Floats, b: Floats, out: Floats, n: int) -> None:
        i = wp.tid()
        out[i] = a[i] + b[i]

    return vecadd


def taichi_vecadd(ti: Any) -> Any:
    Floats: Any = ti.types.ndarray(float, 1)

    def vecadd(a: Floats, b: Floats, out: Floats, n: int):
        for i in range(n):
            out[i] = a[i] + b[i]

    return vecadd


def triton_vecadd() -> Any:
    """Takes the same arguments as `vecadd`."""
    import triton
    import triton.language as tl

    @triton.jit
    def add(a, b, out, n):
        i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        tl.store(out + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)

    return lambda a, b, out, n: add[(-(-n // 1024),)](a, b, out, n)


def run_saxpy(bench: Bench, n: int) -> None:
    x, y, at = bench.random(n), bench.random(n, seed=1), bench.sample(n, 4096)
    expected = 1.5 * x[at].astype(float) + y[at]
    problem = Problem((x, y, 1.5, n), (n,), 1, expected, at, work=(12 * n, "B"))
    table = bench.table(f"saxpy {n}", problem)
    table.motif(saxpy)
    table.cpu("ISPC", peers.ispc(ISPC, "saxpy"))
    table.cpu("Numba", peers.numba(for_numba))
    table.cpu("PoCL", peers.pocl(TEXT, "saxpy"))
    portable.add(table, for_taichi, for_warp, SLANG)


def run_vecadd(bench: Bench, n: int) -> None:
    a, b, at = bench.random(n), bench.random(n, seed=1), bench.sample(n, 4096)
    args, expected = (a, b, np.zeros(n, np.float32), n), a[at].astype(float) + b[at]
    table = bench.table(f"vector add {n}", Problem(args, (n,), 2, expected, at, work=(12 * n, "B")))
    table.motif(vecadd)
    table.gpu("nvcc", peers.nvcc(TEXT, "vecadd"))
    table.gpu("PyTorch", peers.torch(torch_vecadd))
    table.gpu("Triton", lambda problem: peers.torch(triton_vecadd())(problem))
    portable.add(table, taichi_vecadd, warp_vecadd, SLANG_VECADD)


def torch_vecadd(a: Any, b: Any, out: Any, n: int) -> None:
    import torch

    torch.add(a, b, out=out)


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2**24], gpu=[2**28]):
        (run_vecadd if bench.gpu else run_saxpy)(bench, n)
