"""Operators, promotion and conversions in Python kernels mean what NumPy's scalars mean."""

import math

import motif
import numpy as np
import pytest
from motif import f16, f32, f64, i8, i32, i64, u8, u32, u64
from reference import all_pairs, assert_as_python, floats, integers, on_device


def comparisons(x, y):
    return x < y, x <= y, x == y, x != y, x > y, x >= y


def integer_operators(x, y):
    arithmetic = x + y, x - y, x * y, x // y, x % y, -x, abs(x), (x + y) >> 1
    return *arithmetic, x & y, x | y, x ^ y, ~x, x << y, x >> y, min(x, y), *comparisons(x, y)


@pytest.mark.parametrize(
    "types", [(i32, i32), (u32, u32), (u8, u8), (i8, u8), (i32, u32), (i64, i64), (u64, u64)]
)
def test_integer_operators(device, needs, types):
    needs(np.result_type(*types))

    assert_as_python(device, integer_operators, *all_pairs(*types), np.result_type(*types))


def test_comparisons_are_exact_across_signs(device, needs):
    needs(i64)

    def compare(x, y):
        beyond = x < 2**70, y > -1, y == 2**64, x >= -(2**63), u8(y) < 300
        return *comparisons(x, y), *comparisons(y, x), *beyond

    assert_as_python(device, compare, *all_pairs(i64, u64))


@pytest.mark.parametrize("dtype", [f16, f32, f64])
def test_float_operators(device, needs, dtype):
    needs(dtype)

    def operators(x, y):
        return x + y, x - y, x * y, x / y, x // y, x % y, -x, abs(x), x * 0.1, *comparisons(x, y)

    assert_as_python(device, operators, *all_pairs(dtype), dtype=dtype)


def test_nan_in_extremes(device):
    def extremes(x, y):
        x, y = x + 0.0, y + 0.0  # NumPy leaves the order of the two zeros open
        keeping = np.minimum(x, y), np.maximum(x, y), np.clip(x, y, 2.0)
        return min(x, y), max(x, y), np.fmin(x, y), np.fmax(x, y), *keeping, x != x

    assert_as_python(device, extremes, *all_pairs(f32), dtype=f32)


def test_elementwise_functions(device):
    def functions(x, y):
        rounded = np.floor(x), np.ceil(x), np.trunc(x), np.rint(x)
        tests = np.isnan(x), math.isinf(x), np.isfinite(x), np.signbit(y + 0.0) and y == y
        return *rounded, *tests, np.sign(x), np.sqrt(x), np.copysign(x, y if y == y else 1.0)

    assert_as_python(device, functions, *all_pairs(f32), dtype=f32)


def test_powers(device):
    def powers(x, y):
        return x**y, x**2, x**3, x**-1, x**0, 2.0**y, abs(x) ** 0.5, np.tanh(x * 95)

    assert_as_python(device, powers, *all_pairs(f32), dtype=f32, rtol=5e-7)
    assert_as_python(device, lambda x, y: (x**y, x**5), integers(-9, 9), integers(0, 40, 1))


def test_round_gives_an_int_with_ties_to_even(device):
    def rounded(x, _):
        return round(x), round(x) // 2, math.floor(x) & 3, math.ceil(x), int(x), round(x * 1e12)

    x = np.append(np.arange(-33, 33, dtype=f32) / 2, f32(0.49999997))
    assert_as_python(device, rounded, x, x, dtype=f32)


def test_float_to_integer_saturates(device, needs):
    needs(i64)

    def converted(x, _):
        return i8(x), u8(x), i32(x), u32(x), i64(x)

    def reference(x, _):
        limits = map(np.iinfo, (i8, u8, i32, u32, i64))
        return [0 if x != x else int(min(max(float(x), each.min), each.max)) for each in limits]

    x = np.resize(f32([0.9, -0.9, 127.5, -129, 300, 3e9, -3e9, 5e9, 1e30, -np.inf, np.nan]), 67)
    assert_as_python(device, converted, x, x, i64, reference=reference)


def test_narrowing_rounds_and_wraps(device):
    def narrowed(x, n):
        return f16(x), u8(n), i8(n), u32(n) >> 24, f32(n), bool(x), bool(n)

    x = np.resize(f32([65519, 65520, 1e5, 2049, 2051, 1e-3, 0, -1e9, np.nan]), 67)
    assert_as_python(device, narrowed, x, integers(-(2**31), 2**31), dtype=f32)


def test_constants_fold_as_they_run(device):
    def folded(x, y):
        big = i32(2_000_000_000)
        return (big + (big if x > 0 else y)) // 4, big * big, u8(200) + u8(100), i32(1) << i32(32)

    assert_as_python(device, folded, integers(-1, 2), np.full(67, 2_000_000_000, i32))


