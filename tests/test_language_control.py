"""Branches, loops, jumps and calls in Python kernels do what Python does."""

import random

import motif
import numpy as np
import pytest
from motif import Buffer, i32, i64, u32
from reference import LENGTH, assert_as_python, integers


def test_ranges(device, needs):
    needs(i64)

    def sums(x, y):
        up, down, stepped, wide, far = 0, 0, 0, i64(0), 0
        for k in range(x, y):
            up = up * 3 + k
        for k in range(y, -1, -1):
            down = down * 2 + k
        for k in range(x, y, y % 5 - 2 or 3):
            stepped += k * k
        for big in range(u32(abs(x)), u32(9)):
            wide += big - 1
        for k in range(-2_000_000_000, 2_000_000_000 + y, 1_000_000_000):
            far += k // 1000
        return up, down, stepped, wide, far

    assert_as_python(device, sums, integers(-6, 7), integers(-6, 7, 1))


def test_a_loop_variable_is_an_ordinary_variable(device):
    def loops(x, y):
        total, k, n = 0, -1, x
        for k in range(n):
            total += k
            k, n = 40, 0
        while k < y:
            k += 3
        for last in range(4):
            total += last
        return total, k, last

    assert_as_python(device, loops, integers(0, 5), integers(-5, 60, 1))


def first_factor(n):
    for d in range(2, n):
        if n % d == 0:
            return d
        if d * d > n:
            break
    return n


def test_jumps(device):
    def jumps(x, y):
        steps = 0
        while True:
            if x == 1:
                found = steps
                break
            steps += 1
            if x % 2:
                x = 3 * x + 1
                continue
            x //= 2
        for k in range(2, 9):
            if y % k == 0:
                break
        else:
            k = -1
        return found, k, first_factor(y)

    assert_as_python(device, jumps, integers(1, 40), integers(1, 200, 1))


def test_a_break_and_an_else_assign_between_them(device):
    def searched(x, y):
        for k in range(x):
            if k * k > y:
                root = k
                break
        else:
            root = -1
        for step in (2, 3, 5):
            if y % step == 0:
                rest = y // step
                break
        else:
            return root, 0, 0
        return root, rest, step

    assert_as_python(device, searched, integers(0, 9), integers(0, 40, 1))


def test_assignment_order(device):
    def assigned(p, q):
        a = b = p + 1
        (a, b), c = (b * 2, a), q
        while q != 0:
            p, q = q, p % q
        whole, rest = divmod(c, 7)
        return p, a, b, c, whole, rest, (n := a + b) * n

    assert_as_python(device, assigned, integers(0, 500), integers(0, 500, 1))


def test_sequences(device):
    weights = (3, -1, 4, 1, -5, 9)

    def walked(x, y):
        total = 0
        for k, w in enumerate(weights, 1):
            if w == x:
                break
            if w == y:
                continue
            total += k * w
        for k, w in zip(reversed(range(4)), weights, strict=False):
            total = total * 2 + k * w
        total += sum(x * y for x in range(x) for y in range(x)) + all(y for y in (x, y))
        squares = [k * k + x for k in range(3)]
        folds = sum(k * y for k in range(x) if k != 2), any(w > x + 8 for w in weights)
        return total, weights[x], *squares, *folds, max(weights[:2] + (y,)), x in weights

    assert_as_python(device, walked, integers(-6, 6), integers(-6, 6, 1))


def test_a_walrus_in_a_comprehension_assigns_outside_it(device):
    def searched(x, y):
        found = last = -1
        hit = any((found := k * x) > y for k in range(4))
        items = [last := last + k * y for k in range(3)]
        return hit, found, last, *items, sum(own for k in range(x) if (own := k - y) > 0)

    assert_as_python(device, searched, integers(-6, 6), integers(-6, 6, 1))


