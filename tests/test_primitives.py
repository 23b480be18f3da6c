"""Reductions, scans, sorts, selection and histograms, against NumPy."""

import motif
import numpy as np
import pytest
from reference import equal

# Around each size at which some device starts another team, tile or stretch.
EDGES = [32, 64, 256, 1024, 2048, 3072, 4096, 6144, 8192, 32768]
LENGTHS = [1, 2, 3, 17, *(edge + step for edge in EDGES for step in (-1, 0, 1)), 70001]
HUGE = 2**24 + 4099
TYPES = ["bool", "int8", "uint16", "int32", "uint32", "int64", "float16", "float32", "float64"]


@pytest.fixture
def lengths(device):
    return [1, 33, 1024, 1025, 4097, 12290] if device.backend == "check" else LENGTHS


@pytest.fixture
def fast_device(device):
    if device.backend == "check":
        pytest.skip("too long for the interpreter")
    return device


def numbers(count, dtype="float32", seed=0):
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return random.standard_normal(count).astype(dtype)
    if dtype.kind == "b":
        return random.random(count) < 0.5
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)


def awkward(count, dtype="float32"):
    """Ties, both zeros, infinities and NaN; then sorted, reversed and constant input."""
    x = numbers(count, dtype)
    if x.dtype.kind == "f":
        x = np.round(x * 4) / 4
        yield np.where(numbers(count, seed=1) > 2, np.inf * np.sign(x + 0.1), x)
        yield np.where(numbers(count, seed=2) > 2, np.copysign(np.nan, x), x)
    yield from (x, np.sort(x), np.sort(x)[::-1], np.full_like(x, x[0]))


# --- Reductions.


def test_reductions_at_every_length(device, lengths):
    for count in lengths:
        x = numbers(count)
        error = 2e-7 * np.abs(x).sum(dtype=float)
        assert motif.sum(x, device=device) == pytest.approx(x.sum(dtype=float), abs=error), count
        assert motif.argmax(x, device=device) == x.argmax(), count


@pytest.mark.parametrize("dtype", TYPES)
def test_reductions_of_each_type(device, needs, dtype):
    needs(np.dtype(dtype).type)
    for x in awkward(4500, dtype):
        equal(motif.min(x, device=device), x.min())
        assert motif.argmax(x, device=device) == x.argmax()
    x = numbers(4500, dtype)
    if x.dtype.kind == "f":
        assert motif.sum(x, device=device) == pytest.approx(x.sum(dtype=float), rel=1e-3)
    else:
        equal(motif.sum(x, device=device), x.sum())


def test_the_other_named_operators(device):
    x, bits = next(awkward(300)), numbers(300, "int32") | 0x101
    equal(motif.max(x, device=device), x.max())
    assert motif.argmin(x, device=device) == x.argmin()
    assert motif.mean(bits, device=device) == pytest.approx(bits.mean(), rel=1e-6)
    assert motif.mean(x[np.isfinite(x)], device=device) == pytest.approx(x[np.isfinite(x)].mean())
    for name, ufunc in [("prod", np.multiply), ("and", np.bitwise_and), ("xor", np.bitwise_xor)]:
        equal(motif.reduce(bits, name, device=device), ufunc.reduce(bits, dtype=np.int32))


@pytest.mark.parametrize("shape", [(5, 7, 3), (3, 4100), (700, 5), (1, 300, 1)])
def test_reductions_along_an_axis(device, shape):
    x = numbers(np.prod(shape), "int32").reshape(shape) % 50
    for axis in range(-1, len(shape)):
        equal(motif.sum(x, axis=axis, device=device), x.sum(axis=axis))
        np.testing.assert_array_equal(motif.argmin(x.T, axis, device=device), x.T.argmin(axis))


def test_nothing_at_all(device):
    none = np.zeros((0, 3), np.float32)
    equal(motif.sum(none, device=device), np.float32(0))
    equal(motif.reduce(none, "prod", axis=0, device=device), np.ones(3, np.float32))
    assert motif.max(none, axis=1, device=device).shape == (0,)
    assert motif.reduce(none, lambda a, b: a * b, 1, device=device) == 1
    for primitive in (motif.scan, motif.sort, motif.argsort):
        assert primitive(none[:, 0], device=device).shape == (0,)
    assert motif.select(none, none > 0, device=device).shape == (0,)
    assert motif.histogram(none, 2, device=device).tolist() == [0, 0]
    with pytest.raises(ValueError, match="nothing to reduce"):
        motif.argmax(none, device=device)


# --- Operators of one's own.


def compose(f: motif.uint2, g: motif.uint2):
    """The map x -> f.x * x + f.y, and then g."""
    return motif.uint2(f.x * g.x, f.y * g.x + g.y)


