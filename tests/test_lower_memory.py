"""Accesses that some device has to build from others: small, displaced, reinterpreted, atomic."""

import mmap

import motif
import numpy as np
import pytest
from sources import c_kernel

N = 203
C_TYPES = {"int8": "char", "uint8": "uchar", "int16": "short", "uint16": "ushort"}


def any_bits(dtype, count):
    return np.frombuffer(np.random.default_rng(1).bytes(count * np.dtype(dtype).itemsize), dtype)


@pytest.mark.parametrize("dtype", C_TYPES)
def test_small_scalars_at_odd_places_leave_their_neighbours(device, dtype):
    kernel = c_kernel(
        """kernel void step(global const T *a, global T *out, global int *wide) {
            int i = get_global_id(0);
            wide[i] = a[i];
            if (i % 3) out[i] = a[i] + 1;
        }""",
        T=C_TYPES[dtype],
    )
    host = any_bits(dtype, 600)
    source, wide = motif.array(host, device=device), motif.zeros(N, np.int32, device=device)
    for start in (0, 1, 2, 3, 257):
        out = motif.array(host[::-1].copy(), device=device)
        kernel(source[start + 5 : start + 5 + N], out[start : start + N], wide, grid=N)
        taken, expected = host[start + 5 : start + 5 + N], host[::-1].copy()
        np.copyto(expected[start : start + N], taken + 1, where=np.arange(N) % 3 != 0)
        np.testing.assert_array_equal(out.numpy(), expected)
        np.testing.assert_array_equal(wide.numpy(), taken)


def test_wide_accesses_at_every_alignment(device):
    kernel = c_kernel(
        """kernel void turn(global const float *a, global float *out, global uchar *bytes) {
            int i = get_global_id(0);
            vstore4(vload4(i, a).wzyx, i, out);
            vstore4(vload4(i, bytes).yzwx, i, bytes);
        }"""
    )
    floats, bytes_ = np.arange(1000, dtype=np.float32), any_bits(np.uint8, 1000)
    for start in (0, 1, 2, 4, 68):
        part = slice(start, start + 4 * N)
        a, out, small = (motif.array(x, device=device) for x in (floats, -floats, bytes_))
        kernel(a[part], out[part], small[part], grid=N)
        expected, expected_small = -floats, bytes_.copy()
        expected[part] = floats[part].reshape(N, 4)[:, ::-1].ravel()
        expected_small[part] = np.roll(bytes_[part].reshape(N, 4), -1, axis=1).ravel()
        np.testing.assert_array_equal(out.numpy(), expected)
        np.testing.assert_array_equal(small.numpy(), expected_small)


