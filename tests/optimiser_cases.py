"""Kernels for the optimiser's tests. Each case makes a launch of any size, and knows its result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

TEXT = """
import motif
from motif import Buffer, f16, f32, f64, i32, u8

@motif.kernel
def matmul(out: Buffer[f32, 2], a: Buffer[f32, 2], b: Buffer[f32, 2]):
    col, row = motif.global_id(0), motif.global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    out[row, col] = total

@motif.kernel
def matmul_in_place(out: Buffer, a: Buffer, b: Buffer, m: int, n: int, depth: int):
    row, col = motif.global_id(0), motif.global_id(1)
    if row >= m or col >= n:
        return
    k = 0
    while k < depth:
        out[row * n + col] += a[k * m + row] * b[col * depth + k]
        k += 1

@motif.kernel
def matmul_flat_grid(out: Buffer, a: Buffer, b: Buffer, n: int, depth: int):
    i = motif.global_id(0)
    row, col = i // n, i % n
    total = 0.0
    for k in range(depth):
        total += a[row * depth + k] * b[k * n + col]
    out[i] = total

@motif.kernel
def batched_half(out: Buffer[f16, 3], a: Buffer[f16, 3], b: Buffer[f16, 3], bias: Buffer):
    col, row, batch = motif.global_id(0), motif.global_id(1), motif.global_id(2)
    total = bias[col]
    for k in range(a.shape[2]):
        total += f32(a[batch, row, k]) * f32(b[batch, k, col])
    out[batch, row, col] = f16(max(total, 0.0))

@motif.kernel
def min_plus(out: Buffer[i32, 2], a: Buffer[u8, 2], b: Buffer[i32, 2]):
    col, row = motif.global_id(0), motif.global_id(1)
    best = 1000
    for k in range(1, a.shape[1]):
        best = min(best, a[row, k] + b[k, col])
    out[row, col] = best

@motif.kernel
def clamped_window(out: Buffer[f32, 2], image: Buffer[f32, 2], weights: Buffer, r: int):
    x, y = motif.global_id(0), motif.global_id(1)
    h, w = image.shape
    total = 0.0
    for dy in range(-r, r + 1):
        for dx in range(-r, r + 1):
            tap = weights[(dy + r) * (2 * r + 1) + dx + r]
            total += image[min(max(y + dy, 0), h - 1), min(max(x + dx, 0), w - 1)] * tap
    out[y, x] = total

@motif.kernel
def guarded_window(out: Buffer[f32, 2], image: Buffer[f32, 2], r: int):
    x, y = motif.global_id(0), motif.global_id(1)
    best = -100.0
    for row in range(y - r, y + r + 1):
        for col in range(x - r, x + r + 1):
            if 0 <= row < image.shape[0] and 0 <= col < image.shape[1]:
                best = max(best, image[row, col])
    out[y, x] = best

@motif.kernel
def clipped_window(out: Buffer[f32, 2], image: Buffer[f32, 2], r: int):
    x, y = motif.global_id(0), motif.global_id(1)
    total = 0.0
    for row in range(max(y - r, 0), min(y + r + 1, image.shape[0])):
        col = max(0, x - r)
        while col <= min(image.shape[1] - 1, x + r):
            total += image[row, col]
            col += 1
    out[y, x] = total

@motif.kernel
def jacobi(out: Buffer[f32, 2], u: Buffer[f32, 2]):
    x, y = motif.global_id(0), motif.global_id(1)
    if 0 < x < u.shape[1] - 1 and 0 < y < u.shape[0] - 1:
        out[y, x] = u[y, x - 1] + u[y, x + 1] + u[y - 1, x] + u[y + 1, x]

@motif.kernel
def periodic(out: Buffer[f32, 2], u: Buffer[f32, 2]):
    x, y = motif.global_id(0), motif.global_id(1)
    h, w = u.shape
    if x == 0 or x == w - 1:
        out[y, x] = u[y, x]
    else:
        out[y, x] = u[(y - 1) % h, x] + u[(y + 1 + h) % h, x - 1] + u[y - 1, x + 1]

@motif.kernel
def backward_filter(out: Buffer, signal: Buffer, taps: Buffer):
    i = motif.global_id(0)
    total = 0.0
    for k in range(len(taps)):
        total += signal[i + len(taps) - 1 - k] * taps[k]
    out[i] = total

