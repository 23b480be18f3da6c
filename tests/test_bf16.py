"""bf16 as an element type, against ml_dtypes."""

from fractions import Fraction

import ml_dtypes
import motif
import numpy as np
import pytest
from motif import Buffer, bf16, f16, f32, f64
from reference import equal


def same(found, expected):
    """NumPy cannot tell that a bf16 is NaN, so they are compared as f32."""
    assert found.dtype == expected.dtype
    equal(found.astype("f4"), expected.astype("f4"))


def test_conversions_round_to_nearest_even(device):
    @motif.kernel
    def convert(x: Buffer[f32], short: Buffer[bf16], back: Buffer[f32]):
        i = motif.global_id(0)
        short[i] = x[i]
        back[i] = bf16(x[i])

    uppers = np.arange(0, 1 << 16, 127, dtype="u4")[:, None] << 16
    ends = np.array([0x7F7F8000, 0x7F7F7FFF, 0x7F800000, 0x7F800001, 0xFFFFFFFF], "u4")
    x = np.append(uppers | np.array([0, 0x7FFF, 0x8000, 0x8001], "u4"), ends).view("f4")
    short, back = np.zeros(len(x), bf16), np.zeros_like(x)
    convert(x, short, back, grid=len(x), device=device)
    with np.errstate(all="ignore"):
        same(short, x.astype(bf16))
        equal(back, x.astype(bf16).astype("f4"))


def test_a_double_is_rounded_once(device, needs):
    needs(np.float64)
    x = motif.array([1 + 2**-8 + 2**-40, 1 + 2**-8, -1e300], f64, device)
    same(x.astype(bf16).numpy(), np.array([1 + 2**-7, 1, -np.inf], bf16))
    x = motif.array([1 + 2**-11 + 2**-40, 1 + 2**-11, 2**-25 + 2**-60, 65520 - 2**-30], f64, device)
    equal(x.astype(f16).numpy(), np.array([1 + 2**-10, 1, 2**-24, 65504], f16))


def nearest(number, digits):
    """An integer rounded to so many binary digits, with ties to even."""
    step = 1 << max(abs(number).bit_length() - digits, 0)
    return float(round(Fraction(number, step)) * step)


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8"])
def test_an_integer_is_rounded_once(device, needs, dtype):
    @motif.kernel
    def convert(x, out: Buffer[f32, 2]):
        i = motif.global_id(0)
        out[0, i], out[1, i], out[2, i] = bf16(x[i]), f16(x[i]), f32(x[i])

    needs(np.dtype(dtype).type)
    ends = np.iinfo(dtype)
    ties = [
        ((1 << digits) + odd) << shift
        for digits in (8, 11, 24)
        for odd in (1, 3)
        for shift in range(56)
    ]
    numbers = [sign * (tie + off) for tie in ties for off in (-1, 0, 1) for sign in (1, -1)]
    numbers = [n for n in numbers if ends.min <= n <= ends.max] + [0, ends.min, ends.max]
    out = np.zeros((3, len(numbers)), f32)
    convert(np.array(numbers, dtype), out, grid=len(numbers), device=device)
    expected = np.array([[nearest(n, digits) for n in numbers] for digits in (8, 11, 24)])
    with np.errstate(over="ignore"):
        expected[1] = expected[1].astype(f16)
    equal(out, expected.astype(f32))


def test_integer_constants_and_arguments_are_rounded_once():
    short, single = 2**60 + 2**52 + 1, 2**60 + 2**36 + 1

    @motif.kernel
    def convert(a: bf16, b: f32, zero: Buffer[bf16], out: Buffer):
        out[0], out[1], out[2], out[3] = a, bf16(short), bf16(motif.i64(short)), zero[0] + short
        out[4], out[5], out[6] = b, f32(single), single
        out[7] = bf16(-(2**100 + 2**92 + 1))

    huge = -(2.0**100 + 2.0**93)
    out, zero = np.zeros(8, f32), motif.zeros(1, bf16, "check")
    convert(short, single, zero, out, grid=1)
    assert out.tolist() == [nearest(short, 8)] * 4 + [nearest(single, 24)] * 3 + [huge]
    assert (zero + short).item() == nearest(short, 8)


def test_arithmetic_and_promotion(device):
    third = ml_dtypes.bfloat16(1 / 3)

    @motif.kernel
    def mix(a: Buffer[bf16], b, h: Buffer[f16], gain: bf16, out: Buffer[f32, 2]):
        i = motif.global_id(0)
        out[0, i] = a[i] * b[i] + 0.1
        out[1, i] = -a[i] / gain if a[i] < b[i] else motif.sqrt(abs(a[i])) * third
        out[2, i] = a[i] + h[i]
        out[3, i] = int(a[i])

    a, b = (np.random.default_rng(0).standard_normal((2, 100)) * 50).astype(bf16)
    h, out = (b.astype("f4") / 7).astype("f2"), np.zeros((4, 100), "f4")
    mix(a, b, h, 1.7, out, grid=100, device=device)
    chosen = np.where(a < b, -a / bf16(1.7), np.sqrt(abs(a)) * third)
    expected = [a * b + bf16(0.1), chosen, a.astype("f4") + h, a.astype("i4")]
    equal(out, np.array([row.astype("f4") for row in expected]))


def test_a_literal_takes_the_widest_float_among_the_arguments(device):
    @motif.kernel
    def blend(a: Buffer[bf16], b: Buffer):
        b[0] = motif.mix(a[0], b[0], 0.1)

    b = np.ones(1, f32)
    blend(np.zeros(1, bf16), b, grid=1, device=device)
    assert b[0] == f32(0.1)


def test_in_c(device):
    text = "kernel void twice(global bfloat2 *x) { x[get_global_id(0)] *= (bfloat)2; }"
    x = np.arange(8).astype(bf16).reshape(4, 2)
    motif.compile(text, language="c").twice(x, grid=4, device=device)
    same(x.ravel(), (2 * np.arange(8)).astype(bf16))


def test_arrays_and_primitives(device):
    host = np.array([3, -1e30, 0.5, 2, 7], bf16)
    x = motif.array(host, device=device)
    assert x.dtype == ml_dtypes.bfloat16
    assert "bf16[5]" in repr(x)
    same((x * 3).numpy(), host * bf16(3))
    same(motif.sort(x).numpy(), np.sort(host.astype("f4")).astype(bf16))
    assert motif.sum(x[2:]).item() == 9.5
    assert motif.reduce(x[:0], "a + b", 0.5).item() == 0.5
    assert motif.argmax(x).item() == 4
    same(motif.zeros(2, bf16, device).numpy(), np.zeros(2, bf16))


@pytest.mark.backends("cuda")
def test_pytorch_tensors(device):
    @motif.kernel
    def twice(x: Buffer[bf16]):
        x[motif.global_id(0)] *= 2

    torch = pytest.importorskip("torch")
    x = torch.arange(4, dtype=torch.bfloat16, device=f"cuda:{device.index}").reshape(2, 2)
    twice(x, grid=4)
    assert torch.from_dlpack(motif.matmul(x, x)).tolist() == (x @ x).tolist() == [[8, 12], [24, 44]]
