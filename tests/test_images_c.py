"""OpenCL C's image functions give what PoCL's own images give."""

import functools
from pathlib import Path
from typing import NamedTuple

import image_reference as reference
import motif
import numpy as np
import pytest
from pocl import pocl_program, pocl_queue

TEXT = (Path(__file__).parent / "kernels" / "images.cl").read_text()
CHANNEL_TYPES = {
    "8": "UNORM_INT8", "16f": "HALF_FLOAT", "32f": "FLOAT", "8i": "SIGNED_INT8",
    "16i": "SIGNED_INT16", "8ui": "UNSIGNED_INT8", "16ui": "UNSIGNED_INT16",
}  # fmt: skip
ADDRESSES = {"CLAMP_TO_EDGE": 2, "CLAMP": 4, "REPEAT": 6, "MIRRORED_REPEAT": 8}


class Picture(NamedTuple):
    format: str
    shape: tuple
    kind: str = "2d"

    def texels(self):
        return reference.random_texels(self.format, self.shape)


class Sampler(NamedTuple):
    normalized: bool
    address: str
    linear: bool


def pocl_image(cl, context, picture):
    channels, suffix, _ = reference.parts(picture.format)
    order = cl.channel_order.R if channels == 1 else cl.channel_order.RGBA
    described = cl.ImageDescriptor()
    kind = {"array": "2D_ARRAY"}.get(picture.kind, picture.kind.upper())
    described.image_type = getattr(cl.mem_object_type, f"IMAGE{kind}")
    layered = "array" in picture.kind
    described.shape = picture.shape[layered:][::-1]
    described.array_size = picture.shape[0] if layered else 0
    described.pitches, described.num_mip_levels, described.num_samples = (0, 0), 0, 0
    described.buffer = None
    format = cl.ImageFormat(order, getattr(cl.channel_type, CHANNEL_TYPES[suffix]))
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Image(context, flags, format, desc=described, hostbuf=picture.texels())


def on_pocl(name, args, grid):
    """What each argument holds afterwards."""
    queue, cl = pocl_queue(), pytest.importorskip("pyopencl")

    def passed(arg):
        if isinstance(arg, Picture):
            return pocl_image(cl, queue.context, arg)
        if isinstance(arg, Sampler):
            address = getattr(cl.addressing_mode, arg.address)
            filter = cl.filter_mode.LINEAR if arg.linear else cl.filter_mode.NEAREST
            return cl.Sampler(queue.context, arg.normalized, address, filter)
        return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=arg)

    def read(arg, handle):
        if isinstance(arg, Sampler) or "1d" in getattr(arg, "kind", ""):
            return None  # PyOpenCL cannot read a 1D image back
        whole = isinstance(arg, Picture)
        held = np.empty_like(arg.texels() if whole else arg)
        region = {"origin": (0, 0, 0), "region": (*arg.shape[::-1], 1, 1)[:3]} if whole else {}
        cl.enqueue_copy(queue, held, handle, **region)
        return held

    handles = [passed(arg) for arg in args]
    cl.Kernel(pocl_program(TEXT), name)(queue, grid, None, *handles)
    return list(map(read, args, handles))


@functools.cache
def program():
    return motif.compile(TEXT, language="c")


def assert_as_pocl(device, name, args, grid, atol=0.0):
    def passed(arg):
        if isinstance(arg, Picture):
            return motif.image(arg.texels(), arg.format, arg.kind, device=device)
        if isinstance(arg, Sampler):
            return arg.normalized | ADDRESSES[arg.address] | (0x20 if arg.linear else 0x10)
        return motif.array(arg, device=device)

    own = [passed(arg) for arg in args]
    program()[name](*own, grid=grid)
    for got, wanted in zip(own, on_pocl(name, args, grid), strict=True):
        if wanted is not None:
            got = got.numpy().reshape(wanted.shape)
            np.testing.assert_allclose(got, wanted, atol=atol, rtol=0, err_msg=str(args[1]))


def test_a_filter_with_a_constant_sampler(device):
    args = [Picture("rgba8", (9, 35)), Picture("rgba32f", (9, 35))]
    assert_as_pocl(device, "sobel", args, (40, 10), atol=2e-6)


def test_a_guard_on_an_images_size_gives_the_grid(device):
    source, target = np.full((3, 20, 4), 255, np.uint8), np.zeros((3, 20, 4), np.float32)
    program().sobel(source, target, device=device)
    assert (target == (0, 0, 0, 1)).all()


@pytest.mark.parametrize(
    ("kind", "shape"), [("1d", (7,)), ("2d", (5, 6)), ("3d", (3, 5, 4)), ("array", (3, 4, 5))]
)
def test_a_sampler_as_an_argument(device, kind, shape):
    rng = np.random.default_rng(0)
    at = (rng.integers(-8, 15, (99, 4)) + rng.uniform(0.05, 0.45, (99, 4))).astype(np.float32)
    sizes = np.ones(4, np.float32)
    sizes[: len(shape) - (kind == "array")] = shape[kind == "array" :][::-1]
    for address, code in ADDRESSES.items():
        # OpenCL repeats only normalised coordinates, with which PoCL wrongly scales a layer too.
        for normalized in [True] * (kind != "array") + [False] * (code < ADDRESSES["REPEAT"]):
            for linear in (False, True):
                sampler, where = Sampler(normalized, address, linear), at / sizes**normalized
                args = [Picture("rgba32f", shape, kind), sampler, where, np.zeros_like(at)]
                assert_as_pocl(device, f"sample_{kind}", args, (len(at),), atol=1e-5)


def test_integers_saturate(device):
    args = [Picture("rgba16i", (4, 21)), Picture("rgba8ui", (4, 21), "1d_array")]
    args += [Picture("rgba8i", (4, 21)), Picture("rgba8ui", (2, 4, 21), "3d")]
    assert_as_pocl(device, "integers", args, (21, 4))


def test_an_image_describes_itself(device):
    args = [Picture("rgba8", (2, 3)), Picture("r16i", (4, 5, 6), "3d")]
    args += [Picture("rgba16f", (7, 2, 2), "array"), np.zeros(13, np.int32)]
    assert_as_pocl(device, "describe", args, (1,))