@motif.kernel
def conv_layer(out: Buffer[f32, 3], image: Buffer[f32, 3], weights: Buffer[f32, 4]):
    x, y, o = motif.global_id(0), motif.global_id(1), motif.global_id(2)
    total = 0.0
    for c in range(image.shape[0]):
        for dy in range(3):
            for dx in range(3):
                total += image[c, y + dy, x + dx] * weights[o, c, dy, dx]
    out[o, y, x] = total

@motif.kernel
def row_sums(out: Buffer[f64], a: Buffer[f64, 2], v: Buffer[f64]):
    row = motif.global_id(0)
    total = f64(0)
    for k in range(len(v)):
        total += a[row, k] * v[k]
    out[row] = total

@motif.kernel
def column_sums(out: Buffer, a: Buffer[f32, 2]):
    col = motif.global_id(0)
    for k in range(a.shape[0]):
        out[col] += a[k, col]

@motif.kernel
def nearest(out: Buffer[i32], points: Buffer[f32, 2], centres: Buffer[f32, 2]):
    i = motif.global_id(0)
    best, least = -1, 1e30
    for c in range(centres.shape[0]):
        distance = 0.0
        for d in range(points.shape[1]):
            gap = points[i, d] - centres[c, d]
            distance += gap * gap
        if distance < least:
            best, least = c, distance
    out[i] = best

@motif.kernel
def pairs(out: Buffer[motif.float3], bodies: Buffer[motif.float3]):
    i = motif.global_id(0)
    total = motif.float3(0.0, 0.0, 0.0)
    for j in range(len(bodies)):
        if j != i:
            total += bodies[j] * bodies[i].x
    out[i] = total

@motif.kernel
def transpose(out: Buffer[f16, 2], a: Buffer[f16, 2]):
    x, y = motif.global_id(0), motif.global_id(1)
    out[x, y] = a[y, x]

@motif.kernel
def brighten(out: Buffer[u8], pixels: Buffer[u8], table: Buffer[u8], first: int, n: int):
    i = motif.global_id(0)
    if first <= i < n:
        out[i] = table[pixels[i]] + pixels[i]

@motif.kernel
def rare_branches(out: Buffer[f32, 2], a: Buffer[f32, 2], b: Buffer):
    col, row = motif.global_id(0), motif.global_id(1)
    out[row, col] = max(motif.log2(a[row, col]), -9.0) + max(motif.log2(b[row]), -9.0)

@motif.kernel
def triangular(out: Buffer[f32, 2], a: Buffer[f32, 2], b: Buffer[f32, 2]):
    col, row = motif.global_id(0), motif.global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    for k in range(min(row, a.shape[1])):
        total += a[row, k]
    out[row, col] = total
