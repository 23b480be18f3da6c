"""One matrix product spelled in many ways, and at awkward sizes. Ratios are to the first line."""

import motif
import numpy as np

from ..harness import Bench, Problem

PYTHON = """
from motif import Buffer, f32, global_id, kernel

@kernel
def guard(a: Buffer, b: Buffer, c: Buffer, m: int, n: int, d: int):
    col, row = global_id(0), global_id(1)
    if row < m and col < n:
        total = 0.0
        for k in range(d):
            total += a[row * d + k] * b[k * n + col]
        c[row * n + col] = total

@kernel
def axes_swapped(a: Buffer, b: Buffer, c: Buffer, m: int, n: int, d: int):
    row, col = global_id(0), global_id(1)
    if row < m and col < n:
        total = 0.0
        for k in range(d):
            total += a[row * d + k] * b[k * n + col]
        c[row * n + col] = total

@kernel
def two_indices(a: Buffer[f32, 2], b: Buffer[f32, 2], c: Buffer[f32, 2], m: int, n: int, d: int):
    col, row = global_id(0), global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    c[row, col] = total

@kernel
def one_axis(a: Buffer, b: Buffer, c: Buffer, m: int, n: int, d: int):
    i = global_id(0)
    if i < m * n:
        total = 0.0
        for k in range(d):
            total += a[i // n * d + k] * b[k * n + i % n]
        c[i] = total

@kernel
def return_and_while(a: Buffer, b: Buffer, c: Buffer, m: int, n: int, d: int):
    col, row = global_id(0), global_id(1)
    if row >= m or col >= n:
        return
    total, k = 0.0, 0
    while k < d:
        total += a[row * d + k] * b[k * n + col]
        k += 1
    c[row * n + col] = total

@kernel
def sum_in_output(a: Buffer, b: Buffer, c: Buffer, m: int, n: int, d: int):
    col, row = global_id(0), global_id(1)
    if row < m and col < n:
        c[row * n + col] = 0.0
        for k in range(d):
            c[row * n + col] += a[row * d + k] * b[k * n + col]

def dot(a, first, b, second, step, count):
    total = 0.0
    for k in range(count):
        total += a[first + k] * b[second + k * step]
    return total

@kernel
def helper(a: Buffer, b: Buffer, c: Buffer, m: int, n: int, d: int):
    col, row = global_id(0), global_id(1)
    if row < m and col < n:
        c[row * n + col] = dot(a, row * d, b, col, n, d)
"""

C = """
kernel void c_with_size_t(global const float *a, global const float *b, global float *c,
                          uint m, uint n, uint d) {
    size_t col = get_global_id(0), row = get_global_id(1);
    if (row >= m || col >= n)
        return;
    float sum = 0;
    for (size_t k = 0; k < d; k++)
        sum += a[row * d + k] * b[k * n + col];
    c[row * n + col] = sum;
}

kernel void c_with_pointers(global const float *a, global const float *b, global float *c,
                            int m, int n, int d) {
    int col = get_global_id(0), row = get_global_id(1);
    if (row < m && col < n) {
        global const float *left = a + row * d, *right = b + col;
        float sum = 0;
        for (int k = 0; k < d; k++, right += n)
            sum += *left++ * *right;
        c[row * n + col] = sum;
    }
}
"""


def product(bench: Bench, m: int, n: int, d: int) -> Problem:
    a, b, at = bench.random(m, d), bench.random(d, n, seed=1), bench.sample(m * n, 64)
    expected = (a[at // n].astype(float) * b[:, at % n].T).sum(axis=1)
    args = a, b, np.zeros((m, n), np.float32), m, n, d
    return Problem(args, (n, m), 2, expected, at, 1e-4, work=(2 * m * n * d, "FLOP"))


def run(bench: Bench) -> None:
    kernels = motif.compile(PYTHON, "python").kernels | motif.compile(C, "c").kernels
    n, prime = (4096, 4093) if bench.gpu else (1024, 1021)
    problem = product(bench, n, n, n)
    table = bench.table(f"spellings of a matmul of {n}", problem)
    for name, kernel in kernels.items():
        problem.grid = (n * n,) if name == "one_axis" else (n, n)
        table.motif(kernel, name)
    table.problem = product(bench, prime, prime, prime)
    table.motif(kernels["guard"], f"at {prime}")

    long = 4 * n
    for shape in (1, long, long), (long, 1, long), (long, long, 1), (4, long, n), (long, 4, n):
        table = bench.table("thin matmul of {} by {} by {}".format(*shape), product(bench, *shape))
        table.motif(kernels["guard"])
        table.motif(kernels["guard"].with_options(optimize=False), "unoptimised")
