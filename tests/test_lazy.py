"""Operators on Arrays: their values, their fusion, and that the laziness never shows."""

import operator
import re
import threading

import motif
import numpy as np
import pytest
from checkout import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
equal = np.testing.assert_array_equal


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


@motif.kernel
def clear(a: motif.Buffer):
    a[motif.global_id(0)] = 0


@pytest.mark.parametrize("dtypes", [("int8", "uint8"), ("int32", "int32"), ("float16", "float32")])
def test_operators_mean_what_numpys_do(dtypes):
    a, b = (np.array([5, 100, 7, 0, 3, 127]).astype(dtype) for dtype in dtypes)
    a, b = a * np.array([1, -1, -1, 1, 1, 1], a.dtype), np.roll(b, 2)
    x, y = motif.array(a, device="check"), motif.array(b, device="check")
    names = ["add", "sub", "mul", "floordiv", "mod", "lt", "ge", "eq", "ne"]
    for name in names + ["and_", "or_", "xor", "lshift", "rshift"] * (a.dtype.kind != "f"):
        op = getattr(operator, name)
        for got, expected in [(op(x, y), op(a, b)), (op(x, 3), op(a, 3)), (op(9, y), op(9, b))]:
            equal(got.numpy(), expected, name, strict=True)
    equal((-(abs(x) ** 2)).numpy(), -(abs(a) ** 2), strict=True)
    equal((x / y).numpy(), a.astype(np.float32) / b.astype(np.float32), strict=True)
    equal((~(x > 1000) & (y > -1)).numpy(), np.ones(6, bool), strict=True)


def test_every_function_matches_the_same_call_in_a_kernel():
    docs = (ROOT / "docs/primitives.md").read_text()
    names = re.search(r"\| Functions \| `(.*?)` \|", docs)[1].split()
    host = [np.array([0.25, 0.5, 0.875], np.float32) + k for k in range(3)]
    for name in names:
        count = motif._native.array_op_operands(name)
        args = [a.view(np.int32) if name in ("popcount", "clz", "ctz") else a for a in host[:count]]
        got = getattr(motif, name)(*(motif.array(a, device="check") for a in args)).numpy()
        letters, expected = "abc"[:count], np.empty_like(got)
        call = f"motif.{name}({', '.join(f'{letter}[i]' for letter in letters)})"
        text = f"import motif\n@motif.kernel\ndef k(out, {', '.join(letters)}):\n"
        text += f"    i = motif.global_id(0)\n    out[i] = {call}"
        motif.compile(text).k(expected, *args, device="check")
        equal(got, expected, name)


def test_broadcasting_and_views(device):
    a, row, column = floats(4, 6, 5), floats(5, seed=1), floats(6, 1, seed=2)
    x, r, c = (motif.array(each, device=device) for each in (a, row, column))
    equal(motif.where(x[::-1] > r, c, 2).numpy(), np.where(a[::-1] > row, column, 2), strict=True)
    octets = r.astype(np.uint8)
    for condition in (0.5, 300, 0):
        equal(motif.where(condition, octets * 0 + 1, 2).numpy(), np.full(5, 1 if condition else 2))
    equal((x[1].T - c[:, 0] + row[0]).numpy(), a[1].T - column[:, 0] + row[0])
    equal((row + x)[2, ::2].numpy(), (row + a)[2, ::2])
    equal(motif.transpose(a, (1, 2, 0), device=device), a.transpose(1, 2, 0))
    equal((x - motif.max(x)).numpy(), a - a.max())
    assert (x[:0] + r).shape == (0, 6, 5)