def test_shared_private_and_constant_memory_as_several_types(device):
    kernel = c_kernel(
        """constant char table[5] = {-1, 2, -3, 4, -128};
        kernel void mix(global const uchar *a, global int *out) {
            local uint words[16];
            short own[6];
            int i = get_local_id(0);
            ((local uchar *)words)[i] = a[i];
            for (int k = 0; k < 6; k++) own[k] = -k;
            own[i % 6] = 1000;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[4 * i] = words[i / 4];
            out[4 * i + 1] = ((local short *)words)[i / 2];
            out[4 * i + 2] = own[i % 5];
            out[4 * i + 3] = table[i % 5];
        }"""
    )
    a, out, i = any_bits(np.uint8, 64), np.zeros((64, 4), np.int32), np.arange(64)
    kernel(a, out, grid=64, local_size=64, device=device)
    np.testing.assert_array_equal(out[:, 0], a.view(np.int32)[i // 4])
    np.testing.assert_array_equal(out[:, 1], a.view(np.int16)[i // 2])
    np.testing.assert_array_equal(out[:, 2], np.where(i % 5 == i % 6, 1000, -(i % 5)))
    np.testing.assert_array_equal(out[:, 3], np.array([-1, 2, -3, 4, -128])[i % 5])


def test_shared_longs_as_words(device, needs):
    needs("i64")
    kernel = c_kernel(
        """kernel void halves(global const long *a, global int *words, global long *longs) {
            local long kept[32];
            int i = get_local_id(0);
            kept[i] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            words[i] = ((local int *)kept)[i + 7];
            longs[i] = kept[31 - i];
        }"""
    )
    a, words, longs = any_bits(np.int64, 32), np.zeros(32, np.int32), np.zeros(32, np.int64)
    kernel(a, words, longs, grid=32, local_size=32, device=device)
    np.testing.assert_array_equal(words, a.view(np.int32)[7:39])
    np.testing.assert_array_equal(longs, a[::-1])


@motif.kernel
def gather_floats(values, sums, lows, highs):
    i = motif.global_id(0)
    motif.atomic_add(sums, i % 4, 1 if abs(values[i]) > 1 else 0)
    motif.atomic_min(lows, i % 4, values[i])
    motif.atomic_max(highs, i % 4, values[i])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_atomics_under_contention(device, needs, dtype):
    needs(dtype)
    values = np.random.default_rng(2).normal(size=(100, 4)).astype(dtype)
    values[::2, 2], values[1::2, 2], values[::7, 3] = 0.0, -0.0, np.nan
    sums, lows, highs = np.zeros(4, dtype), np.full(4, np.nan, dtype), np.full(4, -np.inf, dtype)
    gather_floats(values.ravel(), sums, lows, highs, grid=values.size, device=device)
    np.testing.assert_array_equal(sums, (abs(values) > 1).sum(axis=0))
    np.testing.assert_array_equal(lows, np.nanmin(values, axis=0))
    np.testing.assert_array_equal(highs, np.nanmax(values, axis=0))
    assert np.signbit(lows[2])
    assert not np.signbit(highs[2])


def test_float_atomics_in_shared_memory(device):
    @motif.kernel
    def in_groups(values: motif.Buffer, out: motif.Buffer):
        kept = motif.shared(motif.f32, 2)
        i = motif.local_id(0)
        if i < 2:
            kept[i] = 0
        motif.barrier()
        motif.atomic_add(kept, 0, values[motif.global_id(0)])
        motif.atomic_max(kept, 1, values[motif.global_id(0)])
        motif.barrier()
        if i < 2:
            out[2 * motif.group_id(0) + i] = kept[i]

    values, out = np.arange(192, dtype=np.float32).reshape(3, 64), np.zeros((3, 2), np.float32)
    in_groups(values, out, grid=192, local_size=64, device=device)
    np.testing.assert_array_equal(out, np.stack([values.sum(axis=1), values.max(axis=1)], axis=1))


@pytest.mark.parametrize(("dtype", "name"), [(np.float64, "f64"), (np.int64, "i64")])
def test_a_type_runs_or_is_refused_by_name(device, dtype, name):
    @motif.kernel
    def triple(a):
        a[motif.global_id(0)] *= 3

    a = np.arange(5, dtype=dtype) + 2**40
    if name in device.features:
        triple(a, device=device)
        np.testing.assert_array_equal(a, 3 * (np.arange(5) + 2**40))
    else:
        with pytest.raises(motif.CompileError, match=f"lacks .*{name}") as refusal:
            triple(a, device=device)
        assert "*= 3" in str(refusal.value)


@pytest.mark.backends("cpu")
@pytest.mark.parametrize(
    ("fields", "store", "reaches"),
    [
        ("uchar a, b, c;", "s[i].b = 7", True),
        ("int b[3];", "s[i].b[j - 1] = 0x700", True),
        ("uchar b[12];", "s[i].b[j] = 7", False),
        ("int a, b, c;", "((global uchar *)&s[i])[j] = 7", False),
        ("uchar a, b, c;", "*(global ushort *)&s[i] = 0x700", False),
    ],
)
def test_bytes_beyond_4_gib_are_reached_or_refused(device, fields, store, reaches):
    body = f"kernel void put(global S *s, int i, int j) {{ {store}; }}"
    kernel = c_kernel(f"typedef struct {{ {fields} }} S; {body}")
    dtype = kernel.parameters[0].dtype
    size = dtype.itemsize
    untouched = mmap.mmap(-1, (2**32 // size + 99) * size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    records = np.frombuffer(untouched, dtype)
    if not reaches:
        with pytest.raises(ValueError, match=rf"'s' spans {records.nbytes} bytes.* {2**31};"):
            kernel(records, len(records) - 1, 1, grid=1, device=device)
        records = records[: 2**31 // size]
    kernel(records, len(records) - 1, 1, grid=1, device=device)
    assert list(records[-1:].tobytes()) == [0, 7] + [0] * (size - 2)


def test_wider_scalars_of_a_misaligned_view(device):
    kernel = c_kernel(
        """kernel void move(global const uchar *from, global uchar *to, global int *shorts) {
            int i = get_global_id(0);
            ((global float2 *)to)[i] = ((global const float2 *)from)[i].yx;
            shorts[i] = ((global const short *)from)[i];
        }"""
    )
    host = any_bits(np.uint8, 80)
    source, shorts = motif.array(host, device=device), motif.zeros(8, np.int32, device)
    for start in (4, 1, 2, 8):
        out, expected = motif.zeros(80, np.uint8, device), np.zeros(80, np.uint8)
        kernel(source[start:], out[start:], shorts, grid=8)
        taken = host[start : start + 64].copy()
        expected[start : start + 64] = taken.reshape(8, 2, 4)[:, ::-1].ravel()
        np.testing.assert_array_equal(out.numpy(), expected)
        np.testing.assert_array_equal(shorts.numpy(), taken.view("i2")[:8])


def test_an_atomic_on_a_misaligned_view_is_refused(device):
    kernel = c_kernel("kernel void count(global uchar *bytes) { atomic_inc((global int *)bytes); }")
    array = motif.zeros(12, np.uint8, device)
    if device.backend != "check":
        with pytest.raises(ValueError, match="'bytes' must start at a multiple of 4 bytes"):
            kernel(array[1:], grid=3)
    kernel(array[4:], grid=3)
    assert array.numpy().view("i4").tolist() == [0, 3, 0]
