"""Hardware samplers: they agree with the software one, and never see stale texels."""

import image_reference as reference
import motif
import numpy as np
import pytest
from motif import Buffer, Image, Texture, f32, float2, float4

pytestmark = pytest.mark.backends("vulkan", "cuda", "opencl")


@motif.kernel
def probe(image: Texture, at: Buffer[float2], out: Buffer[float4]):
    i = motif.global_id(0)
    out[i] = image.sample(at[i], address="mirror")


@motif.kernel
def paint(image: Image, value: float):
    image[motif.global_id(1), motif.global_id(0)] = value


@pytest.mark.parametrize(
    "format",
    ["r8", "rg8_snorm", "rgba8_srgb", "rgba16", "rg16f", "r32f", "rgba32f", "depth16", "depth32f"],
)
def test_both_samplers_agree(device, format):
    image = motif.image(reference.random_texels(format, (7, 32)), format, device=device)
    at = np.random.default_rng(0).uniform(-2, 3, (500, 2)).astype(f32)
    hardware, software = np.zeros((2, 500, 4), f32)
    # OpenCL leaves the choice of formats to the driver, beyond four plain channels.
    if device.backend != "opencl" or format in ("rgba16", "rgba32f"):
        assert "filtered by the device's samplers" in probe.explain(image, at, hardware)
    probe(image, at, hardware)
    probe.with_options(math="exact")(image, at, software)
    np.testing.assert_allclose(hardware, software, atol=2 * 2 / 256)


def test_exact_maths_has_the_same_bits_as_the_cpu(device):
    texels = reference.random_texels("rgba8", (8, 32))
    at = np.random.default_rng(0).uniform(-2, 3, (500, 2)).astype(f32)
    here, there = np.zeros((2, 500, 4), f32)
    probe.with_options(math="exact")(texels, at, here, device=device)
    probe.with_options(math="exact")(texels, at, there, device="check")
    np.testing.assert_array_equal(here, there)


class Scene:
    def __init__(self, device, pinned=False):
        self.image = motif.image(motif.zeros((4, 32, 4), f32, device, pinned))
        self.at, self.out = motif.full((1, 2), 0.4, device=device), motif.zeros(4, f32, device)

    def probe(self):
        probe(self.image, self.at, self.out)

    def seen(self):
        self.probe()
        return self.out.numpy()[0]


def test_every_kind_of_write_is_seen(device):
    scene = Scene(device)
    array = scene.image.array
    with motif.record(device) as graph:
        paint(scene.image, 5)
    writes = [
        lambda: None,
        lambda: paint(scene.image, 1),
        lambda: array.fill(f32(2)),
        lambda: array.__setitem__(slice(1, 3), np.full((2, 32, 4), 3, f32)),
        lambda: array.__setitem__(..., motif.full((4, 32, 4), 4.0, device=device)),
        lambda: graph.run(times=2),
    ]
    for expected, write in enumerate(writes):
        write()
        assert scene.seen() == expected


def test_a_write_through_a_mapping_is_seen(device):
    scene = Scene(device, pinned=True)
    mapped = scene.image.array.map()
    for value in (1, 2):
        mapped[...] = value
        assert scene.seen() == value


def test_graphs_and_other_queues_see_writes(device):
    scene, queue = Scene(device), device.queue()
    with motif.record(device) as graph:
        scene.probe()
    for value in (1, 2, 3):
        paint(scene.image, value)
        graph.run(times=2)
        assert scene.out.numpy()[0] == value
        with queue:
            assert scene.seen() == value


@pytest.mark.backends("vulkan")
def test_drawing_and_sampling_see_each_other(device):
    @motif.vertex
    def cover():
        i = motif.vertex_id()
        return float4(i // 2 * 4 - 1, i % 2 * 4 - 1, 0, 1)

    @motif.fragment
    def brighter(texture: Texture):
        return texture.sample((0.5, 0.5)) + 1

    scene, pipeline = Scene(device), motif.Pipeline(cover, brighter)
    for expected in range(3):
        assert scene.seen() == expected
        with motif.Canvas(scene.image).render() as drawing:
            drawing.draw(pipeline, scene.image, count=3)


def test_many_views_of_one_array_are_sampled(device):
    scene = Scene(device)
    rows = motif.array(np.arange(40, dtype=f32).repeat(128).reshape(40, 1, 32, 4), device=device)
    for row in [*range(40), 3, 39]:
        scene.image = motif.image(rows[row])
        assert scene.seen() == row


def test_an_image_that_the_kernel_writes_is_sampled_as_it_is_then(device):
    @motif.kernel
    def kernel(written: Image, sampled: Texture, out: Buffer):
        written[0, 0] = 7
        out[0] = sampled.sample((0.0, 0.0)).x

    scene = Scene(device)
    kernel(Scene(device).image, scene.image, scene.out, grid=1)
    assert scene.out.numpy()[0] == 0
    kernel(scene.image, scene.image, scene.out, grid=1)
    assert scene.out.numpy()[0] == 7


def test_a_constant_sampler_in_c_may_count_texels(device):
    text = """kernel void k(image2d_t image, global const float2 *at, global float4 *out) {
        const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
        out[get_global_id(0)] = read_imagef(image, linear, at[get_global_id(0)]);
    }"""
    texels, out = reference.random_texels("rgba32f", (5, 6)), np.zeros((99, 4), f32)
    at = np.random.default_rng(0).uniform(-2, 9, (99, 2)).astype(f32)
    kernel = motif.compile(text, "c").k
    assert "filtered by the device's samplers" in kernel.explain(texels, at, out, device=device)
    kernel(texels, at, out, device=device)
    wanted = reference.sample(texels, at / (6, 5), "linear", "clamp")
    np.testing.assert_allclose(out, wanted, atol=2 * 2 / 256)
