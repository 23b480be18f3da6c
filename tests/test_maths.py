"""The maths library's accuracy, special values and modes."""

import motif
import numpy as np
import pytest
from maths_accuracy import GROUPS, cases, keeps_subnormals, near_underflow, results, worst_errors
from reference import same_bits

POINTS = 3000
each_group = pytest.mark.parametrize("group", GROUPS)
each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@each_group
@each_type
def test_errors_are_within_their_bounds(device, needs, dtype, group):
    needs(dtype)
    measured = worst_errors(group, dtype, device, POINTS)
    assert not [f"{where}: {error:.2f} ULP" for f, error, where in measured if error > f.bound]


@pytest.mark.parametrize(
    ("dtype", "group"),
    [
        *((np.float32, group) for group in ["exponential", "circular", "powers"]),
        (np.float64, "circular"),
    ],
)
def test_exact_mode_gives_the_same_bits_everywhere(device, needs, dtype, group):
    needs(dtype)
    if device.backend == "check":
        measured = worst_errors(group, dtype, device, POINTS, "exact")
        assert not [where for function, error, where in measured if error > function.bound]
        return
    x, y, truth = cases(group, dtype, POINTS)
    got, expected = (results(group, x, y, where, "exact") for where in (device, "check"))
    same = same_bits(got, expected)
    if not keeps_subnormals(device, dtype):
        same |= near_underflow(x, y, truth)
    assert not {GROUPS[group][k].name: (x[k, i], y[k, i]) for k, i in np.argwhere(~same)}


def evaluate(device, expressions, x, element="float", **options):
    stores = "".join(f"out[{k * len(x)} + i] = {text};" for k, text in enumerate(expressions))
    text = f"""kernel void run(global const {element} *in, global {element} *out) {{
        int i = get_global_id(0); {element} x = in[i]; {stores} }}"""
    out = np.empty((len(expressions), len(x)), x.dtype)
    motif.compile(text, language="c", **options).run(x, out, grid=len(x), device=device)
    return out


def test_results_that_the_type_can_hold_are_exact(device):
    n = np.arange(1, 11)
    expressions = [
        "pow(-x, 3)",
        "pow(10, x)",
        "log2(exp2(x))",
        "cbrt(x * x * x)",
        "tgamma(x)",
        "cos(x - x)",
    ]
    expected = [-(n**3), 10**n, n, n, np.cumprod(n) // n, n**0]
    np.testing.assert_array_equal(evaluate(device, expressions, n.astype(np.float32)), expected)


def test_sine_and_cosine_stay_within_one(device):
    x = np.float32(np.pi / 2) + np.arange(-4096, 4096, dtype=np.float32) * np.float32(2**-23)
    assert abs(evaluate(device, ["sin(x)", "cos(x + x)"], x)).max() == 1


def test_half_precision_goes_through_single(device):
    x = np.linspace(0.01, 9, 77).astype(np.float16)
    wide = x.astype(np.float64)
    got = evaluate(device, ["exp(x)", "sin(x)", "sqrt(x)", "(half)3 / x"], x, "half")
    expected = np.float16([np.exp(wide), np.sin(wide), np.sqrt(wide), 3 / wide])
    np.testing.assert_array_equal(got, expected)
    assert evaluate(device, ["fract(x)"], np.float16([-1e-4]), "half") == 1 - 2**-11


@pytest.mark.parametrize(("prefix", "math"), [("", "fast"), ("native_", "default")])
def test_approximations_are_close(device, prefix, math):
    x = np.linspace(0.05, 20, 301, dtype=np.float32)
    names = ["exp", "exp2", "log", "log2", "log10", "sin", "cos", "sqrt"]
    expressions = [
        *(f"{prefix}{name}(x)" for name in names),
        f"{prefix}powr(x, 1.5f)",
        "pow(-x, 3)",
        "half_recip(x)",
    ]
    expected = [*(getattr(np, name)(x) for name in names), x**1.5, -(x**3), 1 / x]
    np.testing.assert_allclose(
        evaluate(device, expressions, x, math=math), expected, rtol=1e-3, atol=1e-3
    )
