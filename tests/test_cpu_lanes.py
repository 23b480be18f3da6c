"""The vectoriser's cases: each shape of access, divergence, barriers, and the edges of memory.

test_cpu.py runs this file again for each instruction set, and with clang.
"""

import ctypes
import mmap

import motif
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sources import c_kernel

pytestmark = pytest.mark.backends("cpu")

TYPES = {
    "uchar": np.uint8,
    "short": np.int16,
    "int": np.int32,
    "long": np.int64,
    "float": np.float32,
    "double": np.float64,
}


def numbers(*shape, dtype=np.float32, below=10, seed=0):
    """Small whole numbers, so that sums are exact in any type."""
    return np.random.default_rng(seed).integers(below, size=shape).astype(dtype)


def fenced(array, at_end=True):
    """A copy that touches a page which cannot be read or written."""
    page, size = mmap.PAGESIZE, -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    raw = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for offset in (0, page + size):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(raw.ctypes.data + offset), page, 0) == 0
    start = page + size - array.nbytes if at_end else page
    copy = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("name", TYPES)
def test_no_lane_touches_what_its_item_does_not(device, name):
    kernel = c_kernel(
        """kernel void shapes(global const T *a, global const T *wide, global const int *order,
                global T *sum, global T *back, global T *triples, global T *mixed, int n) {
            int i = get_global_id(0);
            if (i >= n) return;
            sum[i] = a[i] + a[n - 1 - i] + wide[3 * i] + a[order[i]] + a[min(i + 1, n - 1)];
            back[n - 1 - i] = i > 0 ? a[i - 1] : a[0];
            triples[3 * i] = a[i], triples[3 * i + 1] = 1, triples[3 * i + 2] = wide[3 * i];
            if (a[i] > 4) mixed[order[i]] = a[i];
        }""",
        T=name,
    )
    for n in (1, 15, 16, 37, 64, 2051):
        for at_end in (False, True):
            a, wide = numbers(n, dtype=TYPES[name]), numbers(3 * n - 2, dtype=TYPES[name], seed=1)
            order, i = np.random.default_rng(2).permutation(n).astype(np.int32), np.arange(n)
            zeros = [np.zeros(length, a.dtype) for length in (n, n, 3 * n, n)]
            args = [fenced(array, at_end) for array in (a, wide, order, *zeros)]
            kernel(*args, n, device=device)
            total, back, triples, mixed = args[3:]
            following = a[np.minimum(i + 1, n - 1)]
            assert_array_equal(total, a + a[::-1] + wide[::3] + a[order] + following)
            assert_array_equal(back[::-1], a[np.maximum(i - 1, 0)])
            assert_array_equal(triples, np.stack([a, a * 0 + 1, wide[::3]], 1).ravel())
            assert_array_equal(mixed[order], np.where(a > 4, a, 0))


def test_lanes_leave_loops_at_their_own_times(device):
    kernel = c_kernel("""kernel void wander(global const int *start, global int4 *out, int w) {
        int i = get_global_id(1) * w + get_global_id(0), x = start[i];
        int steps = 0, sum = 0, last = -1;
        while (x != 1) {
            if (++steps > 40) break;
            if (x % 2 == 0) { x /= 2; continue; }
            for (int k = x % 5; k < 3 + get_global_id(1) % 3; k++) sum += k * x, last = k;
            x = 3 * x + 1;
        }
        out[i] = (int4)(x, steps, sum, last);
    }""")

    def wander(x, row):
        steps, total, last = 0, 0, -1
        while x != 1 and (steps := steps + 1) <= 40:
            for k in range(x % 5, 3 + row % 3) if x % 2 else ():
                total, last = total + k * x, k
            x = 3 * x + 1 if x % 2 else x // 2
        return x, steps, total, last

    start, out = numbers(11, 37, dtype=np.int32, below=999) + 1, np.zeros((11 * 37, 4), np.int32)
    kernel(start, out, 37, grid=(37, 11), device=device)
    assert_array_equal(out, [wander(int(x), at[0]) for at, x in np.ndenumerate(start)])


