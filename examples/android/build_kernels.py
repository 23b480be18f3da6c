"""Writes the app's kernels as a Gradle module: in kernels/, or in the folder that is named.

Usage: build_kernels.py [FOLDER]
"""

import sys
from pathlib import Path

import motif
from motif import Buffer, f32

HERE = Path(__file__).resolve().parent
BORROWED = ["vecadd.py", "matmul.py", "logistic.py"]  # the examples beside this folder


@motif.kernel
def log_loss(x: Buffer[f32, 2], y: Buffer, weights: Buffer, losses: Buffer) -> None:
    """Each sample's cross-entropy, in a form that cannot overflow."""
    sample = motif.global_id(0)
    z = 0.0
    for feature in range(len(weights)):
        z += weights[feature] * x[feature, sample]
    losses[sample] = max(z, 0.0) - z * y[sample] + motif.log1p(motif.exp(-abs(z)))


if __name__ == "__main__":
    programs = [motif.load(HERE.parent / name) for name in BORROWED]
    kernels = [log_loss, *(kernel for each in programs for kernel in each.kernels.values())]
    folder = sys.argv[1] if len(sys.argv) > 1 else HERE / "kernels"
    motif.export(kernels, folder, format="android", package="dev.motif.kernels")
