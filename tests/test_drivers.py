"""What a GPU back end must get right by itself: order, batches, staging, memory and limits."""

import threading

import motif
import numpy as np
import pytest
from motif import Buffer, i32

pytestmark = pytest.mark.backends("vulkan", "opencl", "cuda", "metal")


@motif.kernel
def step(source: Buffer[i32], out: Buffer[i32], salt: int):
    i = motif.global_id(0)
    out[i] = source[len(out) - 1 - i] * 3 + salt


def test_each_hazard_is_ordered_across_many_batches(device):
    rng = np.random.default_rng(0)
    hosts = list(rng.integers(-99, 99, (4, 5000), np.int32))
    arrays = [motif.array(host, device=device) for host in hosts]
    for salt in range(1500):
        read, written = rng.choice(4, 2, replace=False)
        step(arrays[read], arrays[written], salt, grid=5000)
        hosts[written] = hosts[read][::-1] * 3 + salt
    np.testing.assert_array_equal([array.numpy() for array in arrays], hosts)


def test_a_long_graph_replays_in_order(device):
    host = np.arange(300, dtype=np.int32)
    a, b = motif.array(host, device=device), motif.zeros(300, np.int32, device=device)
    with motif.record(device) as graph:
        for salt in range(100):
            step(a, b, salt, grid=300)
            step(b, a, 1, grid=300)
    graph.run(times=3)
    for salt in list(range(100)) * 3:
        host = (host * 3 + salt) * 3 + 1
    np.testing.assert_array_equal(a.numpy(), host)


def test_queues_hand_work_to_each_other(device):
    host = np.arange(100_000, dtype=np.int32)
    arrays = [motif.array(host, device=device), motif.zeros(host.size, np.int32, device=device)]
    device.synchronize()
    queues = [device.queue() for _ in range(5)]
    for salt in range(40):
        queue = queues[salt % 5]
        queue.wait(queues[salt % 5 - 1].record())
        with queue:
            step(arrays[salt % 2], arrays[1 - salt % 2], salt, grid=host.size)
        host = host[::-1] * 3 + salt
    np.testing.assert_array_equal(arrays[0].numpy(), host)


def test_threads_share_a_queue(device):
    results = {}

    def work(salt):
        a, out = (
            motif.full(100, salt, np.int32, device=device),
            motif.zeros(100, np.int32, device=device),
        )
        results[salt] = [(step(a, out, k, grid=100), out.numpy()[0])[1] for k in range(50)]

    threads = [threading.Thread(target=work, args=(salt,)) for salt in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {salt: [3 * salt + k for k in range(50)] for salt in range(4)}


def test_a_transfer_longer_than_all_staging_memory(device):
    host = np.arange(9_000_001, dtype=np.uint32).view(np.uint8)[3:]
    assert np.array_equal(motif.array(host, device=device).numpy(), host)


def test_fills_start_and_end_at_any_byte(device):
    expected = np.zeros((36, 16), np.uint8)
    array = motif.array(expected, device=device)
    for row, (start, length) in enumerate(np.ndindex(4, 9)):
        array[row, start : start + length] = row + 1
        expected[row, start : start + length] = row + 1
    np.testing.assert_array_equal(array.numpy(), expected)


def test_many_allocations_never_overlap(device):
    rng = np.random.default_rng(1)
    live = {}
    for number in range(7000):
        size = int(rng.integers(1, 300_000 if number % 500 == 0 else 200))
        live[number] = motif.array(np.full(size, number, np.int32), device=device)
        if number % 3 == 0:
            live.pop(int(rng.integers(number + 1)), None)
    assert len(live) > 4096
    for number, array in list(live.items())[::5]:
        assert (array.numpy() == number).all()


@pytest.mark.parametrize("grid", [(70_000 * 16, 1), (16, 70_000)])
def test_more_groups_than_one_axis_may_hold(device, grid):
    @motif.kernel(local_size=(16, 1))
    def number_groups(out: Buffer[i32]):
        if motif.local_id(0) == 0:
            group = motif.group_id(0) + motif.group_id(1)
            out[group] += group + 1

    out = np.zeros(70_000, np.int32)
    number_groups(out, grid=grid, device=device)
    np.testing.assert_array_equal(out, np.arange(70_000) + 1)


def test_scalars_beyond_the_push_constants(device):
    count = 80
    program = motif.compile(
        f"""typedef struct {{ int {", ".join(f"x{k}" for k in range(count))}; }} Many;
        kernel void spill(global int *out, Many many, int row) {{
            {" ".join(f"out[row * {count} + {k}] = many.x{k};" for k in range(count))}
        }}""",
        language="c",
    )
    rows = np.arange(20 * count, dtype=np.int32).reshape(20, count)
    records = rows.view([(f"x{k}", np.int32) for k in range(count)])
    out = motif.zeros(rows.shape, np.int32, device=device)
    for row in range(20):
        program.spill(out, records[row, 0], row, grid=1)
    np.testing.assert_array_equal(out.numpy(), rows)


def test_an_empty_array_can_be_bound(device):
    @motif.kernel
    def total(a: Buffer[i32], out: Buffer[i32]):
        for k in range(len(a)):
            out[0] += a[k]
        out[0] += 1

    out = np.zeros(1, np.int32)
    total(motif.zeros(0, np.int32, device=device), out, grid=1)
    assert out[0] == 1


def test_a_long_loop_is_right_or_reported(device):
    @motif.kernel
    def spin(out: Buffer[motif.u32], turns: int):
        x = motif.u32(1)
        for _ in range(turns):
            x = x * 5 + 1
        out[0] = x

    def run(turns):
        out = np.zeros(1, np.uint32)
        spin(out, turns, grid=1, device=device)
        assert out[0] == (pow(5, turns + 1, 2**34) - 1) // 4 % 2**32

    run(60_000)
    try:
        run(3_000_000)
    except motif.KernelError as error:
        if "llvmpipe" not in device.name or "ended a loop early" not in str(error):
            raise


def test_pinned_memory_is_current_on_both_sides(device):
    pinned = motif.array(np.arange(300, dtype=np.int32), device=device, pinned=True)
    expected = np.arange(300, dtype=np.int32)
    for turn in range(3):
        for read, written in [(0, 100), (150, 20), (60, 200)]:
            step(pinned[read : read + 100], pinned[written : written + 100], turn, grid=100)
            expected[written : written + 100] = expected[read : read + 100][::-1] * 3 + turn
        mapped = pinned.map()
        np.testing.assert_array_equal(mapped, expected)
        mapped += 1
        expected += 1
