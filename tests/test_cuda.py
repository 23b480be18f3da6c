"""What is particular to PTX and to NVIDIA's driver. The first tests need no GPU."""

import re
import subprocess
import sysconfig
from pathlib import Path

import motif
import numpy as np
import pytest
from checkout import INCLUDES, ROOT
from motif import Buffer, float4, i32, u8
from plugins.validators import machine_code
from processes import python

on_cuda = pytest.mark.backends("cuda")


@motif.kernel
def axpy(x: Buffer[float4], y: Buffer[float4], a: float):
    i = motif.global_id(0)
    y[i] = a * x[i] + y[i]


def test_the_drivers_declarations_are_the_toolkits(tmp_path):
    headers = list(Path(sysconfig.get_path("purelib")).glob("nvidia/*/include/cuda.h"))
    if not headers:
        pytest.skip("no cuda.h")
    # The one function with a newer version is there under both names.
    (tmp_path / "both.c").write_text("""
        #include <cuda.h>
        #undef cuEventElapsedTime
        __typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
        #include "backend/cuda/driver.h"
        #define X(name, value) _Static_assert(name == value, #name);
        CUDA_CONSTANTS(X)
        #undef X
        #define X(name, version, parameters) CUresult(*name) parameters = cu##name##version;
        CUDA_FUNCTIONS(X)
        #define SAME(ours, field, theirs, own) _Static_assert(sizeof(ours) == sizeof(theirs) \\
            && offsetof(ours, field) == offsetof(theirs, own), #field);
        SAME(CuResource, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes)
        SAME(CuSampling, flags, CUDA_TEXTURE_DESC, flags)
    """)
    includes = ["-I", headers[0].parent, *INCLUDES]
    subprocess.run(["cc", "-fsyntax-only", "-Werror", *includes, tmp_path / "both.c"], check=True)


@pytest.mark.parametrize(("math", "fused"), [("default", True), ("exact", False)])
def test_the_assembler_fuses_only_what_motif_did(math, fused, tmp_path):
    x, y = np.ones((2, 4096, 4), np.float32)
    ptx = axpy.with_options(math=math).emit("ptx", x, y, 2.0, optimized=True)
    code = machine_code(ptx, tmp_path)
    assert ("FFMA" in code, "FMUL" in code) == (fused, not fused)


def test_only_what_nothing_writes_is_read_through_the_constant_cache(tmp_path):
    x, y = np.ones((2, 4096, 4), np.float32)
    apart = machine_code(axpy.emit("ptx", x, y, 2.0, optimized=True), tmp_path)
    assert set(re.findall(r"LDG\S*", apart)) == {"LDG.E.128.CONSTANT", "LDG.E.128"}
    assert ".nc" not in axpy.emit("ptx", x, x, 2.0, optimized=True)


PLUMBING = """
import motif, numpy as np
device = motif.device("cuda")
sizes = [3, 700_000, 700_000, 5_000_003, 9, 30_000_001]
data = [np.random.default_rng(size).integers(0, 256, size, np.uint8) for size in sizes]
arrays = []
for values in data:
    sent = values.copy()
    arrays.append(motif.empty(len(sent), motif.u8, device=device))
    arrays[-1][:] = sent
    sent[:] = 0
events = [device.default_queue.record()]
for _ in range(300):
    arrays[0][:] = data[0]
    events.append(device.default_queue.record())
assert not any(event.done for event in events[1:])
events[280].synchronize()
assert events[270].done and not events[290].done
assert all(np.array_equal(array.numpy(), values) for array, values in zip(arrays, data))
assert all(event.done for event in events)

# This array fits only without its rounding, and once the pool has given up what it holds.
arrays = [motif.empty(1 << 20, motif.u8, device=device) for _ in range(30)]
arrays.clear()
device.synchronize()
whole = motif.empty(250 << 20, motif.u8, device=device)
try:
    motif.empty(20 << 20, motif.u8, device=device)
except MemoryError:
    print("ran out")
"""


def test_transfers_marks_and_the_pool_against_a_double_of_the_driver(tmp_path):
    sources = [*ROOT.glob("tests/cuda/*.c"), *INCLUDES]
    subprocess.run(
        ["cc", "-shared", "-fPIC", *sources, "-o", tmp_path / "libcuda.so.1"], check=True
    )
    assert python("-c", PLUMBING, LD_LIBRARY_PATH=str(tmp_path)) == "ran out\n"


