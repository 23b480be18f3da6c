"""Shared memory, atomics, collectives, print and assert in Python kernels."""

import motif
import numpy as np
import pytest
from motif import Buffer, f32, float2, i32, u32
from reference import LENGTH, integers


def test_ids_and_sizes(device):
    @motif.kernel(local_size=(4, 2))
    def describe(out: Buffer[i32, 4]):
        x, y = motif.global_id(0), motif.global_id(1)
        for axis in range(2):
            out[y, x, axis, 0] = motif.global_size(axis) * 100 + motif.group_count(axis)
            out[y, x, axis, 1] = motif.group_id(axis) * 100 + motif.local_id(axis)
            out[y, x, axis, 2] = motif.local_size(axis)

    out = np.zeros((4, 12, 2, 3), i32)
    describe(out, grid=(10, 3), device=device)
    for y, x in np.ndindex(4, 12):
        expected = [[1203, x // 4 * 100 + x % 4, 4], [402, y // 2 * 100 + y % 2, 2]]
        assert out[y, x].tolist() == expected


def test_shared_arrays_swap_across_barriers(device):
    @motif.kernel(local_size=32)
    def prefix_sums(a: Buffer[i32]):
        i, lane = motif.global_id(0), motif.local_id(0)
        old, new = motif.shared(i32, 32), motif.shared(i32, 32)
        if i >= len(a):
            return
        old[lane] = a[i]
        for level in range(5):
            motif.barrier()
            new[lane] = old[lane] + (old[lane - (1 << level)] if lane >= 1 << level else 0)
            old, new = new, old
        a[i] = old[lane]

    a = integers(-9, 9)
    expected = np.concatenate([np.cumsum(a[k : k + 32]) for k in range(0, LENGTH, 32)])
    prefix_sums(a, grid=LENGTH, device=device)
    np.testing.assert_array_equal(a, expected)


def test_a_loop_of_barriers_that_no_item_reaches_does_not_run(device):
    """In the second group, which is wholly past the end, it would never finish."""

    @motif.kernel(local_size=8)
    def levels(out: Buffer[i32]):
        left, turns = len(out) - motif.group_id(0) * 8, 0
        if motif.global_id(0) >= len(out):
            return
        while left != 1:
            left, turns = (left + 1) // 2, turns + 1
            motif.barrier()
        out[motif.global_id(0)] = turns

    out = np.zeros(5, i32)
    levels(out, grid=16, device=device)
    assert out.tolist() == [3] * 5


@pytest.mark.backends("vulkan", "cuda")
def test_loops_of_barriers_need_no_shared_memory_of_their_own(device):
    length = device.limits.max_shared_bytes // 4

    @motif.kernel(local_size=64)
    def rotate(out: Buffer[i32], turns: int):
        everything, i = motif.shared(i32, length), motif.local_id(0)
        everything[i], everything[length - 1 - i] = 100 + i, i
        if i >= 48:
            return
        while turns > 0:
            motif.barrier()
            mine = everything[(i + 1) % 48]
            motif.barrier()
            everything[i] = mine
            turns -= 1
        out[i] = everything[i] + everything[length - 1 - i]
        for _ in range(i % 3):
            motif.barrier()
            out[i] += 1000

    out, i = np.zeros(48, i32), np.arange(48)
    rotate(out, 5, grid=64, device=device)
    assert out.tolist() == (100 + (i + 5) % 48 + i + i % 3 * 1000).tolist()


def test_atomics(device):
    @motif.kernel
    def combine(a: Buffer[i32], totals: Buffer[i32, 2], real: Buffer[float2], order: Buffer[i32]):
        i = motif.global_id(0)
        order[i] = motif.atomic_add(totals, (0, 0), 1)
        motif.atomic_sub(totals[0], 1, a[i])
        motif.atomic_min(totals[0], 2, a[i])
        motif.atomic_max(totals[0], -1, a[i])
        motif.atomic_and(totals[1], 0, a[i] | 5)
        motif.atomic_or(totals[1], 1, a[i] & 6)
        motif.atomic_xor(totals[1], 2, a[i])
        if motif.atomic_compare_exchange(totals[1], 3, -1, i) == -1:
            motif.atomic_add(real, 1, 1)
        motif.atomic_add(real, 0, float2(a[i], 0.5))

    a, order, real = integers(-99, 99), np.zeros(LENGTH, i32), np.zeros((2, 2), f32)
    totals = i32([[0, 0, 0, 0], [-1, 0, 0, -1]])
    combine(a, totals, real, order, grid=LENGTH, device=device)
    assert sorted(order) == list(range(LENGTH))
    assert totals[0].tolist() == [LENGTH, -a.sum(), a.min(), a.max()]
    bitwise = np.bitwise_and.reduce(a | 5), np.bitwise_or.reduce(a & 6), np.bitwise_xor.reduce(a)
    assert (*totals[1, :3],) == bitwise and 0 <= totals[1, 3] < LENGTH
    assert real.tolist() == [[a.sum(), LENGTH / 2], [1, 1]]


def test_group_operations(device):
    @motif.kernel(local_size=64)
    def combine(a: Buffer[i32], out: Buffer[i32, 2]):
        i = motif.global_id(0)
        out[i, 0] = motif.group_reduce(a[i])
        out[i, 1] = motif.group_scan(a[i], max)
        out[i, 2] = motif.group_scan(a[i] > 0, "sum", exclusive=True)
        out[i, 3] = motif.group_reduce(a[i], lambda x, y: y if abs(y) > abs(x) else x)
        out[i, 4] = motif.group_scan(a[i], lambda x, y: y or x)

    a, out = np.resize(integers(-3, 4), (2, 64)), np.zeros((2, 64, 5), i32)
    combine(a, out.reshape(128, 5), grid=128, device=device)
    for group, found in zip(a, out, strict=True):
        assert (found[:, 0] == group.sum()).all()
        np.testing.assert_array_equal(found[:, 1], np.maximum.accumulate(group))
        np.testing.assert_array_equal(found[:, 2], np.cumsum(group > 0) - (group > 0))
        assert (found[:, 3] == max(group, key=abs)).all()
        latest = np.maximum.accumulate(np.arange(64) * (group != 0))
        np.testing.assert_array_equal(found[:, 4], group[latest])


def test_subgroup_operations_at_any_width(device):
    @motif.kernel(local_size=64)
    def combine(a: Buffer[u32], out: Buffer[u32, 2]):
        i = motif.global_id(0)
        out[i, 0] = motif.subgroup_size()
        out[i, 1] = motif.subgroup_reduce(a[i], "xor")
        out[i, 2] = motif.subgroup_scan(a[i])
        out[i, 3] = motif.subgroup_shuffle(a[i], motif.subgroup_lane() + 1)
        out[i, 4] = motif.subgroup_ballot(a[i] > 50)
        out[i, 5] = motif.subgroup_scan(a[i], lambda x, y: x + y)
        out[i, 6] = motif.subgroup_reduce(a[i], lambda x, _: x)

    a, out = integers(0, 100, dtype=u32)[:64], np.zeros((64, 7), u32)
    combine(a, out, grid=64, device=device)
    width = int(out[0, 0])
    for lanes, found in zip(a.reshape(-1, width), out.reshape(-1, width, 7), strict=True):
        assert (found[:, 1] == np.bitwise_xor.reduce(lanes)).all()
        np.testing.assert_array_equal(found[:, [2, 5]].T, [np.cumsum(lanes)] * 2)
        np.testing.assert_array_equal(found[:, 3], np.roll(lanes, -1))
        assert (found[:, 4] == sum(1 << k for k, x in enumerate(lanes[:32]) if x > 50)).all()
        assert (found[:, 6] == lanes[0]).all()


def test_print(device, capfd):
    @motif.kernel
    def show(a: Buffer):
        i = motif.global_id(0)
        if i == 2:
            print("100% of", i, a[i], i > 1, float2(a[i], 1), (i, None), sep=" | ")
            print(f"{i=} {a[i]:8.3f} {{{i:<3d}}} {255 + i:#06x} é\t{0.1}", end=".\n")
            print(f"{i:03} {i:+} {i > 1:2} {'a%':>4}|{'abc':4.2}|{i + 2**24 + 1:.1f} {0.1:.12f}")

    show(f32([0, 0, 0.25]), grid=3, device=device)
    assert capfd.readouterr().out.splitlines() == [
        "100% of | 2 | 0.25 | True | [0.25, 1.0] | (2, None)",
        "i=2    0.250 {2  } 0x0101 é\t0.1.",
        "002 +2  1   a%|ab  |16777219.0 0.100000000000",
    ]


def test_assert(device):
    @motif.kernel
    def demand(a: Buffer[i32]):
        i = motif.global_id(0)
        assert a[i] >= 0, f"a[{i}] is {a[i]}"

    a = integers(0, 9)
    demand(a, grid=LENGTH, device=device)
    a[41] = -3
    with pytest.raises(motif.KernelError, match=r"a\[41\] is -3"):
        demand(a, grid=LENGTH, device=device)
