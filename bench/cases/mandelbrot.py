"""A loop whose length differs from one work-item to the next."""

from typing import Any

import motif
import numpy as np

from .. import peers, portable
from ..harness import Bench, Problem
from ..peers import prange

STEPS = 256

TEXT = """
kernel void mandelbrot(global int *out, int n, float scale, int steps) {
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        float cx = col * scale - 2.0f, cy = row * scale - 1.5f, x = 0, y = 0;
        int i = 0;
        while (i < steps && x * x + y * y <= 4.0f) {
            float next = x * x - y * y + cx;
            y = 2.0f * x * y + cy;
            x = next;
            i++;
        }
        out[row * n + col] = i;
    }
}
"""

SLANG = """
void mandelbrot(RWStructuredBuffer<int> counts, uniform int n, uniform float scale,
                uniform int steps, uint3 id : SV_DispatchThreadID) {
    int col = id.x, row = id.y;
    if (row < n && col < n) {
        float cx = col * scale - 2.0f, cy = row * scale - 1.5f, x = 0, y = 0;
        int i = 0;
        while (i < steps && x * x + y * y <= 4.0f) {
            float next = x * x - y * y + cx;
            y = 2.0f * x * y + cy;
            x = next;
            i++;
        }
        counts[row * n + col] = i;
    }
}
"""

ISPC = """
export void mandelbrot(uniform int out[], uniform int n, uniform float scale, uniform int steps,
                       uniform int first, uniform int last) {
    for (uniform int row = first; row < last; row++)
        foreach (col = 0 ... n) {
            float cx = col * scale - 2.0f, cy = row * scale - 1.5f, x = 0, y = 0;
            int i = 0;
            while (i < steps && x * x + y * y <= 4.0f) {
                float next = x * x - y * y + cx;
                y = 2.0f * x * y + cy;
                x = next;
                i++;
            }
            out[row * n + col] = i;
        }
}
"""


@motif.kernel
def mandelbrot(out: motif.Buffer[motif.i32], n: int, scale: float, steps: int) -> None:
    col, row = motif.global_id(0), motif.global_id(1)
    if row < n and col < n:
        cx, cy = col * scale - 2.0, row * scale - 1.5
        x, y, i = 0.0, 0.0, 0
        while i < steps and x * x + y * y <= 4.0:
            x, y = x * x - y * y + cx, 2.0 * x * y + cy
            i += 1
        out[row * n + col] = i


def for_numba(out: Any, n: int, scale: float, steps: int) -> None:
    for row in prange(n):
        for col in range(n):
            cx, cy = np.float32(col * scale - 2), np.float32(row * scale - 1.5)
            x, y, i = np.float32(0), np.float32(0), 0
            while i < steps and x * x + y * y <= np.float32(4):
                x, y = x * x - y * y + cx, np.float32(2) * x * y + cy
                i += 1
            out[row, col] = i


def for_warp(wp: Any) -> Any:
    Integers: Any = wp.array2d(dtype=int)

    def mandelbrot(out: Integers, n: int, scale: float, steps: int) -> None:
        row, col = wp.tid()
        cx, cy = float(col) * scale - 2.0, float(row) * scale - 1.5
        x, y, i = float(0), float(0), wp.int32(0)
        while i < steps and x * x + y * y <= 4.0:
            following = x * x - y * y + cx
            y = 2.0 * x * y + cy
            x = following
            i += 1
        out[row, col] = i

    return mandelbrot


def for_taichi(ti: Any) -> Any:
    Integers: Any = ti.types.ndarray(int, 2)

    def mandelbrot(out: Integers, n: int, scale: float, steps: int):
        for row, col in ti.ndrange(n, n):
            cx, cy = col * scale - 2.0, row * scale - 1.5
            x, y, i = 0.0, 0.0, 0
            while i < steps and x * x + y * y <= 4.0:
                x, y = x * x - y * y + cx, 2.0 * x * y + cy
                i += 1
            out[row, col] = i

    return mandelbrot


def reference(at: Any, n: int) -> Any:
    c = (at % n * 3 / n - 2) + 1j * (at // n * 3 / n - 1.5)
    z, counts = np.zeros_like(c), np.zeros(len(c))
    for _ in range(STEPS):
        going = abs(z) <= 2
        z[going] = z[going] ** 2 + c[going]
        counts += going
    return counts


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2048], gpu=[8192]):
        at, args = bench.sample(n * n, 4096), (np.zeros((n, n), np.int32), n, 3 / n, STEPS)
        problem = Problem(args, (n, n), 0, reference(at, n), at, outliers=0.005)
        table = bench.table(f"mandelbrot {n}², {STEPS} steps", problem)
        table.motif(mandelbrot)
        table.cpu("ISPC", peers.ispc(ISPC, "mandelbrot"))
        table.cpu("Numba", peers.numba(for_numba))
        table.cpu("PoCL", peers.pocl(TEXT, "mandelbrot"))
        table.gpu("nvcc", peers.nvcc(TEXT, "mandelbrot"))
        portable.add(table, for_taichi, for_warp, SLANG)