def test_a_chain_fuses_into_the_primitive_that_takes_it(device):
    a, b = floats(70, 300), floats(300, seed=1)
    x, y = motif.array(a, device=device), motif.array(b, device=device)
    chain, expected = abs(motif.tanh(x * 1.5 + 0.25) * y), abs(np.tanh(a * 1.5 + 0.25) * b)
    with motif.record(device) as graph:
        total = motif.sum(abs(motif.tanh(x * 1.5 + 0.25) * y))
    assert "of 1 launches" in repr(graph)
    graph.run()
    assert total.item() == pytest.approx(expected.sum(dtype=float), rel=1e-6)
    np.testing.assert_allclose(motif.mean(chain, axis=0).numpy(), expected.mean(axis=0), rtol=1e-5)
    equal(motif.scan(x > y).numpy(), np.cumsum(a > b))
    equal(motif.select(x * 2, x > 0.5).numpy(), (a * 2)[a > 0.5])
    equal(motif.histogram(-x, 5, (-2, 2)).numpy(), np.histogram(-a, 5, (-2, 2))[0])
    equal(motif.sort(-y).numpy(), np.sort(-b))


def test_numbers_never_cause_a_compile(tmp_path, monkeypatch):
    x = motif.array(floats(64), device="check")
    (x * 0.5 + 0.25).numpy()
    monkeypatch.setenv("MOTIF_DUMP_DIR", str(tmp_path))
    for gain in (0, 1, 2, -3.5):
        equal((x * gain + gain).numpy(), np.float32(x.numpy() * np.float64(gain) + gain))
    assert not list(tmp_path.iterdir())
    (motif.cbrt(x) * 0.5 - x * x).numpy()
    assert list(tmp_path.iterdir())


def write_by_graph(x):
    with motif.record(x.device) as graph:
        clear(x)
    graph.run(times=2)


@pytest.mark.parametrize(
    "write",
    [
        clear,
        write_by_graph,
        lambda x: x[::2].fill(0),
        lambda x: x.__setitem__(..., np.zeros(8)),
        lambda x: x.__setitem__(..., x[::-1] * 3),
        lambda x: x.__iadd__(x),
    ],
)
def test_a_write_first_settles_what_was_pending(device, write):
    x = motif.array(floats(8), device=device)
    doubled = x * 2
    later = doubled + x
    write(x)
    equal(doubled.numpy(), floats(8) * 2)
    equal(later.numpy(), floats(8) * 3)


def test_memory_that_the_host_can_write_is_read_at_once():
    host, x = floats(8), motif.array(floats(8), device="cpu")
    before = x * 2
    mapped = x.map()
    results = [before, x * 2, motif.from_dlpack(host) * 2]
    mapped[:] = host[:] = 0
    for result in results:
        equal(result.numpy(), floats(8) * 2)


def test_a_write_to_a_lazy_array_is_kept(device):
    y = motif.array(floats(8), device=device) * 2
    y[1:4:2] = 1
    y[:4:2] = 1
    equal((y + 0).numpy(), np.r_[np.ones(4), floats(8)[4:] * 2])


def test_operators_in_place(device):
    def update(x, row):
        x *= 2
        earlier = x + 1
        x -= row
        x += x.T
        row_view = x[0]
        x @= (x * 0 + 1).T
        x -= row_view
        x[1:] += x[:-1]
        x[:, ::2] *= x[0, 0] + 1
        x += x @ x
        x[:0] -= 1
        return x - earlier

    host, row = np.arange(25, dtype=np.int32).reshape(5, 5), np.arange(5, dtype=np.int32)
    result = update(motif.array(host, device=device), row)
    np.testing.assert_array_equal(result.numpy(), update(host, row))


def test_a_graph_reads_an_earlier_lazy_array_and_not_its_operands(device):
    source, out = motif.ones(4, device=device), motif.zeros(4, device=device)
    doubled = source * 2
    with motif.record(device) as graph:
        out[:] = motif.scan(doubled) + doubled
    source.fill(9)
    graph.run()
    equal(out.numpy(), [4, 6, 8, 10])
    doubled.fill(1)
    graph.run()
    equal(out.numpy(), [2, 3, 4, 5])