def composed(maps):
    scale, shift, result = 1, 0, []
    for a, b in maps.tolist():
        scale, shift = scale * a % 2**32, (shift * a + b) % 2**32
        result.append((scale, shift))
    return np.array(result, np.uint32)


def test_an_operator_that_does_not_commute(device, lengths):
    for count in lengths[::3]:
        maps = numbers(2 * count, "uint32").reshape(-1, 2) | 1
        expected = composed(maps)
        equal(motif.reduce(maps, compose, (1, 0), device=device), expected[-1])
        equal(motif.scan(maps, compose, device=device), expected)


def test_operators_in_c_and_captured_values(device):
    x = np.array([0, 3, 0, 0, 7, 0], np.int32)
    latest = motif.scan(x, "b ? b : a", exclusive=True, identity=-1, device=device)
    assert latest.tolist() == [-1, 0, 3, 3, 3, 7]

    def capped(a, b):
        return min(a + b, cap)

    for cap in (5, 50):
        assert motif.reduce(x, capped, 0, device=device) == min(10, cap)


def test_bad_requests_name_the_cause():
    x = np.ones((2, 3), np.float32)
    for call, error, reason in [
        (lambda: motif.sum(x, axis=2), ValueError, "no axis 2"),
        (lambda: motif.max(np.broadcast_to(x, (2**29, 2, 3)), 0, "cpu"), ValueError, "the limit"),
        (lambda: motif.reduce(x, "xor"), TypeError, "takes integers"),
        (lambda: motif.reduce(x, "a +* b"), motif.CompileError, "<operator>:1"),
        (lambda: motif.scan(x, "a + b", exclusive=True), ValueError, "no identity"),
        (lambda: motif.sort(x), ValueError, "one axis"),
        (lambda: motif.sort(x[0], x[0, :2]), ValueError, "as many numbers"),
        (lambda: motif.select(x, x), TypeError, "array of bool"),
        (lambda: motif.select(x, x[0] > 0), ValueError, "shape"),
        (lambda: motif.histogram(x, 4, (1, np.inf)), ValueError, "finite"),
    ]:
        with pytest.raises(error, match=reason):
            call()


# --- Scans and selection.


def test_scan_and_select_at_every_length(device, lengths):
    for count in lengths:
        x = numbers(count, "int32")
        equal(motif.scan(x, device=device), x.cumsum(dtype=np.int32))
        equal(motif.select(x, x % 3 > 0, device=device), x[x % 3 > 0])


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32", "float64"])
def test_scans_of_each_type(device, needs, dtype):
    needs(np.dtype(dtype).type)
    for x in awkward(8300, dtype):
        equal(motif.scan(x, "max", device=device), np.maximum.accumulate(x))
    x = (numbers(8300, "uint8") % 7 == 0).astype(dtype)
    np.testing.assert_array_equal(motif.scan(x, exclusive=True, device=device), x.cumsum() - x)
    for mask in (x > 9, x < 9):
        equal(motif.select(x, mask, device=device), x[mask])


# --- Sorting.


def stable_order(x, descending=False):
    ranks = np.unique(x, return_inverse=True, equal_nan=True)[1]
    return np.argsort(np.where(np.isnan(x), len(x), -ranks if descending else ranks), kind="stable")


def test_a_running_sum_keeps_the_sign_of_zero(device):
    x = np.r_[np.full(5000, -0.0), 0, -0.0, 1].astype(np.float32)
    equal(np.signbit(motif.scan(x, device=device)), np.signbit(x.cumsum()))
    assert not np.signbit(motif.scan(x, exclusive=True, device=device)[0])


def test_sort_at_every_length(device, lengths):
    for count in lengths:
        x = numbers(count, "uint32")
        equal(motif.sort(x, device=device), np.sort(x))


@pytest.mark.backends("cpu")
def test_merging_keeps_keys_that_look_like_its_padding(device):
    for count in (127, 129, 2**15, 2**15 + 1, 2**16 + 1, 300_001):
        x = np.random.default_rng(count).choice(np.int32([-(2**31), 5, 2**31 - 1]), count)
        equal(motif.sort(x, device=device), np.sort(x))
        equal(motif.sort(x, descending=True, device=device), np.sort(x)[::-1])


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "float16", "int32", "float32", "uint64", "float64"]
)
def test_sorting_is_stable(device, needs, dtype):
    needs(np.dtype(dtype).type)
    for count in (20, 1500 if device.backend == "check" else 7000):
        for x in awkward(count, dtype):
            np.testing.assert_array_equal(motif.argsort(x, device=device), stable_order(x))


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_merging_keeps_the_order_of_zeros_and_of_nans(device, dtype):
    for count in (1, 130, 70_001):
        for x in awkward(count, dtype):
            for descending in (False, True):
                result = motif.sort(x, descending=descending, device=device)
                assert result.tobytes() == x[stable_order(x, descending)].tobytes()


