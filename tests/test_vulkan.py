"""Vulkan devices under other limits, each in a process of its own."""

import json
from pathlib import Path

import pytest
from processes import python

pytestmark = pytest.mark.backends("vulkan")

HERE = Path(__file__).parent

SUBGROUPS = """
import numpy as np
import motif

kernel = motif.compile('''
def together(a: motif.Buffer[motif.i32], out: motif.Buffer[motif.i32, 2]):
    i = motif.local_id(1) * 2 + motif.local_id(0)
    out[0, i] = motif.subgroup_size()
    out[1, i] = motif.subgroup_reduce(a[i], "sum")
    out[2, i] = motif.subgroup_scan(a[i], "max")
    out[3, i] = motif.subgroup_shuffle(a[i], motif.subgroup_lane() + 1)
'''.replace("def ", "import motif\\n@motif.kernel\\ndef "), language="python").together
a, out = np.random.default_rng(0).integers(-99, 99, 64, np.int32), np.zeros((4, 64), np.int32)
kernel(a, out, grid=(2, 32), local_size=(2, 32), device="vulkan")
rows = a.reshape(-1, out[0, 0])
assert (out[1].reshape(rows.shape) == rows.sum(axis=1, keepdims=True)).all()
assert (out[2] == np.maximum.accumulate(rows, axis=1).ravel()).all()
assert (out[3] == np.roll(rows, -1, axis=1).ravel()).all()
print(out[0, 0])
"""


def test_android_limits_are_reported(device):
    show = (
        "import json, motif; d = motif.device('vulkan');"
        "print(json.dumps([d.limits._asdict(), list(d.features)]))"
    )
    limits, features = json.loads(python("-c", show, MOTIF_LIMITS="android"))
    assert limits["max_group_items"] == 128
    assert limits["max_shared_bytes"] == 16 << 10
    assert limits["max_buffer_bytes"] == 128 << 20
    assert not {"f64", "i64", "subgroups"} & set(features)


def test_unknown_limits_are_refused(device):
    with pytest.raises(AssertionError, match="MOTIF_LIMITS is 'andriod'"):
        python("-c", "import motif; motif.device('vulkan')", MOTIF_LIMITS="andriod")


def test_memory_is_right_under_android_limits(device):
    tests = HERE / "test_lower_memory.py"
    said = python("-m", "pytest", "-q", tests, MOTIF_LIMITS="android", MOTIF_TEST_DEVICES="vulkan")
    assert " passed" in said


@pytest.mark.parametrize("width", [4, 8, 16])
def test_subgroups_span_the_rows_of_a_group(device, width):
    if "llvmpipe" not in device.name:
        pytest.skip("only lavapipe can change its subgroup size")
    said = python("-c", SUBGROUPS, LP_NATIVE_VECTOR_WIDTH=str(32 * width), MOTIF_LIMITS="")
    assert int(said) == width
