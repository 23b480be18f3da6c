"""Matrix products, against NumPy."""

import functools

import motif
import numpy as np
import pytest

equal = functools.partial(np.testing.assert_array_equal, strict=True)


def whole(shape, dtype="float32", seed=0):
    """Small integers, whose products are exact in any order."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "int64", "float16", "float32", "float64"]
)
def test_types(device, needs, dtype):
    needs(np.dtype(dtype))
    a, b = whole((9, 37), dtype), whole((37, 11), dtype, 1)
    if dtype == "bool":
        a, b = whole((9, 37)) > 3, whole((37, 11), seed=1) > 3
    equal(motif.matmul(a, b, device=device), a @ b)


def test_shapes(device):
    pairs = [
        ((5,), (5,)), ((5,), (5, 3)), ((3, 5), (5,)), ((1, 1), (1, 1)), ((3, 0), (0, 2)),
        ((0, 4), (4, 2)), ((0, 2, 3), (3, 2)), ((2, 3, 5), (5, 4)), ((3, 5), (2, 5, 4)),
        ((2, 3, 5), (2, 5, 4)), ((2, 1, 3, 5), (3, 5, 4)), ((5,), (2, 5, 4)), ((2, 3, 5), (5,)),
        ((3, 1031), (1031, 2)), ((1, 1024), (1024, 5)),
    ]  # fmt: skip
    for left, right in pairs:
        a, b = whole(left), whole(right, seed=1)
        equal((motif.array(a, device=device) @ motif.array(b, device=device)).numpy(), a @ b)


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


def test_refusals():
    for left, right in [((2, 3), (2, 3)), ((), (3,)), ((2, 2, 3), (3, 3, 2))]:
        with pytest.raises(ValueError, match="no matrix product"):
            motif.matmul(whole(left), whole(right), device="cpu")
    with pytest.raises(TypeError, match="cannot be of type int32"):
        motif.matmul(whole((2, 2)), whole((2, 2)), motif.i32, "cpu")