def test_a_lazy_argument_outlasts_changes_to_its_graph(device):
    @motif.kernel
    def offset(out, x, by: int):
        out[motif.global_id(0)] = x[motif.global_id(0)] + by

    first, second, out = (motif.full(4, value, device=device) for value in (1, 2, 0))
    with motif.record(device) as graph:
        tripled = first * 3
        with pytest.raises(TypeError):
            offset(out, tripled, 0.5)
        offset(out, tripled, 10)
        offset(out, out * 2, 10)
    for change, expected in [
        (lambda: None, 36),
        (lambda: graph.set(by=0), 6),
        (lambda: first.fill(5), 30),
        (lambda: graph.replace(first, second), 12),
    ]:
        change()
        graph.run()
        equal(out.numpy(), expected)


def test_a_recorded_grid_can_be_lazy(device):
    count, x = motif.array([1], device=device), motif.ones(8, device=device)
    with motif.record(device) as graph:
        clear(x, grid=count * 3)
    graph.run()
    equal(x.numpy(), np.arange(8) >= 3)


def test_no_result_reaches_the_host_while_recording(device):
    with motif.record(device), pytest.raises(ValueError, match="being recorded"):
        motif.sum(floats(8), device=device)


def test_no_result_reaches_another_device_while_recording(device):
    x = motif.zeros(8, np.float32, device="cpu" if device.backend == "check" else "check")
    with motif.record(x.device), pytest.raises(ValueError, match="being recorded"):
        x.to(device)


def test_a_recorded_chain_runs_with_the_graph(device):
    x = motif.full(8, 1.0, device=device)
    with motif.record(device) as graph:
        x *= 2
        y = x + 1
    graph.run(times=3)
    equal(y.numpy(), np.full(8, 9))


def test_a_long_chain_is_cut_and_holds_few_arrays():
    device, total = motif.device("check"), 0
    before = device.memory.allocations
    for step in range(100):
        total = total + motif.full(4, step, np.int32, device=device) * 2
        assert device.memory.allocations - before < 12
    equal(total.numpy(), np.full(4, 9900))


def test_threads_may_share_a_pending_array():
    y, results = motif.array(floats(1000), device="cpu") * 2, []
    threads = [
        threading.Thread(target=lambda: results.append((y + 0, y.numpy()))) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for more, own in results:
        equal([more.numpy(), own], [floats(1000) * 2] * 2)
    assert len(results) == 8


@pytest.mark.parametrize("use", [motif.sum, lambda y: motif.sum(y + 0)])
def test_a_thread_may_write_an_operand_while_another_uses_the_result(use):
    x = motif.zeros(20_000, np.int32, device="check")  # slow enough to be caught in the act
    for _ in range(5):
        x.fill(1)
        y = x * 2
        writer = threading.Timer(0.001, x.fill, [0])
        writer.start()
        assert use(y).item() == 40_000
        writer.join()


def test_numpys_functions_stay_on_the_device():
    x = motif.array(floats(8), device="check")
    assert isinstance(np.arctan2(np.exp(x), floats(8)), motif.Array)
    equal(np.logaddexp(x, 1), np.logaddexp(floats(8), 1))


def test_bad_operands_name_the_cause():
    x, small = motif.zeros((2, 3), device="cpu"), motif.zeros(3, np.uint8, device="cpu")
    for call, error, reason in [
        (lambda: x + x[:, 0], ValueError, r"\(2, 3\) and \(2,\) cannot be broadcast"),
        (lambda: x & 1, TypeError, "not defined for f32"),
        (lambda: small + 300, ValueError, "300 does not fit in u8"),
        (lambda: x + x.to("check"), ValueError, "on cpu:0 and check:0"),
        (lambda: x + "one", TypeError, "unsupported operand"),
        (lambda: small.__iadd__(0.5), TypeError, "f32, and the array u8"),
    ]:
        with pytest.raises(error, match=reason):
            call()
