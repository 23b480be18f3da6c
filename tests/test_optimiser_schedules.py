"""Every schedule gives the unoptimised kernel's bits, and runs clean on `check`."""

import functools
import re
import zlib

import motif
import numpy as np
import pytest
from optimiser_cases import CASES, TEXT, whole

# Rows, columns and turns: aligned and past one tile; odd with long loops; and degenerate.
ALIGNED, ODD = (40, 132, 20), (37, 67, 35)
DEGENERATE = [(1, 1, 1), (0, 5, 3), (5, 0, 3), (3, 4, 0), (1, 70, 2), (70, 1, 2)]


def fractions(rng, shape, dtype=np.float32):
    noise = rng.random(shape) if np.issubdtype(dtype, np.floating) else 0
    return (whole(rng, shape, dtype) + noise).astype(dtype)


def make(name, size, fill):
    return CASES[name](functools.partial(fill, np.random.default_rng(size)), *size)


def compiled(name, **options):
    return motif.compile(TEXT, math="exact", **options)[name]


def run(kernel, launch, device):
    args = [arg.copy() if isinstance(arg, np.ndarray) else arg for arg in launch.args]
    kernel(*args, grid=launch.grid, device=device)
    return args[0]


def schedule_count(name, launch, device, monkeypatch):
    monkeypatch.setenv("MOTIF_SCHEDULE", "1")
    text = compiled(name).explain(*launch.args, grid=launch.grid, device=device)
    found = re.search(r"schedule 2 of (\d+)", text)
    return int(found[1]) if found else 2


@pytest.fixture
def interpreted_only(scheduled, monkeypatch):
    """Hundreds of large kernels are too many to assemble as well."""
    monkeypatch.delenv("MOTIF_DUMP_CODE", raising=False)


@pytest.mark.backends("check")
@pytest.mark.parametrize("size", [ALIGNED, ODD], ids=["aligned", "odd"])
@pytest.mark.parametrize("name", CASES)
def test_every_schedule_is_right_and_free_of_races(
    device, interpreted_only, monkeypatch, name, size
):
    launch = make(name, size, whole)
    count = schedule_count(name, launch, device, monkeypatch)
    assert count > 2
    for schedule in range(1, count):
        monkeypatch.setenv("MOTIF_SCHEDULE", str(schedule))
        result = run(compiled(name), launch, device)
        np.testing.assert_array_equal(result, launch.expected, f"schedule {schedule}")


@pytest.mark.parametrize("name", CASES)
def test_random_schedules_keep_the_bits(device, needs, scheduled, monkeypatch, name):
    if name == "row_sums":
        needs(np.float64)
    rng = np.random.default_rng(zlib.crc32(f"{name} {device.backend}".encode()))
    size = tuple(int(n) for n in rng.integers(2, [90, 150, 50]))
    launch = make(name, size, fractions)
    expected = run(compiled(name, optimize=False), launch, device)
    schedule = rng.integers(1, schedule_count(name, launch, device, monkeypatch))
    monkeypatch.setenv("MOTIF_SCHEDULE", str(schedule))
    assert run(compiled(name), launch, device).tobytes() == expected.tobytes(), (size, schedule)


@pytest.mark.backends("check")
@pytest.mark.parametrize("name", CASES)
def test_empty_and_single_sizes(device, interpreted_only, monkeypatch, name):
    for schedule in "0", "2", "3":
        monkeypatch.setenv("MOTIF_SCHEDULE", schedule)
        kernel = compiled(name)
        for size in DEGENERATE:
            launch = make(name, size, whole)
            np.testing.assert_array_equal(run(kernel, launch, device), launch.expected, str(size))


@pytest.mark.backends("check", "cpu", "cuda")
def test_one_variant_serves_other_sizes(device, interpreted_only, monkeypatch):
    monkeypatch.setenv("MOTIF_SCHEDULE", "2")
    kernel = compiled("matmul")
    for size in ALIGNED, (132, 68, 40), (8, 4, 36), ODD:
        launch = make("matmul", size, whole)
        np.testing.assert_array_equal(run(kernel, launch, device), launch.expected)


def test_views_are_tiled_as_they_lie(device, scheduled, monkeypatch):
    monkeypatch.setenv("MOTIF_SCHEDULE", "7")
    rng = np.random.default_rng(0)
    a, b = whole(rng, (40, 48)).T, whole(rng, (80, 75))[::-2, 3:]
    out = np.zeros((48, 150), np.float32)
    compiled("matmul")(out[:, 2:146:2], a, b, device=device)
    np.testing.assert_array_equal(out[:, 2:146:2], a @ b)
    assert not out[:, 1::2].any()


ALIASED = """
import motif
from motif import Buffer

@motif.kernel
def fold_rows(out: Buffer, a: Buffer, n: int):
    i = motif.global_id(0)
    for k in range(n):
        out[i * n] += a[i * n + k] * 2
"""


@pytest.mark.parametrize("schedule", ["0", "2"])
def test_an_aliased_sum_stays_in_memory(device, scheduled, monkeypatch, schedule):
    """Through the second name, the last turn reads the element that the others have added to."""
    monkeypatch.setenv("MOTIF_SCHEDULE", schedule)
    kernel = motif.compile(ALIASED).fold_rows
    host = whole(np.random.default_rng(0), (70, 40))
    apart, together = (
        motif.array(host.ravel(), device=device),
        motif.array(host.ravel(), device=device),
    )
    kernel(apart[39:], together, 40, grid=70)
    np.testing.assert_array_equal(apart.numpy()[39::40], host[:, -1] + 2 * host.sum(axis=1))
    kernel(together[39:], together, 40, grid=70)
    expected = 3 * (host[:, -1] + 2 * host[:, :-1].sum(axis=1))
    np.testing.assert_array_equal(together.numpy()[39::40], expected)


