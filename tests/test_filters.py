"""Stencils and convolutions, as primitives and as specs, against padded NumPy arrays."""

import motif
import numpy as np
import pytest
from motif import Spec, f32, i32, u8

PADDING = {"clamp": "edge", "wrap": "wrap", "mirror": "symmetric", "zero": "constant"}
every_edge = pytest.mark.parametrize("edge", PADDING)


def windows(x, shape, edge="clamp"):
    """The neighbours of each element, along new last axes."""
    widths = [(n // 2, (n - 1) // 2) for n in shape] + [(0, 0)] * (x.ndim - len(shape))
    padded = np.pad(x.astype(float), widths, PADDING[edge])
    return np.lib.stride_tricks.sliding_window_view(padded, shape, range(len(shape)))


def correlated(x, weights, edge="clamp"):
    return np.tensordot(windows(x, weights.shape, edge), weights.astype(float), weights.ndim)


def random(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(f32)


def assert_close(result, expected):
    assert result.shape == expected.shape
    np.testing.assert_allclose(result, expected, atol=1e-5 * max(np.abs(expected).max(), 1))


@every_edge
@pytest.mark.backends("check")
@pytest.mark.parametrize(
    ("shape", "window"), [((9,), (4,)), ((2,), (11,)), ((1, 1), (3, 3)),
                          ((5, 7), (2, 5)), ((3, 4, 5), (3, 3, 3))]
)  # fmt: skip
def test_weights(device, edge, shape, window):
    x, weights = random(*shape), random(*window, seed=1)
    assert_close(motif.stencil(x, weights, edge, device=device), correlated(x, weights, edge))


@every_edge
def test_a_dense_convolution(device, edge):
    x, weights = (
        random(*((20, 30) if device.backend == "check" else (150, 261))),
        random(3, 5, seed=1),
    )
    assert_close(motif.convolve2d(x, weights, edge, device=device), correlated(x, weights, edge))


@pytest.mark.parametrize(
    ("edge", "channels"), [("clamp", (4,)), ("wrap", (3,)), ("mirror", (1,)), ("zero", ())]
)
def test_a_separable_convolution(device, edge, channels):
    x = random(*((9, 140) if device.backend == "check" else (35, 1100)), *channels)
    down, across = random(6, seed=1), random(9, seed=2)
    result = motif.convolve2d(x, down, edge, across, device=device)
    assert_close(result, correlated(x, np.outer(down, across), edge))


@every_edge
@pytest.mark.backends("check")
def test_separable_weights_that_are_wider_than_the_image(device, edge):
    x, down = random(3, 4, 2), random(9, seed=1)
    for across in (random(21), random(500)):
        result = motif.convolve2d(x, down, edge, across, device=device)
        assert_close(result, correlated(x, np.outer(down, across), edge))


@every_edge
@pytest.mark.backends("check")
@pytest.mark.parametrize("channels", [1, 3, 7])
def test_channels_stay_apart(device, edge, channels):
    x, weights = random(4, 3, channels), random(2, 9, seed=1)
    assert_close(motif.convolve2d(x, weights, edge, device=device), correlated(x, weights, edge))


def test_weights_that_are_too_many_for_a_tile(device):
    x, down, across = random(4, 40), random(3, seed=1), random(901, seed=2)
    result = motif.convolve2d(x, down, across=across, device=device)
    assert_close(result, correlated(x, np.outer(down, across)))


@pytest.mark.backends("check", "cuda")
def test_many_weights_on_narrow_samples_go_by_bands(device):
    x = (random(11, 6) * 100).astype(np.int8)
    down, across = random(3, seed=1), random(901, seed=2)
    result = motif.convolve2d(x, down, across=across, device=device)
    assert_close(result, correlated(x.astype(f32), np.outer(down, across)))


@pytest.mark.backends("check")
def test_only_an_exact_product_is_separated(device):
    x, row = random(8, 9), np.float32([1, 6, 15, 20, 15, 6, 1])
    weights = np.outer(row, row) / 4096
    separated = motif.convolve2d(x, row / 4096, across=row, device=device)
    assert (motif.convolve2d(x, weights, device=device) == separated).all()
    weights[3, 3] = np.nextafter(weights[3, 3], f32(1))
    dense = motif.convolve2d(x, motif.array(weights, device=device), device=device)
    assert (motif.convolve2d(x, weights, device=device) == dense).all()
    assert (dense != separated).any()
    assert not motif.convolve2d(x, np.zeros((7, 7)), device=device).any()


@pytest.mark.backends("check")
def test_the_types_of_results(device):
    pixels, sobel = np.uint8([[0, 100, 255]] * 2), np.array([[1, 0, -1]])
    edges = motif.convolve2d(pixels, sobel, device=device)
    assert (edges.dtype, edges[0].tolist()) == (i32, [-100, -255, -155])
    assert motif.convolve2d(pixels, sobel / 2, device=device).dtype == f32
    rounded = motif.convolve2d(pixels, np.array([[-0.4, 1.507, 0]]), dtype=u8, device=device)
    assert rounded[0].tolist() == [0, 151, 255]
    for dtype in (np.float16, f32, np.float64):
        assert motif.stencil(np.ones(3, dtype), [0.1], device=device).tolist() == [dtype(0.1)] * 3
    assert motif.stencil(np.int32([2**24 + 1]), [1, 1, -1], device=device)[0] == 2**24 + 1
    assert motif.convolve2d(np.zeros((0, 4, 3), f32), [1.0], device=device).shape == (0, 4, 3)


def test_bytes_are_rounded(device):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 300, 4)).astype(u8)
    row = np.float32([1, 4, 6, 4, 1]) / 16
    result = motif.convolve2d(motif.array(pixels, device=device), row, dtype=u8)
    assert (result.numpy() == np.rint(correlated(pixels, np.outer(row, row)))).all()
    odd = f32([-np.inf, -0.6, 0.5, 1.5, 254.5, 255.5, 1e30, np.nan])
    assert motif.stencil(odd, [1], dtype=u8, device=device).tolist() == [
        0,
        0,
        0,
        2,
        254,
        255,
        255,
        0,
    ]


@pytest.mark.backends("check")
def test_strided_operands(device):
    x, weights = random(12, 14)[::-2, 1::3].T, random(4, 6, seed=1)[::2, ::-2]
    assert_close(motif.convolve2d(x, weights, device=device), correlated(x, weights))
    view = motif.array(random(12, 14), device=device)[::-2, 1::3]
    row = weights[0]
    assert_close(motif.convolve2d(view, row).numpy(), correlated(x.T, np.outer(row, row)))


def life(at):
    around = sum(at(dy, dx) for dy in range(-1, 2) for dx in range(-1, 2)) - at(0, 0)
    return around == 3 or (around == 2 and at(0, 0) == 1)


def test_a_function(device):
    cells = (random(17, 40) > 0).astype(u8)
    around = windows(cells, (3, 3), "wrap").sum((2, 3)) - cells
    expected = (around == 3) | ((around == 2) & (cells == 1))
    assert (motif.stencil(cells, life, "wrap", device=device) == expected).all()


@pytest.mark.backends("check")
def test_functions_and_expressions_of_each_rank(device):
    x = random(3, 4, 5)
    for how in (lambda at: at(1) - at(0), "at(1) - at(0)"):
        assert_close(
            motif.stencil(x[0, 0], how, device=device), np.diff(x[0, 0], append=x[0, 0, -1])
        )
    shifted = motif.stencil(x, lambda at: at(1, 0, -2), "wrap", device=device)
    assert (shifted == np.roll(x, (-1, 2), (0, 2))).all()
    with pytest.raises(motif.CompileError):
        motif.stencil(x, lambda at: at(1), device=device)


@pytest.mark.backends("check")
def test_the_greatest_unsigned_integers(device):
    x = np.uint64([2**64 - 2, 1, 0])
    assert motif.stencil(x, [0, 1, 1], device=device).tolist() == [2**64 - 1, 1, 0]


def test_a_recorded_convolution(device):
    x, row = random(9, 20), random(3, seed=1)
    source = motif.zeros(x.shape, device=device)
    with motif.record(device) as graph:
        result = motif.convolve2d(source, row)
    source[:] = x
    graph.run()
    assert_close(result.numpy(), correlated(x, np.outer(row, row)))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: motif.stencil(random(4), random(3, 3)), "has 1 axis, and the weights have shape"),
        (lambda: motif.stencil(random(4), []), "at least one weight"),
        (lambda: motif.stencil(random(4), None), "weights, an expression or a function"),
        (lambda: motif.stencil(random(1, 1, 1, 1), [1]), "one to three axes"),
        (lambda: motif.stencil(random(4), [1], edge="reflect"), "clamp, wrap, mirror, zero"),
        (lambda: motif.stencil(np.int32([1]), [2**40]), "does not fit"),
        (lambda: motif.convolve2d(random(4), [1]), "height, width, channels"),
        (lambda: motif.convolve2d(random(4, 4), [[1]], across=[1]), "both flat"),
        (lambda: motif.stencil(np.zeros(2**31 - 2, u8), [0, 0, 0, 0, 1]), "the filter's reach"),
        (lambda: motif.convolve2d(np.zeros((1, 2**31 - 9), u8), [1], dtype=u8), "a tile short"),
        (lambda: motif.stencil(np.ones(3, np.uint64), [1, -1]), "weight -1 does not fit in u32"),
    ],
)
def test_refusals(call, reason):
    with motif.device("check"), pytest.raises(ValueError, match=reason):
        call()


