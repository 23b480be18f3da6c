"""C's pointers, arrays, initialisers and control flow, where the checker gives them meaning."""

import motif
import numpy as np
import pytest
from motif import f32, i32, u8, u32
from reference import LENGTH, floats, integers


def run(device, text, *args, **launch):
    motif.compile(text, language="c").k(*args, device=device, **{"grid": LENGTH, **launch})


def test_pointers_move_and_choose(device):
    text = """
    void extremes(global const int *p, global const int *end, int *low, int *high) {
        for (*low = *high = *p; ++p < end;) {
            int *side = *p < *low ? low : *p > *high ? high : 0;
            if (side) *side = *p;
        }
    }
    kernel void k(global const int *a, global const int *b, global int *out) {
        size_t i = get_global_id(0);
        global const int *row = (i & 1 ? a : b) + 4 * i;
        int low, high;
        extremes(row, &row[4], &low, &high);
        out += 3 * i;
        *out++ = low;
        out[0] = high;
        1[out] = (row + 3) - row + (row == a + 4 * i);
    }"""
    a, b = np.random.default_rng(0).integers(-99, 99, (2, LENGTH, 4)).astype(i32)
    out, odd = np.zeros((LENGTH, 3), i32), np.arange(LENGTH) % 2
    run(device, text, a, b, out)
    rows = np.where(odd[:, None], a, b)
    np.testing.assert_array_equal(out, np.c_[rows.min(1), rows.max(1), 3 + odd])


def test_casts_reinterpret_memory(device):
    text = """
    kernel void k(global float *a, global const uchar *bytes, global uint *out) {
        int i = get_global_id(0);
        global float4 *wide = (global float4 *)a;
        wide[i].xy = wide[i].wz;
        out[3 * i] = ((global uint *)a)[4 * i + 2];
        out[3 * i + 1] = *(global const uint *)(bytes + i);
        union { float real; uchar parts[4]; } both = {a[4 * i]};
        out[3 * i + 2] = both.parts[i % 4];
    }"""
    a, data = floats(LENGTH, 4), np.arange(LENGTH + 3, dtype=u8)
    expected, out = a[:, [3, 2, 2, 3]].copy(), np.zeros((LENGTH, 3), u32)
    run(device, text, a, data, out)
    np.testing.assert_array_equal(a, expected)
    for i in range(LENGTH):
        word = data[i : i + 4].copy().view(u32)[0]
        assert [*out[i]] == [a.view(u32)[i, 2], word, a.view(u8)[i, i % 4]]


