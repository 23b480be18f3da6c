"""What one launch from Python costs, by the wall clock: a vector add of 64 elements."""

import functools
import time
import timeit
from collections.abc import Callable
from typing import Any

import motif
import numpy as np

from .. import peers, portable
from ..harness import Bench, Problem
from ..peers import prange
from .saxpy import TEXT, triton_vecadd, vecadd, warp_vecadd

N = 64
HOST = np.arange(N, dtype=np.float32), np.ones(N, np.float32), np.zeros(N, np.float32)


def per_launch(bench: Bench, statement: str, read: Callable[[Any], Any], **names: Any) -> float:
    """Times batches of a statement that sets `out` to `a + b`, each with the wait that ends it."""
    timer, best = timeit.Timer(statement, globals=names), float("inf")
    timer.timeit(1)
    deadline = time.perf_counter() + bench.seconds
    while best == float("inf") or time.perf_counter() < deadline:
        start = time.perf_counter()
        timer.timeit(2000)
        result = read(names["out"])
        best = min(best, (time.perf_counter() - start) / 2000)
    np.testing.assert_array_equal(result, HOST[0] + HOST[1])
    return best


def arrays(copy: Callable[[Any], Any]) -> dict[str, Any]:
    return dict(zip(("a", "b", "out"), map(copy, HOST), strict=True), n=N)


def on_arrays(bench: Bench, device: motif.Device) -> float:
    names = arrays(lambda host: motif.array(host, device=device))
    return per_launch(bench, "k(a, b, out, n)", np.asarray, k=vecadd, **names)


def on_numpy(bench: Bench, device: motif.Device) -> float:
    with device:
        return per_launch(bench, "k(a, b, out, n)", np.asarray, k=vecadd, **arrays(np.copy))


def in_graph(bench: Bench, device: motif.Device) -> float:
    a, b, out = (motif.array(host, device=device) for host in HOST)
    with motif.record(device) as graph:
        for _ in range(20):
            vecadd(a, b, out, N)
    return per_launch(bench, "run()", np.asarray, run=graph.run, out=out) / 20


def on_tensors(bench: Bench, statement: str, kernel: Any = None) -> float:
    import torch

    names = arrays(lambda host: torch.from_numpy(host).cuda())
    return per_launch(bench, statement, lambda out: out.cpu(), k=kernel, add=torch.add, **names)


def on_cupy(bench: Bench, statement: str, kernel: Any) -> float:
    import cupy

    names = arrays(cupy.asarray) | {"n": np.int32(N)}
    return per_launch(bench, statement, cupy.asnumpy, k=kernel, **names)


def for_numba(a: Any, b: Any, out: Any, n: int) -> None:
    for i in prange(n):
        out[i] = a[i] + b[i]


def with_numba(bench: Bench) -> float:
    kernel = peers.numba_compile(for_numba)
    return per_launch(bench, "k(a, b, out, n)", np.asarray, k=kernel, **arrays(np.copy))


def with_peer(bench: Bench, peer: Any) -> float:
    ready = peer(Problem((*HOST, N), (N,), 2, None))
    return per_launch(bench, "run()", lambda _: ready.result(), run=ready.run, out=None)


def run(bench: Bench) -> None:
    table, call = bench.table(f"launch from Python, {N} elements"), "k(a, b, out, n)"
    for device in bench.devices:
        if device.host:
            table.line(f"motif {device.id} NumPy", functools.partial(on_numpy, bench, device))
        table.line(f"motif {device.id} Arrays", functools.partial(on_arrays, bench, device))
        table.line(f"motif {device.id} in a graph", functools.partial(in_graph, bench, device))
    if bench.devices[0].backend == "cuda":
        raw = "k((1,), (64,), (a, b, out, n))"
        table.line("PyTorch tensors in Motif", lambda: on_tensors(bench, call, vecadd))
        table.line("CuPy arrays in Motif", lambda: on_cupy(bench, call, vecadd))
        table.line("PyTorch", lambda: on_tensors(bench, "add(a, b, out=out)"))
        table.line("CuPy", lambda: on_cupy(bench, raw, peers.nvcc_compile(TEXT, "vecadd")))
        table.line("Triton", lambda: on_tensors(bench, call, triton_vecadd()))
    elif not bench.gpu:
        table.line("Numba", lambda: with_numba(bench))
        table.line("PoCL", lambda: with_peer(bench, peers.pocl(TEXT, "vecadd")))
    warp = portable.warp(warp_vecadd, "cuda" if bench.gpu else "cpu")
    table.line("Warp", lambda: with_peer(bench, warp))