@pytest.mark.parametrize(("dtype", "descending"), [("float32", True), ("int8", False)])
def test_argsort_in_windows(fast_device, dtype, descending):
    for x in (numbers(2**17 + 1, dtype), *list(awkward(140_003, dtype))[1::2]):
        result = motif.argsort(x, descending, device=fast_device)
        np.testing.assert_array_equal(result, stable_order(x, descending))


@pytest.mark.backends("cpu")
def test_scratch_is_within_a_tenth_over_the_input(device):
    keys = motif.array(numbers(2**20), device=device)
    pixels = motif.zeros((300, 900), motif.u8, device)
    for x, primitive in [
        (keys, motif.sort),
        (keys, motif.argsort),
        (pixels, lambda x: motif.convolve2d(x, [1.0], across=np.ones(901), dtype=motif.u8)),
    ]:
        before = device.memory.bytes
        with motif.record(device) as graph:  # which holds its scratch
            result = primitive(x)
        graph.run()
        assert 0 < device.memory.bytes - before - result.nbytes <= 1.1 * x.nbytes
        del result, graph


def test_sorting_pairs_downward(device):
    for count in (9, 7000):
        keys, values = list(awkward(count))[1], numbers(count, "int16")
        sorted_keys, sorted_values = motif.sort(keys, values, descending=True, device=device)
        order = stable_order(keys, descending=True)
        equal(sorted_keys.view(np.uint32), keys[order].view(np.uint32))
        equal(sorted_values, values[order])


def test_a_named_operator_takes_an_identity():
    x = np.int8([3, -1, 2])
    assert motif.reduce(x[:0], "min", -7, device="check") == -7
    equal(motif.scan(x, "min", True, 9, device="check"), np.int8([9, 3, -1]))


# --- Histograms.


@pytest.mark.parametrize(
    ("dtype", "bins", "span"),
    [
        ("float32", 10, (-1, 1.1)),
        ("float32", 5000, None),
        ("float64", 7, (-0.75, 1)),
        ("uint8", 256, (0, 256)),
        ("int8", 7, (-100.5, 90)),
        ("int32", 9, (-3e9, 1e10)),
        ("int32", 1000, None),
    ],
)
def test_histogram(device, needs, dtype, bins, span):
    needs(np.dtype(dtype).type)
    x = numbers(9000, dtype)
    if span and x.dtype.kind == "f":
        x[: bins + 3] = [*np.linspace(*span, bins + 1), np.nan, np.inf]
    counts = motif.histogram(x, bins, span, device=device)
    np.testing.assert_array_equal(
        counts, np.histogram(x, bins, span or (x.min().item(), x.max().item()))[0]
    )


@pytest.mark.parametrize(("dtype", "end"), [("float16", 1e5), ("float32", 1e39)])
def test_infinities_are_outside_a_range_that_their_type_cannot_hold(device, dtype, end):
    x = np.array([-np.inf, np.finfo(dtype).min, 1, np.finfo(dtype).max, np.inf], dtype)
    assert motif.histogram(x, 2, (-end, end), device=device).tolist() == [1, 2]


# --- Long inputs.


def test_over_sixteen_million(fast_device):
    host = np.resize(numbers(1_000_003, "uint32"), HUGE) + np.arange(HUGE, dtype=np.uint32)
    real = (host >> 8).astype(np.float32)
    x, y = motif.array(host, device=fast_device), motif.array(real, device=fast_device)
    assert motif.sum(x).item() == host.sum()
    assert motif.sum(y).item() == pytest.approx(real.sum(dtype=float), rel=3e-7)
    assert motif.argmax(y).item() == real.argmax()
    assert np.array_equal(motif.scan(x).numpy(), host.cumsum(dtype=np.uint32))
    assert np.abs(motif.scan(y).numpy()[99:] / real.cumsum(dtype=float)[99:] - 1).max() < 2e-5
    assert np.array_equal(motif.select(x, host % 2 == 1).numpy(), host[host % 2 == 1])
    assert np.array_equal(motif.histogram(x, 16, (0, 2**32)).numpy(), np.bincount(host >> 28))
    assert np.array_equal(motif.sort(x).numpy(), np.sort(host))


def test_every_run_gives_the_same_bits(fast_device):
    """Where groups wait for each other, which of them is ahead differs from run to run."""
    on_gpu = fast_device.kind == "discrete"
    count, repeats = (2**22 + 5, 200) if on_gpu else (100_000, 3)
    x = motif.array(numbers(count), device=fast_device)
    for primitive in (motif.scan, motif.sort, motif.sum):
        first = primitive(x).numpy()
        assert all(np.array_equal(primitive(x).numpy(), first) for _ in range(repeats))
