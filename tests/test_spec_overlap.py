"""A spec whose result overlaps an input gives what separate arrays would."""

import functools

import motif
import numpy as np
import pytest
from motif import Spec, i32, u32

equal = np.testing.assert_array_equal
WEIGHTS = np.int32([1, -2, 4])


def from_x_to_y(template, rank=1):
    return Spec(template).buffer("x", "in", i32, rank).buffer("y", "out", i32, rank)


def around(x, axis):
    places = np.arange(x.shape[axis])
    return np.stack([x.take(places + step, axis, mode="clip") for step in (-1, 0, 1)], -1)


# The spec, its arguments after x and y, and what it makes of x.
CASES = {
    "op": (from_x_to_y("elementwise").op("negate"), (), np.negative),
    "body": (from_x_to_y("elementwise").body("y[i] = x[i / 2];"), (),
             lambda x: x.flat[np.arange(x.size) // 2]),
    "scan": (from_x_to_y("scan").op("sum"), (), np.cumsum),
    "scan_body": (from_x_to_y("scan").op("sum").body("return x[i / 2];"), (),
                  lambda x: x.flat[np.arange(x.size) // 2].cumsum()),
    "stencil": (from_x_to_y("stencil").op("sum").constant("r", i32), (1,),
                lambda x: around(x.ravel(), 0).sum(-1)),
    "stencil_body": (from_x_to_y("stencil", 2).body("y[coord.y][coord.x] = at(-1, 0);"), (),
                     lambda x: around(x, 0)[..., 0]),
    "separable": (from_x_to_y("convolve2d").buffer("w", "in", i32).constant("r", i32)
                  .op("separable"), (WEIGHTS, 1),
                  lambda x: around(around(x, 0) @ WEIGHTS, 1) @ WEIGHTS),
}  # fmt: skip
PAIRS = {
    "same": lambda a: (a, a),
    "ahead": lambda a: (a[1:], a[:-1]),
    "behind": lambda a: (a[:-1], a[1:]),
    "reversed": lambda a: (a[::-1, ::-1], a),
    "transposed": lambda a: (a.T, a),
    "into transposed": lambda a: (a, a.T),
    "one column shared": lambda a: (a[:, :20], a[:, 19:-1]),
    "halves": lambda a: (a[:, :20], a[:, 20:]),
}


@functools.cache
def kernel_of(case):
    return CASES[case][0].build(case)


def table():
    return np.random.default_rng(0).integers(-99, 99, (40, 40), i32)


def expected(case, pair):
    whole = table()
    x, y = PAIRS[pair](whole)
    y[...] = CASES[case][2](x).reshape(y.shape)
    return whole


def check(kernel, case, pair, whole, device):
    kernel(*PAIRS[pair](whole), *CASES[case][1], device=device)
    equal(np.asarray(whole), expected(case, pair), pair)


@pytest.mark.backends("check")
@pytest.mark.parametrize("case", CASES)
def test_every_template_on_every_pair_of_views(device, case):
    for pair in PAIRS:
        check(kernel_of(case), case, pair, table(), device)


@pytest.mark.parametrize("case", ["op", "stencil"])
def test_on_each_device(device, case):
    for pair in ("same", "behind", "transposed", "into transposed"):
        for whole in (table(), motif.array(table(), device=device)):
            check(kernel_of(case), case, pair, whole, device)


@pytest.mark.backends("check")
def test_only_a_true_clash_is_copied(device):
    def is_copied(case, x, y):
        return "are copied" in kernel_of(case).explain(x, y, *CASES[case][1])

    a = motif.array(table(), device=device)
    assert is_copied("stencil", a, a)
    assert not is_copied("op", a, a)
    assert not is_copied("stencil", a[:, 0], a[::-1, 1])
    assert not is_copied("stencil_body", *PAIRS["halves"](a))


@pytest.mark.backends("check")
def test_with_other_options(device):
    check(kernel_of("stencil").with_options(optimize=False), "stencil", "same", table(), device)


def test_in_a_graph(device):
    once = CASES["stencil"][2]
    a, b, c = (motif.array(table().ravel(), device=device) for _ in range(3))
    with motif.record(device) as graph:
        kernel_of("stencil")(a, a, 1)
        kernel_of("stencil")(b, c, 1)
    graph.replace(b, c)
    graph.run(times=2)
    for each in (a, c):
        equal(each.numpy(), once(once(table())))


@pytest.mark.backends("vulkan", "cuda")
def test_from_an_archive(device, tmp_path):
    target, path = "spirv" if device.backend == "vulkan" else "ptx", tmp_path / "specs.motif"
    motif.export([kernel_of("stencil"), kernel_of("scan")], path, targets=[target])
    for case, kernel in motif.load(path).kernels.items():
        check(kernel, case, "behind", motif.array(table(), device=device), device)


def test_an_image_keeps_its_format(device):
    texels = np.random.default_rng(0).integers(0, 256, (9, 37, 4), np.uint8)
    spec = Spec("stencil").texture("x").image("y").body("write_imagef(y, coord, at(0, -1));")
    photo = motif.image(texels, "rgba8_srgb", levels=2, device=device)
    spec.build()(photo, photo)
    equal(photo.numpy(), around(texels, 1)[..., 0])


@pytest.mark.backends("check")
def test_weights_vertices_and_winners(device):
    x, y = np.int32([1, 2, 3, 4]), np.int32([1, 10, 100, 0])
    from_x_to_y("stencil").buffer("w", "in", i32).constant("r").build()(x, y, y, 1, device=device)
    assert y.tolist() == [211, 321, 432, 443]
    twice = from_x_to_y("geometry_emit").buffer("n", "out", u32).body("emit(x[i]); emit(x[i]);")
    twice.build()(x[:2], x, np.zeros(1, u32), device=device)
    assert sorted(x) == [1, 1, 2, 2]
    best = from_x_to_y("reduction").buffer("at", "out", u32).op("max_index").build()
    best(y, y[1:], y[3:].view(u32), device=device)
    assert y.tolist() == [211, 443, 432, 3]


@pytest.mark.backends("check")
def test_scans_of_one_binding(device):
    whole = table()
    Spec("scan").buffer("x", "inout", motif.int2).op("sum").build()(whole[:, :2], device=device)
    equal(whole, np.hstack([table()[:, :2].cumsum(0), table()[:, 2:]]))
    x = table().ravel()
    Spec("scan").buffer("x", "inout", i32).op("sum").body("return x[i / 2];").build()(
        x, device=device
    )
    equal(x, CASES["scan_body"][2](table()))


def test_a_scan_or_a_sort_of_views_of_one_array(device):
    scan = kernel_of("scan")
    sort = Spec("sort").buffer("keys", "inout", i32).buffer("values", "inout", i32).build()
    host = np.int32([[5, 0], [2, 0], [7, 0], [1, 0]])
    for columns in (host.copy(), motif.array(host, device=device)):
        scan(columns[::-1, 0], columns[::-1, 1], device=device)
        assert np.asarray(columns)[:, 1].tolist() == [15, 10, 8, 1]
        flat = columns.reshape(-1)
        for a, b in [(flat[1:], flat[:-1]), (flat[::-1], flat), (flat[:4], flat[::2])]:
            with pytest.raises(ValueError, match="must be one array, or share no element"):
                sort(a, b, device=device)
        scan(flat, flat, device=device)
        assert np.asarray(flat).tolist() == [5, 20, 22, 32, 39, 47, 48, 49]
