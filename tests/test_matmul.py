"""Matrix products, against NumPy."""

import motif
import numpy as np
import pytest
from reference import equal, whole


@pytest.mark.parametrize(
    "dtype",
    ["bool", "int8", "uint16", "int32", "int64", "float16", motif.bf16, "float32", "float64"],
)
def test_types(device, needs, dtype):
    needs(np.dtype(dtype))
    a, b = whole((9, 37), dtype), whole((37, 11), dtype, 1)
    if dtype == "bool":
        a, b = whole((9, 37)) > 3, whole((37, 11), seed=1) > 3
    equal(motif.matmul(a, b, device=device), (a @ b).astype(dtype))


def test_shapes(device):
    pairs = [
        ((5,), (5,)), ((5,), (5, 3)), ((3, 5), (5,)), ((1, 1), (1, 1)), ((3, 0), (0, 2)),
        ((0, 4), (4, 2)), ((0, 2, 3), (3, 2)), ((2, 3, 5), (5, 4)), ((3, 5), (2, 5, 4)),
        ((2, 3, 5), (2, 5, 4)), ((2, 1, 3, 5), (3, 5, 4)), ((5,), (2, 5, 4)), ((2, 3, 5), (5,)),
        ((3, 1031), (1031, 2)), ((1, 1024), (1024, 5)), ((2, 1084), (1084, 2)),
    ]  # fmt: skip
    for left, right in pairs:
        a, b = whole(left), whole(right, seed=1)
        equal((motif.array(a, device=device) @ motif.array(b, device=device)).numpy(), a @ b)


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "float64"])
def test_products_with_a_vector(device, dtype):
    for k in (32, 77, 200):
        a, v = whole((2, 5, k), dtype), whole((2, k), dtype, 1)
        if dtype == "bool":
            a, v = whole(a.shape) > 3, whole(v.shape, seed=1) > 3
        for x, y in (a[0], v[0]), (v[0], a[1].T), (v[0], v[1]), (a, v[..., None]):
            equal(motif.matmul(x, y, device=device), x @ y)


def test_views(device):
    host = whole((2, 12, 12))
    there = motif.array(host, device=device)
    views = [
        lambda x: x[0].T, lambda x: x[1, 2:, 3:9].T[:, :], lambda x: x[0, ::2, ::-1],
        lambda x: x.transpose(0, 2, 1), lambda x: x[::-1, 1:4], lambda x: x[0, :, 3:4],
    ]  # fmt: skip
    for view in views:
        x, y = view(there), view(host)
        turned = x.transpose(*range(x.ndim - 2), -1, -2)
        equal((x @ turned).numpy(), y @ y.swapaxes(-1, -2))
        equal((turned @ x).numpy(), y.swapaxes(-1, -2) @ y)


def test_types_meet_as_in_numpy(device):
    a, b = whole((4, 300), "float16") * 64, whole((300, 4), "float16", 1) * 65
    equal(motif.matmul(a, b, motif.f32, device), a.astype("f4") @ b.astype("f4"))
    equal(motif.matmul(a.astype("i2"), b.astype("f4"), device=device), a.astype("f4") @ b)


def test_a_host_operand_is_read_at_once(device):
    host = whole((3, 3))
    there, expected = motif.array(host, device=device), host @ host
    products = [there @ host, host @ there]
    host[:] = 9
    for product in products:
        assert product.device is there.device
        equal(product.numpy(), expected)


def test_refusals():
    for left, right in [((2, 3), (2, 3)), ((), (3,)), ((2, 2, 3), (3, 3, 2))]:
        with pytest.raises(ValueError, match="no matrix product"):
            motif.matmul(whole(left), whole(right), device="cpu")
    with pytest.raises(TypeError, match="cannot be of type int32"):
        motif.matmul(whole((2, 2)), whole((2, 2)), motif.i32, "cpu")


