"""The order of work, from Python: queues, events, timers, mapping and graphs."""

import asyncio
import gc
import threading

import motif
import numpy as np
import pytest
from motif import Buffer, f32


@motif.kernel
def axpy(x: Buffer, y: Buffer, a: float):
    i = motif.global_id(0)
    y[i] += a * x[i]


def test_one_queue_waits_for_an_event_of_another(device):
    first, second, done = device.queue(), device.queue(), threading.Event()
    x, y = motif.full(4096, 1.0, device=device), motif.zeros(4096, device=device)
    device.synchronize()
    with first, device.timer() as timer:
        for _ in range(10):
            axpy(x, x, 1)
    second.wait(event := first.record())
    with second:
        axpy(x, y, 1)
    second.notify(lambda error: error is None and done.set())
    assert done.wait(30) and event.done and 0 < timer.seconds < 30
    assert set(y.numpy()) == {1024}


def test_a_graph_replays_with_new_scalars_and_arrays(device):
    x, y, z = (motif.full(5, value, device=device) for value in (1.0, 0.0, 100.0))
    with motif.record(device) as graph:
        axpy(x, y, 1)
        axpy(x, y, 10)
    assert not y.numpy().any() and "2 launches" in repr(graph)
    graph.run(times=3)
    graph.set(1, a=np.float32(0.5))
    graph.run()
    assert set(y.numpy()) == {34.5}
    graph.replace(y, z)
    graph.set(a=2, x=y)
    graph.run()
    assert set(z.numpy()) == {238} and set(y.numpy()) == {34.5}
    with pytest.raises((TypeError, ValueError), match="gain"):
        graph.set(gain=1)


def test_a_graph_goes_on_after_a_fault_and_reports_the_first(device):
    x, y = motif.full(4, 1.0, device=device), motif.zeros(4, device=device)
    with motif.record(device) as graph:
        axpy(x, y, 1, grid=5)
        axpy(y, x[:3], 1, grid=4)
    with pytest.raises(IndexError, match="index 4 "):
        graph.run(2)
        device.synchronize()
    assert list(x.numpy()) == [5, 5, 5, 1]


@pytest.mark.parametrize("side", [3, 20])
def test_a_graph_may_be_made_to_read_what_it_writes(device, side):
    items = np.arange(side * side, dtype=np.float32).reshape(side, side) % 7
    shift = np.float32([[1, 0, 0], [0, 0, 0], [0, 0, 0]])

    def assigned(x, view):
        y = motif.empty(x.shape, device=device)
        y[...] = view
        return y

    for operation, expected in [
        (lambda x: assigned(x, x.T), items.T),
        (lambda x: assigned(x, x[::-1]), items[::-1]),
        (lambda x: x.copy(), items),
        (lambda x: x.T + 1, items.T + 1),
        (lambda x: x @ x, items @ items),
        (lambda x: motif.convolve2d(x, shift, edge="wrap"), np.roll(items, (1, 1), (0, 1))),
    ]:
        x = motif.zeros(items.shape, device=device)
        with motif.record(device) as graph:
            y = operation(x)
        graph.run()
        graph.replace(x, y)
        y[...] = items
        graph.run()
        np.testing.assert_array_equal(y.numpy(), expected)


def test_a_grid_that_is_read_from_an_array(device):
    x, y = motif.full(4, 1.0, device=device), motif.zeros(4, device=device)
    count = motif.array([1], device=device)
    with motif.record(device) as graph:
        axpy(x, y, 1, grid=count)
    graph.run()
    count[0] = 3
    graph.run()
    assert y.numpy().tolist() == [2, 1, 1, 0]


def test_a_graph_takes_new_functions_and_vectors_for_generic_parameters():
    @motif.kernel
    def apply(out, function, point):
        out[motif.global_id(0)] = function(point.y)

    out = motif.zeros(2, device="check")
    with motif.record("check") as graph:
        apply(out, lambda y: y + 1, motif.float2(1, 2))
    for change, expected in [
        ({}, 3),
        ({"point": motif.int3(4, 5, 6)}, 6),
        ({"function": lambda y: y * 3}, 15),
        ({"point": motif.float2(7, 0.5)}, 1.5),
    ]:
        graph.set(**change)
        graph.run()
        assert out.tolist() == [expected] * 2
        with pytest.raises(TypeError, match="list"):
            graph.set(function=[])
        gc.collect()


def test_a_graph_refuses_host_memory_and_outlives_its_kernel():
    text = "kernel void bump(global float *x) { x[get_global_id(0)] += 1; }"
    x = motif.zeros(2, device="cpu")
    with motif.record("cpu") as graph:
        motif.compile(text, "c").bump(x)
        with pytest.raises((TypeError, ValueError), match="graph"):
            axpy(x, np.zeros(2, f32), 1)
    gc.collect()
    graph.run(2)
    assert x.numpy().tolist() == [2, 2]


def test_pinned_memory_is_shared_with_the_host(device):
    y = motif.zeros(4, device=device, pinned=True)
    y.map()[:] = 1
    axpy(y, y, 2)
    host = y.map()
    del y
    assert host.tolist() == [3] * 4


def test_a_block_holds_for_its_own_task_alone():
    x, y = (motif.full(4, 1.0, device="cpu") for _ in range(2))

    async def make_on(name):
        with motif.device(name):
            await asyncio.sleep(0)
            return motif.zeros(1).device.backend

    async def record():
        with motif.record("cpu") as graph:
            await asyncio.sleep(0)
            axpy(x, x, 1)
        return graph

    async def launch():
        axpy(y, y, 2)

    async def together():
        return await asyncio.gather(make_on("check"), make_on("cpu"), record(), launch())

    first, second, graph, _ = asyncio.run(together())
    assert (first, second) == ("check", "cpu") and x[0].item() == 1 and y[0].item() == 3
    graph.run()
    assert x[0].item() == 2 and y[0].item() == 3


def test_a_generator_that_ends_late_ends_its_own_block():
    def arrays():
        with motif.device("cpu"):
            yield motif.zeros(1)

    source = arrays()
    next(source)
    with motif.device("check"):
        source.close()
        assert motif.zeros(1).device.backend == "check"