def stencil_spec(kind=f32):
    return Spec("stencil").buffer("x", "in", kind).buffer("result", "out", kind)


@pytest.mark.backends("check")
@pytest.mark.parametrize("kind", [f32, i32, motif.f16, motif.float3])
@pytest.mark.parametrize("op", ["sum", "max", "min"])
def test_a_window(device, op, kind):
    described = np.dtype(kind)
    x = (random(11, *described.shape) * 9).round().astype(described.base)
    result, kernel = np.zeros_like(x), stencil_spec(kind).constant("radius").op(op).build()
    for radius in (0, 2, 20):
        kernel(x, result, radius, device=device)
        assert (result == getattr(windows(x, (2 * radius + 1,)), op)(-1)).all()
    with pytest.raises(motif.KernelError, match="radius must not be negative"):
        kernel(x, result, -1, device=device)
    with pytest.raises(motif.KernelError, match="radius must be under"):
        kernel(x, result, 2**30, device=device)


def test_a_spec_with_weights_or_a_body(device):
    x, weights, result = random(300), random(5, seed=1), np.zeros(300, f32)
    kernel = stencil_spec().buffer("weights", "in").constant("radius", i32).build()
    kernel(x, result, weights, 2, device=device)
    assert_close(result, correlated(x, weights))
    with pytest.raises(IndexError, match="weights"):
        kernel(x, result, weights, 3, device=device)
    stencil_spec().edge("zero").body("result[i] = at(-1) - x[i];").build()(x, result, device=device)
    assert_close(result, correlated(x, np.array([1, -1, 0]), "zero"))