def test_an_elementwise_expression_is_fused_into_the_product(device):
    a, b, bias = whole((9, 37)), whole((37, 11), seed=1), whole(11, seed=2)
    x, y, z = (motif.array(each, device=device) for each in (a, b, bias))
    equal(motif.maximum(x @ y + z, 0).numpy(), np.maximum(a @ b + bias, 0))
    equal((x @ y > 2).numpy(), a @ b > 2)


@pytest.fixture
def tiles(gpu_paths, monkeypatch):
    """The paths that large products take on matrix units, at any size."""
    monkeypatch.setenv("MOTIF_MATMUL_TILES", "1")


@pytest.mark.usefixtures("tiles")
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("transposed", [False, True])
def test_on_tiles(device, dtype, transposed):
    def there(host):
        if not transposed:
            return motif.array(host, device=device)
        turned = motif.array(host.swapaxes(-1, -2).copy(), device=device)
        return turned.transpose(*range(host.ndim - 2), -1, -2)

    for left, right in [((2, 67, 35), (2, 35, 9)), ((16, 136), (2, 136, 72))]:
        a, b = whole(left, dtype), whole(right, dtype, 1)
        equal((there(a) @ there(b) + 1).numpy(), a @ b + 1)


def hard_inputs(m, k, n):
    """Pairs of operands, by name, and whether splitting them is accurate."""
    random = np.random.default_rng(0)
    a, b = random.standard_normal((m, k)), random.standard_normal((k, n))
    rows, columns = 10 ** random.uniform(-12, 12, (m, 1)), 10 ** random.uniform(-12, 12, n)
    yield "normal", a, b, True
    yield "positive", abs(a), abs(b), True
    yield "scaled rows", a * rows, b * columns, True
    yield "cancelling", np.tile(a[:, : k // 2], 2), np.vstack([b[::2], -1.0001 * b[::2]]), True
    yield "badly scaled", a * 10 ** random.uniform(-12, 12, a.shape), b, False
    yield "identity", a, np.eye(k, n), False
    yield "subnormal", a * 1e-20, b * 1e-19, False
    # All that counts in these products is far below the greatest elements of the left rows.
    odd = np.arange(k) % 2
    yield "hidden", a * np.where(odd, 1e-11, 1), b * odd[:, None], False


@pytest.mark.usefixtures("tiles")
def test_splitting_is_as_accurate_as_f32_or_gives_way(device, monkeypatch):
    for name, *operands, splits in hard_inputs(8, 256, 8):
        a, b = (x.astype(np.float32) for x in operands)
        monkeypatch.delenv("MOTIF_MATMUL_TILES")
        plain = motif.matmul(a, b, device=device)
        monkeypatch.setenv("MOTIF_MATMUL_TILES", "1")
        found = motif.matmul(a, b, device=device)
        assert (found != plain).any() == splits, name
        exact, scale = a.astype(float) @ b, abs(a).astype(float) @ abs(b)
        assert (abs(found - exact) / scale).max() <= 2 * (abs(plain - exact) / scale).max(), name


@pytest.mark.usefixtures("tiles")
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_infinities_and_nan_land_as_in_numpy(device, dtype):
    a, b = whole((8, 40), dtype), whole((40, 8), dtype, 1)
    a[1, 2], a[3, 39], b[5, 6] = np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        equal(motif.matmul(a, b, device=device), (a[:, :, None] * b).sum(axis=1))


@pytest.mark.parametrize("dtype", ["float16", motif.bf16, "float32"])
def test_large_products(device, dtype):
    if device.kind not in ("integrated", "discrete"):
        pytest.skip("only GPUs have other paths for these")
    shapes = (2048, 512, 2048), (1031, 4201, 1021), (4096, 1024, 16), (500, 509, 500), (773,) * 3
    for m, k, n in shapes:
        a, b = whole((m, k), dtype), whole((k, n), dtype, 1)
        equal(motif.matmul(a, b, motif.f32, device), a.astype("f4") @ b.astype("f4"))


@pytest.mark.backends("cpu")
def test_the_longest_dot_product(device):
    x = np.zeros(2**31 - 1, np.uint8)  # pages that are never written take no memory
    x[0], x[-1] = 2, 3
    assert motif.matmul(x, x, device=device) == 13
