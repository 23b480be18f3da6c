"""Version 1 of the archive format, which every release must open.

The archives in kernels/ are never written again. If a test here fails, the change is wrong, or it
needs a new version that is read beside this one.
"""

from pathlib import Path

import motif
import numpy as np
import pytest

pytestmark = pytest.mark.backends("cpu", "vulkan", "opencl", "cuda")
KERNELS = Path(__file__).parent / "kernels"
SETTINGS = np.dtype(
    {
        "names": ["offset", "gains", "shifts"],
        "formats": ["i4", "2f4", "2u1"],
        "offsets": [0, 8, 16],
        "itemsize": 24,
    }
)


@pytest.fixture(scope="module")
def stored():
    return motif.load(KERNELS / "version1.motif")


@pytest.mark.parametrize("step", [1, -2])
def test_structs_and_strides(stored, device, step):
    each, out = np.zeros(5, SETTINGS), motif.zeros(10, device=device)[::step][:5]
    each["offset"] = range(5)
    stored.adjust(each, out, (3, (0, 0.5), (0, 2)), 5, device=device)
    assert out.numpy().tolist() == [12, 12.5, 13, 13.5, 14]


def test_groups(stored, device):
    x = np.arange(8, dtype=np.int32)
    stored.reverse(x, grid=8, device=device)
    assert x.tolist() == [3, 2, 1, 0, 7, 6, 5, 4]


def test_images_prints_and_faults(stored, device, capfd):
    picture, at = np.arange(8, dtype=np.float32).reshape(1, 2, 4), np.int32([0, 1])
    stored.peek(picture, at, 1, grid=1, device=device)
    assert capfd.readouterr().out == "1 5.0\n"
    with pytest.raises(IndexError, match=r"version1\.cl:22: .* index 2 is out of bounds for .*at"):
        stored.peek(picture, at, 2, grid=1, device=device)


@pytest.mark.backends("opencl", "cuda")
@pytest.mark.parametrize("length", [3, 300_000])
def test_a_sequence(device, length):
    x = np.ones(length, np.float32)
    motif.load(KERNELS / "version1-sum.motif").total(x, device=device)
    assert x[0] == length
