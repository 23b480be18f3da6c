"""Every feature of arrays, primitives, specs, graphs and images, small and large.

A row is an expression in Motif and its equal in NumPy, which CuPy runs too. Each is timed by the
wall clock, with the allocation of its result and the wait for it. FEATURES in the environment
keeps only the rows that match it as a regular expression.
"""

import functools
import importlib
import math
import os
import re
from collections.abc import Callable
from typing import Any

import motif
import numpy as np
from motif import Spec

from ..harness import Bench, Contender, Missing, Peer, Problem
from .saxpy import vecadd

# Motif's expression, and the peers' unless it is the same. `xp` is the library itself.
ROWS: list[tuple[str, ...]] = [
    *[(f"xp.{op}(x)",) for op in ("sum", "mean", "min", "argmin")],
    *[(f"xp.{op}(m, {axis})",) for op in ("sum", "max", "argmax") for axis in (0, 1)],
    *[(f"xp.sum({array})",) for array in ("thin, 0", "thin, 1", "ints", "doubles", "octets")],
    ("xp.reduce(ints, 'xor')", "np.bitwise_xor.reduce(ints)"),
    ("xp.reduce(x, larger)", "x.max()"),
    ("xp.scan(x)", "x.cumsum()"),
    ("xp.scan(ints, 'max')", "xp.maximum.accumulate(ints)"),
    *[(f"xp.sort({array})",) for array in ("ints", "x", "doubles", "longs", "shorts")],
    ("xp.argsort(x)", "xp.argsort(x, kind='stable')"),
    ("xp.sort(ints, x)[1]", "x[xp.argsort(ints, kind='stable')]"),
    ("xp.select(x, mask)", "x[mask]"),
    ("xp.select(x, x > 0.5)", "x[x > 0.5]"),
    ("xp.histogram(x, 256, (0, 1))", "xp.histogram(x, 256, (0, 1))[0]"),
    (
        "xp.histogram(octets, 256, (0, 256))",
        "xp.bincount(octets, minlength=256)",
        "cv2.calcHist([octets], [0], None, [256], [0, 256])",
    ),
    ("xp.transpose(m)", "m.T.copy()", "cv2.transpose(m)"),
    ("m[:256] @ m",),
    ("m @ m[0]",),
    (
        "xp.convolve2d(m, box)",
        "ndimage.correlate(m, box, mode='nearest')",
        "cv2.filter2D(m, -1, box, borderType=cv2.BORDER_REPLICATE)",
    ),
    ("xp.stencil(x, taps)", "ndimage.correlate(x, taps, mode='nearest')"),
    # Lazy arrays
    ("x + y",),
    ("x * 1.5 + y",),
    ("xp.exp(-x * x)",),
    ("xp.where(x > y, x, y * 2)",),
    ("m - m[0]",),
    ("xp.sum(x * y)", "x @ y"),
    ("xp.sum(abs(xp.tanh(x * 1.5 + 0.25) * y))",),
    ("out.__imul__(-1)",),
    ("x.astype(np.float16)",),
    ("octets.astype(np.float32)",),
    # Specs, and graphs
    ("scale(x, out, 2.0, 1.0) or out", "xp.add(xp.multiply(x, 2, out), 1, out)"),
    ("total(x, out) or out[:1]", "x.sum()"),
    ("running(x, out) or out", "x.cumsum(out=out)"),
    ("graph.run() or out", "[xp.add(x, y, out) for _ in range(10)][0]"),
    ("vecadd(x, y, out, n, grid=count) or out", "xp.add(x, y, out)"),
    # Arrays
    ("xp.empty(n, np.float32)[:0]",),
    ("xp.zeros(n, np.float32)", "xp.full(n, 0, np.float32)"),
    ("xp.full(n, 2.0, np.float32)",),
    ("x[1:]",),
    ("m[1]",),
    ("m.T",),
    ("x.reshape(-1, 4)",),
    ("x.copy()",),
    ("x[::2].copy()",),
    ("m.T.copy()", "m.T.copy()", "cv2.transpose(m)"),
    ("out.__setitem__(..., x) or out",),
    ("out.fill(1) or out",),
    # Transfers and exchange
    ("xp.array(host)",),
    ("x.numpy()", "to_host(x)"),
    ("x[0].item()",),
    ("xp.sum(host)", "to_host(xp.asarray(host).sum())"),
    ("vecadd(host, host, spare, n) or spare", "to_host(xp.asarray(host) + xp.asarray(host))"),
    ("xp.from_dlpack(host)", "np.from_dlpack(host)"),
    ("np.from_dlpack(x, device='cpu')",),
    # Images
    ("xp.image(texels)", "xp.array(texels)"),
    ("picture.numpy()", "to_host(pixels)"),
    (
        "picture.generate_levels() or picture.level(1)",
        "halved(pixels)",
        "cv2.resize(pixels, None, None, 0.5, 0.5, cv2.INTER_AREA)",
    ),
]

Names = dict[str, Any]


