"""The plain matrix product on each device: as written, and as the optimiser tiles it.

Usage: matmul.py [SIZE]
"""

import sys

import motif
import numpy as np
from motif import Buffer, f32


@motif.kernel
def matmul(a: Buffer[f32, 2], b: Buffer[f32, 2], c: Buffer[f32, 2]) -> None:
    col, row = motif.global_id(0), motif.global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    c[row, col] = total


def seconds(kernel: motif.Kernel, a: motif.Array, b: motif.Array) -> float:
    """The best of three runs, after one that compiles the kernel and is checked."""
    c = motif.empty((a.shape[0], b.shape[1]), device=a.device)
    kernel(a, b, c)
    np.testing.assert_allclose(c.numpy(), a.numpy() @ b.numpy(), rtol=1e-4)
    times = []
    for _ in range(3):
        with a.device.timer() as timer:
            kernel(a, b, c)
        times.append(timer.seconds)
    return min(times)


if __name__ == "__main__":
    n = int(sys.argv[1]) if len(sys.argv) > 1 else 512
    operands = np.random.default_rng(0).random((2, n, n), np.float32)
    print(f"{n} x {n}\n{'device':10} {'ms':>9} {'GFLOP/s':>9}  speed-up over optimize=False")
    for device in motif.devices():
        if device.backend != "check":  # the debugging interpreter would take minutes
            a, b = motif.array(operands, device=device)
            tiled, plain = seconds(matmul, a, b), seconds(matmul.with_options(optimize=False), a, b)
            figures = f"{tiled * 1e3:9.3f} {2 * n**3 / tiled / 1e9:9.1f} {plain / tiled:6.1f}x"
            print(f"{device.id:10} {figures}  {device.name}")
