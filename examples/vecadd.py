"""Adds two vectors on the best device, and shows the kernel as GLSL."""

import motif
import numpy as np
from motif import Buffer


@motif.kernel
def vecadd(a: Buffer, b: Buffer, out: Buffer, n: int) -> None:
    i = motif.global_id(0)
    if i < n:
        out[i] = a[i] + b[i]


if __name__ == "__main__":
    a = np.arange(1000, dtype=np.float32)
    b = 10 * a
    out = np.empty_like(a)
    vecadd(a, b, out, len(out))  # the grid comes from the guard
    print(f"On {motif.device().name}: {out[:4]} ... {out[-1]}\n")
    print(vecadd.glsl)
