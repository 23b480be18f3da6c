"""A 15-tap Gaussian blur of an RGBA8 image, and a rotation of it with bilinear sampling."""

from collections.abc import Callable
from typing import Any

import motif
import numpy as np
from motif import Buffer, Image, Texture, float2, float4

from .. import peers
from ..harness import Bench, Contender, Peer, Problem, motif_clock

TAPS, SIGMA = 15, 2.6
WEIGHTS = np.exp(-0.5 * ((np.arange(TAPS) - TAPS // 2) / SIGMA) ** 2).astype(np.float32)
WEIGHTS /= WEIGHTS.sum()
COSINE, SINE = 0.96, 0.28


@motif.kernel
def blur_along(source: Texture, weights: Buffer, target: Image, down: motif.Const[int]) -> None:
    x, y = motif.global_id(0), motif.global_id(1)
    total = float4(0.0)
    for k in range(TAPS):
        step = k - TAPS // 2
        total += source.read((x, y + step) if down else (x + step, y), "clamp") * weights[k]
    target[y, x] = total


@motif.kernel
def rotate(source: Texture, target: Image) -> None:
    x, y = motif.global_id(0), motif.global_id(1)
    at = float2(COSINE * x - SINE * y, SINE * x + COSINE * y) + 0.5
    target[y, x] = source.sample(at * (1 / source.width))


def on_motif(make: Callable[[Image], Callable[[], Any]], device: motif.Device) -> Peer:
    def prepare(problem: Problem) -> Contender:
        run = make(motif.image(problem.args[0], device=device))
        return Contender(run, lambda: run().numpy(), motif_clock(device))

    return prepare


def with_convolve2d(image: Image) -> Callable[[], Any]:
    weights = motif.array(WEIGHTS, device=image.device)
    return lambda: motif.convolve2d(image, weights)


def with_plain_loops(image: Image) -> Callable[[], Any]:
    weights, between, out = motif.array(WEIGHTS, device=image.device), image.copy(), image.copy()

    def run() -> Image:
        blur_along(image, weights, between, 0)
        blur_along(between, weights, out, 1)
        return out

    return run


def rotated_by(kernel: Any) -> Callable[[Image], Callable[[], Any]]:
    def make(image: Image) -> Callable[[], Any]:
        out = image.copy()
        return lambda: kernel(image, out) or out

    return make


def opencv_blur(texels: Any, out: Any) -> None:
    import cv2

    cv2.GaussianBlur(texels, (TAPS, TAPS), SIGMA, out, borderType=cv2.BORDER_REPLICATE)


def opencv_rotate(texels: Any, out: Any) -> None:
    import cv2

    turn = np.array([[COSINE, -SINE, 0], [SINE, COSINE, 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cv2.warpAffine(texels, turn, texels.shape[:2], out, flags, cv2.BORDER_REPLICATE)


def cupy_blur(texels: Any, out: Any) -> None:
    from cupyx.scipy import ndimage

    truncate = TAPS // 2 / SIGMA
    ndimage.gaussian_filter(texels, (SIGMA, SIGMA, 0), 0, out, "nearest", truncate=truncate)


def blurred_at(texels: Any, y: Any, x: Any, channel: Any) -> Any:
    steps = np.arange(TAPS) - TAPS // 2
    rows, columns = (np.clip(i[:, None] + steps, 0, len(texels) - 1) for i in (y, x))
    window = texels[rows[:, :, None], columns[:, None, :], channel[:, None, None]]
    return window @ WEIGHTS.astype(float) @ WEIGHTS.astype(float)


def rotated_at(texels: Any, y: Any, x: Any, channel: Any) -> Any:
    left, across = np.divmod(COSINE * x - SINE * y, 1)
    top, down = np.divmod(SINE * x + COSINE * y, 1)

    def held(i: Any) -> Any:
        return np.clip(i, 0, len(texels) - 1).astype(int)

    return sum(
        texels[held(top + j), held(left + i), channel] * abs(1 - i - across) * abs(1 - j - down)
        for i, j in np.ndindex(2, 2)
    )


def problem_of(bench: Bench, texels: Any, reference: Callable[..., Any], steps: float) -> Problem:
    """The result may be off by so many `steps` of a byte."""
    at = bench.sample(texels.size, 4096)
    expected = reference(texels, *np.unravel_index(at, texels.shape))
    args, work = (texels, np.zeros_like(texels)), (texels.size / 4, "pixels")
    return Problem(args, texels.shape[:2], 1, expected, at, steps / expected.max(), work=work)


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[4096], gpu=[4096]):
        texels = np.random.default_rng(0).integers(0, 256, (n, n, 4), np.uint8)
        # CuPy truncates to bytes after each pass.
        table = bench.table(f"Gaussian blur {n}", problem_of(bench, texels, blurred_at, 2))
        for device in bench.devices:
            table.add(f"motif {device.id} convolve2d", on_motif(with_convolve2d, device))
            table.add(f"motif {device.id} plain loops", on_motif(with_plain_loops, device))
        table.cpu("OpenCV", peers.numpy(opencv_blur))
        table.gpu("CuPy", peers.cupy(cupy_blur))

        table = bench.table(f"bilinear rotation {n}", problem_of(bench, texels, rotated_at, 4))
        for device in bench.devices:
            table.add(f"motif {device.id}", on_motif(rotated_by(rotate), device))
            if "samplers" in device.features:
                exact = rotated_by(rotate.with_options(math="exact"))
                table.add(f"motif {device.id} exact", on_motif(exact, device))
        table.cpu("OpenCV", peers.numpy(opencv_rotate))
