"""Images on the host: pictures in and out, graphs, archives, and what is refused."""

import io
import pickle

import image_reference as reference
import motif
import numpy as np
import PIL.Image
import pytest
from motif import Buffer, Image, Texture, float4, uint4


@motif.kernel
def invert(source: Texture, target: Image):
    x, y = motif.global_id(0), motif.global_id(1)
    target[y, x] = 1 - source[y, x]


@motif.kernel
def smallest(image: Texture, out: Buffer[float4]):
    out[motif.global_id(0)] = image.sample((0.5, 0.5), level=image.levels - 1)


def test_pictures_come_in_and_go_out(device, tmp_path):
    texels = reference.random_texels("rgba8", (5, 8))
    picture = PIL.Image.fromarray(texels)
    image = motif.image(picture, device=device)
    assert (image.format, image.size, image.shape, image.levels) == ("rgba8", (8, 5), (5, 8), 1)
    image.save(tmp_path / "é.png")
    image.save(tmp_path / "opaque.JPG")
    np.testing.assert_array_equal(motif.image(tmp_path / "é.png", device=device), texels)
    np.testing.assert_array_equal(PIL.Image.open(io.BytesIO(image._repr_png_())), texels)
    for mode in ("RGB", "P", "LA", "CMYK"):
        other = picture.convert(mode)
        np.testing.assert_array_equal(motif.image(other, device=device), other.convert("RGBA"))
    deep = PIL.Image.fromarray(reference.random_texels("r16", (3, 4))[..., 0])
    for grey, format in ((picture.convert("L"), "r8"), (deep, "r16")):
        assert motif.image(grey, device=device).format == format
        np.testing.assert_array_equal(motif.image(grey, device=device).pillow(), grey)


def test_a_picture_is_converted_to_any_format():
    deep, colour = PIL.Image.fromarray(np.uint16([[13107]])), PIL.Image.new("RGB", (1, 1), 0xFF3300)
    for picture, format, texel in [
        (deep, "rgba8_srgb", [51, 51, 51, 255]),
        (colour, "rgba32f", [0, 0.2, 1, 1]),
        (colour, "rg16", [0, 13107]),
        (colour, "rgba8i", [0, 51, 127, 127]),
    ]:
        np.testing.assert_allclose(motif.image(picture, format, device="cpu").numpy()[0, 0], texel)


def test_lazy_arrays_serve_as_images(device):
    x, target = motif.full((2, 8), 0.125, device=device), motif.zeros((2, 8), device=device)
    for source in (x * 2, motif.image(x * 2)):
        before = target + 1
        invert(source, motif.image(target))
        assert (target.numpy() == 0.75).all() and (before.numpy() == 1).all()
        target.fill(np.float32(0))


def test_a_photo_is_turned_as_its_camera_says(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x112] = 6
    PIL.Image.new("RGB", (8, 4)).save(tmp_path / "photo.jpg", exif=exif)
    assert motif.image(tmp_path / "photo.jpg", device="cpu").size == (4, 8)


def test_floats_gain_alpha_and_are_shown_from_0_to_1():
    image = motif.image([[[0.0, 0.5, 2.0], [np.nan, -1.0, 1.0]]], device="cpu")
    assert image.format == "rgba32f"
    assert np.asarray(image.pillow()).tolist() == [[[0, 128, 255, 255], [0, 0, 255, 255]]]
    for format in reference.FORMATS:
        assert motif.empty_image((2, 3, 4), format, device="cpu").pillow().size == (4, 6)


def test_copies_keep_every_level(device):
    image = motif.empty_image((3, 4, 4), "rg16f", "array", "all", device)
    image.level(-1).array[...] = 7
    for copy in (image.copy(), image.to("check").to("cpu"), pickle.loads(pickle.dumps(image))):
        assert (copy.kind, copy.format, copy.levels) == ("array", "rg16f", 3)
        assert not copy.numpy().any()
        assert copy.level(2).numpy().tolist() == [[[[7, 7]]]] * 3


def test_a_graph_replays_and_replaces_images(device):
    def ramp(value):
        return motif.image(np.full((4, 8, 4), value, np.uint8), levels="all", device=device)

    source, target, out = ramp(55), ramp(0), motif.zeros((1, 4), device=device)
    with motif.record(device) as graph:
        invert(source, target)
        target.generate_levels()
        smallest(target, out)
    changes = [
        (lambda: None, 200),
        (lambda: source.array.fill(np.uint8(25)), 230),
        (lambda: graph.replace(target, ramp(0)), 230),
        (lambda: graph.set(0, source=ramp(5)), 250),
    ]
    for change, expected in changes:
        change()
        out.fill(np.float32(0))
        graph.run()
        np.testing.assert_allclose(out.numpy() * 255, expected, rtol=1e-5)
    with pytest.raises(TypeError, match="only by one of its format, kind and levels"):
        graph.replace(source, motif.empty_image((4, 8), device=device))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("images") / "images.motif"
    motif.export([invert], path)
    return motif.load(path)


@pytest.mark.backends("cpu", "vulkan", "cuda", "opencl")
def test_an_archive_takes_every_format(device, archive):
    assert str(archive.invert.parameters[0]) == "source: Image[float4, '2d']"
    for format in (each for each in reference.FORMATS if not each.endswith("i")):
        texels = reference.random_texels(format, (4, 32))
        target = motif.empty_image((4, 32), format, device=device)
        archive.invert(motif.image(texels, format, device=device), target)
        wanted = reference.encode(format, 1 - reference.decode(format, texels))
        error = 1e-3 if format.endswith("f") else 0.51
        np.testing.assert_allclose(target.array.numpy(), wanted, atol=error, err_msg=format)


