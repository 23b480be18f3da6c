"""The Python examples."""

import re
import runpy

import motif
import numpy as np
import pytest
from checkout import ROOT
from processes import python


def output_of(example, *args):
    return python(ROOT / "examples" / example, *args)


def test_vecadd():
    assert re.search(
        r"(?s)\[ 0\. 11\. 22\. 33\.\] \.\.\. 10989.*#version 450", output_of("vecadd.py")
    )


def test_matmul():
    assert re.search(r"cpu:0 +[\d.]+ +[\d.]+ +[\d.]+x", output_of("matmul.py", "48"))


@pytest.mark.parametrize(
    ("features", "labels", "start", "steps", "expected"),
    [
        (
            [[0, 1, 1, 1, 1], [0, 0, 0, 1, 1]],
            [0, 0, 0, 1, 1],
            [0.001, 0.001, 0],
            100,
            [0.000327, 1.587460, -0.794009],
        ),
        (
            [[0, 1, 1, 3], [0, 1, 2, 3]],
            [0, 0, 1, 1],
            [0, 0, 0],
            200,
            [0.170166, 1.523251, -2.028335],
        ),
    ],
)
def test_logistic_regression(device, features, labels, start, steps, expected):
    train = runpy.run_path(str(ROOT / "examples/logistic.py"))["train"]
    with device:
        np.testing.assert_allclose(
            train(features, labels, start, steps), expected, atol=1e-4, rtol=0
        )


@pytest.mark.backends("check", "cpu")
def test_histogram_equalisation(device):
    equalise = runpy.run_path(str(ROOT / "examples/equalise.py"))["equalise"]
    grey = np.random.default_rng(0).normal(120, 8, (20, 30)).astype(np.uint8)
    ranks = np.searchsorted(np.sort(grey, None), grey, "right") - (grey == grey.min()).sum()
    with device:
        np.testing.assert_allclose(equalise(grey), 255 * ranks / ranks.max(), atol=0.501)
        assert (equalise(np.full((2, 2), 9, np.uint8)) == 9).all()


def test_torch_op():
    torch = pytest.importorskip("torch")
    swish = runpy.run_path(str(ROOT / "examples/torch_op.py"))["swish"]
    x = torch.randn(7, 9, device="cuda" if torch.cuda.is_available() else "cpu", requires_grad=True)
    results = [function(x.T) for function in (swish, torch.nn.functional.silu)]
    torch.testing.assert_close(*results)
    compiled = torch.compile(lambda x: 2 * swish(x), fullgraph=True)
    torch.testing.assert_close(compiled(x), 2 * swish(x))
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), x) for each in results))


def test_dask_on_a_local_cluster():
    distributed = pytest.importorskip("distributed")
    import dask.array

    example = runpy.run_path(str(ROOT / "examples/dask_blur.py"))
    image = np.random.default_rng(0).random((40, 48), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "edge"), (5, 5))
    gain = 3.0

    @motif.kernel
    def amplify(x: motif.Buffer[motif.f32, 2], out: motif.Buffer[motif.f32, 2]):
        col, row = motif.global_id(0), motif.global_id(1)
        out[row, col] = gain * x[row, col]

    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.Client(**cluster, dashboard_address=None, scheduler_port=0):
        blocks = dask.array.from_array(image, chunks=20)
        blocks = blocks.map_blocks(example["apply"], kernel=amplify, meta=image[:0])
        blocks = blocks.map_overlap(example["apply"], depth=2, boundary="none", meta=image[:0])
        result = blocks.compute()
    np.testing.assert_allclose(result, gain * windows.mean(axis=(2, 3)), rtol=1e-5)


def test_mlp():
    assert output_of("mlp.py", "70").count("agrees with NumPy") == len(motif.devices())
