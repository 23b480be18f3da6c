"""Measures the maths library against the C library's long double functions.

    python tests/maths_accuracy.py cpu vulkan --points 4000000

prints each function's worst error in ULP. The points are special values, random bit patterns, and
random values where the function is interesting. With --every-f32, a function of one f32 is tried on
all its 2^32 arguments too, against the f64 function on the same device; that wants a GPU.
"""

import argparse
import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import motif
import numpy as np


class Function(NamedTuple):
    name: str
    call: str  # in a kernel, of x and y, or n, which is y as an int; e and w take second results
    reference: str  # in C, of the same as long doubles
    bound: float  # 0.5 is correct rounding
    spans: tuple  # (low, high) for x, or (low, high, low, high) for x and y


def plain(name, *spans, bound=4.0, reference=None):
    arguments = "x, y" if len(spans[0]) == 4 else "x"
    return Function(
        name, f"{name}({arguments})", reference or f"{name}l({arguments})", bound, spans
    )


def exact(name, call, reference, *spans):
    return Function(name, call, reference, 0.5, spans)


WIDE, UNIT, PAIR = (-750, 750), (-1, 1), (-4, 4, -4, 4)
TURNS = [(-4, 4), (-200, 200), (-4e4, 4e4), (0, 2e9)]
POWERS = [(0, 3, -120, 120), (0.6, 1.5, -2000, 2000), (0, 1000, -12, 12)]
STEPS = (-1e6, 1e6, -3, 3)

GROUPS = {
    "exponential": [
        *(plain(name, WIDE, (-105, 105), (-2, 2)) for name in ["exp", "expm1", "sinh", "cosh"]),
        plain("exp2", (-1100, 1100), (-155, 130), UNIT),
        plain("exp10", (-330, 330), (-46, 40), UNIT),
        plain("tanh", (-21, 21), UNIT),
        plain("sigmoid", WIDE, (-20, 20), reference="1 / (1 + expl(-x))"),
        *(plain(name, (0, 3), (0, 100)) for name in ["log", "log2", "log10"]),
        *(plain(name, UNIT, (0, 4)) for name in ["log1p", "asinh", "atanh"]),
        plain("acosh", (1, 1.2), (1, 10)),
    ],
    "circular": [
        *(plain(name, *TURNS) for name in ["sin", "cos", "tan"]),
        *(plain(f"{f}pi", (-4, 4), reference=f"{f}_turns(x)") for f in ["sin", "cos", "tan"]),
        *(plain(name, UNIT, (-4, 4)) for name in ["asin", "acos", "atan"]),
        *(plain(f"{f}pi", UNIT, reference=f"{f}l(x) / M_PIl") for f in ["asin", "acos", "atan"]),
        plain("atan2", PAIR),
        plain("atan2pi", PAIR, reference="atan2l(x, y) / M_PIl"),
    ],
    "powers": [
        plain("pow", *POWERS),
        plain("powr", *POWERS, reference="positive_power(x, y)"),
        Function(
            "pown",
            "pown(x, n)",
            "powl(x, n)",
            4,
            ((-3, 3, -120, 120), (0.99999, 1.00001, -3e7, 3e7)),
        ),
        Function("rootn", "rootn(x, n)", "root(x, n)", 4, ((-1000, 1000, -9, 9),)),
        plain("cbrt", (-9, 9)),
        plain("rsqrt", (0, 4), bound=2.0, reference="1 / sqrtl(x)"),
        plain("hypot", PAIR),
        plain("erf", UNIT, (-6, 6)),
        plain("erfc", (-2, 3), (0, 11), (0, 28)),
        plain("tgamma", (-3, 13), (-45, 36), (-190, 172)),
        plain("lgamma", (0, 3), (-20, 40)),
    ],
    "exact": [
        exact("x / y", "x / y", "ROUNDED(a / b)", PAIR),
        exact("sqrt", "sqrt(x)", "ROUNDED(sqrt(a))", (0, 4)),
        exact("fma", "fma(x, y, -x * y)", "ROUNDED(fma(a, b, -a * b))", PAIR),
        exact("fma", "fma(x, x, y)", "ROUNDED(fma(a, a, b))", PAIR),
        exact("fma", "fma(x, y, -x)", "ROUNDED(fma(a, b, -a))", PAIR),
        plain("fmod", STEPS, PAIR, bound=0.5),
        plain("remainder", STEPS, PAIR, bound=0.5),
        exact("remquo", "(remquo(x, y, &e), e % 8)", "quotient(x, y)", STEPS),
        exact("ldexp", "ldexp(x, n)", "ldexpl(x, n)", (-4, 4, -1100, 1100)),
        exact("frexp", "frexp(x, &e)", "frexpl(x, &e)", UNIT),
        exact("frexp", "(frexp(x, &e), e)", "(frexpl(x, &e), e)", UNIT),
        exact("ilogb", "ilogb(x)", "isnan(x) ? INT_MAX : x ? ilogbl(x) : INT_MIN", UNIT),
        exact("modf", "modf(x, &w)", "modfl(x, &w)", (-9, 9)),
        exact(
            "fract",
            "fract(x, &w)",
            "ROUNDED(fraction(a, nextafter((__typeof__(a))1, -1.0f)))",
            (-9, 9),
        ),
        exact("nextafter", "nextafter(x, y)", "ROUNDED(nextafter(a, b))", PAIR),
        exact("fdim", "fdim(x, y)", "ROUNDED(fdim(a, b))", PAIR),
        *(plain(name, (-9, 9), bound=0.5) for name in ["logb", "round", "rint"]),
    ],
}

