"""Inputs for tests, and comparisons of a kernel's results with NumPy's."""

import functools

import motif
import numpy as np

LENGTH = 67  # several SIMD vectors of any width, and a tail

equal = functools.partial(np.testing.assert_array_equal, strict=True)


def same_bits(x, y):
    """Which NaN an operation gives is left open."""
    equal = x.view(f"u{x.itemsize}") == y.view(f"u{y.itemsize}")
    return equal | (np.isnan(x) & np.isnan(y))


def edge_values(dtype):
    if np.issubdtype(dtype, np.integer):
        info = np.iinfo(dtype)
        small = [0, 1, 2, 3, 7, info.bits - 1, info.bits, info.bits + 1, 100]
        negative = [-1, -2, -9] if info.min else []
        return np.array([*small, *negative, info.min, info.max, info.max - 1], dtype)
    ordinary = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1.0, -3.0, 7.25, 1000.0]
    return np.array([*ordinary, np.inf, -np.inf, np.nan], dtype)


def all_pairs(first, second=None):
    """Every edge value of one type beside every edge value of another."""
    a, b = np.meshgrid(edge_values(first), edge_values(second or first))
    return np.append(a, a[0, 1]), np.append(b, b[1, 0])


def on_device(device, function, a, b, width, dtype):
    @motif.kernel
    def apply(a, b, out):
        i = motif.global_id(0)
        for column, value in enumerate(function(a[i], b[i])):
            out[i, column] = value

    out = np.zeros((len(a), width), dtype)
    apply(a, b, out, grid=len(a), device=device)
    return out


def assert_as_python(device, function, a, b, dtype=np.int32, rtol=0.0, reference=None):
    """`function(x, y)` returns a tuple, whose items are compared as `dtype`."""
    with np.errstate(all="ignore"):
        rows = [(reference or function)(x, y) for x, y in zip(a, b, strict=True)]
        expected = np.array([[np.asarray(item).astype(dtype) for item in row] for row in rows])
    found = on_device(device, function, a, b, expected.shape[1], dtype)
    if rtol:
        np.testing.assert_allclose(found, expected, rtol=rtol, atol=rtol)
        return
    np.testing.assert_array_equal(found, expected)
    zeros = expected == 0
    np.testing.assert_array_equal(np.signbit(found[zeros]), np.signbit(expected[zeros]))


def integers(low, high, seed=0, dtype=np.int32):
    return np.random.default_rng(seed).integers(low, high, LENGTH).astype(dtype)


def floats(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, shape or LENGTH).astype(np.float32)


def whole(shape, dtype="float32", seed=0):
    """Small integers, whose products are exact in any order."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)
