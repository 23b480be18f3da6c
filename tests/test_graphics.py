"""Drawing, against a rasteriser written in NumPy."""

import ctypes
import os

import motif
import numpy as np
import pytest
from motif import Buffer, Texture, float2, float3, float4, int2

pytestmark = pytest.mark.backends("vulkan", "metal")

WIDTH, HEIGHT = 48, 32
FULL = np.float32([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]])
# Where Vulkan's four samples lie within a pixel.
FOUR_SAMPLES = [(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)]


@motif.struct
class Shaded:
    position: float4
    number: int
    color: float4


@motif.vertex
def colored(positions: Buffer[float4], colors: Buffer[float4]):
    i = motif.vertex_id()
    return Shaded(positions[i], i, colors[i])


@motif.vertex
def placed(positions: Buffer[float4]):
    return positions[motif.vertex_id()]


@motif.fragment
def interpolated(given: Shaded):
    return given.color


@motif.fragment
def flat(color: float4):
    return color


@motif.struct
class Dot:
    position: float4
    point_size: float
    origin: int2


@motif.vertex
def dot(size: float = 1.0):
    """Vertex x of instance y lands on that pixel."""
    x, y = motif.vertex_id(), motif.instance_id()
    place = (float2(x, y) + 0.5) * size / float2(WIDTH, -HEIGHT) * 2 + float2(-1, 1)
    return Dot(float4(place, 0, 1), size, int2(x, y))


@motif.fragment
def counted(given: Dot):
    return float4(1, given.origin.x, given.origin.y, 0)


def target(device, format="rgba32f"):
    return motif.empty_image((HEIGHT, WIDTH), format, device=device)


def drawn(device, pipeline, *args, format="rgba32f", clear=0, canvas=None, **kwargs):
    image = target(device, format)
    with motif.Canvas(image, **canvas or {}).render(clear) as drawing:
        drawing.draw(pipeline, *args, **kwargs)
    return image.numpy()


def triangles(count, seed):
    """Vertices on sixteenths of a pixel, which no device rounds, each with its own w."""
    rng = np.random.default_rng(seed)
    pixels = rng.integers(-64, [16 * WIDTH + 64, 16 * HEIGHT + 64], (3 * count, 2)) / 16
    clip = np.c_[pixels / [WIDTH, -HEIGHT] * 2 + [-1, 1], rng.random(3 * count), np.ones(3 * count)]
    clip *= rng.choice([1, 2, 4], (3 * count, 1))
    return clip.astype(np.float32), rng.random((3 * count, 4), np.float32)