EIGHT = {
    "add": lambda c, around: c + around,
    "sub": lambda c, around: c - around,
    "multiply": lambda c, around: c * around,
    "weighted_blend": lambda c, around, p0, p1: c + p0 * (around * p1 - c),
}


@pytest.mark.backends("check")
@pytest.mark.parametrize("kind", [f32, i32, motif.float2])
@pytest.mark.parametrize("op", EIGHT)
def test_the_eight_neighbours(device, op, kind):
    described = np.dtype(kind)
    x = (random(5, 6, *described.shape) * 9).astype(described.base)
    spec, result = stencil_spec(kind).op(op), np.zeros_like(x)
    constants = {"rate": 2, "scale": 3} if op == "weighted_blend" else {}
    for name in constants:
        spec.constant(name, described.base)
    spec.build()(x, result, **constants, device=device)
    assert_close(result, EIGHT[op](x, windows(x, (3, 3)).sum((-2, -1)) - x, *constants.values()))


@pytest.mark.parametrize("op", ["dense", "separable"])
def test_a_convolution_spec(device, op):
    spec = Spec("convolve2d").buffer("x", "in").buffer("kernel", "in").buffer("result", "out")
    kernel = spec.constant("radius", i32).op(op).build()
    x, row, result = random(10, 33), random(5, seed=1), np.zeros((10, 33), f32)
    weights = np.outer(row, row)
    kernel(x, weights if op == "dense" else row, result, 2, device=device)
    assert_close(result, correlated(x, weights))
    if op == "separable":
        with pytest.raises(motif.KernelError, match=r"2 \* radius \+ 1 weights"):
            kernel(x, row, result, 3, device=device)
        with pytest.raises(ValueError, match="the input's shape"):
            kernel(x, row, result[1:], 2, device=device)