def host_arrays(bench: Bench, n: int) -> Names:
    side, x = math.isqrt(n), bench.random(n) * 0.5 + 0.5
    longs = np.resize(np.random.default_rng(2).integers(-(2**63), 2**63, min(n, 4_194_301)), n)
    octets = longs.astype(np.uint8)
    return {
        "x": x,
        "y": x[::-1].copy(),
        "out": x.copy(),
        "m": x[: side**2].reshape(side, side),
        "thin": x[: n // 4 * 4].reshape(-1, 4),
        "mask": x > 0.5,
        "doubles": longs / 2**64 + 0.5,
        "longs": longs,
        "ints": longs.astype(np.int32),
        "shorts": longs.astype(np.int16),
        "octets": octets,
        "pixels": np.resize(octets, (side // 2 * 2, side // 2 * 2, 4)),
        "box": np.full((3, 3), 1 / 9, np.float32),
        "taps": np.array([1, 4, 6, 4, 1], np.float32),
        "count": np.array([n], np.int32),
    }


def larger(a: Any, b: Any) -> Any:
    return max(a, b)


def halved(pixels: Any) -> Any:
    return pixels.reshape(len(pixels) // 2, 2, -1, 2, 4).mean((1, 3), np.float32).round()


def names_of(xp: Any, arrays: Names) -> Names:
    host = arrays["x"]
    shared = {
        "xp": xp,
        "np": np,
        "n": len(host),
        "host": host,
        "spare": host.copy(),
        "halved": halved,
    }
    return {k: xp.array(v) for k, v in arrays.items()} | shared | {"texels": arrays["pixels"]}


def motif_names(arrays: Names) -> Names:
    names = names_of(motif, arrays)
    with motif.record() as graph:
        for _ in range(10):
            vecadd(names["x"], names["y"], names["out"], names["n"])

    def spec(template: str) -> Spec:
        return Spec(template).buffer("x", "in").buffer("out", "out")

    return names | {
        "scale": spec("elementwise").constant("a").constant("b").op("scale_offset").build(),
        "total": spec("reduction").op("sum").build(),
        "running": spec("scan").op("sum").build(),
        "picture": motif.image(arrays["pixels"], levels=2),
        "graph": graph,
        "vecadd": vecadd,
        "larger": larger,
        "wait": motif.device().synchronize,
    }


def peer_names(library: str, arrays: Names) -> Names:
    xp = importlib.import_module(library)
    if xp is np:
        return names_of(np, arrays) | {"to_host": np.array, "wait": tuple}
    return names_of(xp, arrays) | {"to_host": xp.asnumpy, "wait": xp.cuda.Device().synchronize}


def evaluate(expression: str, names: Names) -> Callable[[], Any]:
    """A function that computes an expression, and keeps its result until it has been waited for."""
    filters = "scipy.ndimage" if names["xp"] is np else "cupyx.scipy.ndimage"
    for name, module in ("ndimage", filters), ("cv2", "cv2"):
        if f"{name}." in expression:
            names[name] = importlib.import_module(module)
    function: Callable[[], Any] = eval(f"lambda: ({expression}, wait())[0]", names)
    return function


def contender(expression: str, names: Callable[[], Names]) -> Peer:
    def prepare(problem: Problem) -> Contender:
        run = evaluate(expression, names())
        names()["out"][...] = names()["x"]
        try:
            result = run()
        except (NotImplementedError, TypeError) as error:
            raise error if names()["xp"] is motif else Missing(error) from None
        on_host = np.ravel(result.get() if hasattr(result, "get") else np.asarray(result).copy())
        return Contender(run, lambda: on_host if on_host.size else [0])

    return prepare


def compare(bench: Bench, row: tuple[str, ...], names: dict[Any, Callable[[], Names]]) -> None:
    own, theirs = row[0], row[min(1, len(row) - 1)]
    reference = names["numpy"]()
    reference["out"][...] = reference["x"]
    expected = np.ravel(evaluate(theirs, reference)())
    at = bench.sample(expected.size, 4096) if expected.size else [0]
    expected = expected[at].astype(float) if expected.size else np.zeros(1)
    # NumPy's own sums of f32 drift where they are not pairwise, and texels round either way.
    tolerance = 1e-2 if re.search("sum|level", own + theirs) else 1e-3
    problem = Problem((), (), 0, expected, at, tolerance)
    table = bench.table(f"{own.replace('xp.', '')}, {reference['n']}", problem)
    for device in bench.devices:
        with device:
            table.add(f"motif {device.id}", contender(own, names[device]))
    table.cpu("SciPy" if "ndimage" in theirs else "NumPy", contender(theirs, names["numpy"]))
    table.gpu("CuPy", contender(theirs, names["cupy"]))
    for expression in row[2:]:
        table.cpu("OpenCV", contender(expression, names["numpy"]))


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2**10, 2**22], gpu=[2**10, 2**24]):
        arrays = host_arrays(bench, n)
        makers: dict[Any, Any] = dict.fromkeys(bench.devices, motif_names)
        makers |= {name: functools.partial(peer_names, name) for name in ("numpy", "cupy")}
        names = {k: functools.cache(functools.partial(make, arrays)) for k, make in makers.items()}
        for row in ROWS:
            if re.search(os.environ.get("FEATURES", ""), row[0]):
                compare(bench, row, dict(names))
