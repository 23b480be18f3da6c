"""The primitives stencil and convolve2d, beside libraries that do the same."""

import importlib
from typing import Any

import motif
import numpy as np

from .. import peers
from ..harness import Bench, Problem
from .convolution import for_numba, reference
from .primitives import giving, on_motif


def library(name: str) -> Any:
    return importlib.import_module(name)


def opencv(x: Any, weights: Any) -> Any:
    cv2 = library("cv2")
    if weights.ndim == 1:
        return cv2.sepFilter2D(x, -1, weights, weights, borderType=cv2.BORDER_REPLICATE)
    return cv2.filter2D(x, -1, weights, borderType=cv2.BORDER_REPLICATE)


def ndimage(module: str) -> Any:
    def correlate(x: Any, weights: Any) -> Any:
        filters = library(module)
        if weights.ndim == x.ndim:
            return filters.correlate(x, weights, mode="nearest")
        down = filters.correlate1d(x, weights, 0, mode="nearest")
        return filters.correlate1d(down, weights, 1, mode="nearest")

    return correlate


def compare(bench: Bench, title: str, x: Any, weights: Any, own: Any) -> None:
    at, square = (
        bench.sample(x.size, 4096),
        np.outer(weights, weights) if weights.ndim == 1 else weights,
    )
    expected = reference(x, square, at)
    table = bench.table(
        f"{title} {len(x)}²",
        Problem((x, weights), x.shape, 0, expected, at, work=(x.size, "items")),
    )
    for device in bench.devices:
        table.add(f"motif {device.id}", on_motif(lambda x, _: own(x), device))
    table.cpu("OpenCV", giving(peers.numpy, opencv))
    table.cpu("SciPy", giving(peers.numpy, ndimage("scipy.ndimage")))
    table.gpu("CuPy", giving(peers.cupy, ndimage("cupyx.scipy.ndimage")))
    if weights.ndim == 2:
        args = (x, weights, np.zeros_like(x), len(x), len(weights) // 2)
        table.problem = Problem(args, x.shape, 2, expected, at, work=(x.size, "items"))
        table.cpu("Numba", peers.numba(for_numba))


def laplacian(at: Any) -> Any:
    return at(-1, 0) + at(0, -1) + at(0, 1) + at(1, 0) - 4 * at(0, 0)


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2048], gpu=[8192]):
        x, cross = bench.random(n, n), np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], np.float32)
        compare(bench, "stencil of a function", x, cross, lambda x: motif.stencil(x, laplacian))
        for shape in [(3, 3), (5, 5), (15,)]:
            weights = bench.random(*shape, seed=1)
            title = f"convolve2d, {shape[0]} by {shape[0]}{', separable' * (len(shape) == 1)},"
            compare(bench, title, x, weights, lambda x, w=weights: motif.convolve2d(x, w))
