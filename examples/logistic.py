"""Logistic regression by gradient descent. The weights stay on the device until training ends."""

from typing import Any

import motif
from motif import Buffer, f32


@motif.kernel
def predict(x: Buffer[f32, 2], y: Buffer, weights: Buffer, errors: Buffer) -> None:
    """How far off each sample's prediction is."""
    sample = motif.global_id(0)
    z = 0.0
    for feature in range(len(weights)):
        z += weights[feature] * x[feature, sample]
    errors[sample] = motif.sigmoid(z) - y[sample]


@motif.kernel
def descend(x: Buffer[f32, 2], errors: Buffer, weights: Buffer, rate: float) -> None:
    """Moves each weight against its mean gradient."""
    feature = motif.global_id(0)
    total = 0.0
    for sample in range(len(errors)):
        total += errors[sample] * x[feature, sample]
    weights[feature] -= rate * total / len(errors)


def train(features: Any, labels: Any, start: Any, steps: int, rate: float = 0.1) -> Any:
    """The weights after so many steps. The last is the bias: the weight of a constant feature."""
    x = motif.array([*features, [1] * len(labels)], f32)
    y, weights = motif.array(labels, f32), motif.array(start, f32)
    errors = motif.empty(len(labels))
    with motif.record() as step:
        predict(x, y, weights, errors)
        descend(x, errors, weights, rate)
    step.run(times=steps)
    return weights.numpy()


if __name__ == "__main__":
    w1, w2, bias = train(
        [[0, 1, 1, 1, 1], [0, 0, 0, 1, 1]], [0, 0, 0, 1, 1], [0.001, 0.001, 0], 100
    )
    print(f"On {motif.device().name}: w = ({w1:.6f}, {w2:.6f}), b = {bias:.6f}")