def test_rows_of_unequal_lengths(device):
    @motif.kernel
    def weigh(a: Buffer[i32], out: Buffer[i32], strict: motif.Const[int]):
        i = motif.global_id(0)
        row, first = a[i:], a[:3]
        out[i] = row @ first if len(row) == len(first) else 0
        for weight, x in zip((1, 10, 100), row, strict=strict):
            out[i] += weight * x

    a, out = i32([1, 2, 3, 4]), np.zeros(4, i32)
    weigh(a, out, False, grid=4, device=device)
    assert out.tolist() == [321, 452, 43, 4]
    with pytest.raises(motif.KernelError, match=r"a strict zip\(\) of 3 items with 4"):
        weigh(a, out, True, grid=1, device=device)


def test_functions_are_values(device):
    def twice(f, x):
        return f(f(x))

    def adder(n):
        return lambda x: x + n

    def power(x, n=3, *, scale=1):
        return scale if n == 0 else x * power(x, n - 1, scale=scale)

    def called(x, y):
        def shifted(v, by=2):
            return v * y + by

        picked = abs if len((x, y)) == 2 else None
        return twice(shifted, x), twice(adder(y), x), power(x), power(scale=y, n=2, x=x), picked(x)

    assert_as_python(device, called, integers(-9, 9), integers(-9, 9, 1))


def test_a_default_is_taken_where_its_function_is_defined(device):
    def scaled(x, y):
        k = x
        scale = lambda z, k=k: z * k  # noqa: E731
        k = y
        steps = [lambda z, n=n: z * n for n in range(3)]
        return scale(3), scale(3, k), steps[1](x)

    assert_as_python(device, scaled, integers(0, 9), integers(10, 20))


def test_match_and_variadic_helpers(device):
    def weighted(first, *rest, by=2):
        return first + by * sum(rest)

    def matched(x, y):
        match x % 6 - 1:
            case 0 | 2:
                found = weighted(x)
            case -1 if y > 0:
                found = weighted(x, y, 3)
            case _:
                found = weighted(*(x, y), by=5)
        return (found,)

    assert_as_python(device, matched, integers(0, 99), integers(-9, 9, 1))


def test_operands_that_are_not_reached_do_nothing(device):
    @motif.kernel
    def guarded(a: Buffer[i32], at: Buffer[i32], out: Buffer[i32, 2]):
        i = motif.global_id(0)
        k = at[i]
        out[i, 0] = k < len(a) and a[k] > 0
        out[i, 1] = k >= len(a) or a[k] > 0
        out[i, 2] = 100 // a[k] if k < len(a) and a[k] != 0 else -1
        out[i, 3] = k < len(a) < a[k]

    a, at = i32([4, 0, -4]), np.resize(i32([0, 1, 2, 3, 2_000_000_000]), LENGTH)
    out = np.zeros((LENGTH, 4), i32)
    guarded(a, at, out, grid=LENGTH, device=device)
    rows = [[1, 1, 25, 1], [0, 0, -1, 0], [0, 0, -25, 0], [0, 1, -1, 0], [0, 1, -1, 0]]
    np.testing.assert_array_equal(out, np.resize(rows, out.shape))


def test_a_list_is_whole_before_any_or_all_sees_it(device):
    @motif.kernel
    def counted(calls: Buffer[i32, 2], out: Buffer[i32, 2]):
        i = motif.global_id(0)

        def is_second(column, k):
            calls[i, column] += 1
            return k == 1

        out[i, 0] = any([is_second(0, k) for k in range(i)])
        out[i, 1] = all([not is_second(1, k) for k in range(i)])
        out[i, 2] = any(is_second(2, k) for k in range(i))

    calls, out = np.zeros((2, LENGTH, 3), i32)
    counted(calls, out, grid=LENGTH, device=device)
    assert calls.tolist() == [[i, i, min(i, 2)] for i in range(LENGTH)]
    assert out.tolist() == [[i > 1, i < 2, i > 1] for i in range(LENGTH)]