EFFECTS = """
import motif
from motif import Buffer, i32

@motif.kernel
def counted(counts: Buffer[i32], a: Buffer[i32, 2], b: Buffer[i32, 2], table: Buffer[i32]):
    col, row = motif.global_id(0), motif.global_id(1)
    total = 0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    assert table[row] >= 0, "a negative entry"
    motif.atomic_add(counts, table[total % 64], 1)
"""


@pytest.mark.backends("check")
def test_items_beyond_the_grid_have_no_effect(device, interpreted_only, monkeypatch):
    monkeypatch.setenv("MOTIF_SCHEDULE", "2")
    kernel, rng = motif.compile(EFFECTS).counted, np.random.default_rng(0)
    a, b = whole(rng, (5, 40), np.int32), whole(rng, (40, 9), np.int32)
    counts, table = np.zeros(64, np.int32), np.arange(64, dtype=np.int32)
    assert "is staged" in kernel.explain(counts, a, b, table, grid=(9, 5), device=device)
    table[np.setdiff1d(np.arange(5, 64), a @ b % 64)] = -1000
    kernel(counts, a, b, table, grid=(9, 5), device=device)
    np.testing.assert_array_equal(counts, np.bincount(np.ravel(a @ b % 64), minlength=64))
    table[4] = -1
    with pytest.raises(motif.KernelError, match="a negative entry"):
        kernel(counts, a, b, table, grid=(9, 5), device=device)


STEERED = """
kernel void k(global int *out, global const int *a, global const int *b, global const int *t,
              int n) {
    int x = get_global_id(0), y = get_global_id(1), turns = n, s = 0;
    %s
    for (int k = 0; k < min(turns, n); k++)
        s += a[y * n + k] * b[k * 9 + x];
    out[y * 9 + x] = s;
}
"""


@pytest.mark.backends("check", "cuda")
@pytest.mark.parametrize(
    ("before", "turns", "start"),
    [
        ("turns = t[t[0]];", 37, 0),
        ("for (turns = 1; turns * 2 <= n; turns *= 2) out[45 + y * 9 + x] = 0;", 32, 0),
        ("int own[4]; for (int j = 0; j < 4; j++) own[j] = n - 3; turns = own[n & 3];", 37, 0),
        ("int j = 1000001; if (x % 3) j = 1000000 + (t[t[0]] & 1); s = t[j - 1000000];", 40, 37),
    ],
    ids=["a checked load", "a while loop", "a private array", "a branch of known range"],
)
def test_threads_beyond_the_grid_agree_with_their_group(
    device, interpreted_only, monkeypatch, before, turns, start
):
    """They take the same strips and copy their share, and their own loads stay in range."""
    monkeypatch.setenv("MOTIF_SCHEDULE", "2")
    kernel, rng = motif.compile(STEERED % before, "c").k, np.random.default_rng(0)
    a, b = whole(rng, (5, 40), np.int32), whole(rng, (40, 9), np.int32)
    args = np.zeros((2, 5, 9), np.int32), a, b, np.int32([1, 37]), 40
    assert "is staged" in kernel.explain(*args, grid=(9, 5), device=device)
    kernel(*args, grid=(9, 5), device=device)
    np.testing.assert_array_equal(args[0][0], start + a[:, :turns] @ b[:turns])


@pytest.mark.backends("check")
def test_threads_beyond_the_grid_wait_for_no_store(device, interpreted_only, monkeypatch):
    monkeypatch.setenv("MOTIF_SCHEDULE", "2")
    kernel = motif.compile(STEERED % "while (out[x + 9] < 3) out[x + 9] += t[0];", "c").k
    ones, out = np.ones(400, np.int32), np.zeros(18, np.int32)
    kernel(out, ones, ones, ones, 40, grid=(9, 1), device=device)
    assert out.tolist() == [40] * 9 + [3] * 9


@pytest.mark.backends("check")
@pytest.mark.parametrize(
    ("name", "size", "said"),
    [
        ("matmul", (256, 256, 256), "a at line 10 is staged in shared memory"),
        ("matmul_in_place", (256, 256, 256), "an element of out stays in a register"),
        ("matmul_in_place", (256, 256, 256), "lanes run along axis 1"),
        ("matmul_flat_grid", (256, 256, 256), "axis 0 is divided into rows"),
        ("clamped_window", (512, 512, 2), "specialised on r == 2"),
        ("clipped_window", (512, 512, 1), "the interior runs without the clamps"),
        ("row_sums", (512, 512, 512), "its lanes would read far apart"),
        ("brighten", (1024, 1024, 0), "merged into"),
        ("triangular", (256, 256, 256), "different paths through the loop"),
        ("clamped_window", (512, 511, 1), "are not aligned to 16 bytes"),
        ("triangular", (256, 256, 256), "cannot be staged, since the group does not"),
        ("matmul", (8, 8, 8), "the launch is small"),
    ],
)
def test_explain_says_what_was_done(device, interpreted_only, name, size, said):
    launch = make(name, size, whole)
    assert said in compiled(name).explain(*launch.args, grid=launch.grid, device=device)


def test_a_grid_past_the_device_s_axes_is_folded(device):
    text = "kernel void k(global int *out) { out[get_global_id(2)] += get_global_id(2); }"
    out = np.ones(70_001, np.int32)
    motif.compile(text, "c").k(out, grid=(1, 1, 70_000), local_size=(1, 1, 1), device=device)
    np.testing.assert_array_equal(out, [*range(1, 70_001), 1])