@pytest.mark.parametrize("group", [(1, 1), (5, 1), (8, 8), (3, 7), (16, 4), (100, 1), (1, 32)])
def test_values_and_private_arrays_outlive_barriers(device, group):
    kernel = c_kernel("""kernel void rotate(global const int *x, global int *out, int turns) {
        local int ring[128];
        int size = get_local_size(0) * get_local_size(1), own[4];
        int me = get_local_id(1) * get_local_size(0) + get_local_id(0);
        int base = get_group_id(0) * size, a = x[base + me], b = 7;
        bool odd = a % 2;
        for (int k = 0; k < 4; k++) own[k] = a + k;
        for (int turn = 0; turn < turns; turn++) {
            ring[me] = a;
            barrier(CLK_LOCAL_MEM_FENCE);
            int next = ring[(me + 1) % size];
            own[next % 4] += turn;
            a = b + next, b = next;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[base + me] = a + b * odd + own[a % 4];
    }""")
    x = numbers(3, group[0] * group[1], dtype=np.int32, below=100)
    a, b, own = x, 7, x[..., None] + np.arange(4)
    for turn in range(5):
        following = np.roll(a, -1, axis=1)
        own += turn * (following[..., None] % 4 == np.arange(4))
        a, b = b + following, following
    out = np.zeros_like(x)
    kernel(x, out, 5, grid=(3 * group[0], group[1]), local_size=group, device=device)
    assert_array_equal(out, a + b * (x % 2) + np.take_along_axis(own, a[..., None] % 4, 2)[..., 0])


def test_atomics_count_every_running_lane_once(device):
    kernel = c_kernel("""kernel void tally(global const int *x, global int *bins,
                                           global int *kept) {
        int value = x[get_global_id(0)];
        atomic_add(&bins[value], 1);
        if (value > 6) kept[atomic_add(&bins[10], 1)] = value;
        atomic_max(&bins[11], value);
    }""")
    x = numbers(100_003, dtype=np.int32)
    bins, kept = np.zeros(12, np.int32), np.zeros((x > 6).sum(), np.int32)
    kernel(x, bins, kept, grid=len(x), device=device)
    assert_array_equal(bins, [*np.bincount(x), len(kept), 9])
    assert_array_equal(np.sort(kept), np.sort(x[x > 6]))


def test_float_atomics_on_one_address_happen_in_some_order(device):
    kernel = c_kernel("""kernel void count(global float *total, global float *found) {
        int i = get_global_id(0);
        if (i % 5) found[i] = atomic_add(total, 1.0f);
    }""")
    total, found = np.zeros(1, np.float32), np.full(100_005, -1, np.float32)
    kernel(total, found, grid=len(found), device=device)
    assert total[0] == 80_004
    assert_array_equal(np.sort(found[found >= 0]), np.arange(80_004))


@pytest.mark.parametrize("name", ["float", "double"])
def test_each_op_has_a_right_spelling(device, name):
    kernel = c_kernel(
        """kernel void ops(global const T *x, global const int *k, global T *f, global int *w,
                           global half *h) {
            int i = get_global_id(0), n = get_global_size(0), p = k[i], q = k[n - 1 - i] | 1;
            T a = x[i], b = x[n - 1 - i];
            T floats[] = {floor(a), ceil(a), trunc(a), rint(a), sqrt(fabs(a)), a / b, fmin(a, b),
                a < b ? a : b, (T)(uint)p, vload_half(i, h), fma(rint(a), rint(b), a < 0 ? 1 : -1)};
            int words[] = {p / q, p % q, p / 7, (uint)p % 1000, mul_hi(p, q),
                mul_hi((uint)p, (uint)q), clz(p >> (q & 31)), popcount(p), min(p, q),
                max((uint)p, (uint)q), (int)a, p << (q & 7)};
            for (int j = 0; j < 11; j++) f[j * n + i] = floats[j];
            for (int j = 0; j < 12; j++) w[j * n + i] = words[j];
            vstore_half((float)a, i, h);
        }""",
        T=name,
    )
    n, rng = 83, np.random.default_rng(3)
    a, p = rng.normal(0, 9, n).astype(TYPES[name]), rng.integers(-(2**31), 2**31, n)
    b, q, halves = a[::-1], p[::-1] | 1, rng.normal(size=n).astype(np.float16)
    floats = [np.floor(a), np.ceil(a), np.trunc(a), np.rint(a), np.sqrt(abs(a)), a / b]
    floats += [np.fmin(a, b), np.fmin(a, b), (p % 2**32).astype(a.dtype), halves.copy()]
    floats += [np.rint(a) * np.rint(b) + np.where(a < 0, 1, -1)]
    up, uq = (np.uint64(x % 2**32) for x in (p, q))
    words = [np.trunc(p / q), np.fmod(p, q), np.trunc(p / 7), up % 1000, p * q >> 32, up * uq >> 32]
    words += [[32 - int(x % 2**32).bit_length() for x in p >> (q & 31)], np.bitwise_count(up)]
    words += [np.minimum(p, q), np.maximum(up, uq), np.trunc(a), p << (q & 7)]
    f, w = np.zeros((11, n), a.dtype), np.zeros((12, n), np.int32)
    kernel(a, p.astype(np.int32), f, w, halves, grid=n, device=device)
    assert_array_equal(f, floats)
    assert_array_equal(w, np.array([np.int64(row) for row in words]).astype(np.int32))
    assert_array_equal(halves, a.astype(np.float32).astype(np.float16))


