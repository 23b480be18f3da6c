"""Archives of kernels whose window has a width that is known only at the launch."""

import motif
import numpy as np
import pytest
from motif import Buffer
from processes import python

FAMILIES = {"cpu": "cpu", "vulkan": "spirv", "cuda": "ptx", "opencl": "opencl", "metal": "metal"}


@motif.kernel
def smooth(x: Buffer, out: Buffer, radius: int):
    i = motif.global_id(0)
    total = 0.0
    for k in range(-radius, radius + 1):
        total += x[min(max(i + k, 0), len(x) - 1)] * (k + 9)
    out[i] = total


@motif.kernel
def row_sums(x: Buffer, out: Buffer, width: int):
    i = motif.global_id(0)
    total = 0.0
    for k in range(width):
        total += x[i * width + k]
    out[i] = total


@pytest.mark.backends(*FAMILIES)
def test_each_radius_gets_code_that_is_right_for_it(device, tmp_path):
    motif.export(smooth, tmp_path / "k.motif", targets=[FAMILIES[device.backend]])
    kernel = motif.load(tmp_path / "k.motif").smooth
    for radius, length in [(9, 64), (1, 1024), (1, 61), (2, 1024), (0, 5), (7, 3), (9, 64)]:
        x, out = np.arange(length, dtype=np.float32) % 7, np.zeros(length, np.float32)
        kernel(x, out, radius, device=device)
        weights = np.arange(-radius, radius + 1) + 9
        np.testing.assert_array_equal(out, np.correlate(np.pad(x, radius, "edge"), weights))


def test_only_windows_are_specialised(tmp_path):
    def variants(kernel):
        motif.export(kernel, tmp_path / "k.motif", targets=["ptx"])
        return python("-m", "motif", "inspect", tmp_path / "k.motif").count("optimised")

    assert variants(row_sums) <= 2 < 8 <= variants(smooth)