def rasterise(clip, colors, sample=(0.5, 0.5)):
    """For each triangle: what it covers, its colors, its depths, and whether it faces front."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    for corners, values in zip(clip.reshape(-1, 3, 4), colors.reshape(-1, 3, 4), strict=True):
        ndc = corners[:, :3].astype(float) / corners[:, 3:]
        pixels = np.round((ndc[:, :2] + [1, -1]) * [WIDTH, -HEIGHT] * 8) / 16
        inverse = np.linalg.inv(np.r_[pixels.T, [[1, 1, 1]]])

        def weights(dx, dy, inverse=inverse):
            return np.stack([x + dx, y + dy, np.ones_like(x)], -1) @ inverse.T

        # The nudge is the top-left rule.
        covered = (weights(sample[0] + 1e-6, sample[1] + 1e-9) > 0).all(-1)
        centre = weights(0.5, 0.5) / corners[:, 3]
        color = centre @ values / centre.sum(-1, keepdims=True)
        yield covered, color, weights(*sample) @ ndc[:, 2], np.linalg.det(inverse) < 0


@pytest.mark.parametrize("cull", [None, "back", "front"])
def test_triangles_are_culled_and_interpolated_in_perspective(device, cull):
    clip, colors = triangles(12, 1)
    expected = np.tile([0.25, 0.5, 0.75, 1], (HEIGHT, WIDTH, 1))
    for covered, color, _, front in rasterise(clip, colors):
        if cull != ("front" if front else "back"):
            expected[covered] = color[covered]
    pipeline = motif.Pipeline(colored, interpolated, cull=cull)
    found = drawn(device, pipeline, clip, colors, count=len(clip), clear=(0.25, 0.5, 0.75))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("test", "start"), [("<", 1.0), (">=", 0.25)])
def test_depth_is_tested_stored_and_loaded(device, test, start):
    clip, colors = triangles(10, 2)
    expected, depths = np.zeros((HEIGHT, WIDTH, 4)), np.full((HEIGHT, WIDTH), start)
    for covered, color, depth, _ in rasterise(clip, colors):
        covered &= depth < depths if test == "<" else depth >= depths
        expected[covered], depths[covered] = color[covered], depth[covered]
    pipeline = motif.Pipeline(colored, interpolated, depth_test=test)
    depth_image = target(device, "depth32f")
    for depth in (True, depth_image):
        image = target(device)
        canvas = motif.Canvas(image, depth=depth)
        with canvas.render(clear_depth=start) as drawing:
            drawing.draw(pipeline, clip, colors, count=15)
        with canvas.render(None, clear_depth=None) as drawing:
            drawing.draw(pipeline, clip, colors, first=15, count=15)
        np.testing.assert_allclose(image.numpy(), expected, atol=1e-3)
    np.testing.assert_allclose(depth_image.numpy().squeeze(), depths, atol=1e-4)


def test_samples_are_averaged_over_what_the_image_held(device):
    clip, colors = triangles(4, 3)
    colors = np.repeat(colors[::3], 3, 0)
    before = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    samples = np.tile(before / 255, (4, 1, 1, 1))
    for layer, sample in zip(samples, FOUR_SAMPLES, strict=True):
        depths = np.ones((HEIGHT, WIDTH))
        for covered, color, depth, _ in rasterise(clip, colors, sample):
            covered &= depth < depths
            layer[covered], depths[covered] = color[covered], depth[covered]
    image = motif.image(before, device=device)
    with motif.Canvas(image, depth=True, samples=4).render(None) as drawing:
        drawing.draw(motif.Pipeline(colored, interpolated, depth_test="<"), clip, colors, count=12)
    np.testing.assert_allclose(image.numpy(), samples.mean(0) * 255, atol=1.5)


def test_blending(device):
    s, d = np.array([0.5, 0.25, 0.75, 0.25]), np.array([0.25, 0.5, 0.125, 0.5])
    over = s + d * (1 - s[3])
    modes = {
        "alpha": [*(s * s[3] + d * (1 - s[3]))[:3], over[3]],
        "premultiplied": over,
        "add": s + d,
        "multiply": s * d,
        "min": np.minimum(s, d),
        "max": np.maximum(s, d),
    }
    for blend, expected in modes.items():
        pipeline = motif.Pipeline(placed, flat, blend=blend)
        found = drawn(device, pipeline, FULL, s, count=3, clear=d, format="rgba16f")
        assert (found == np.array(expected)).all(), blend


def test_formats_hold_what_is_drawn(device):
    pipeline = motif.Pipeline(placed, flat)
    formats = {
        "rgba8": [51, 102, 153, 204],
        "rgba8_srgb": [124, 170, 203, 204],
        "r8": [51],
        "rg16": [13107, 26214],
        "rg16f": np.float16([0.2, 0.4]),
        "r32f": np.float32([0.2]),
    }
    for format, expected in formats.items():
        found = drawn(device, pipeline, FULL, (0.2, 0.4, 0.6, 0.8), count=3, format=format)
        slack = {"rgba8_srgb": 1, "rg16f": 3e-4}.get(format, 0)
        np.testing.assert_allclose(found.reshape(HEIGHT * WIDTH, -1)[-1], expected, atol=slack)


def test_viewport_and_scissor(device):
    lower_left = np.float32([[-1, -1, 0, 1], [0, -1, 0, 1], [-1, 0, 0, 1], [0, 0, 0, 1]])
    pipeline = motif.Pipeline(placed, flat, "triangle_strip")
    expected = np.zeros((HEIGHT, WIDTH, 4))
    expected[14:20, 8:18] = 1
    rectangles = {"viewport": (8, 4, 20, 20), "scissor": (-5, -5, 1000, 25)}
    found = drawn(device, pipeline, lower_left, (1, 1, 1, 1), count=4, **rectangles)
    np.testing.assert_array_equal(found, expected)
    for nothing in ({"scissor": (0, 0, 0, 0)}, {"scissor": (99, 0, 5, 5)}, {"instances": 0}):
        assert not drawn(device, pipeline, lower_left, (1, 1, 1, 1), count=4, **nothing).any()


def test_the_largest_index_restarts_a_strip(device):
    corners = [[x, y, 0, 1] for x in (-1, -0.5, 0.5, 1) for y in (-1, 1)]
    indices = np.uint16([0, 1, 2, 3, 0xFFFF, 4, 5, 6, 7])
    pipeline = motif.Pipeline(placed, flat, "triangle_strip", cull="front")
    found = drawn(device, pipeline, np.float32(corners), (1, 1, 1, 1), indices=indices)
    assert (found[..., 0] == np.repeat([1, 0, 0, 1], WIDTH // 4)).all()


def test_lines(device):
    pixels = np.array([[4, 5.5], [20, 5.5], [30.5, 8], [30.5, 24]])
    clip = np.c_[pixels / [WIDTH, -HEIGHT] * 2 + [-1, 1], [[0, 1]] * 4].astype(np.float32)
    expected = np.zeros((HEIGHT, WIDTH), bool)
    expected[5, 4:20] = expected[8:24, 30] = True
    lines, strip = (
        drawn(device, motif.Pipeline(placed, flat, kind), clip, (1, 1, 1, 1), count=4)[..., 0] > 0
        for kind in ("lines", "line_strip")
    )
    # Vulkan leaves a line's last pixel to the device.
    assert (lines != expected).sum() <= 4 and lines[5, 5:19].all() and lines[9:23, 30].all()
    assert strip[lines].all() and strip[:, 21:30].any(0).all()


def test_plain_indexed_instanced_and_indirect_draws(device):
    pipeline = motif.Pipeline(dot, counted, "points", blend="add")
    indices = np.array([7, 3, 3, 40, 11, 0])

    def on_device(*values, dtype=np.int32):
        return motif.array(np.array(values, dtype), device=device)

    short, long = indices.astype(np.uint16), indices.astype(np.uint32)
    for draw, vertices, instances in [
        ({"count": 5, "first": 2, "instances": 3}, range(2, 7), 3),
        ({"indices": short}, indices, 1),
        ({"indices": long, "first": 1, "count": 3, "instances": 2}, indices[1:4], 2),
        ({"count": on_device(9), "first": 4, "instances": 2}, range(4, 13), 2),
        ({"count": on_device(3, 5, dtype=np.uint32)}, range(3), 5),
        ({"count": on_device(-3)}, [], 1),
        (
            {"count": on_device(2**32 - 1, dtype=np.uint32), "indices": long, "first": 2},
            long[2:],
            1,
        ),
    ]:
        expected = np.zeros((HEIGHT, WIDTH, 4))
        for x in vertices:
            for y in range(instances):
                expected[y, x] += 1, x, y, 0
        np.testing.assert_array_equal(drawn(device, pipeline, format="rgba16f", **draw), expected)


def test_points_have_a_size_and_coordinates(device):
    @motif.fragment
    def disc(given: Dot):
        if motif.length(motif.point_coord() - 0.5) > 0.5:
            motif.discard()
        return float4(motif.point_coord(), given.position.xy)

    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    expected = np.stack([x % 8 / 8, y % 8 / 8, x, y], -1)
    expected[np.hypot(x % 8 - 4, y % 8 - 4) > 4] = 0
    found = drawn(device, motif.Pipeline(dot, disc, "points"), 8.0, count=6, instances=4)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_several_images_derivatives_and_depth(device):
    @motif.struct
    class Results:
        slopes: float3
        depth: float
        numbers: int2
        unstored: float

    @motif.fragment
    def several(given: Shaded):
        p = given.position
        f = p.x * p.x + 3 * p.y
        slopes = float3(motif.dfdx(f), motif.dfdy(f), motif.fwidth(-f))
        return Results(slopes, p.x / 64, int2(given.number - 9, motif.front_facing()), 1)

    images = [target(device, format) for format in ("rgba32f", "rg16i", "r8")]
    depth = target(device, "depth16")
    canvas = motif.Canvas(*images, depth=depth)
    pipeline = motif.Pipeline(colored, several, depth_test="always")
    with canvas.render([(0,), (-7, 5), None], store=[True, True, False]) as drawing:
        drawing.draw(pipeline, FULL, FULL, count=3, scissor=(0, 0, WIDTH, 20))
    x = np.arange(WIDTH)
    across = x // 2 * 4 + 2
    assert (images[0].numpy()[:20] == np.c_[across, x * 0 + 3, across + 3, x * 0 + 1]).all()
    assert (images[1].numpy()[:20] == [-9, 1]).all() and (images[1].numpy()[20:] == [-7, 5]).all()
    assert not images[2].numpy().any()
    np.testing.assert_allclose(depth.numpy().squeeze()[3], (x + 0.5) / 64 * 65535, atol=1)


def test_drawing_is_in_order_with_kernels(device):
    """Each turn, a kernel moves a point, a pass adds it, and a kernel doubles the picture."""

    @motif.kernel
    def move(positions: Buffer[float4], counts: Buffer[int], turn: int):
        positions[0] = float4((turn + 0.5) / WIDTH * 2 - 1, 1 - 1 / HEIGHT, 0, 1)
        counts[0] = turn % 2

    @motif.kernel
    def double(image: motif.Image):
        x, y = motif.global_id(0), motif.global_id(1)
        image[y, x] = image[y, x] * 2

    image = target(device, "rgba16f")
    canvas, pipeline = motif.Canvas(image), motif.Pipeline(placed, flat, "points", blend="add")
    positions = motif.zeros((1, 4), np.float32, device=device)
    counts = motif.zeros(1, np.int32, device=device)
    for turn in range(12):
        move(positions, counts, turn, grid=1)
        with canvas.render(None) as drawing:
            drawing.draw(pipeline, positions, (1, 0, 0, 0), count=counts)
        double(image)
    expected = np.zeros((HEIGHT, WIDTH, 4))
    expected[0, 1:12:2, 0] = 2.0 ** (12 - np.arange(1, 12, 2))
    np.testing.assert_array_equal(image.numpy(), expected)


@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_of_any_layout_are_read_when_the_pass_ends(device, order):
    image, positions = target(device), motif.zeros((3, 4), np.float32, device=device)
    positions = positions.reshape(4, 3).T if order == "F" else positions
    with motif.Canvas(image).render() as drawing:
        drawing.draw(motif.Pipeline(placed, flat), positions, (1, 1, 1, 1), count=3)
        positions[...] = FULL
    assert image.numpy().all()


def test_a_long_pass_with_large_arguments(device):
    @motif.fragment
    def weighted(a: motif.float4x4, b: motif.float4x4, c: motif.float4x4, steps: Buffer):
        return (a + b + c) @ float4(steps[0])

    image, pipeline = target(device), motif.Pipeline(placed, weighted)
    positions, eye = motif.array(FULL, device=device), np.eye(4)
    with motif.Canvas(image).render() as drawing:
        for i in range(200):
            pixel = (i % WIDTH, i // WIDTH, 1, 1)
            steps = np.float32([i, 0, 0])[::2]
            drawing.draw(pipeline, positions, eye, eye * 2, eye * i, steps, count=3, scissor=pixel)
    i = np.arange(200)
    np.testing.assert_array_equal(image.numpy().reshape(-1, 4)[:200, 2], (3 + i) * i)


def test_a_fragment_function_samples_the_image_that_it_draws_into(device):
    @motif.fragment
    def mirrored(texture: Texture):
        return texture.sample(float2(1, 1) - motif.fragment_coord().xy / float2(WIDTH, HEIGHT))

    before = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    image = motif.image(before, device=device)
    with motif.Canvas(image).render() as drawing:
        drawing.draw(motif.Pipeline(placed, mirrored), FULL, image, count=3)
    np.testing.assert_array_equal(image.numpy(), before[::-1, ::-1])


def test_a_stage_in_c_meets_one_in_python(device):
    program = motif.compile(
        """
        typedef struct { float4 position; int number; float4 color; } Shaded;
        float twice(float x) { return 2 * x; }
        kernel void fill(global float4 *out) { out[0] = twice(0.125f); }
        vertex Shaded corner(global const float4 *positions, global const float4 *color) {
            int vertex = vertex_id();
            return (Shaded){positions[vertex], vertex, color[0] + twice(0.25f)};
        }
        fragment float4 halved(Shaded in, float by) { return in.color / twice(by); }
        """,
        "c",
    )
    color = motif.zeros(4, np.float32, device=device)
    program.fill(color, grid=1)
    found = drawn(device, motif.Pipeline(program.corner, interpolated), FULL, color, count=3)
    np.testing.assert_allclose(found, 0.75, atol=1e-6)
    found = drawn(
        device, motif.Pipeline(colored, program.halved), FULL, FULL * 0 + 1, by=2, count=3
    )
    np.testing.assert_allclose(found, 0.25, atol=1e-6)


def test_a_vertex_out_of_bounds_is_reported(device):
    with pytest.raises(IndexError, match=r"(?s)placed.*1000000.*positions|positions.*1000000"):
        indices = np.uint32([0, 1, 1000000])
        drawn(device, motif.Pipeline(placed, flat), FULL, (1, 1, 1, 1), indices=indices)


def test_a_block_that_raises_draws_nothing(device):
    image = target(device)
    with pytest.raises(KeyError), motif.Canvas(image).render(1) as drawing:
        drawing.draw(motif.Pipeline(placed, flat), FULL, (1, 1, 1, 1), count=3)
        raise KeyError
    assert not image.numpy().any()
    with pytest.raises(ValueError, match="has ended"):
        drawing.draw(motif.Pipeline(placed, flat), FULL, (1, 1, 1, 1), count=3)


def test_what_a_canvas_cannot_be_is_refused_by_name(device):
    image, depth = target(device), target(device, "depth32f")
    wide = motif.empty_image((1, 1 << 17), "r8", device=device)
    for images, options, message in [
        ([image], {"samples": 3}, "lacks 3 samples in rgba32f"),
        ([image], {"samples": 64}, "lacks 64 samples in rgba32f"),
        ([wide], {}, "131072 x 1 is too large"),
        ([target(device, "r32ui")], {"samples": 4}, "4 samples .* r32ui"),
        ([image], {"samples": 4, "depth": depth}, "4 samples .* depth32f"),
        ([depth], {}, "colors in depth32f"),
        ([], {"depth": image}, "not rgba32f"),
        ([image, wide], {}, "48 x 32 and 131072 x 1"),
        ([image, image], {}, "overlap"),
        ([], {}, "at least one image"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            motif.Canvas(*images, **options)
    for format in ("r8_srgb", "rg8_srgb"):  # which few devices can draw into
        try:
            motif.Canvas(target(device, format))
        except ValueError as error:
            assert f"lacks the format {format}" in str(error)


def test_wrong_draws_are_refused(device):
    plain, white = motif.Pipeline(placed, flat), (1, 1, 1, 1)
    for pipeline, options, message in [
        (plain, {"format": "r32ui"}, "returns f32 for an image of r32ui"),
        (plain, {"format": "r8ui", "clear": 256}, "r8ui cannot be cleared to 256"),
        (motif.Pipeline(placed, flat, depth_test="<"), {}, "the canvas has none"),
        (plain, {"indices": np.int32([0, 1, 2])}, "u16 or u32, not i32"),
        (plain, {"indices": np.uint16([0, 1])}, "3 indices from 0 runs past the 2"),
        (plain, {"viewport": (0, 0, -4, 4)}, "viewport"),
        (plain, {"colour": white}, "no parameter 'colour'"),
        (plain, {"color": white}, "two values for 'color'"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            drawn(device, pipeline, FULL, white, count=3, **options)
    canvas = motif.Canvas(target(device), target(device))
    with (
        canvas.render() as drawing,
        pytest.raises(TypeError, match="1 color, and the canvas has 2"),
    ):
        drawing.draw(plain, FULL, white, count=3)
    with motif.record(device), pytest.raises(ValueError, match="cannot draw in a graph"):
        canvas.render().__enter__()


@pytest.mark.backends("metal")
def test_a_metal_layer_is_given_the_stored_bytes(device):
    if "double" not in device.name:
        pytest.skip("only the double's layers can be read")
    double = ctypes.CDLL(os.environ["MOTIF_METAL_LIBRARY"])
    double.double_new_layer.restype = ctypes.c_void_p
    layer = double.double_new_layer()
    with motif.Window(lambda _: layer, device) as window:
        for shape, format in [((5, 7, 4), "rgba8"), ((9, 4, 4), "rgba8_srgb")]:
            texels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
            window.present(motif.image(texels, format, device=device))
            shown = np.zeros_like(texels)
            double.double_read_layer(ctypes.c_void_p(layer), shown.ctypes)
            np.testing.assert_array_equal(shown, texels[..., [2, 1, 0, 3]])


@pytest.mark.backends("check", "cpu", "cuda", "opencl")
def test_other_devices_refuse(device):
    with pytest.raises(motif.DeviceError, match="cannot draw.*use a vulkan or metal device"):
        motif.Canvas(target(device))
    with pytest.raises(motif.DeviceError, match="cannot draw or show a window"):
        motif.Window(lambda instance: 1, device)