def test_python_numbers_are_weak_and_exact(device, needs):
    needs(f64)

    tenth = 0.1

    def weak(x, n):
        chosen = 0.3 if n > 200 else math.pi / 3 if n > 100 else 0.7
        scale = 1 / math.sqrt(2 * math.pi)
        return x + tenth, x * chosen, x * scale, n + 200, 2**40 // 2**38 + n, -7 // 2, -7.5 % 2

    assert_as_python(device, weak, f64(floats()), integers(0, 256, dtype=u8), dtype=f64)


def test_functions_of_python_numbers_are_doubles(device, needs):
    needs(f64)
    µ = 0.1  # a micro sign, which Python reads as the Greek letter

    def scaled(x, _):
        return x / np.sqrt(2 * np.pi), x * math.atan2(1, 3), x * math.hypot(1, 2, µ), x * np.sinh(µ)

    assert_as_python(device, scaled, f64(floats()), floats(), f64, rtol=1e-15)


def test_every_function_of_python_numbers_is_exact(device, needs):
    needs(f64)

    def scaled(x, _):
        whole = np.floor(16777217.5), np.rint(16777217.2), np.minimum(2**40, 2**41), np.sign(1e-60)
        picked = np.maximum(0.1, 0.2), np.clip(0.1, 0, 1), math.copysign(0.1, -1), np.fabs(-0.1)
        others = round(0.123456789, 8), np.round(123456789.123, 1), math.isinf(1e39), np.sqrt(3)
        return tuple(x * each for each in (*whole, *picked, *others))

    assert_as_python(device, scaled, f64(floats()), floats(), f64)


def test_rounding_a_double_loses_nothing(device, needs):
    needs(f64)
    needs(i64)

    def rounded(x, _):
        return i64(math.floor(x)), round(x) + i64(1), u64(math.ceil(abs(x))), round(x, -5)

    assert_as_python(device, rounded, f64(floats()) * 1e12, floats(), f64)


def test_numpy_functions_of_integers(device):
    def several(n, k):
        return np.bitwise_count(n), np.fmod(n, k)

    assert_as_python(device, several, integers(-(2**31), 2**31), integers(-9, 9, 1))


def test_python_floats_that_are_chosen_at_run_time_stay_doubles(device, needs):
    needs(f64)
    weights, tableau = (4 / 9, 1 / 9, 1, 1 / 36, 0.1), ((0.1, 0.2, 1), (0.3, 0, 2))

    def chosen(x, n):
        sign, weight = 1 if n > 2 else -1, weights[n]
        items = weight, weights[:3][n % 3], tableau[n % 2][n % 3]
        formulas = sign * 0.1, -weight, 3 * weight / weights[-n], sign / 3
        return *(x * each for each in (*items, *formulas)), f32(x) * weight, int(weight * 10)

    assert_as_python(device, chosen, f64(floats()), integers(0, 5), f64, rtol=1e-15)


def test_a_python_float_that_meets_no_other_type_at_run_time_is_an_f32(device):
    weights = (0.1, 0.1 + 1e-12, 0.29, 0.7)

    def compared(k, _):
        return weights[k] > 0.1, weights[k] == 0.1, int(weights[k] * 100), weights[1] > 0.1

    def reference(k, _):
        weight = f32(weights[k])
        return weight > 0.1, weight == 0.1, int(weight * 100), True

    assert_as_python(device, compared, integers(0, 4), integers(0, 2), reference=reference)


def test_functions_and_variables_of_python_floats_stay_doubles(device, needs):
    needs(f64)
    weights = (4 / 9, -1 / 9, 1, 1 / 36, 0.1)

    def halves(n):
        if n > 2:
            return 0.1, 0.2
        return 0.3, 0.7

    def computed(x, n):
        w, rate, total = weights[n], 0.1, 0
        for k in range(n):
            total += weights[k] * rate
            rate *= 0.9
        calls = abs(w), max(w, 0.2), math.sqrt(abs(w)), math.exp(w), math.copysign(0.1, w)
        folds = math.prod(weights), np.sum(weights), np.mean(weights), np.min(weights)
        choices = weights[n] if n > 1 else 0, *halves(n), *((0.1, 1) if n else (0.3, 0.7))
        return tuple(x * each for each in (*calls, *folds, *choices, total))

    assert_as_python(device, computed, f64(floats()), integers(0, 5), f64, rtol=2e-15)


def test_a_table_of_python_integers_takes_the_type_that_it_meets(device):
    masks, steps = (1, 0xEDB88320, 3, 4, 0xFFFFFFFF), (200, 100)

    def looked_up(x, n):
        return u32(x) ^ masks[n], x + steps[n % 2]

    assert_as_python(device, looked_up, integers(0, 256, dtype=u8), integers(0, 5), u32)


