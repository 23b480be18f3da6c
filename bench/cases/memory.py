"""What a million launches leave behind, and the scratch memory that each primitive takes.

A peak is never forgotten, so each figure comes from a process of its own.
"""

import multiprocessing
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import motif
import numpy as np

from ..harness import Bench, scaled
from .saxpy import vecadd

PRIMITIVES: dict[str, Callable[[Any], Any]] = {
    "sum": motif.sum,
    "argmax": motif.argmax,
    "scan": motif.scan,
    "select": lambda x: motif.select(x, x > -1),
    "histogram": lambda x: motif.histogram(x, 256, (0, 1)),
    "sort": motif.sort,
    "argsort": motif.argsort,
}


def growth(device: str) -> int:
    a, out = motif.zeros(64, device=device), motif.zeros(64, device=device)
    peaks = []
    for launches in (50_000, 1_000_000):
        for _ in range(launches):
            vecadd(a, a, out, 64)
        out.numpy()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
    return peaks[1] - peaks[0]


def scratch(device: str, name: str, length: int) -> float:
    """The peak beyond the input and the result, as a share of the input."""
    x = motif.array(np.random.default_rng(0).random(length, np.float32), device=device)
    result = PRIMITIVES[name](x).numpy()
    return float(x.device.memory.peak_bytes - result.nbytes) / (4 * length) - 1


def run(bench: Bench) -> None:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for device in bench.devices:
            bench.table(f"memory on {device.id}")
            grown = pool.submit(growth, device.id).result()
            print(f"  {'a million launches add':26} {scaled(grown, 'B'):>9}")
            for length in bench.sizes([2**22], [2**26]):
                for name in PRIMITIVES:
                    share = pool.submit(scratch, device.id, name, length).result()
                    print(f"  {name + ' of ' + str(length):26} {share:9.1%} of its input")