def test_atomic_sums_keep_subnormals(device, needs):
    needs("subnormals")

    @motif.kernel
    def total(x: Buffer, out: Buffer):
        motif.atomic_add(out, 0, x[motif.global_id(0)])

    x = np.tile(np.float32([1e-42, 0.0]), 500)
    out = np.zeros(1, np.float32)
    total(x, out, grid=len(x), device=device)
    assert out[0] == 500 * x[0]


@on_cuda
def test_a_group_may_have_more_than_48_kb(device):
    @motif.kernel(local_size=256)
    def reverse(x: Buffer[i32]):
        tile = motif.shared(i32, 15360)
        for i in range(motif.local_id(0), 15360, 256):
            tile[i] = x[i]
        motif.barrier()
        for i in range(motif.local_id(0), 15360, 256):
            x[i] = tile[15359 - i]

    x = np.arange(15360, dtype=np.int32)
    reverse(x, grid=256, device=device)
    np.testing.assert_array_equal(x, np.arange(15360)[::-1])


@on_cuda
def test_a_buffer_may_have_more_than_4_gb(device):
    @motif.kernel
    def number(x: Buffer[i32]):
        i = motif.global_id(0)
        x[i] = i

    count = 5 << 28
    try:
        x = motif.empty(count, i32, device=device)
    except MemoryError:
        pytest.skip("the device has too little memory")
    number(x)
    for start in (0, (1 << 30) - 50, count - 100):
        np.testing.assert_array_equal(x[start : start + 100].numpy(), start + np.arange(100))


@on_cuda
def test_lanes_that_have_parted_vote_apart(device):
    @motif.kernel(local_size=48)
    def votes(out: Buffer[i32]):
        i = motif.local_id(0)
        seen = 0
        for _ in range(i % 3):
            seen = seen * 100 + motif.subgroup_reduce(1, "sum")
        out[i] = seen * 100 + motif.subgroup_reduce(1, "sum")

    out = np.zeros(48, np.int32)
    votes(out, grid=48, device=device)
    expected = []
    for warp in (np.arange(32) % 3, np.arange(32, 48) % 3):
        first, second = (warp >= 1).sum(), (warp == 2).sum()
        expected += [(0, first, first * 100 + second)[turns] * 100 + len(warp) for turns in warp]
    np.testing.assert_array_equal(out, expected)


@on_cuda
@pytest.mark.parametrize("size", [3, 5_000_003, 21_000_003, 70_000_001])
def test_transfers_of_one_piece_of_several_and_of_several_threads(size, device):
    data = np.random.default_rng(1).integers(0, 256, size, np.uint8)
    sent = data.copy()
    array = motif.array(sent, u8, device=device)
    sent[:] = 0
    np.testing.assert_array_equal(array.numpy(), data)


def clamp_by_choices(x, top):
    below = x if x < top else top
    return 0 if below < 0 else below


def clamp_by_branches(x, top):
    if x > top:
        x = top
    if x < 0:
        x = 0
    return x


def test_a_clamped_integer_is_compared_rightly(device):
    """Some versions of NVIDIA's assembler get this wrong if it is spelled plainly."""

    @motif.kernel
    def at_the_top(x: Buffer[i32, 2], top: int):
        i = motif.global_id(0)
        held = max(min(x[0, i], 128), 0)
        x[0, i] = held + (1000 if held == 128 else 0)
        held = min(max(x[1, i], 0), 128)
        x[1, i] = held + (1000 if held == 128 else 0)
        held = clamp_by_choices(x[2, i], top)
        x[2, i] = held + (0 if held != top else 1000)
        held = clamp_by_branches(x[3, i], top)
        x[3, i] = held + (1000 if held == top else 0)

    x = np.int32([[-5, 0, 32, 127, 128, 129, 500]] * 4)
    at_the_top(x, 128, grid=7, device=device)
    assert x.tolist() == [[0, 0, 32, 127, 1128, 1128, 1128]] * 4
    assert not re.search(
        r"setp.(eq|ne).s32", at_the_top.emit("ptx", x, 128, grid=7, optimized=True)
    )
