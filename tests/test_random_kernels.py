"""Random kernels agree with NumPy or PoCL on every device, optimised or not."""

import pytest
from random_kernels.compare import differences

BATCH = 25


@pytest.mark.parametrize("first", range(0, 200, BATCH))
def test_random_kernels(device, first):
    found = [line for seed in range(first, first + BATCH) for line in differences(seed, [device])]
    assert found == []
