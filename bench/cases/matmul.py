"""The plain triple loop, beside the same loop under other compilers and beside tuned libraries."""

from typing import Any

import motif
import numpy as np

from .. import peers, portable
from ..harness import Bench, Problem
from ..peers import prange

TEXT = """
kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}
"""

SLANG = """
void matmul(StructuredBuffer<float> a, StructuredBuffer<float> b, RWStructuredBuffer<float> c,
            uniform int n, uint3 id : SV_DispatchThreadID) {
    int col = id.x, row = id.y;
    if (row < n && col < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}
"""

ISPC = """
export void matmul(const uniform float a[], const uniform float b[], uniform float c[],
                   uniform int n, uniform int first, uniform int last) {
    for (uniform int row = first; row < last; row++)
        foreach (col = 0 ... n) {
            float sum = 0;
            for (uniform int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + col];
            c[row * n + col] = sum;
        }
}
"""


@motif.kernel
def matmul(a: motif.Buffer, b: motif.Buffer, c: motif.Buffer, n: int) -> None:
    col, row = motif.global_id(0), motif.global_id(1)
    if row < n and col < n:
        total = 0.0
        for k in range(n):
            total += a[row * n + k] * b[k * n + col]
        c[row * n + col] = total


def for_numba(a: Any, b: Any, c: Any, n: int) -> None:
    for row in prange(n):
        for col in range(n):
            total = np.float32(0)
            for k in range(n):
                total += a[row, k] * b[k, col]
            c[row, col] = total


def for_warp(wp: Any) -> Any:
    Floats: Any = wp.array2d(dtype=float)

    def matmul(a: Floats, b: Floats, c: Floats, n: int) -> None:
        row, col = wp.tid()
        total = float(0)
        for k in range(n):
            total += a[row, k] * b[k, col]
        c[row, col] = total

    return matmul


def for_taichi(ti: Any) -> Any:
    Floats: Any = ti.types.ndarray(float, 2)

    def matmul(a: Floats, b: Floats, c: Floats, n: int):
        for row, col in ti.ndrange(n, n):
            total = 0.0
            for k in range(n):
                total += a[row, k] * b[k, col]
            c[row, col] = total

    return matmul


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[256, 1024], gpu=[256, 1024, 4096]):
        a, b, at = bench.random(n, n), bench.random(n, n, seed=1), bench.sample(n * n)
        expected = (a[at // n].astype(float) * b[:, at % n].T).sum(axis=1)
        args = a, b, np.zeros_like(a), n
        problem = Problem(args, (n, n), 2, expected, at, work=(2 * n**3, "FLOP"))
        table = bench.table(f"plain-loop matmul {n}", problem)
        table.motif(matmul)
        table.cpu("OpenBLAS", peers.numpy(lambda a, b, c, n: a.dot(b, out=c)))
        table.cpu("ISPC", peers.ispc(ISPC, "matmul"))
        table.cpu("Numba", peers.numba(for_numba))
        table.cpu("PoCL", peers.pocl(TEXT, "matmul"))
        table.gpu("cuBLAS", peers.cupy(lambda a, b, c, n: a.dot(b, out=c)))
        table.gpu("nvcc", peers.nvcc(TEXT, "matmul"))
        portable.add(table, for_taichi, for_warp, SLANG)
