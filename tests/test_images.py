"""Images in Python kernels: every format, every kind, levels and sampling, against NumPy."""

import image_reference as reference
import motif
import numpy as np
import pytest
from motif import Buffer, Const, Image, Texture, f32, float2, float3, float4, int2, int4, uint4

ADDRESSES = ("clamp", "repeat", "mirror", "zero")
FILTERS = ("nearest", "linear")
# A hardware sampler has eight bits between two texels, and the values here span 2.
HARDWARE = 3 * 2 / 256


def tolerance(device, math):
    return HARDWARE if math != "exact" and "samplers" in device.features else 2e-5


def coordinates(sizes, count=203):
    """From -1.5 to 2.5, and never so near a texel's edge that rounding decides the nearest."""
    rng, sizes = np.random.default_rng(1), np.array(sizes)
    whole = rng.integers(-3 * sizes // 2, 5 * sizes // 2, (count, len(sizes)))
    return ((whole + rng.uniform(0.02, 0.98, whole.shape)) / sizes).astype(f32)


@motif.kernel
def exchange(images: Const, a, b, c, seen, given):
    x, y = motif.global_id(0), motif.global_id(1)
    for k, image in enumerate((a, b, c)[:images]):
        for channel in (0, 1, 2, 3):
            seen[k, y, x, channel] = image[y, x][channel]
        image[y, x] = (given[y, x, 0], given[y, x, 1], given[y, x, 2], given[y, x, 3])


def values_to_write(format, shape):
    rng = np.random.default_rng(2)
    if not format.endswith("i"):
        values = rng.uniform(-1.2, 1.2, shape).astype(f32)
        values[0, :6] = np.array([np.nan, np.inf, -np.inf, 0, 1, 1e6], f32)[:, None]
        return values
    dtype = np.uint32 if format.endswith("ui") else np.int32
    return rng.integers(0, 2**32, shape).astype(dtype) >> rng.integers(0, 32, shape).astype(dtype)


def check_exchange(format, before, seen, given, after):
    exact = format.endswith(("i", "f"))
    np.testing.assert_allclose(seen, reference.decode(format, before), rtol=0 if exact else 1e-5)
    wanted = reference.encode(format, given)
    if exact:
        with np.errstate(over="ignore"):
            np.testing.assert_array_equal(after, wanted.astype(after.dtype))
    else:
        assert np.abs(after - wanted).max() <= 0.504


@pytest.mark.parametrize("suffix", [*reference.STORED, "depth"])
def test_every_format_is_read_and_written(device, suffix):
    formats = [c + suffix for c in ("r", "rg", "rgba")]
    formats = ["depth16", "depth32f"] if suffix == "depth" else formats
    texels = [reference.random_texels(format, (7, 37)) for format in formats]
    images = [motif.image(*each, device=device) for each in zip(texels, formats, strict=True)]
    given = values_to_write(formats[0], (7, 37, 4))
    seen = np.zeros((3, 7, 37, 4), given.dtype)
    exchange(len(images), *(images * 2)[:3], seen, given, grid=(37, 7))
    for k, image in enumerate(images):
        check_exchange(image.format, texels[k], seen[k], given, image.array.numpy())


@motif.kernel
def copy(source: Texture, target: Image):
    x, y = motif.global_id(0), motif.global_id(1)
    target[y, x] = source[y, x]


def test_bytes_survive_being_read_and_written(device):
    texels = np.arange(256, dtype=np.uint8).repeat(4).reshape(8, 32, 4)
    for format in ("rgba8", "rgba8_srgb"):
        target = motif.empty_image((8, 32), format, device=device)
        copy(motif.image(texels, format, device=device), target)
        np.testing.assert_array_equal(target.numpy(), texels)


def test_srgb_is_right_over_its_whole_range(device):
    values = np.geomspace(1e-5, 1, 4096, dtype=f32).reshape(8, 128, 4)
    target = motif.empty_image((8, 128), "rgba8_srgb", device=device)
    copy(values, target)
    assert np.abs(target.numpy() - reference.encode("rgba8_srgb", values)).max() <= 0.502


def test_a_read_after_a_write_sees_the_stored_value(device):
    @motif.kernel
    def kernel(image: Image, grey: Image[f32], out: Buffer[float4]):
        image[0, 0] = float4(0.3, 2, -1, 0.5)
        image[0, 0].y *= 0.25
        image[0, -1].zx = float2(1, 0.2)
        grey[0, 0] += 0.2
        out[0] = image[0, 0]

    image, grey = np.full((1, 2, 4), 9, np.uint8), np.full((1, 1), 100, np.uint8)
    out = np.zeros(4, f32)
    kernel(image, grey, out, grid=1, device=device)
    assert image.tolist() == [[[76, 64, 0, 128], [51, 9, 255, 9]]]
    assert grey.item() == 151
    np.testing.assert_allclose(out, image[0, 0] / 255, rtol=1e-6)


def test_plain_arrays_and_their_views_serve_as_images(device):
    whole = reference.random_texels("rgba8", (9, 40))
    for source in (whole[1:8:2, ::-1], whole[:4, :, ::-1], whole.transpose(1, 0, 2)[:4]):
        target = np.zeros((*source.shape[:2], 4), f32)
        copy(source, target, device=device)
        np.testing.assert_allclose(target, source / 255, rtol=1e-6)
    on_device = motif.zeros((9, 40, 4), np.uint8, device)
    copy(whole[2:5, 3:30], motif.image(on_device[2:5, 3:30]))
    expected = np.zeros_like(whole)
    expected[2:5, 3:30] = whole[2:5, 3:30]
    np.testing.assert_array_equal(on_device.numpy(), expected)


def test_an_access_outside_touches_nothing_and_is_reported(device):
    @motif.kernel
    def stray(image: Image[uint4], x: int, y: int, level: int):
        image.write((x, y), image.read((x, y), level=level) + 1, level)

    image = motif.empty_image((4, 6), "rgba8ui", levels=2, device=device)
    cases = [(6, 0, 0, "width"), (-1, 1, 0, "width"), (0, 2, 1, "height"), (0, 0, 2, "levels")]
    for *at, message in cases:
        with pytest.raises(IndexError, match=f"the {message} of image"):
            stray(image, *at, grid=1)
            device.synchronize()
    stray(image, 2, 1, 1, grid=1)
    assert not image.numpy().any()
    assert np.argwhere(image.level(1).numpy()[..., 0]).tolist() == [[1, 2]]


def test_reads_past_the_edge_follow_the_address_mode(device):
    @motif.kernel
    def kernel(image: Texture[int4], at: Buffer[int2], out: Buffer[int4, 2]):
        i = motif.global_id(0)
        for k, address in enumerate(ADDRESSES):
            out[k, i] = image.read(at[i], address)

    texels = reference.random_texels("rgba16i", (5, 7))
    at = np.random.default_rng(0).integers(-20, 30, (150, 2), np.int32)
    at[:2] = [[-(2**31), 2**31 - 1], [2**31 - 1, 3]]
    out = np.zeros((4, 150, 4), np.int32)
    kernel(texels, at, out, grid=150, device=device)
    for got, address in zip(out, ADDRESSES, strict=True):
        np.testing.assert_array_equal(got, reference.fetch(texels, at.astype(int).T, address))


def test_a_wide_coordinate_stays_on_its_side(device):
    @motif.kernel
    def kernel(image: Texture[f32, 1], x: motif.u32, out: Buffer):
        out[0] = image.read(x, "clamp")

    out = np.zeros(1, f32)
    kernel(np.arange(4, dtype=f32), 2**32 - 2, out, grid=1, device=device)
    assert out[0] == 3


KINDS = {"1d": (11,), "2d": (5, 8), "3d": (3, 4, 6), "1d_array": (3, 7), "array": (3, 5, 4)}


def sampling_kernel(kind, rank):
    texture, point = Texture[float4, kind], (f32, float2, float3)[rank - 1]

    @motif.kernel
    def every_way(image: texture, at: Buffer[point], out: Buffer[float4, 3]):
        i = motif.global_id(0)
        for f, filter in enumerate(FILTERS):
            for a, address in enumerate(ADDRESSES):
                out[f, a, i] = image.sample(at[i], filter, address)

    return every_way


@pytest.mark.parametrize(
    ("kind", "format", "math"),
    [
        ("1d", "rgba8_srgb", "default"),
        ("2d", "rgba32f", "exact"),
        ("2d", "rgba8", "default"),
        ("3d", "rgba16f", "default"),
        ("1d_array", "rgba16_snorm", "default"),
        ("array", "rgba32f", "default"),
    ],
)
def test_sampling(device, kind, format, math):
    shape = KINDS[kind]
    texels, at = reference.random_texels(format, shape), coordinates(shape[::-1])
    if "array" in kind:
        at[:, -1] *= 2.9
    out = np.zeros((2, 4, len(at), 4), f32)
    kernel = sampling_kernel(kind, len(shape)).with_options(math=math)
    kernel(motif.image(texels, format, kind, device=device), at, out, grid=len(at))
    sample = reference.sample_layers if "array" in kind else reference.sample
    for f, a in np.ndindex(2, 4):
        wanted = sample(reference.decode(format, texels), at, FILTERS[f], ADDRESSES[a])
        np.testing.assert_allclose(out[f, a], wanted, atol=tolerance(device, math))


def test_wild_coordinates_stay_within_the_image(device):
    wild = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, -1e-30, 0.5], f32)
    at = np.array(np.meshgrid(wild, wild)).reshape(2, -1).T.copy()
    out = np.zeros((2, 4, len(at), 4), f32)
    whole = motif.full((7, 11, 4), 100.0, device=device)
    whole[1:6, 1:10] = 1.0
    kernel = sampling_kernel("2d", 2).with_options(math="exact")
    kernel(motif.image(whole[1:6, 1:10]), at, out, grid=len(at))
    assert (out[:, :3] == 1).all()
    assert ((out[:, 3] >= 0) & (out[:, 3] <= 1)).all()


