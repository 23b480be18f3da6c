"""Kernels whose names and parameters are awkward for Kotlin or for JNI."""

import motif
from motif import Buffer, f16, f32, i32, u8, u32


@motif.kernel
def vecadd(a: Buffer, b: Buffer, out: Buffer, n: int):
    i = motif.global_id(0)
    if i < n:
        out[i] = a[i] + b[i]


@motif.kernel
def mixed(
    out: Buffer,
    n: int,
    scale: float,
    step: u32,
    small: u8,
    half: f16,
    table: Buffer[i32],
    negate: bool = False,
    bias: float = 0.25,
):
    i = motif.global_id(0)
    if i < n:
        value = scale * f32(table[i % len(table)]) + f32(step) + f32(small) + f32(half) + bias
        out[i] = -value if negate else value


@motif.kernel
def fun(val: Buffer, object: float, when: int, grid: int, Float: float, _: int, größe: int):  # noqa: N803
    i = motif.global_id(0)
    val[i] = object * f32(when + grid + _ + größe) + Float


@motif.kernel
def matmul(a: Buffer[f32, 2], b: Buffer[f32, 2], c: Buffer[f32, 2]):
    col, row = motif.global_id(0), motif.global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    c[row, col] = total


@motif.kernel
def keep_red(picture: Buffer[u8, 3]):
    x, y = motif.global_id(0), motif.global_id(1)
    picture[y, x, 1] = 0
    picture[y, x, 2] = 0
