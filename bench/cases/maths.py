"""exp, sin and tanh over a large array, beside NumPy's SIMD code or PyTorch's kernels."""

import importlib
from collections.abc import Callable
from typing import Any

import motif
import numpy as np

from .. import peers
from ..harness import Bench, Problem

TEXT = """
kernel void apply(global const real *x, global real *out, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = FUNCTION(x[i]);
}
"""


def from_package(package: str, name: str) -> Callable[..., Any]:
    return lambda x, out, n: getattr(importlib.import_module(package), name)(x, out=out)


def run_function(bench: Bench, name: str, real: str, n: int) -> None:
    x, at = (
        (bench.random(n) * 8).astype({"float": "f4", "double": "f8"}[real]),
        bench.sample(n, 4096),
    )
    expected = getattr(np, name)(x[at].astype(float))
    problem = Problem((x, np.zeros_like(x), n), (n,), 1, expected, at, 5e-7, work=(n, "item"))
    table = bench.table(f"{name} of {n} {real}s", problem)
    table.motif(
        motif.compile(TEXT, language="c", defines={"FUNCTION": name, "real": real})["apply"]
    )
    table.cpu("NumPy", peers.numpy(from_package("numpy", name)))
    table.gpu("PyTorch", peers.torch(from_package("torch", name)))


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2**24], gpu=[2**28]):
        for real, count in [("float", n), ("double", n // 2)]:
            for name in ["exp", "sin", "tanh"]:
                run_function(bench, name, real, count)