@pytest.mark.parametrize("math", ["default", "exact"])
def test_a_cube_is_filtered_across_its_seams(device, math):
    cube = Texture[float4, "cube"]

    @motif.kernel(math=math)
    def kernel(sky: cube, at: Buffer[float3], out: Buffer[float4, 2]):
        i = motif.global_id(0)
        out[0, i] = sky.sample(at[i], filter="nearest")
        out[1, i] = sky.sample(at[i])

    texels = reference.random_texels("rgba32f", (6, 3, 3))
    at = np.random.default_rng(3).normal(size=(600, 3)).astype(f32)
    out = np.zeros((2, len(at), 4), f32)
    kernel(motif.image(texels, kind="cube", device=device), at, out, grid=len(at))
    for got, filter in zip(out, FILTERS, strict=True):
        wanted = reference.sample_cube(texels, at, filter)
        np.testing.assert_allclose(got, wanted, atol=tolerance(device, math))


@pytest.mark.parametrize(
    ("kind", "shape", "axes"),
    [
        ("2d", (12, 37), (0, 1)),
        ("3d", (5, 2, 8), (0, 1, 2)),
        ("1d_array", (4, 9), (1,)),
        ("array", (3, 4, 12), (1, 2)),
    ],
)
def test_levels_average_the_area_that_they_cover(device, kind, shape, axes):
    values = reference.random_texels("rg32f", shape)
    image = motif.image(values, kind=kind, levels="all", device=device)
    assert image.levels == max(shape).bit_length()
    for level in range(image.levels):
        np.testing.assert_allclose(image.level(level).numpy(), values, atol=1e-6)
        values = reference.halved(values, axes)