@pytest.mark.backends("check")
def test_a_separable_spec_of_vectors(device):
    spec = Spec("convolve2d").buffer("x", "in", motif.float3).buffer("result", "out", motif.float3)
    kernel = (
        spec.buffer("down", "in").buffer("across", "in").constant("radius").op("separable").build()
    )
    x, result, (down, across) = random(5, 9, 3), np.zeros((5, 9, 3), f32), random(2, 3, seed=1)
    kernel(x, result, down, across, 1, device=device)
    assert_close(result, correlated(x, np.outer(down, across)))


@pytest.mark.backends("check")
@pytest.mark.parametrize(
    "format", ["r8", "rg16", "rgba8", "rgba16f", "r32f", "rgba8_snorm", "rg8ui"]
)
@pytest.mark.parametrize("weights", [np.float32([1, 2, 1]) / 4, np.float32([[0, 3, 1]]) / 4])
def test_images(device, format, weights):
    image = motif.empty_image((5, 6), format, device=device)
    texels = (random(*image.array.shape) * 60 + 60).astype(image.array.dtype)
    image.array[...] = texels
    result = motif.convolve2d(image, weights, "mirror")
    expected = correlated(
        texels, weights if weights.ndim == 2 else np.outer(weights, weights), "mirror"
    )
    assert result.format == format
    np.testing.assert_allclose(result.array.numpy(), expected, atol=0.501)


def test_srgb_is_filtered_as_light(device):
    stripes = np.uint8([[0, 255] * 20] * 3)[..., None].repeat(4, 2)
    image = motif.image(stripes, "rgba8_srgb", device=device)
    blurred = motif.convolve2d(image, [1], "wrap", across=[0.25, 0.5, 0.25])
    assert (blurred.numpy() == [188, 188, 188, 128]).all()


@pytest.mark.backends("check", "cpu")
@pytest.mark.parametrize("op", ["dense", "separable", "add", "max"])
def test_specs_on_images(device, op):
    texels, row = random(10, 21, 4), random(3, seed=1)
    spec = Spec("stencil" if op in ("add", "max") else "convolve2d").texture("x").image("result")
    weights = {"dense": [np.outer(row, row)], "separable": [row]}.get(op, [])
    for _ in weights:
        spec.buffer("weights", "in")
    radius = [] if op == "add" else [1]
    for _ in radius:
        spec.constant("radius", i32)
    result = motif.empty_image((10, 21), "rgba32f", device=device)
    spec.op(op).build()(motif.image(texels, device=device), result, *weights, *radius)
    around = windows(texels, (3, 3))
    expected = {"add": around.sum((3, 4)), "max": around.max((3, 4))}
    assert_close(result.numpy(), expected.get(op, correlated(texels, np.outer(row, row))))