def test_atomics_on_words_that_are_found_by_byte(device):
    text = """
    typedef struct __attribute__((packed)) { short tag; uint count; } Entry;
    kernel void k(global uchar *flags, global short *entries, int skew) {
        int i = get_global_id(0);
        atomic_or((global uint *)(flags + (i & ~3) + skew), (uint)i << 8 * (i & 3));
        atomic_inc(&((global Entry *)entries)[i % 2 * 2 + 1].count);
    }"""
    flags, entries = np.zeros(LENGTH + 5, u8), np.zeros(4, "i2,u4")
    run(device, text, flags, entries.view("i2"), 0)
    assert flags[:LENGTH].tolist() == [*range(LENGTH)]
    assert entries.tolist() == [(0, 0), (0, (LENGTH + 1) // 2), (0, 0), (0, LENGTH // 2)]
    flags = motif.zeros(LENGTH + 5, u8, device=device)
    with pytest.raises(motif.KernelError, match="not a multiple of its size"):
        run(device, text, flags, entries.view("i2"), 2)
    assert not flags.numpy().any()


def test_constant_tables_hold_pointers(device):
    text = """
    constant short small[] = {1, 2, 3}, large[] = {10, 20, 30};
    constant struct { constant short *row; constant char *name; } rows[] = {
        {small + 1, "ab"}, {large, "cd"}, {0, "ef"}};
    kernel void k(global int *out) {
        int i = get_global_id(0), own[2] = {i, 0};
        int *const fixed[] = {own + 1, own};
        const int *moved[] = {own, own};
        *fixed[i & 1] += 1000;
        moved[1]++;
        constant short *row = rows[i % 3].row;
        out[i] = (row ? row[1] : -1) * rows[i % 3].name[i & 1] + *moved[0] - *moved[1];
    }"""
    out = np.zeros(LENGTH, i32)
    run(device, text, out)
    for i in range(LENGTH):
        letter = b"abcdef"[i % 3 * 2 + i % 2]
        assert out[i] == (3, 20, -1)[i % 3] * letter + i + (1000 if i % 2 else -1000)


def test_a_struct_points_to_both_constants_and_results(device):
    text = """
    constant int weights[] = {3, 5};
    typedef struct { constant int *weights; global int *out; } Job;
    kernel void k(global int *out, int astray) {
        int i = get_global_id(0);
        Job job = {weights, astray ? (global int *)weights : out + i};
        int own = 0;
        struct { int *own; } scratch = {&own};
        *scratch.own = (i & 1 ? "ab" : "cde")[1];
        *job.out = job.weights[i & 1];
        atomic_add(job.out, own);
    }"""
    out = np.zeros(LENGTH, i32)
    run(device, text, out, 0)
    np.testing.assert_array_equal(out, np.resize([3 + ord("d"), 5 + ord("b")], LENGTH))
    with pytest.raises(motif.KernelError, match="a write to constant data"):
        run(device, text, out, 1)


def test_structs_arrays_and_initialisers(device):
    text = """
    typedef struct { char tag; float3 at; int history[3]; } Item;
    struct Window { global Item *items; int first; };
    constant int table[][2] = {{1, 2}, 3, 4, [3] = {7}};
    int oldest(struct Window w, int k) { return w.items[w.first].history[k]; }
    kernel void k(global Item *items, global int *out) {
        int i = get_global_id(0);
        Item item = {.history = {i, [2] = 5}, .tag = 'a'};
        item.at.y = sizeof(Item) + sizeof table / sizeof table[0];
        item.history[i % 3] += table[i % 4][i % 2];
        items[i] = item;
        int many[100] = {1};
        many[i] += 2;
        out[i] = oldest((struct Window){items, i}, i % 3) * 10 + many[0] + many[99];
    }"""
    layout = {"names": ["tag", "at", "history"], "formats": ["i1", "3f4", "3i4"]}
    items = np.zeros(LENGTH, np.dtype({**layout, "offsets": [0, 16, 32], "itemsize": 48}))
    out = np.zeros(LENGTH, i32)
    run(device, text, items, out)
    for i, item in enumerate(items):
        history = [i, 0, 5]
        history[i % 3] += [1, 4, 0, 0][i % 4]
        assert (item["tag"], [*item["at"]], [*item["history"]]) == (97, [0, 52, 0], history)
        assert out[i] == history[i % 3] * 10 + (3 if i == 0 else 1)


def test_local_pointers_swap(device):
    text = """
    kernel void k(global int *a, local int *old, local int *new) {
        int lane = get_local_id(0);
        old[lane] = a[get_global_id(0)];
        for (int reach = 1; reach < get_local_size(0); reach *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            new[lane] = old[lane] + (lane >= reach ? old[lane - reach] : 0);
            local int *spare = old; old = new; new = spare;
        }
        a[get_global_id(0)] = old[lane];
    }"""
    a = integers(-9, 9)[:64]
    expected = a.reshape(2, 32).cumsum(1).ravel()
    run(device, text, a, 128, 128, grid=64, local_size=32)
    np.testing.assert_array_equal(a, expected)


def test_switch_and_do_while(device):
    text = """
    int path(int x) {
        int s = 0, turns = 0;
        do {
            switch ((x + turns) % 6) {
            case 0: s += 1;
            case 1: s += 10; if (x & 8) break;
            default: s += 100; break;
            case 3: continue;
            case 4: if (x > 40) return -s;
            }
            do { if (s > 500) break; s *= 2; } while (0);
        } while (++turns < 3);
        return s;
    }
    kernel void k(global int *out) { out[get_global_id(0)] = path(get_global_id(0)); }"""

    def path(x):
        s = 0
        for case in ((x + turns) % 6 for turns in range(3)):
            if case == 4 and x > 40:
                return -s
            if case != 3:
                s += (
                    (case == 0)
                    + 10 * (case < 2)
                    + 100 * (case in (2, 5) or case < 2 and ~x >> 3 & 1)
                )
                s *= 1 if s > 500 else 2
        return s

    out = np.zeros(LENGTH, i32)
    run(device, text, out)
    assert out.tolist() == [path(x) for x in range(LENGTH)]


def test_arithmetic_is_opencls(device):
    text = """
    kernel void k(global const int *a, global const int *b, global int8 *out) {
        int i = get_global_id(0), x = a[i], y = b[i];
        uchar small = x;
        int2 v = (int2)(x, y), chosen = v > 0 ? v : (int2)(9);
        out[i] = (int8)(x / y, x % y, x << y, small + small, x < 1u, (v < 0).x, chosen);
    }"""
    x, y, out = integers(-300, 300), integers(1, 70, 1), np.zeros((LENGTH, 8), i32)
    run(device, text, x, y, out)
    columns = np.trunc(x / y), np.fmod(x, y), x << y % 32, x % 256 * 2, x == 0, -1 * (x < 0)
    np.testing.assert_array_equal(out, np.column_stack([*columns, np.where(x > 0, x, 9), y]))


@pytest.mark.parametrize(
    "access",
    ["a[-n]", "a[(long)n << 32]", "((global float4 *)a)[n].x", "*(n ? 0 : a)", "own[n + 1]"],
)
def test_every_access_is_checked(device, needs, access):
    needs(np.int64 if "long" in access else i32)

    text = f"kernel void k(global float *a, int n) {{ float own[2]; a[0] = {access}; }}"
    with pytest.raises(IndexError, match="out of bounds"):
        run(device, text, np.ones(4, f32), 1, grid=1)