"""


@dataclass
class Launch:
    args: list  # the first is the output
    grid: tuple
    expected: np.ndarray


# Small whole numbers, so that every sum is exact and NumPy's order does not matter. The tests use
# fractions too, to compare bits between schedules.
def whole(rng, shape, dtype=np.float32):
    return rng.integers(0 if dtype == np.uint8 else -4, 5, shape).astype(dtype)


CASES: dict[str, Callable] = {}


def case(make):
    CASES[make.__name__] = make
    return make


@case
def matmul(fill, m, n, k):
    a, b = fill((m, k)), fill((k, n))
    return Launch([fill((m, n)), a, b], (n, m), a @ b)


@case
def matmul_in_place(fill, m, n, k):
    out, a, b = fill((m, n)), fill((k, m)), fill((n, k))
    return Launch([out, a, b, m, n, k], (m + 3, n + 1), out + a.T @ b.T)


@case
def matmul_flat_grid(fill, m, n, k):
    a, b = fill((m, k)), fill((k, n))
    return Launch([fill((m, n)), a, b, n, k], (m * n,), a @ b)


@case
def batched_half(fill, m, n, k):
    a, b, bias = fill((2, m, k), np.float16), fill((2, k, n), np.float16), fill(n)
    expected = np.maximum(a.astype(np.float32) @ b.astype(np.float32) + bias, 0)
    return Launch([fill((2, m, n), np.float16), a, b, bias], (n, m, 2), expected)


@case
def min_plus(fill, m, n, k):
    a, b = fill((m, k), np.uint8), fill((k, n), np.int32)
    expected = (a[:, 1:, None] + b[None, 1:]).min(axis=1, initial=1000)
    return Launch([fill((m, n), np.int32), a, b], (n, m), expected)


def windows(image, r, **padding):
    size = 2 * r + 1
    if not image.size:
        return np.zeros((*image.shape, size, size))
    return np.lib.stride_tricks.sliding_window_view(np.pad(image, r, **padding), (size, size))


@case
def clamped_window(fill, m, n, k):
    r = k % 4
    image, weights = fill((m, n)), fill((2 * r + 1, 2 * r + 1))
    expected = (windows(image, r, mode="edge") * weights).sum(axis=(2, 3))
    return Launch([fill((m, n)), image, weights, r], (n, m), expected)


@case
def guarded_window(fill, m, n, k):
    image, r = fill((m, n)), 1 + k % 2
    expected = windows(image, r, constant_values=-100).max(axis=(2, 3))
    return Launch([fill((m, n)), image, r], (n, m), expected)


@case
def clipped_window(fill, m, n, k):
    image, r = fill((m, n)), 1 + k % 2
    return Launch([fill((m, n)), image, r], (n, m), windows(image, r).sum(axis=(2, 3)))


@case
def jacobi(fill, m, n, k):
    u, out = fill((m, n)), fill((m, n))
    expected = out.copy()
    expected[1:-1, 1:-1] = u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1]
    return Launch([out, u], (n, m), expected)


@case
def periodic(fill, m, n, k):
    u = fill((m, n))
    above, below, expected = np.roll(u, 1, 0), np.roll(u, -1, 0), u.copy()
    expected[:, 1:-1] = above[:, 1:-1] + below[:, :-2] + above[:, 2:]
    return Launch([fill((m, n)), u], (n, m), expected)


@case
def backward_filter(fill, m, n, k):
    count, taps = m * n // 4, fill(k + 1)
    signal = fill(count + k)
    return Launch(
        [fill(count), signal, taps], (count,), np.convolve([*signal, 0], taps)[k:][:count]
    )


@case
def conv_layer(fill, m, n, k):
    k, m = k // 4, m // 4
    image, weights = fill((k, 4, n + 2)), fill((m, k, 3, 3))
    expected = np.zeros((m, 2, n))
    for dy, dx in np.ndindex(3, 3):
        expected += np.tensordot(weights[:, :, dy, dx], image[:, dy : dy + 2, dx : dx + n], 1)
    return Launch([fill((m, 2, n)), image, weights], (n, 2, m), expected)


@case
def row_sums(fill, m, n, k):
    a, v = fill((m + n, 3 * k), np.float64), fill(3 * k, np.float64)
    return Launch([fill(m + n, np.float64), a, v], (m + n,), a @ v)


@case
def column_sums(fill, m, n, k):
    a, out = fill((2 * m, n)), fill(n)
    return Launch([out, a], (n,), out + a.sum(axis=0))


@case
def nearest(fill, m, n, k):
    points, centres = fill((3 * n, k)), fill((m // 2 + 1, k))
    expected = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    return Launch([fill(3 * n, np.int32), points, centres], (3 * n,), expected)


@case
def pairs(fill, m, n, k):
    bodies = fill((m + n, 3))
    expected = (bodies.sum(axis=0) - bodies) * bodies[:, :1]
    return Launch([fill((m + n, 3)), bodies], (m + n,), expected)


@case
def transpose(fill, m, n, k):
    a = fill((m, n), np.float16)
    return Launch([fill((n, m), np.float16), a], (n, m), a.T)


@case
def brighten(fill, m, n, k):
    out, pixels, table = fill(m * n, np.uint8), fill(m * n, np.uint8), fill(256, np.uint8)
    expected = out.copy()
    expected[k:] = (table[pixels] + pixels)[k:]
    return Launch([out, pixels, table, k, m * n], (m * n + 5,), expected)


@case
def rare_branches(fill, m, n, k):
    """The logarithm has a branch of its own for zero."""
    powers = fill((m, n), np.int32), fill(m, np.int32)
    a, b = (np.float32(2.0**power * (power != 1)) for power in powers)
    first, second = (np.where(power == 1, -9, power) for power in powers)
    return Launch([fill((m, n)), a, b], (n, m), first + second[:, None])


@case
def triangular(fill, m, n, k):
    a, b = fill((m, k)), fill((k, n))
    return Launch([fill((m, n)), a, b], (n, m), a @ b + np.tril(a, -1).sum(axis=1)[:, None])