REFERENCE = """
#define _GNU_SOURCE
#include <limits.h>
#include <tgmath.h>
typedef long double wide;
#define ROUNDED(value) ({ real a = x, b = y; value; })
static wide sin_turns(wide x) {
    wide r = remainder(x, 2), t = fabs(r) > 0.5 ? copysign(1, r) - r : r;
    return t == 0 ? copysign(0, x) : sin(t * M_PIl);
}
static wide cos_turns(wide x) { return sin_turns(0.5 - fabs(remainder(x, 2))); }
static wide tan_turns(wide x) { return sin_turns(x) / cos_turns(x); }
static wide positive_power(wide x, wide y) { return isnan(y * log(x)) ? NAN : pow(fabs(x), y); }
static wide root(wide x, int n) {
    wide r = pow(fabs(x), 1.0L / n);
    return n == 0 || (x < 0 && n % 2 == 0) ? NAN : n % 2 ? copysign(r, x) : r;
}
static wide fraction(wide x, wide most) {
    return x == 0 || isinf(x) ? copysign(0, x) : x - floor(x) > most ? most : x - floor(x);
}
static int quotient(wide x, wide y) {
    int q = 0;
    remquo(x, y, &q);
    return q % 8;
}
"""
C_NAMES = {np.float32: "float", np.float64: "double"}


@functools.cache
def reference_library(dtype):
    text = f"typedef {C_NAMES[dtype]} real;" + REFERENCE
    for group, functions in GROUPS.items():
        text += f"void {group}(real *xs, real *ys, wide *out, int count) {{"
        for function in functions:
            text += f"""for (int i = 0; i < count; i++) {{
                wide x = *xs++, y = *ys++, w;
                int e, n = isnan(y) ? 0 : fmin(fmax(y, INT_MIN), INT_MAX);
                *out++ = {function.reference}; }}"""
        text += "}"
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "reference.so")
        flags = ["-O1", "-ffp-contract=off", "-shared", "-fPIC", "-o", path, "-xc", "-", "-lm"]
        subprocess.run([os.environ.get("CC", "cc"), *flags], input=text, text=True, check=True)
        return ctypes.CDLL(path)


def special_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, info.eps, 0.5, 1, 1.5, 2, 3, info.max, np.inf]
    return np.array([np.nan, *sizes, *(-size for size in sizes)], dtype)


