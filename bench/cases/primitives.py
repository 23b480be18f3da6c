"""Sum, argmax, scan, select, lazy arrays and sort, at lengths from 2^10 up. CuPy's are CUB's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import motif
import numpy as np

from .. import peers
from ..harness import Bench, Contender, Peer, Problem, motif_clock

Function = Callable[..., Any]

ISPC = """
export void sum(const uniform float x[], uniform float out[], uniform int first, uniform int last) {
    float total = 0;
    foreach (i = first ... last)
        total += x[i];
    uniform float part = reduce_add(total), seen;
    do
        seen = out[0];
    while (atomic_compare_exchange_global(out, seen, seen + part) != seen);
}

export void scan(const uniform float x[], uniform float out[], uniform int n,
                 uniform int first, uniform int last) {
    uniform float before = 0;
    foreach (i = 0 ... n) {
        out[i] = before + exclusive_scan_add(x[i]) + x[i];
        before += reduce_add(x[i]);
    }
}
"""


def on_motif(function: Function, device: motif.Device) -> Peer:
    def prepare(problem: Problem) -> Contender:
        args = problem.copied(lambda host: motif.array(host, device=device))
        return Contender(
            lambda: function(*args), lambda: function(*args).numpy(), motif_clock(device)
        )

    return prepare


def giving(adapter: Callable[[Function], Peer], function: Function) -> Peer:
    """The peer's result is what its function returns, and not one of the arguments."""

    def prepare(problem: Problem) -> Contender:
        latest: list[Any] = []

        def keep(*args: Any) -> None:
            latest.clear()
            latest.append(function(*args))

        contender = adapter(keep)(problem)
        return Contender(contender.run, lambda: _on_host(latest[0]), contender.clock)

    return prepare


def _on_host(result: Any) -> Any:
    return (
        result.cpu().numpy() if hasattr(result, "cpu") else getattr(result, "get", lambda: result)()
    )


def numba_sum(x: Any, out: Any) -> None:
    total = np.float32(0)
    for i in peers.prange(len(x)):
        total += x[i]
    out[0] = total


def compare(bench: Bench, name: str, problem: Problem, own: Function, peer: Function) -> Any:
    table = bench.table(f"{name} {len(problem.args[0])}", problem)
    for device in bench.devices:
        table.add(f"motif {device.id}", on_motif(own, device))
    table.cpu("NumPy", giving(peers.numpy, peer))
    table.gpu("CuPy", giving(peers.cupy, peer))
    return table


def problem_of(x: Any, expected: Any, *more: Any, at: Any = ...) -> Problem:
    return Problem((x, *more), (len(x),), len(more), expected, at, 1e-4, work=(len(x), "items"))


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2**10, 2**16, 2**24], gpu=[2**10, 2**16, 2**20, 2**24, 2**28]):
        x = bench.random(n) * 0.5 + 0.5
        totals, at = x.cumsum(dtype=float), bench.sample(n)
        summed = problem_of(x, totals[-1], np.zeros(1, np.float32))
        table = compare(bench, "sum", summed, lambda x, _: motif.sum(x), lambda x, _: x.sum())
        table.cpu("Numba", peers.numba(numba_sum))
        table.cpu("ISPC", peers.ispc(ISPC, "sum"))
        compare(bench, "argmax", problem_of(x, x.argmax()), motif.argmax, lambda x: x.argmax())
        scanned = problem_of(x, totals[at], at=at)
        table = compare(bench, "scan", scanned, motif.scan, lambda x: x.cumsum())
        table.problem = replace(scanned, args=(x, np.zeros_like(x), n), grid=(1,), output=1)
        table.cpu("ISPC", peers.ispc(ISPC, "scan"))
        start = slice(0, min(n, 4096) // 4)
        chosen = problem_of(x, x[:4096][x[:4096] > 0.5][start], x > 0.5, at=start)
        compare(bench, "select", chosen, motif.select, lambda x, mask: x[mask])
        run_fused(bench, x)
        run_sort(bench, min(n, 2**22) if n == 2**24 and not bench.gpu else n)


def run_sort(bench: Bench, n: int) -> None:
    """The keys are a shuffle of evenly spaced numbers, so the answer is known."""
    keys = np.arange(n, dtype=np.uint32)
    bits = n.bit_length() - 1
    if n == 1 << bits:
        for factor in (0x9E3779B1, 0x85EBCA6B):
            keys = keys * np.uint32(factor) & np.uint32(n - 1)
            keys ^= keys >> (bits // 2 + 1)
    else:
        np.random.default_rng(0).shuffle(keys)
    step, at = (2**32 - 1) // n, bench.sample(n)
    problem = problem_of(keys * np.uint32(step), at * float(step), at=at)
    problem.tolerance = 0
    compare(bench, "sort", problem, motif.sort, np.sort)


def run_fused(bench: Bench, x: Any) -> None:
    """Lazy arrays, beside the same expression in a library that computes each step."""
    y, start = x[::-1].copy(), slice(0, min(len(x), 4096) // 4)
    problem = problem_of(x, np.abs(np.tanh(x * 1.5 + 0.25) * y).sum(dtype=float), y)
    compare(
        bench,
        "sum(abs(tanh(x * 1.5 + 0.25) * y))",
        problem,
        lambda x, y: motif.sum(abs(motif.tanh(x * 1.5 + 0.25) * y)),
        lambda x, y: abs(np.tanh(x * 1.5 + 0.25) * y).sum(),
    )
    problem = problem_of(x, x[:4096][x[:4096] > 0.5][start], at=start)
    compare(
        bench,
        "select(x, x > 0.5)",
        problem,
        lambda x: motif.select(x, x > 0.5),
        lambda x: x[x > 0.5],
    )
