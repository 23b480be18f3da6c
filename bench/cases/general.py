"""Plain loops of many kinds, to show that the optimiser is general.

Each body is written once, and wrapped for Motif, nvcc, PoCL, ISPC, and gcc with OpenMP. The limit
is the longer of two times: the arithmetic at the rate of the vendor's matrix product, and the
traffic at the rate of a copy. GENERAL_ONLY=text runs the kernels that have it in their names.
"""

import math
import os
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import motif
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import peers
from ..harness import Bench, Problem


@dataclass
class Loop:
    """A body for the item at x, y and z, which writes `out`. EACH(k, n) is a loop up to n."""

    name: str
    body: str
    args: dict[str, Any]
    extents: tuple[str, ...]  # of the grid's axes, as expressions of the arguments
    reference: Callable[[Any], Any]  # gives the flat elements of `out` at these indices
    operations: float
    tolerance: float = 1e-4
    outliers: float = 0

    def parameters(self, space: str, uniform: str = "") -> str:
        names = {"float32": "float", "int32": "int", "float16": "half"}
        return ", ".join(
            f"{space}{uniform}{names[value.dtype.name]} *{uniform}{name}"
            if isinstance(value, np.ndarray)
            else f"{uniform}{type(value).__name__} {name}"
            for name, value in self.args.items()
        )

    def opencl(self) -> str:
        axes = list(zip("xyz", self.extents, strict=False))
        ids = ", ".join(f"{name} = get_global_id({i})" for i, (name, _) in enumerate(axes))
        guard = " && ".join(f"{name} < {extent}" for name, extent in axes)
        return f"""#define EACH(k, n) for (int k = 0; k < n; k++)
            kernel void loop({self.parameters("global ")}) {{
                int {ids};
                if ({guard}) {{ {self.body} }}
            }}"""

    def nest(self, head: str, inner: str, uniform: str) -> str:
        bounds = [("0", extent) for extent in self.extents[:-1]] + [("first", "last")]
        loops = [
            (f"for ({uniform}int {{0}} = {{1}}; {{0}} < {{2}}; {{0}}++)" if axis else inner).format(
                "xyz"[axis], *bounds[axis]
            )
            for axis in reversed(range(len(bounds)))
        ]
        return f"""#define EACH(k, n) for ({uniform}int k = 0; k < n; k++)
            {head} loop({self.parameters("", uniform)}, {uniform}int first, {uniform}int last) {{
                {" ".join(loops)} {{ {self.body} }}
            }}"""

    def ispc(self) -> str:
        text = self.nest("export void", "foreach ({0} = {1} ... {2})", "uniform ")
        text = re.sub(r"\bfabs\b", "abs", text.replace("half *", "unsigned int16 *"))
        return "#define vload_half(i, p) half_to_float(p[i])\n" + text

    def openmp(self) -> str:
        text = self.nest("void", "for (int {0} = {1}; {0} < {2}; {0}++)", "")
        return f"""#include <tgmath.h>
            #define half _Float16
            #define vload_half(i, p) (float)p[i]
            #define min(a, b) ((a) < (b) ? (a) : (b))
            #define max(a, b) ((a) > (b) ? (a) : (b))
            {text.replace(" *out", " *restrict out")}"""

    def cuda(self) -> str:
        text = "#include <cuda_fp16.h>\n#define vload_half(i, p) __half2float(p[i])\n"
        return text * ("half" in self.body) + self.opencl()


