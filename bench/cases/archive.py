"""A kernel from an archive beside the same one compiled at run time: the convolution, whose radius
the archive could not know."""

import functools
import tempfile
from pathlib import Path

import motif
import numpy as np

from ..harness import Bench
from .convolution import TEXT

FAMILIES = {"vulkan": "spirv", "cuda": "ptx"}


def best_time(device: motif.Device, kernel: motif.Kernel, n: int, radius: int) -> float:
    taps = (2 * radius + 1) ** 2
    image, weights, out = (motif.full(size, 1.0, device=device) for size in (n * n, taps, n * n))
    times = []
    for _ in range(10):
        with device.timer() as timer:
            kernel(image, weights, out, n, radius)
        times.append(timer.seconds)
    assert np.all(out[:: n + 1].numpy() == taps)
    return min(times)


def run(bench: Bench) -> None:
    program = motif.compile(TEXT, "c")
    for device in bench.devices:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "convolve.motif")
            motif.export(program, path, targets=[FAMILIES.get(device.backend, device.backend)])
            kernels = {"run time": program.convolve, "archive": motif.load(path).convolve}
        for n in bench.sizes([2048], [8192]):
            for radius in (1, 2, 7):
                table = bench.table(f"convolution {n}², radius {radius}")
                for name, kernel in kernels.items():
                    measure = functools.partial(best_time, device, kernel, n, radius)
                    table.line(f"motif {device.id} {name}", measure)
