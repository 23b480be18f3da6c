"""Generated OpenCL C, and the back end's calls, under Oclgrind."""

from pathlib import Path

import pytest
from processes import python

pytestmark = pytest.mark.backends("opencl")

SAMPLE = """
import numpy as np
import motif
from motif import Buffer

@motif.kernel
def matmul(a: Buffer[motif.f32, 2], b: Buffer[motif.f32, 2], c: Buffer[motif.f32, 2]):
    col, row = motif.global_id(0), motif.global_id(1)
    total = 0.0
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, col]
    c[row, col] = total

@motif.kernel(local_size=32)
def count(keys: Buffer[motif.u8], bins: Buffer, sums: Buffer[motif.i32]):
    i = motif.global_id(0)
    motif.atomic_add(bins, keys[i] % 4, 1.0)
    sums[i] = motif.group_scan(motif.i32(keys[i]), "sum")

device = motif.device("opencl")
assert "Oclgrind" in device.name
rng = np.random.default_rng(0)
a, b = (rng.integers(-4, 4, shape).astype(np.float32) for shape in [(37, 21), (21, 45)])
c = np.zeros((37, 45), np.float32)
matmul(a, b, c, device=device)
assert (c == a @ b).all()

keys, bins, sums = rng.integers(0, 255, 67, np.uint8), np.zeros(4, np.float32), np.zeros(64, "i4")
count(motif.array(keys, device=device)[3:], bins, sums, grid=64)
assert (bins == np.bincount(keys[3:] % 4)).all()
assert (sums == keys[3:].reshape(2, 32).cumsum(axis=1).ravel()).all()
"""


def test_a_sample_is_clean_under_oclgrind(device, tmp_path):
    driver = next(Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so"), None)
    if not driver:
        pytest.skip("Oclgrind is not installed")
    script, log = tmp_path / "sample.py", tmp_path / "oclgrind.log"
    script.write_text(SAMPLE)
    checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_CHECK_API": "1"}
    python(script, OCL_ICD_VENDORS=str(driver), OCLGRIND_LOG=str(log), **checks)
    assert log.read_text() == ""