def test_more_of_math_and_numpy(device):
    def several(x, n):
        whole = math.gcd(n, -12), round(int(n) * 5, -1), math.prod((n, n, 2)), 2 * (n,) == (n, n)
        real = math.gamma(abs(x)), math.dist((x, 1), (n, x)), np.clip(x, None, 0.5), np.round(x, 1)
        truths = math.isclose(x, x * 1.01, rel_tol=0.1), np.logical_and(x > 0, n), np.logical_not(n)
        return *whole, *real, *truths

    assert_as_python(device, several, floats(), integers(-9, 9), f32, rtol=1e-5)


def test_an_integer_with_a_float_gives_that_float(device, needs):
    needs(f64)

    def mixed(n, x):
        return n + x, n / 3, n / n, i64(n) * 0.1

    def reference(n, x):
        return f32(n) + x, f32(n) / 3, 1, f32(n) * 0.1

    n = integers(1, 2**30)
    assert_as_python(device, mixed, n, floats(), dtype=f64, reference=reference)


def test_a_variable_has_the_promotion_of_its_values(device):
    def totals(x, n):
        real, small, late, state = 0, 0, 0, 0x811C9DC5
        for _ in range(3):
            late = real
            real += x
            small += n
            state = (state ^ u32(n)) * 16777619
        return real, small, late, state >> 8

    assert_as_python(device, totals, floats(), integers(0, 256, dtype=u8), dtype=f32)


def test_bools(device):
    def truths(x, y):
        p, q = x > 0, y > 0
        return p + q, p * q, p & q, p | q, p ^ q, ~p, not p, p + 1, p * x, p < q, x and y, x or y

    assert_as_python(device, truths, integers(-2, 3), integers(-2, 3, 1))


def test_python_bools_count_as_python_integers(device):
    on, off, numpys, size = True, False, np.True_, 5

    def counted(x, _):
        sums = on + on, (size > 2) + (size > 3) + (not off), (size in (4, 5)) + (on | off)
        return *sums, x + (on + 200), x + (-on + 2), (x > 9) + on, numpys + numpys, ~numpys

    assert_as_python(device, counted, integers(0, 256, dtype=u8), integers(0, 2))


def test_bits(device):
    def counted(x, y):
        as_float = motif.bitcast(f32(y), u32)
        return motif.popcount(x), motif.clz(x), motif.ctz(x), as_float, motif.bitcast(x, i32)

    def reference(x, y):
        n = int(x)
        trailing = (n & -n).bit_length() - 1 if n else 32
        return n.bit_count(), 32 - n.bit_length(), trailing, f32(y).view(u32), x.view(i32)

    assert_as_python(device, counted, *all_pairs(u32), reference=reference)


def test_shading_functions(device):
    def shaded(x, y):
        blends = motif.mix(x, y, 0.25), motif.step(x, y), motif.smoothstep(-1, 1, x)
        return *blends, motif.fract(x), motif.relu(x), motif.leaky_relu(x), motif.sigmoid(x)

    def reference(x, y):
        t = np.clip((x + 1) / 2, 0, 1)
        blends = x + (y - x) / 4, y >= x, t * t * (3 - 2 * t)
        return *blends, x % 1, max(x, 0), max(x, x / 100), 1 / (1 + np.exp(-x))

    assert_as_python(device, shaded, floats(), floats(seed=1), f32, 1e-6, reference)


def test_packing(device, needs):
    needs(f64)

    def packed(x, y):
        four, two = motif.float4(x, y, 0.5, 1), motif.float2(x, y)
        words = motif.pack_unorm4x8(four), motif.pack_snorm2x16(two), motif.pack_half2x16(two)
        back = motif.unpack_unorm4x8(words[0]).y, motif.unpack_snorm2x16(words[1]).x
        return *words, *back, motif.unpack_half2x16(words[2]).y

    def reference(x, y):
        unsigned = np.rint(np.clip(f32([x, y, 0.5, 1]), 0, 1) * 255).astype(u8)
        signed = np.rint(np.clip([x, y], -1, 1) * 32767).astype(np.int16)
        words = (part.view(u32)[0] for part in (unsigned, signed, f16([x, y])))
        return *words, f32(unsigned[1]) / 255, f32(signed[0]) / 32767, f16(y)

    assert_as_python(device, packed, floats(), floats(seed=1), f64, reference=reference)


def test_random_is_philox(device):
    def draw(seed, index):
        return (motif.random(seed, index),)

    index = np.arange(20_003, dtype=i32)
    drawn = on_device(device, draw, np.zeros(len(index), u32), index, 1, f32)[:, 0]
    assert drawn[0] == (0xFF1DAE59 >> 8) / 2**24  # Random123's answer for a zero key and counter
    assert 0 <= drawn.min() and drawn.max() < 1
    assert np.abs(np.histogram(drawn, 10, (0, 1))[0] - 2000).max() < 200
    other = on_device(device, draw, np.ones(len(index), u32), index, 1, f32)[:, 0]
    assert abs(np.corrcoef(drawn, other)[0, 1]) < 0.03