@pytest.mark.parametrize("math", ["default", "exact"])
def test_sampling_between_levels(device, math):
    @motif.kernel(math=math)
    def kernel(image: Texture, at: Buffer[float3], out: Buffer[float4, 2]):
        i = motif.global_id(0)
        for f, filter in enumerate(FILTERS):
            out[f, i] = image.sample(at[i].xy, filter, "repeat", at[i].z)

    image = motif.empty_image((6, 12), "rgba32f", levels=3, device=device)
    levels = [reference.random_texels("rgba32f", image.level(k).shape, k) for k in range(3)]
    for k, texels in enumerate(levels):
        image.level(k).array[...] = texels
    at = coordinates((12, 6, 2))
    out = np.zeros((2, len(at), 4), f32)
    kernel(image, at, out, grid=len(at))
    distance = np.abs(np.clip(at[:, 2], 0, 2) - np.arange(3)[:, None])
    for got, filter in zip(out, FILTERS, strict=True):
        weights = distance < 0.5 if filter == "nearest" else np.maximum(1 - distance, 0)
        each = [reference.sample(texels, at[:, :2], filter, "repeat") for texels in levels]
        wanted = (weights[..., None] * each).sum(axis=0)
        np.testing.assert_allclose(got, wanted, atol=tolerance(device, math))


def test_a_variable_may_hold_either_of_two_images(device):
    def brighten(image, x):
        image[0, x] = image[0, x] * 2 + image.width

    @motif.kernel
    def kernel(a: Image, b: Image):
        x = motif.global_id(0)
        brighten(a if x % 2 else b, x)

    a, b = np.ones((1, 20), f32), np.ones((2, 21, 2), np.float16)
    kernel(a, b, grid=20, device=device)
    assert a[0].tolist() == [1, 22] * 10
    assert b[0, :20, 1].tolist() == [23, 1] * 10


@pytest.mark.parametrize(("format", "address"), [("rgba8", "clamp"), ("r16f", "zero")])
def test_a_loop_over_texels_is_optimised_as_a_stencil(device, format, address):
    @motif.kernel
    def box(source: Texture, target: Image):
        x, y = motif.global_id(0), motif.global_id(1)
        total = float4(0.0)
        for dy in range(-2, 3):
            for dx in range(-2, 3):
                total += source.read((x + dx, y + dy), address)
        target[y, x] = total * (1 / 25)

    shape = (13, 21) if device.backend == "check" else (515, 1028)
    texels = reference.random_texels(format, shape)
    source = motif.image(texels, format, device=device)
    target = motif.empty_image(shape, format, device=device)
    box(source, target)
    padded = np.pad(
        texels * 1.0, [(2, 2), (2, 2), (0, 0)], "edge" if address == "clamp" else "constant"
    )
    wanted = (
        sum(padded[y:, x:][: shape[0], : shape[1]].astype(f32) for y, x in np.ndindex(5, 5)) / 25
    )
    assert np.abs(target.array.numpy() - wanted).max() < (0.5 if format == "rgba8" else 5e-4)
    if device.backend != "check":
        assert "none remain" in box.explain(source, target)
