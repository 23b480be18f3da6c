"""How compiling grows with a kernel's length: from source to a target's code, with no driver.

Each shape is compiled at two lengths, ten times apart. Time is the thread's own, and memory is what
a process that does nothing else adds to its peak.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import motif
import numpy as np

from ..harness import Bench, scaled

HEAD = """import motif
@motif.kernel
def k(a: motif.Buffer, out: motif.Buffer, n: int):
    i = motif.global_id(0)
    x = a[i]
"""


def each(count: int, text: str) -> str:
    return "".join(text.format(k=k, next=k + 1) + "\n" for k in range(count))


def nested(count: int, opening: str) -> str:
    levels = [" " * k + opening.format(k=k) + "\n" for k in range(count // 10)]
    return "".join(f"{line}{' ' * (k + 1)}x = x * x + {k}\n" for k, line in enumerate(levels))


SHAPES: dict[str, Callable[[int], str]] = {
    "straight": lambda n: each(n, "x = x * x + {k}"),
    "loads": lambda n: each(n, "x = x * a[i + {k}] + a[n + {k}]"),
    "stores": lambda n: each(n, "out[i + n * {next}] = x * {k}"),
    "gathers": lambda n: each(n, "x += a[int(x)]"),
    "maths": lambda n: each(n, "x = motif.exp(x) + {k}"),
    "branches": lambda n: each(n, "if x > {k}:\n x = x * a[i + {k}]"),
    "returns": lambda n: each(n, "if x == {k}:\n return\nx = x * x"),
    "loops": lambda n: each(n, "for j in range(n):\n x = x * a[j] + {k}"),
    "whiles": lambda n: each(n, "while x > {next}:\n x *= 0.5"),
    "barriers": lambda n: (
        "s = motif.shared(float, 64)\n"
        + each(n, "s[motif.local_id(0) & 63] = x\nmotif.barrier()\nx += s[{k} & 63]")
    ),
    "variables": lambda n: (
        each(n, "v{k} = x + {k}") + each(n, "if x > {k}:\n v{k} *= x") + each(n, "x += v{k}")
    ),
    "carried": lambda n: (
        each(n, "v{k} = x")
        + "for j in range(n):\n"
        + each(n, " v{k} = v{k} * a[j] + {k}")
        + each(n, "x += v{k}")
    ),
    "arrays": lambda n: each(
        n, "t{k} = motif.private(float, 8)\nt{k}[n & 7] = x\nx += t{k}[i & 7]"
    ),
    "nested ifs": lambda n: nested(n, "if x > {k}:"),
    "nested loops": lambda n: nested(n, "for j{k} in range(n):"),
}


def source(shape: str, length: int) -> str:
    body = SHAPES[shape](length) + "out[i] = x"
    return HEAD + "".join(f"    {line}\n" for line in body.splitlines())


def cost(shape: str, length: int, target: Any) -> tuple[float, int]:
    text, a = source(shape, length), np.empty(1 << 24, np.float32)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.2:
        start = time.thread_time()
        motif.compile(text).k.emit(target, a, np.empty_like(a), 1000, grid=1 << 20, optimized=True)
        times.append(time.thread_time() - start)
    return min(times), (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024


def apart(*case: Any) -> tuple[float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(cost, *case).result()


def run(bench: Bench) -> None:
    length = bench.sizes([100], [100])[0]
    for target in ("ptx", "spirv", "opencl", "metal", "c"):
        print(f"source to {target}, at lengths {length} and {10 * length}")
        for shape in SHAPES:
            short, long = apart(shape, length, target), apart(shape, 10 * length, target)
            print(
                f"  {shape:14}{scaled(short[0], 's'):>10}{scaled(long[0], 's'):>10}"
                f"{long[0] / short[0]:7.1f}x{scaled(long[1], 'B'):>12}{long[1] / short[1]:7.1f}x",
                flush=True,
            )
