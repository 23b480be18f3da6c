"""A 2D convolution with clamped edges, whose radius is known only at the launch."""

from typing import Any

import motif
import numpy as np
from motif import Buffer

from .. import peers, portable
from ..harness import Bench, Problem
from ..peers import prange

TEXT = """
kernel void convolve(global const float *image, global const float *weights, global float *out,
                     int n, int r) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < n) {
        float sum = 0;
        for (int dy = -r; dy <= r; dy++)
            for (int dx = -r; dx <= r; dx++)
                sum += image[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)] *
                       weights[(dy + r) * (2 * r + 1) + dx + r];
        out[y * n + x] = sum;
    }
}
"""

SLANG = """
void convolve(StructuredBuffer<float> image, StructuredBuffer<float> weights,
              RWStructuredBuffer<float> result, uniform int n, uniform int r,
              uint3 id : SV_DispatchThreadID) {
    int x = id.x, y = id.y;
    if (x < n && y < n) {
        float sum = 0;
        for (int dy = -r; dy <= r; dy++)
            for (int dx = -r; dx <= r; dx++)
                sum += image[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)] *
                       weights[(dy + r) * (2 * r + 1) + dx + r];
        result[y * n + x] = sum;
    }
}
"""

ISPC = """
export void convolve(const uniform float image[], const uniform float weights[],
                     uniform float out[], uniform int n, uniform int r,
                     uniform int first, uniform int last) {
    for (uniform int y = first; y < last; y++)
        foreach (x = 0 ... n) {
            float sum = 0;
            for (uniform int dy = -r; dy <= r; dy++)
                for (uniform int dx = -r; dx <= r; dx++)
                    sum += image[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)] *
                           weights[(dy + r) * (2 * r + 1) + dx + r];
            out[y * n + x] = sum;
        }
}
"""

# What an expert would write: a constant radius, and no clamping away from the edges.
ISPC_TUNED = """
#define SUM(col)                                               \\
    for (uniform int dy = -R; dy <= R; dy++)                   \\
        for (uniform int dx = -R; dx <= R; dx++)               \\
            sum += image[clamp(y + dy, 0, n - 1) * n + col] * \\
                   weights[(dy + R) * (2 * R + 1) + dx + R];

export void convolve(const uniform float image[], const uniform float weights[],
                     uniform float out[], uniform int n, uniform int r,
                     uniform int first, uniform int last) {
    for (uniform int y = first; y < last; y++)
        foreach (x = 0 ... n) {
            float sum = 0;
            if (all(x >= R && x < n - R)) {
                SUM(x + dx)
            } else {
                SUM(clamp(x + dx, 0, n - 1))
            }
            out[y * n + x] = sum;
        }
}
"""


@motif.kernel
def convolve(image: Buffer, weights: Buffer, out: Buffer, n: int, r: int) -> None:
    x, y = motif.global_id(0), motif.global_id(1)
    if x < n and y < n:
        total = 0.0
        for dy in range(-r, r + 1):
            for dx in range(-r, r + 1):
                row, col = min(max(y + dy, 0), n - 1), min(max(x + dx, 0), n - 1)
                total += image[row * n + col] * weights[(dy + r) * (2 * r + 1) + dx + r]
        out[y * n + x] = total


def for_numba(image: Any, weights: Any, out: Any, n: int, r: int) -> None:
    for y in prange(n):
        for x in range(n):
            total = np.float32(0)
            for dy in range(-r, r + 1):
                for dx in range(-r, r + 1):
                    row, col = min(max(y + dy, 0), n - 1), min(max(x + dx, 0), n - 1)
                    total += image[row, col] * weights[dy + r, dx + r]
            out[y, x] = total


def for_warp(wp: Any) -> Any:
    Floats: Any = wp.array2d(dtype=float)

    def convolve(image: Floats, weights: Floats, out: Floats, n: int, r: int) -> None:
        y, x = wp.tid()
        total = float(0)
        for dy in range(-r, r + 1):
            for dx in range(-r, r + 1):
                row, col = wp.clamp(y + dy, 0, n - 1), wp.clamp(x + dx, 0, n - 1)
                total += image[row, col] * weights[dy + r, dx + r]
        out[y, x] = total

    return convolve


def for_taichi(ti: Any) -> Any:
    Floats: Any = ti.types.ndarray(float, 2)

    def convolve(image: Floats, weights: Floats, out: Floats, n: int, r: int):
        for y, x in ti.ndrange(n, n):
            total = 0.0
            for dy in range(-r, r + 1):
                for dx in range(-r, r + 1):
                    row, col = min(max(y + dy, 0), n - 1), min(max(x + dx, 0), n - 1)
                    total += image[row, col] * weights[dy + r, dx + r]
            out[y, x] = total

    return convolve


def reference(image: Any, weights: Any, at: Any) -> Any:
    n, steps = len(image), np.arange(len(weights)) - len(weights) // 2
    rows, cols = (np.clip(centre[:, None] + steps, 0, n - 1) for centre in divmod(at, n))
    return (image[rows[:, :, None], cols[:, None, :]] * weights.astype(float)).sum(axis=(1, 2))


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2048], gpu=[8192]):
        image, at = bench.random(n, n), bench.sample(n * n, 4096)
        for r in (1, 2, 7) if bench.gpu else (2,):
            weights = bench.random(2 * r + 1, 2 * r + 1, seed=1)
            args, expected = (
                (image, weights, np.zeros_like(image), n, r),
                reference(image, weights, at),
            )
            problem = Problem(
                args, (n, n), 2, expected, at, work=(2 * weights.size * n * n, "FLOP")
            )
            table = bench.table(f"plain-loop convolution {n}², radius {r}", problem)
            table.motif(convolve)
            table.cpu("ISPC", peers.ispc(ISPC, "convolve"))
            table.cpu("ISPC hand-tuned", peers.ispc(f"#define R {r}{ISPC_TUNED}", "convolve"))
            table.cpu("Numba", peers.numba(for_numba))
            table.cpu("PoCL", peers.pocl(TEXT, "convolve"))
            table.gpu("nvcc", peers.nvcc(TEXT, "convolve"))
            portable.add(table, for_taichi, for_warp, SLANG)
