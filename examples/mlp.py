"""A two-layer perceptron as one kernel, on matrix units where the device has them.

The hidden layer never reaches the device's memory: each group makes 64 of its columns at a time,
and multiplies them into its tile of the output.

Usage: mlp.py [ROWS]
"""

import sys

import motif
import numpy as np
from motif import Buffer, f16, f32

ROWS, HIDDEN, OUTPUTS, ITEMS = 64, 64, 64, 128


@motif.kernel(local_size=ITEMS)
def mlp(
    x: Buffer[f16, 2], w1: Buffer[f16, 2], bias: Buffer, w2: Buffer[f16, 2], out: Buffer[f32, 2]
) -> None:
    top = ROWS * motif.group_id(0)
    active = motif.shared(f16, (ROWS, HIDDEN))
    result = motif.tile(ROWS, OUTPUTS)
    for first in range(0, w1.shape[1], HIDDEN):
        hidden = motif.tile(ROWS, HIDDEN)
        motif.tile_multiply(hidden, x[top:], w1[:, first:])
        for i in range(len(hidden)):
            column = first + motif.tile_column(hidden, i)
            hidden[i] = motif.relu(hidden[i] + bias[min(column, len(bias) - 1)])
        motif.tile_store(hidden, active)
        motif.barrier()
        motif.tile_multiply(result, active, w2[first:])
    motif.tile_store(result, out[top:])


if __name__ == "__main__":
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    random = np.random.default_rng(0)
    shapes = (rows, 40), (40, 104), (104, 10)
    x, w1, w2 = (random.standard_normal(shape).astype(np.float16) for shape in shapes)
    bias = random.standard_normal(104, np.float32)
    expected = np.maximum(x.astype(float) @ w1 + bias, 0).astype(np.float16).astype(float) @ w2
    grid = -(-rows // ROWS) * ITEMS
    for device in motif.devices():
        out = np.empty((rows, 10), np.float32)
        mlp(x, w1, bias, w2, out, grid=grid, device=device)
        np.testing.assert_allclose(out, expected, atol=0.1)
        said = mlp.explain(x, w1, bias, w2, out, grid=grid, device=device)
        units = said.partition(" uses ")[2].partition(",")[0]
        print(f"{device.id:10} agrees with NumPy, using {units}")