def test_tuning_leaves_images_as_they_are(device):
    source = motif.image(np.full((8, 64, 4), 5, np.uint8), "rgba8_srgb", levels=2, device=device)
    target = motif.empty_image((8, 64), "rgba8_srgb", levels=3, device=device)
    invert.with_options().tune(source, target)
    assert not target.numpy().any()


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (ValueError, "no image format 'rgb8'", ((4, 4), "rgb8")),
        (ValueError, "size must be from 1", ((0, 4),)),
        (ValueError, "six square faces", ((6, 4, 5), "r8", "cube")),
        (ValueError, "at most 3 levels, not 4", ((4, 7), "r8", "2d", 4)),
        (ValueError, "kind 'array' has 3 sizes", ((4, 4), "r8", "array")),
        (MemoryError, r"rgba32f image of at most \d+ texels", ((2**16, 2**16), "rgba32f")),
    ],
)
def test_a_format_or_size_is_refused_by_name(device, error, message, arguments):
    with pytest.raises(error, match=message):
        motif.empty_image(*arguments, device=device)


def test_wrong_arguments_are_refused():
    def made(*arguments):
        return motif.empty_image(*arguments, device="check")

    frozen = np.zeros((2, 2), np.uint8)
    frozen.flags.writeable = False
    for error, message, target in [
        (TypeError, "format rgba8ui, whose channels are read as u32", made((2, 2), "rgba8ui")),
        (TypeError, "of kind '2d', not '3d'", made((2, 2, 2))),
        (TypeError, "no image format has 3 channels of u8", np.zeros((2, 2, 3), np.uint8)),
        (TypeError, "no image format has 1 channel of f64", np.zeros((2, 2))),
        (ValueError, "at least one texel", np.zeros((0, 2), np.uint8)),
        (ValueError, "read-only", frozen),
        (TypeError, "must be an image", 3),
    ]:
        with pytest.raises(error, match=f"'target'.*{message}"):
            invert(made((2, 2)), target)
    with pytest.raises(TypeError, match="rgba8 has 4 of u8 in each texel, not 4 of f32"):
        motif.image(np.zeros((2, 2, 4), np.float32), "rgba8", device="cpu")
    with pytest.raises(TypeError, match="r8ui holds integers"):
        made((2, 2), "r8ui", "2d", 2).generate_levels()
    with pytest.raises(ValueError, match="channels side by side"):
        motif.image(motif.zeros((2, 2, 4), device="cpu")[:, :, ::2])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("t[0, 0] = 0", "'t' is a Texture"),
        ("a[0] = 0", "exactly 2 indices"),
        ("a[0, :] = 0", "no slice"),
        ("a[int2(0, 0)] = 0", r"use read\(\) and write\(\)"),
        ("a.read((0.5, 1))", "must be an integer"),
        ("a.sample((0, 0, 0))", "takes 2 coordinates"),
        ("a.sample((0, 0), address='wrap')", 'address is "clamp"'),
        ("u.sample((0, 0), 'linear')", "integers cannot be filtered"),
        ("atomic_add(u, (0, 0), 1)", "no atomics"),
        ("c = a if global_id(0) else b", "no one type holds both"),
        ("a.format", "an image has no 'format'"),
    ],
)
def test_mistakes_in_a_kernel_name_their_line(line, message):
    head = "@kernel\ndef k(a: Image, t: Texture, u: Image[uint4], b: Buffer[float4, 2]):\n    "
    with pytest.raises(motif.CompileError, match=message) as caught:
        motif.compile(head + line, language="python")
    assert caught.value.line == 3


@pytest.mark.parametrize(
    "line",
    [
        "image2d_t b;",
        "image2d_t b[2];",
        "*(int *)&a = 9;",
        "struct { image2d_t b; } s;",
        "a = (image2d_t){0};",
    ],
)
def test_an_image_in_c_cannot_be_forged(line):
    with pytest.raises(motif.CompileError, match="an image (can only be|is passed as it is)"):
        motif.compile(f"kernel void k(image2d_t a) {{ {line} }}", language="c")


def test_integer_arrays_are_not_normalised_for_an_integer_kernel():
    @motif.kernel
    def double(image: Image[uint4]):
        image[0, motif.global_id(0)] *= 2

    texels = np.array([[3, 200]], np.uint8)
    double(texels, grid=2, device="check")
    assert texels.tolist() == [[6, 255]]


IN_GLSL = {
    "a[y, x + 1] = t[0, 0] + t.read((x - 1, y), 'zero')": (
        "uniform writeonly image2D a;",
        "texelFetch(t, ivec2(0, 0), 0)",
        "imageStore(a, ivec2(x + 1, y), ",
    ),
    "u[3, y, x] += 1": ("rgba32ui) uniform uimage2DArray u;", "imageLoad(u, ", "ivec3(x, y, 3)"),
    "a[y, x] = t.sample((x, y), level=2)": ("uniform sampler2D t;", "textureLod(t, ", "2.0)"),
    "a.write((x, y), t[y, x], level=1)": ("uint a[];", "int a_format;"),
}


@pytest.mark.parametrize("line", IN_GLSL)
def test_glsl_has_its_own_images_where_it_can(line):
    head = "@kernel\ndef k(a: Image, t: Texture, u: Image[uint4, 'array']):\n"
    text = f"{head}    x, y = global_id(0), global_id(1)\n    {line}"
    glsl = motif.compile(text, language="python").k.glsl
    for part in IN_GLSL[line]:
        assert part in glsl