def products(bench: Bench) -> Iterator[Loop]:
    n = 4096 if bench.gpu else 1024
    a, b, bias = bench.random(n, n), bench.random(n, n, seed=1), bench.random(n, seed=2)

    def product(name: str, step: str, left: Any, right: Any, of: Any, **more: Any) -> Loop:
        kind, start = ("int", "0") if left.dtype == np.int32 else ("float", more.pop("start", "0"))
        body = (
            f"{kind} s = {start}; EACH(k, n) {{ {step}; }} out[y * n + x] = {more.pop('end', 's')};"
        )
        out = np.zeros((n, n), np.int32 if kind == "int" else np.float32)
        args = {"a": left, "b": right, **more, "out": out, "n": n}
        return Loop(name, body, args, ("n", "n"), lambda at: of(*divmod(at, n)), 2 * n**3)

    def dots(left: Any, right: Any) -> Any:
        return lambda y, x: (left[y].astype(float) * right[x]).sum(axis=1)

    plain = "s += a[y * n + k] * b[k * n + x]"
    yield product("matmul, A transposed", "s += a[k * n + y] * b[k * n + x]", a, b, dots(a.T, b.T))
    yield product("matmul, B transposed", "s += a[y * n + k] * b[x * n + k]", a, b, dots(a, b))
    p, q = (a * 99).astype(np.int32), (b * 99).astype(np.int32)
    yield product("matmul in i32", plain, p, q, dots(p, q.T))
    g, h = a.astype(np.float16), b.astype(np.float16)
    halves = "s += vload_half(y * n + k, a) * vload_half(k * n + x, b)"
    yield product("matmul of f16", halves, g, h, dots(g, h.T))
    yield product(
        "matmul with bias and ReLU",
        plain,
        *(a, b, lambda y, x: np.maximum(dots(a, b.T)(y, x) + bias[x], 0)),
        end="max(s + bias[x], 0.0f)",
        bias=bias,
    )
    yield product(
        "min-plus product",
        "float via = a[y * n + k] + b[k * n + x]; s = via < s ? via : s",
        *(a, b, lambda y, x: (a[y] + b.T[x]).min(axis=1)),
        start="1e30f",
    )
    count, m = (256, 256) if bench.gpu else (64, 128)
    u, v = bench.random(count, m, m), bench.random(count, m, m, seed=1)
    yield Loop(
        "matmul, batched",
        "float s = 0; EACH(k, n) s += a[(z * n + y) * n + k] * b[(z * n + k) * n + x];"
        "out[(z * n + y) * n + x] = s;",
        {"a": u, "b": v, "out": np.zeros_like(u), "n": m, "count": count},
        ("n", "n", "count"),
        lambda at: (u[at // m**2, at // m % m] * v[at // m**2, :, at % m].astype(float)).sum(1),
        2 * count * m**3,
    )


def distances(bench: Bench) -> Iterator[Loop]:
    n, d = (8192, 128) if bench.gpu else (2048, 64)
    p, q = bench.random(n, d), bench.random(n, d, seed=1)
    yield Loop(
        "pairwise distances",
        "float s = 0; EACH(k, d) { float gap = a[y * d + k] - b[x * d + k]; s += gap * gap; }"
        "out[y * n + x] = sqrt(s);",
        {"a": p, "b": q, "out": np.zeros((n, n), np.float32), "n": n, "d": d},
        ("n", "n"),
        lambda at: np.linalg.norm(p[at // n].astype(float) - q[at % n], axis=1),
        4 * n * n * d,
    )
    n, d, count = 2**22 if bench.gpu else 2**17, 16, 64
    points, centres = bench.random(n, d), bench.random(count, d, seed=1)
    yield Loop(
        "k-means assignment",
        """float least = 1e30f; int best = 0;
        EACH(c, count) {
            float s = 0;
            EACH(k, d) { float gap = a[x * d + k] - b[c * d + k]; s += gap * gap; }
            if (s < least) { least = s; best = c; }
        }
        out[x] = best;""",
        {"a": points, "b": centres, "out": np.zeros(n, np.int32), "n": n, "d": d, "count": count},
        ("n",),
        lambda at: np.linalg.norm(points[at, None].astype(float) - centres, axis=2).argmin(axis=1),
        4 * n * d * count,
        outliers=0.01,
    )


def streams(bench: Bench) -> Iterator[Loop]:
    n = 16384 if bench.gpu else 4096
    a, v = bench.random(n, n), bench.random(n, seed=1)
    for name, at, rows in ("rows", "x * n + k", a), ("columns", "k * n + x", a.T):
        yield Loop(
            f"matrix-vector by {name}",
            f"float s = 0; EACH(k, n) s += a[{at}] * v[k]; out[x] = s;",
            {"a": a, "v": v, "out": np.zeros_like(v), "n": n},
            ("n",),
            (rows @ v.astype(float)).take,
            2 * n * n,
        )
    args = {"a": a, "out": np.zeros_like(a), "n": n}
    body = "out[x * n + y] = a[y * n + x];"
    yield Loop("transpose", body, args, ("n", "n"), lambda at: a[at % n, at // n], 0)


def jacobi(bench: Bench, n: int, axes: int) -> Loop:
    a, strides = bench.random(*[n] * axes), ["1", "n", "n * n"][:axes]
    index = " + ".join(f"{name} * {step}" for name, step in zip("xyz", strides, strict=False))
    inside = " && ".join(f"{name} > 0 && {name} < n - 1" for name in "xyz"[:axes])
    around = " + ".join(f"a[i - {step}] + a[i + {step}]" for step in strides)

    def reference(at: Any) -> Any:
        within = np.all([(0 < i) & (i < n - 1) for i in np.unravel_index(at, a.shape)], axis=0)
        steps = [sign * n**axis for axis in range(axes) for sign in (-1, 1)]
        return np.where(within, a.take(at[:, None] + steps, mode="clip").mean(axis=1), a.take(at))

    body = f"""int i = {index};
        if ({inside}) out[i] = ({around}) * {1 / len(strides) / 2}f; else out[i] = a[i];"""
    args = {"a": a, "out": np.zeros_like(a), "n": n}
    return Loop(f"Jacobi in {axes}D", body, args, ("n",) * axes, reference, 2 * axes * a.size)


def filters(bench: Bench) -> Iterator[Loop]:
    yield jacobi(bench, 8192 if bench.gpu else 2048, 2)
    yield jacobi(bench, 512 if bench.gpu else 192, 3)
    n, taps = 2**26 if bench.gpu else 2**21, 64
    signal, h = bench.random(n + taps - 1), bench.random(taps, seed=1)
    yield Loop(
        "FIR filter",
        "float s = 0; EACH(k, taps) s += a[x + k] * h[k]; out[x] = s;",
        {"a": signal, "h": h, "out": np.zeros(n, np.float32), "n": n, "taps": taps},
        ("n",),
        lambda at: sliding_window_view(signal, taps)[at] @ h.astype(float),
        2 * n * taps,
    )
    m, c = (256, 128) if bench.gpu else (128, 64)
    image, weights = bench.random(c, m + 2, m + 2), bench.random(c, c, 3, 3, seed=1)
    patches = sliding_window_view(image, (c, 3, 3))[0]
    yield Loop(
        "convolution layer",
        """float s = 0;
        EACH(k, c) EACH(j, 3) EACH(i, 3)
            s += a[(k * (n + 2) + y + j) * (n + 2) + x + i] * w[((z * c + k) * 3 + j) * 3 + i];
        out[(z * n + y) * n + x] = s;""",
        {"a": image, "w": weights, "out": np.zeros((c, m, m), np.float32), "n": m, "c": c},
        ("n", "n", "c"),
        lambda at: (patches[at // m % m, at % m] * weights[at // m**2]).sum((1, 2, 3), float),
        18 * (c * m) ** 2,
    )


def black_scholes(bench: Bench) -> Iterator[Loop]:
    n = 2**26 if bench.gpu else 2**21
    spot, strike, years = (bench.random(n, seed=i) * 0.4 + 1 for i in range(3))

    def reference(at: Any) -> Any:
        s, k, t = (array[at].astype(float) for array in (spot, strike, years))
        d = (np.log(s / k) + 0.065 * t) / (0.3 * t**0.5)
        normal = np.vectorize(lambda x: math.erfc(-x / 2**0.5) / 2)
        return s * normal(d) - k * np.exp(-0.02 * t) * normal(d - 0.3 * t**0.5)

    normal = """float @t = 1.0f / (1.0f + 0.2316419f * fabs(@));
        float @p = 0.39894228f * exp(-0.5f * @ * @) * @t * (0.31938153f + @t * (-0.356563782f +
                   @t * (1.781477937f + @t * (-1.821255978f + @t * 1.330274429f))));
        @p = @ > 0 ? 1.0f - @p : @p;"""
    body = f"""float t = years[x];
        float spread = 0.3f * sqrt(t);
        float d = (log(spot[x] / strike[x]) + 0.065f * t) / spread;
        float e = d - spread;
        {normal.replace("@", "d")} {normal.replace("@", "e")}
        out[x] = spot[x] * dp - strike[x] * exp(-0.02f * t) * ep;"""
    args = {"spot": spot, "strike": strike, "years": years, "out": np.zeros_like(spot), "n": n}
    yield Loop("Black-Scholes", body, args, ("n",), reference, 200 * n)


def problem_of(bench: Bench, loop: Loop) -> Problem:
    args, at = tuple(loop.args.values()), bench.sample(loop.args["out"].size)
    grid = tuple(loop.args[extent] for extent in loop.extents)
    output = list(loop.args).index("out")
    return Problem(args, grid, output, loop.reference(at), at, loop.tolerance, loop.outliers)


def limits(bench: Bench) -> tuple[float, float]:
    """Operations and bytes a second. The first is infinite if the library is not measured."""
    n = 4096 if bench.gpu else 1024
    a, at = bench.random(n, n), bench.sample(n)
    problem = Problem((a, np.zeros_like(a)), (), 1, a[0].astype(float) @ a[:, at], at)
    table = bench.table("the limit of arithmetic", problem)
    blas = table.cpu("OpenBLAS", peers.numpy(lambda a, out: a.dot(a, out=out)))
    blas = blas or table.gpu("cuBLAS", peers.cupy(lambda a, out: a.dot(a, out=out)))
    x = bench.random(2**28 if bench.gpu else 2**24)
    args = {"a": x, "out": np.zeros_like(x), "n": len(x)}
    copy = Loop("copy", "out[x] = a[x];", args, ("n",), x.take, 0)
    table = bench.table("the limit of traffic", problem_of(bench, copy))
    seconds = table.motif(motif.compile(copy.opencl(), "c").loop) or math.inf
    return 2 * n**3 / blas if blas else math.inf, 2 * x.nbytes / seconds


def run(bench: Bench) -> None:
    arithmetic, traffic = limits(bench)
    ratios = []
    for group in products, distances, streams, filters, black_scholes:
        for loop in group(bench):
            if os.environ.get("GENERAL_ONLY", "") not in loop.name:
                continue
            table = bench.table(loop.name, problem_of(bench, loop))
            own = table.motif(motif.compile(loop.opencl(), "c").loop)
            times = [
                table.gpu("nvcc", peers.nvcc(loop.cuda(), "loop")),
                table.cpu("ISPC", peers.ispc(loop.ispc(), "loop")),
                table.cpu("gcc", peers.openmp(loop.openmp(), "loop")),
                table.cpu("PoCL", peers.pocl(loop.opencl(), "loop")),
            ]
            size = sum(getattr(arg, "nbytes", 0) for arg in loop.args.values())
            if own and any(times):
                ratios.append(min(filter(None, times)) / own)
                share = max(loop.operations / arithmetic, size / traffic) / own
                print(f"  {ratios[-1]:.2f}x the best peer, {share:.0%} of the limit")
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\ngeometric mean {mean:.2f}x the best peer; least {min(ratios):.2f}x")
