"""motif.matmul beside cuBLAS or OpenBLAS: the curve of sizes, 16-bit floats, and the errors."""

from collections.abc import Iterator
from typing import Any

import motif
import numpy as np

from .. import peers
from ..harness import Bench, Contender, Peer, Problem, motif_clock

SQUARES = [64, 127, 256, 509, 701, 743, 768, 773, 907, 1021, 1024, 2048, 4093, 4096, 8192]
# As m, n and k, where 0 stands for the long side.
THIN = [
    (0, 1, 0),
    (1, 0, 0),
    (0, 8, 0),
    (0, 16, 0),
    (16, 0, 0),
    (0, 64, 0),
    (0, 256, 0),
    (0, 0, 64),
]


def on_motif(device: motif.Device) -> Peer:
    def prepare(problem: Problem) -> Contender:
        a, b = (motif.array(host, device=device) for host in problem.args[:2])
        queue = device.default_queue

        def run() -> motif.Array:
            product: motif.Array = motif.matmul(a, b, motif.f32)
            queue.flush()  # a product that nothing uses would never be computed
            return product

        return Contender(run, lambda: run().numpy(), motif_clock(device))

    return prepare


def time_product(bench: Bench, m: int, n: int, k: int, dtype: Any = np.float32) -> None:
    a, b = bench.random(m, k).astype(dtype), bench.random(k, n, seed=1).astype(dtype)
    at = bench.sample(m * n)
    expected = (a[at // n].astype(float) * b[:, at % n].T).sum(axis=1)
    tolerance = 1e-5 if dtype is np.float32 else 1e-3
    args = a, b, np.zeros((m, n), dtype)
    problem = Problem(args, (n, m), 2, expected, at, tolerance, work=(2 * m * n * k, "FLOP"))
    table = bench.table(f"motif.matmul {a.dtype} {m} x {k} by {k} x {n}", problem)
    for device in bench.devices:
        table.add(f"motif {device.id}", on_motif(device))
    table.cpu("OpenBLAS", peers.numpy(lambda a, b, c: a.dot(b, out=c)))
    table.gpu("cuBLAS", peers.cupy(lambda a, b, c: a.dot(b, out=c)))


def hard_inputs(n: int) -> Iterator[tuple[str, Any, Any]]:
    random = np.random.default_rng(0)
    a, b = random.standard_normal((2, n, n), np.float32)
    scales = 10 ** (24 * random.random((n, n), np.float32) - 12)
    yield "normal", a, b
    yield "all positive", abs(a), abs(b)
    yield "badly scaled", a * scales, b * scales.T
    yield "cancelling", np.tile(a[:, ::2], 2), np.vstack([b[::2], -1.0001 * b[::2]])


def show_errors(bench: Bench, n: int) -> None:
    try:
        import cupy as cp
    except ImportError:
        return
    print(f"\nthe worst error at {n}, relative to |A| |B|")
    for name, a, b in hard_inputs(n):
        x, y = cp.asarray(a), cp.asarray(b)
        exact, scale = x.astype(float) @ y, abs(x).astype(float) @ abs(y)
        found = {f"motif {each.id}": motif.matmul(a, b, device=each) for each in bench.devices}
        for who, product in (found | {"cuBLAS": x @ y}).items():
            print(f"  {name:14} {who:16} {(abs(cp.asarray(product) - exact) / scale).max():.2e}")


def run(bench: Bench) -> None:
    squares = bench.sizes(cpu=[64, 256, 1021, 1024], gpu=SQUARES)
    long = min(max(squares), 4096)
    for n in squares:
        time_product(bench, n, n, n)
    for m, n, k in [] if bench.chosen_sizes else THIN:
        time_product(bench, m or long, n or long, k or long)
    if bench.gpu:
        time_product(bench, long, long, long, np.float16)
        show_errors(bench, long // 2 * 2)
