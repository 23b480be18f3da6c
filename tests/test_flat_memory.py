"""The C heap does not grow with the number of launches or compiles."""

import ctypes
import gc

import motif
import numpy as np
import pytest


class Heap(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def heap_growth(step, count):
    """The bytes that the C heap gains over `count` steps, after a tenth as many to warm it."""
    measure, used = ctypes.CDLL(None).mallinfo2, []
    measure.restype = Heap
    for turns in (count // 10, count):
        for n in range(turns):
            step(n + turns)
        gc.collect()  # a Program and its kernels refer to each other
        counts = measure().counts
        used.append(counts[4] + counts[7])  # mapped, and in use
    return used[1] - used[0]


@motif.kernel
def bump(x: motif.Buffer[motif.i32], by: int):
    x[motif.global_id(0)] += by


@pytest.mark.backends("cpu", "cuda")
def test_memory_is_flat_over_a_million_launches(device):
    x = motif.zeros(4, np.int32, device=device)
    assert heap_growth(lambda n: bump(x, n & 1), 1_000_000) < 1 << 18
    assert x.numpy()[0] == 550_000


@pytest.mark.slow
def test_memory_is_flat_over_ten_thousand_compiles(monkeypatch):
    monkeypatch.delenv("MOTIF_DUMP_CODE", raising=False)  # validating them all takes minutes
    x = np.zeros(1, np.float32)

    def step(n):
        motif.compile(f"@motif.kernel\ndef k(a: Buffer):\n    a[motif.global_id(0)] = {n}").k(
            x, device="check"
        )
        assert x[0] == n

    assert heap_growth(step, 10_000) < 1 << 20