def hard_angles(dtype, count, random):
    """Numbers close to multiples of pi / 2, where a reduction cancels most."""
    multiples = np.rint(2 ** random.uniform(0, 31, count)).astype(np.longdouble)
    angles = (multiples * np.arccos(np.longdouble(0))).astype(dtype)
    angles[0] = 16367173 * 2.0**72 if dtype == np.float32 else 6381956970095103 * 2.0**797
    return angles


def sparse_numbers(dtype, count, random):
    """Sums of a few powers of two, which give ties and long carries. Half are near underflow."""
    info = np.finfo(dtype)
    terms = random.choice([-1, 1], (3, count)) * 0.5 ** random.integers(
        1, info.nmant + 2, (3, count)
    )
    scales = random.choice([0, 0, -info.nmant, info.minexp // 2, info.minexp], count)
    return np.ldexp(1 + terms.sum(axis=0), scales + random.integers(-4, 3, count))


def points(function, dtype, count, random):
    x, y = np.frombuffer(random.bytes(2 * count * dtype().itemsize), dtype).reshape(2, -1).copy()
    specials = special_values(dtype)
    first = len(specials) ** 2
    x[:first], y[:first] = (side.ravel() for side in np.meshgrid(specials, specials))
    shares = np.array_split(np.arange(first, count), len(function.spans) + 3)
    for share, span in zip(shares, function.spans, strict=False):
        x[share] = random.uniform(*span[:2], len(share))
        y[share] = random.uniform(*(span[2:] or UNIT), len(share))
    sparse, small = shares[-3:-1]
    x[sparse], y[sparse] = (sparse_numbers(dtype, len(sparse), random) for _ in range(2))
    if function.name in ("sin", "cos", "tan"):
        x[small] = hard_angles(dtype, len(small), random)
    else:
        x[small] = random.normal(size=len(small)) * 2 ** random.uniform(-30, 5, len(small))
        y[small] = random.normal(size=len(small)) * 2 ** random.uniform(-8, 8, len(small))
    # A signalling NaN is no part of C99.
    return [np.where(np.isnan(side), dtype(np.nan), side) for side in (x, y)]


@functools.lru_cache(maxsize=8)
def cases(group, dtype, count, seed=0):
    """x, y and the true results, with a row for each function of the group."""
    random = np.random.default_rng(seed)
    x, y = np.stack([points(f, dtype, count, random) for f in GROUPS[group]], axis=1)
    truth = np.empty(x.shape, np.longdouble)
    reference_library(dtype)[group](x.ctypes, y.ctypes, truth.ctypes, count)
    return x, y, truth


@functools.cache
def kernel_of(group, dtype, math):
    body = "".join(
        f"x = xs[i]; y = ys[i]; n = y; out[i] = {function.call}; i += count;\n"
        for function in GROUPS[group]
    )
    text = f"""kernel void run(global const real *xs, global const real *ys,
                               global real *out, int count) {{
        int i = get_global_id(0), n, e;
        real x, y, w;
        {body} }}"""
    return motif.compile(text, language="c", defines={"real": C_NAMES[dtype]}, math=math).run


def results(group, x, y, device, math="default"):
    out = np.empty_like(x)
    kernel_of(group, x.dtype.type, math)(x, y, out, x.shape[1], grid=x.shape[1], device=device)
    return out


@functools.cache
def keeps_subnormals(device, dtype):
    text = "kernel void run(global real *x) { x[0] *= x[1]; }"
    x = np.array([np.finfo(dtype).tiny, 0.5], dtype)
    motif.compile(text, language="c", defines={"real": C_NAMES[dtype]}).run(
        x, grid=1, device=device
    )
    return bool(x[0])


def near_underflow(*arrays):
    tiny = np.finfo(arrays[0].dtype).tiny
    return np.any([(a != 0) & (abs(a) < 4 * tiny) for a in arrays], axis=0)


def errors(function, x, y, got, truth, subnormals):
    """In ULP. A wrong NaN, infinity or sign of zero is an infinite error."""
    info = np.finfo(got.dtype)
    with np.errstate(all="ignore"):
        nearest = truth.astype(got.dtype)
        size = np.clip(abs(truth), info.tiny, info.max)
        if function.name == "lgamma":  # its zeros left of the origin are bounded absolutely
            size = np.where(x < 0, np.maximum(size, 1), size)
        error = abs(got - truth) / np.ldexp(np.longdouble(info.eps), np.frexp(size)[1] - 1)
        same = (got == nearest) & (np.signbit(got) == np.signbit(nearest))
        error[(truth == 0) | ~np.isfinite(error)] = np.inf
        error[same & (error == np.inf) | np.isnan(got) & np.isnan(truth)] = 0
        error[~same & (got == nearest)] = np.inf
        if not subnormals or function.name == "rsqrt":
            product = [x * y] if "x * y" in function.call else []
            error[near_underflow(x, y, truth, *product)] = 0
    return error


def worst_errors(group, dtype, device, count, math="default", seed=0):
    """For each function: itself, its worst error, and a description of the point that has it."""
    x, y, truth = cases(group, dtype, count, seed)
    got = results(group, x, y, device, math)
    for k, function in enumerate(GROUPS[group]):
        error = errors(function, x[k], y[k], got[k], truth[k], keeps_subnormals(device, dtype))
        at = np.argmax(error)
        where = (
            f"{function.call} of {x[k, at]!r}, {y[k, at]!r} is {got[k, at]!r}, not {truth[k, at]}"
        )
        yield function, float(error[at]), where


SWEEP = """
kernel void sweep(global uint *worst, uint first, uint stride, int subnormals) {
    float x = as_float(first + get_global_id(0) * stride), got = FUNCTION(x);
    double truth = FUNCTION((double)x), size = clamp(fabs(truth), (double)FLT_MIN, (double)FLT_MAX);
    if (ABSOLUTE_LEFT && x < 0)
        size = fmax(size, 1.0);
    float error = fabs(got - truth) / ldexp((double)FLT_EPSILON, ilogb(size));
    if (!isfinite(error) || truth == 0)
        error = as_uint(got) == as_uint((float)truth) || isnan(got) && isnan(truth) ? 0 : INFINITY;
    bool counts = subnormals || fmin(fabs((double)x), size) >= 4 * FLT_MIN;
    if (counts && as_uint(error) > *worst)
        atomic_max(worst, as_uint(error));
}"""


def worst_of_every_f32(function, device, math, stride):
    defines = {"FUNCTION": function.name, "ABSOLUTE_LEFT": int(function.name == "lgamma")}
    kernel = motif.compile(SWEEP, language="c", defines=defines, math=math).sweep
    subnormals = keeps_subnormals(device, np.float32) and function.name != "rsqrt"
    worst = np.zeros(1, np.uint32)
    for first in range(0, 2**32, 2**30):
        kernel(worst, first, stride, int(subnormals), grid=2**30 // stride, device=device)
    return float(worst.view(np.float32)[0])


def column_of(group, dtype, device, options):
    """The worst error of each function of the group, by name."""
    batch = min(options.points, 100_000)
    worst = {}
    for seed in range(options.points // batch):
        for function, error, _ in worst_errors(group, dtype, device, batch, options.math, seed):
            worst[function.name] = max(worst.get(function.name, 0), error)
    for function in GROUPS[group] if options.every_f32 and dtype == np.float32 else []:
        if function.call == f"{function.name}(x)" and function.name != "ilogb":
            swept = worst_of_every_f32(function, device, options.math, options.every_f32)
            worst[function.name] = max(worst[function.name], swept)
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--math", default="default")
    parser.add_argument("--groups", nargs="+", default=GROUPS)
    parser.add_argument("--every-f32", type=int, nargs="?", const=1, metavar="STRIDE")
    options = parser.parse_args()
    columns = [(dtype, device) for dtype in C_NAMES for device in options.devices]
    print("| Function |", *(f"{np.dtype(t).name} {device} |" for t, device in columns))
    for group in options.groups:
        found = [column_of(group, dtype, device, options) for dtype, device in columns]
        for name in found[0]:
            print(f"| `{name}` |", *(f"{column[name]:.2f} |" for column in found), flush=True)


if __name__ == "__main__":
    main()
