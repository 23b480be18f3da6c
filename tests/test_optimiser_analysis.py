"""Bounds checks go where ranges prove them needless, and stay wherever an index can stray."""

import textwrap

import motif
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("scheduled")

HEAD = """
import motif
from motif import Buffer, i32, u8, u32, i64
@motif.kernel
def k(out: Buffer[i32], a: Buffer[i32], n: int):
    i = motif.global_id(0)
"""


def kernel(body, **options):
    return motif.compile(HEAD + textwrap.indent(textwrap.dedent(body), "    "), **options).k


def c_kernel(body):
    head = "kernel void k(global int *out, global const int *a, int n) { int i = get_global_id(0);"
    return motif.compile(f"{head} {body} }}", "c").k


N = 64
I = np.arange(N)  # noqa: E741


def sums(indices):
    return lambda a: [a[list(indices(i))].sum() for i in I]


# The kernel, the shortest `a` that it stays within at n == N, and its result.
EXACT_FITS = {
    "flat rows": (kernel, "out[i] = a[i * n + n - 1]", N * N, lambda a: a[I * N + N - 1]),
    "reversed": (kernel, "out[i] = a[n - 1 - i]", N, lambda a: a[N - 1 - I]),
    "guard": (kernel, "out[i] = a[i + 1] if i + 1 < n else 0", N, lambda a: [*a[1:], 0]),
    "not equal": (kernel, "out[i] = a[i + 1] if i != 63 else 0", N, lambda a: [*a[1:], 0]),
    "clamp": (kernel, "out[i] = a[min(max(i - 3, 0), 40)]", 41, lambda a: a[np.clip(I - 3, 0, 40)]),
    "quotient": (kernel, "out[i] = a[i // 5]", 13, lambda a: a[I // 5]),
    "remainder": (kernel, "out[i] = a[(i - 9) % 7]", 7, lambda a: a[(I - 9) % 7]),
    "bits": (kernel, "out[i] = a[(i >> 3) * 9 + (i & 7)]", 71, lambda a: a[(I >> 3) * 9 + I % 8]),
    "partner": (kernel, "out[i] = a[i ^ 5]", N, lambda a: a[I ^ 5]),
    "byte": (kernel, "out[i] = a[u8(i * 85)]", 256, lambda a: a[I * 85 % 256]),
    "wide": (kernel, "out[i] = a[i64(i) * i64(n) // 3]", 1345, lambda a: a[I * N // 3]),
    "triangle": (
        kernel,
        "for j in range(i):\n    out[i] += a[j]",
        N - 1,
        sums(range),
    ),
    "steps": (
        kernel,
        "for j in range(i, n, 8):\n    out[i] += a[j]",
        N,
        sums(lambda i: range(i, N, 8)),
    ),
    "any step": (
        kernel,
        "for j in range(i, 3 * n, n):\n    out[i] += a[j]",
        3 * N,
        sums(lambda i: range(i, 3 * N, N)),
    ),
    "down": (
        c_kernel,
        "for (int j = n; j >= i; j -= 3) out[i] += a[j];",
        N + 1,
        sums(lambda i: range(N, i - 1, -3)),
    ),
    "unsigned": (
        c_kernel,
        "for (uint j = 0; j <= n; j++) out[i] += a[j];",
        N + 1,
        sums(lambda i: range(N + 1)),
    ),
    "grid stride": (
        c_kernel,
        "for (int j = i; j < 3 * n; j += get_global_size(0)) out[i] += a[j];",
        3 * N,
        sums(lambda i: range(i, 3 * N, N)),
    ),
    "halving": (
        c_kernel,
        "for (int s = 32; s > 0; s >>= 1) if (i < s) out[i] += a[i + s];",
        N,
        sums(lambda i: [i + s for s in (32, 16, 8, 4, 2, 1) if i < s]),
    ),
    "doubling": (
        c_kernel,
        "for (int s = 1; s < n; s *= 2) if (i >= s) out[i] += a[i - s];",
        N - 1,
        sums(lambda i: [i - s for s in (1, 2, 4, 8, 16, 32) if i >= s]),
    ),
    "pointer": (
        c_kernel,
        "global const int *p = a + i; for (int j = 0; j < 3; j++, p += n) out[i] += *p;",
        3 * N,
        sums(lambda i: range(i, 3 * N, N)),
    ),
}


@pytest.mark.backends("check")
@pytest.mark.parametrize("name", EXACT_FITS)
def test_a_check_goes_at_the_exact_length_and_not_below(device, name):
    make, body, length, reference = EXACT_FITS[name]
    k, a, out = make(body), np.arange(length, dtype=np.int32) * 3 + 1, np.zeros(N, np.int32)
    assert "check remains" not in k.explain(out, a, N, grid=N, device=device)
    k(out, a, N, grid=N, device=device)
    np.testing.assert_array_equal(out, reference(a))
    with pytest.raises(IndexError):
        k(out, a[:-1], N, grid=N, device=device)


# Each looks safe in unbounded integers, and strays because a value wraps around.
OVERFLOWS = [
    ("if (i + n < 8) out[i] = a[i];", 2**31 - 1),
    ("if (i * n <= 0) out[i] = a[i];", 2**30),
    ("out[i] = a[min(i + n, 7)];", 2**31 - 1),
    ("out[i] = a[(i + n) % 8];", 2**31 - 9),
    ("out[i] = a[(uint)(i - n) / 16];", 1),
    ("if (i == 0) out[i] = a[(int)abs(n) % 7];", -(2**31)),
    ("for (int j = 1, t = 0; j < n && t < 4; j += n - 2, t++) out[i] = a[min(j, 7)];", 2**31 - 1),
]


@pytest.mark.backends("check", "cpu")
@pytest.mark.parametrize(("body", "n"), OVERFLOWS)
def test_overflow_does_not_pass_for_a_proof(device, body, n):
    k = c_kernel(body)
    with pytest.raises(IndexError):
        k(np.zeros(N, np.int32), np.zeros(8, np.int32), n, grid=N, device=device)


@pytest.mark.backends("check", "cpu")
def test_a_count_that_wraps_around_keeps_its_turns(device):
    k = c_kernel("int t = 0; for (int j = n; j >= 9; j += 1 << 29) t++; out[i] = t;")
    out = np.zeros(1, np.int32)
    k(out, out.copy(), 10, grid=1, device=device)
    assert out[0] == 4


def test_an_unsigned_count_may_be_compared_as_signed(device):
    k = c_kernel("int t = 0; for (uint j = a[0]; (int)j < n; j++) t += a[j & 1]; out[i] = t;")
    out = np.zeros(1, np.int32)
    k(out, np.int32([-3, 100]), 5, grid=1, device=device)
    assert out[0] == 4 * -3 + 4 * 100


@pytest.mark.backends("cpu")
def test_a_wide_count_outlasts_31_bits_of_turns(device):
    k = c_kernel("long t = 0; for (int j = -n; j < n; j++) t += 3; out[i] = t >> 8;")
    out = np.zeros(1, np.int32)
    k(out, out.copy(), 2**30 + 256, grid=1, device=device)
    assert out[0] == 6 * (2**30 + 256) >> 8


def test_explain_names_the_check_that_remains(device):
    k, out = kernel("out[i] = a[a[i]]"), np.zeros(N, np.int32)
    assert "a bounds check remains on a at line 7" in k.explain(out, out.copy(), N, device=device)


@pytest.mark.backends("check")
@pytest.mark.parametrize(
    ("body", "items"),
    [
        ("if i < n:\n    out[i] = 1", 10),
        ("if i >= n:\n    return\nout[i] = 1", 10),
        ("if not n > i:\n    return\nout[i] = 1", 10),
        ("if i <= n and a[i] == 0:\n    out[i] = 1", 11),
        ("if 3 * i + 1 < n:\n    out[i] = 1", 3),
        ("if i < n and i < 4:\n    out[i] = 1", 4),
        ("out[i] = 1", N),
        ("if i < n:\n    out[i] = 1\nelse:\n    out[i] = 1", N),
    ],
)
def test_the_grid_comes_from_guards_or_stores(device, body, items):
    out = np.zeros(N, np.int32)
    kernel(body)(out, out.copy(), 10, device=device)
    np.testing.assert_array_equal(out, I < items)


@pytest.mark.backends("check")
@pytest.mark.parametrize(
    "body",
    [
        "out[2 * i] = 1",
        "out[i] = 1\nout[i + 1] = 1",
        "if i < n or a[0] == 0:\n    out[i // 2] = 1",
        "if i < a[0]:\n    out[i // 2] = 1",
        "motif.atomic_add(out, a[i], 1)",
    ],
)
def test_an_uncertain_grid_is_asked_for(device, body):
    out = np.zeros(N, np.int32)
    with pytest.raises(TypeError, match="grid"):
        kernel(body)(out, out.copy(), 10, device=device)


@pytest.mark.backends("check", "vulkan")
def test_local_memory_may_fill_the_device(device):
    text = """kernel void k(global int *out, local int *given, int last) {
        local int own[272];
        own[out[0]] = 1, given[last] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = own[0] + given[last];
    }"""
    size, out = device.limits.max_shared_bytes - 4 * 272, np.zeros(1, np.int32)
    motif.compile(text, "c").k(out, size, size // 4 - 1, grid=1, local_size=1, device=device)
    assert out[0] == 3