def test_subgroups_of_wide_values_fill_two_registers(device):
    kernel = c_kernel("""kernel void wide(global const double *x, global double *y, global int *k) {
        int i = (get_group_id(0) * 5 + get_local_id(1)) * 7 + get_local_id(0);
        k[i] = subgroup_scan(1, "sum");
        if (i % 3) y[i] = x[i] < 5 ? fma(x[i], x[i], floor(x[i] / 2)) : sqrt(x[i]);
    }""")
    x, y, k = numbers(70, dtype=float), fenced(np.zeros(70)), np.zeros(70, np.int32)
    kernel(fenced(x), y, k, grid=(14, 5), local_size=(7, 5), device=device)
    assert_array_equal(k, np.arange(70) % 35 % device.limits.subgroup_size + 1)
    assert_array_equal(y, np.where(x < 5, x * x + x // 2, x**0.5) * (np.arange(70) % 3 > 0))


def test_rsqrt_is_within_two_ulp_in_vectors_and_alone(device):
    kernel = c_kernel("""kernel void roots(global const float *x, global float *y,
                                           global float *one) {
        int i = get_global_id(0);
        y[i] = rsqrt(x[i]);
        one[0] = rsqrt(x[5]);
    }""")
    x = np.r_[0, np.inf, -1, -0.0, np.geomspace(2e-38, 3e38, 100_000)].astype(np.float32)
    y, one = np.zeros_like(x), np.zeros(1, np.float32)
    kernel(x, y, one, grid=len(x), device=device)
    assert_array_equal(y[:4], [np.inf, 0, np.nan, -np.inf])
    assert (abs(y[4:] - x[4:].astype(float) ** -0.5) <= 2 * np.spacing(y[4:])).all()
    assert one[0] == y[5]


@pytest.mark.parametrize("a_at", ["row * depth + k", "k * rows + row"])
@pytest.mark.parametrize("b_at", ["k * columns + column", "column * depth + k"])
def test_panels_and_squares_stay_within_their_buffers(device, a_at, b_at):
    kernel = c_kernel(f"""kernel void product(global const float *a, global const float *b,
            global float *c, int rows, int columns, int depth) {{
        int column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (int k = 0; k < depth; k++) sum += a[{a_at}] * b[{b_at}];
        c[row * columns + column] = sum;
    }}""")
    for rows, columns, depth in (53, 131, 1031), (71, 1, 45):
        a, b = numbers(rows, depth), numbers(depth, columns, seed=1)
        c = fenced(np.zeros((rows, columns), np.float32))
        stored = fenced(a if a_at[0] == "r" else a.T), fenced(b if b_at[0] == "k" else b.T)
        kernel(*stored, c, rows, columns, depth, grid=(columns, rows), device=device)
        assert_array_equal(c, a.astype(np.int64) @ b.astype(np.int64))


def test_short_rows_are_transposed_too(device):
    kernel = c_kernel("""kernel void sums(global const float *a, global float *out) {
        int row = get_global_id(0);
        float sum = 0;
        for (int k = 0; k < 12; k++) sum += a[row * 12 + k] * k;
        out[row] = sum;
    }""")
    a, out = numbers(53, 12), np.zeros(53, np.float32)
    kernel(fenced(a), out, grid=53, device=device)
    assert_array_equal(out, a @ np.arange(12))


def test_interior_and_border_cover_the_grid_once(device):
    kernel = c_kernel("""kernel void blur(global const float *x, global float *out,
                                          global float *turned, int w, int h, int d) {
        int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
        int at = (k * h + j) * w + i;
        for (int s = -2; s <= 2; s++) {
            int row = clamp(k + s, 0, d - 1) * h + clamp(j - s, 0, h - 1);
            out[at] += x[row * w + clamp(i + s, 0, w - 1)];
        }
        turned[(k * w + i) * h + j] = x[at];
    }""")
    for shape in (13, 37, 75), (9, 9, 2061), (1, 2, 3):
        x, (d, h, w) = numbers(*shape), shape
        out, turned = fenced(np.ones_like(x)), fenced(np.zeros((d, w, h), np.float32))
        kernel(fenced(x), out, turned, w, h, d, grid=(w, h, d), device=device)
        wide = np.pad(x, 2, "edge")
        taps = [wide[s : s + d, 4 - s : 4 - s + h, s : s + w] for s in range(5)]
        assert_array_equal(out, 1 + sum(taps))
        assert_array_equal(turned, x.swapaxes(1, 2))


@pytest.mark.parametrize("name", ["uchar", "float", "double"])
def test_a_transpose_moves_squares(device, name):
    kernel = c_kernel(
        """kernel void turn(global const T *x, global T *out, int w, int h) {
            int i = get_global_id(0), j = get_global_id(1);
            out[i * h + j] = x[j * w + i];
        }""",
        T=name,
    )
    x = numbers(83, 101, dtype=TYPES[name], below=250)
    out = fenced(np.zeros_like(x.T))
    kernel(fenced(x), out, 101, 83, grid=(101, 83), device=device)
    assert_array_equal(out, x.T)


WINDOW = """
kernel void window(__motif_view(uchar, 2) x, __motif_view(float, 2) weights,
                   __motif_view(float, 2) out) {
    int column = get_global_id(0), row = get_global_id(1), width = __motif_length(x, 1);
    if (column >= __motif_length(out, 1) || row >= __motif_length(out, 0))
        return;
    float total = 0;
    for (int dy = 0; dy < __motif_length(weights, 0); dy++)
        for (int dx = 0; dx < __motif_length(weights, 1); dx++) {
            int at = column + 4 * dx - 8;
            if (__builtin_expect(at < 0 || at >= width, 0))
                at += 4 * (clamp(at >> 2, 0, width / 4 - 1) - (at >> 2));
            total += x[clamp(row + dy - 2, 0, __motif_length(x, 0) - 1)][at] * weights[dy][dx];
        }
    out[row][column] = total;
}
"""


def test_masks_that_are_spilled_keep_their_value(device):
    """Some versions of gcc spill 16 bits of a comparison's mask, and read back 32."""
    x, out = np.ones((64, 4096), np.uint8), np.zeros((64, 4096), np.float32)
    motif.compile(WINDOW, "c").window(x, np.ones((5, 5), np.float32), out, device=device)
    assert (out == 25).all()


def test_words_at_constant_places_among_bytes(device):
    """Pointers that may also start at any byte count in bytes."""
    kernel = c_kernel("""kernel void k(global uchar *bytes, global int *out, int at) {
        int i = get_global_id(0), own[4] = {0};
        int *mine = (int *)((uchar *)own + 8);
        *mine = i;
        mine = (int *)((uchar *)own + at);
        global int *word = (global int *)(bytes + 8);
        *word = get_group_id(0) + 5 + i / 40;
        word = (global int *)(bytes + at);
        out[i] = own[i & 3] + *mine + *word;
    }""")
    words, out = np.zeros(4, np.int32), np.zeros(40, np.int32)
    kernel(words.view(np.uint8), out, 12, grid=40, local_size=40, device=device)
    assert words.tolist() == [0, 0, 5, 0]
    assert out.tolist() == [i * (i % 4 == 2) for i in range(40)]


def test_a_large_private_array_beside_a_product(device):
    """Packed panels would need a copy of it for each of a tile's thousands of items."""
    kernel = c_kernel("""kernel void k(global float *out, global float *a, int n) {
        int x = get_global_id(0), y = get_global_id(1);
        float own[16000], sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[y * n + k] * a[k * n + x];
        own[x] = sum;
        own[n + y] = 0;
        out[y * n + x] = own[x];
    }""")
    a, out = numbers(256, 256), np.zeros((256, 256), np.float32)
    kernel(out, a, 256, grid=(256, 256), device=device)
    assert_array_equal(out, a @ a)