def test_an_augmented_target_is_evaluated_once(device):
    def next_index(counters, i):
        counters[i] += 1
        return counters[i]

    @motif.kernel
    def bump(counters: Buffer[i32], out: Buffer[i32, 2]):
        i = motif.global_id(0)
        out[i, next_index(counters, i)] += 5

    counters, out = np.zeros(LENGTH, i32), np.ones((LENGTH, 3), i32)
    bump(counters, out, grid=LENGTH, device=device)
    assert (counters == 1).all() and (out == [1, 6, 1]).all()


def test_names_that_targets_reserve(device):
    def named(main, float4):
        kernel, half, new, gl_Position, two__lines, größe, 长度 = 1, 2, 3, 4, 5, 6, 7
        for register in range(main):
            half += register * float4
        return (kernel + half + new + gl_Position + two__lines + größe + 长度,)

    assert_as_python(device, named, integers(0, 5), integers(0, 5, 1))


def random_block(rng, depth, in_loop):
    """Lines that jump in every way, and leave a trace of their path in s."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        test = f"(s + {rng.choice('xy')}) % {rng.randint(2, 5)} == 0"
        counter = f"k{depth}"
        head = rng.choice(
            [f"if {test}:"] * 4
            + [f"for {counter} in range(x % 4):", f"for {counter} in (1, 2):", "while", None, None]
        )
        if not depth or not head:
            lines.append(f"s = (s * 3 + {rng.randint(1, 9)}) % 1009")
            continue
        body = random_block(rng, depth - 1, in_loop or not head.startswith("if"))
        if head == "while":
            lines.append(f"{counter} = 0")
            head, body = f"while {counter} < y % 4:", [f"{counter} += 1", *body]
        lines += [head, *(f"    {line}" for line in body)]
        if rng.random() < 0.4:
            lines += ["else:", *(f"    {line}" for line in random_block(rng, depth - 1, in_loop))]
    if rng.random() < 0.35:
        lines.append(rng.choice(["return s + 2000", *["break", "continue"] * 2 * in_loop]))
    return lines


def compare_random_functions(device, seed, count=8):
    rng = random.Random(seed)
    text = ""
    for n in range(count):
        body = ["s = 1", *random_block(rng, 3, False), "return s"]
        text += f"def f{n}(x, y):\n" + "".join(f"    {line}\n" for line in body)
    functions = {}
    exec(text, functions)
    text += "@motif.kernel\ndef run(out: Buffer[i32, 2]):\n    i = motif.global_id(0)\n"
    text += "".join(f"    out[i, {n}] = f{n}(i, i // 5)\n" for n in range(count))
    out = np.zeros((LENGTH, count), i32)
    motif.compile(text, language="python").run(out, grid=LENGTH, device=device)
    expected = [[functions[f"f{n}"](i, i // 5) for n in range(count)] for i in range(LENGTH)]
    np.testing.assert_array_equal(out, expected, text)


@pytest.mark.parametrize("seed", range(2))
def test_random_control_flow(device, seed):
    compare_random_functions(device, seed)


def test_many_early_returns(device):
    text = "def pick(x):\n" + "".join(f"    if x == {n}: return {n * n}\n" for n in range(60))
    text += "    return -1\n@motif.kernel\ndef run(out: Buffer[i32]):\n"
    text += "    i = motif.global_id(0)\n    out[i] = pick(i)\n"
    out = np.zeros(LENGTH, i32)
    motif.compile(text, language="python").run(out, device=device)
    assert out.tolist() == [n * n if n < 60 else -1 for n in range(LENGTH)]


def test_items_that_leave_a_loop_early_keep_what_they_loaded(device):
    text = """kernel void first_multiple(global int *x, global int *out) {
        int k = get_global_id(0), value;
        while ((value = x[k++]) % 5)
            continue;
        out[get_global_id(0)] = value;
    }"""
    out = np.zeros(16, np.int32)
    motif.compile(text, "c").first_multiple(
        np.arange(1, 21, dtype=np.int32), out, grid=16, device=device
    )
    np.testing.assert_array_equal(out, np.arange(16) // 5 * 5 + 5)
