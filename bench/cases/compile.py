"""From the text of a small kernel that no cache has seen to its first result."""

import functools
import linecache
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import motif
import numpy as np

from .. import peers, portable
from ..harness import Bench, Peer, Problem
from .matmul import TEXT as MATMUL

N = 64

PYTHON = """
import motif

@motif.kernel
def shift(x: motif.Buffer, out: motif.Buffer):
    i = motif.global_id(0)
    out[i] = x[i] + {}
"""

C = """
kernel void shift(global const float *x, global float *out) {{
    int i = get_global_id(0);
    out[i] = x[i] + {}f;
}}
"""

NUMBA = """
def shift(x, out):
    for i in prange(len(x)):
        out[i] = x[i] + {}
"""

WARP = """
import warp as wp

def shift(x: wp.array(dtype=float), out: wp.array(dtype=float)):
    i = wp.tid()
    out[i] = x[i] + {}
"""


def function_of(text: str) -> Any:
    """Runs a definition whose source `inspect` can find."""
    names: dict[str, Any] = {"__name__": __name__}
    file = f"<case {hash(text)}>"
    linecache.cache[file] = len(text), None, text.splitlines(True), file
    exec(compile(text, file, "exec"), names)
    return names["shift"]


def median_time(work: Callable[[float], object], fresh: bool = True) -> float:
    """The first time, which loads the compiler, is left out."""
    times, constant = [], round(random.uniform(1, 2), 6)
    for _ in range(6):
        constant += 1 if fresh else 0
        start = time.perf_counter()
        work(constant)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def with_motif(device: motif.Device, fresh: bool = True) -> float:
    x, out = motif.zeros(N, device=device), motif.zeros(N, device=device)

    def work(constant: float) -> None:
        motif.compile(PYTHON.format(constant)).shift(x, out)
        assert out.numpy()[0] == np.float32(constant)

    return median_time(work, fresh)


def with_peer(template: str, make: Callable[[str], Peer]) -> float:
    def work(constant: float) -> None:
        args = np.zeros(N, np.float32), np.zeros(N, np.float32)
        contender = make(template.format(constant))(Problem(args, (N,), 1, None))
        contender.run()
        assert contender.result()[0] == np.float32(constant)

    return median_time(work)


def emit(text: str, language: Any, target: Any, *args: Any) -> float:
    def work(_: float) -> None:
        (kernel,) = motif.compile(text, language).kernels.values()
        kernel.emit(target, *args, optimized=True)

    return median_time(work)


def run(bench: Bench) -> None:
    table = bench.table("compile a new small kernel")
    for device in bench.devices:
        table.line(f"motif {device.id}", functools.partial(with_motif, device))
    if bench.gpu:
        table.line("CuPy", lambda: with_peer(C, lambda text: peers.nvcc(text, "shift", (N,))))
    else:
        table.line("Numba", lambda: with_peer(NUMBA, lambda text: peers.numba(function_of(text))))
        table.line("PoCL", lambda: with_peer(C, lambda text: peers.pocl(text, "shift")))
    warp = functools.partial(portable.warp, backend="cuda" if bench.gpu else "cpu")
    table.line("Warp", lambda: with_peer(WARP, lambda text: warp(lambda _: function_of(text))))

    table = bench.table("load a kernel from the cache")
    for device in bench.devices:
        table.line(f"motif {device.id}", functools.partial(with_motif, device, fresh=False))

    table, square = bench.table("source to code, with no driver"), np.empty(2**24, np.float32)
    for target in ("spirv", "ptx"):
        small = functools.partial(emit, PYTHON.format(1.0), "python", target)
        tiled = functools.partial(emit, MATMUL, "c", target, square, square, square.copy(), 4096)
        table.line(f"motif {target} small", small)
        table.line(f"motif {target} tiled matmul", tiled)
