"""Blurs an image block by block on a Dask cluster. The kernel travels to the workers as a pickle,
and each runs it on its own default device."""

from typing import Any

import dask.array
import motif
import numpy as np
from distributed import Client
from motif import Buffer, f32

RADIUS = 2


@motif.kernel
def blur(image: Buffer[f32, 2], out: Buffer[f32, 2]) -> None:
    x, y = motif.global_id(0), motif.global_id(1)
    height, width = image.shape
    total = 0.0
    for dy in range(-RADIUS, RADIUS + 1):
        for dx in range(-RADIUS, RADIUS + 1):
            total += image[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1)]
    out[y, x] = total / (2 * RADIUS + 1) ** 2


def apply(block: Any, kernel: motif.Kernel = blur) -> Any:
    out = np.empty(block.shape, block.dtype)
    kernel(block, out)
    return out


if __name__ == "__main__":
    image = np.random.default_rng(0).random((1024, 1024), np.float32)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        blocks = dask.array.from_array(image, chunks=256)
        blurred = blocks.map_overlap(apply, depth=RADIUS, boundary="none", dtype=f32).compute()
    print(f"{blocks.npartitions} blocks; largest difference from one launch:", end=" ")
    print(np.abs(blurred - apply(image)).max())
