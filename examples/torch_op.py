"""A kernel as a PyTorch operator, with a gradient. It runs on PyTorch's own memory and stream, so
it can be compiled by torch.compile and captured in a CUDA graph."""

from typing import Any

import motif
import torch
from motif import Buffer


@motif.kernel
def swish_forward(x: Buffer, out: Buffer) -> None:
    i = motif.global_id(0)
    out[i] = x[i] * motif.sigmoid(x[i])


@motif.kernel
def swish_backward(x: Buffer, upstream: Buffer, out: Buffer) -> None:
    i = motif.global_id(0)
    s = motif.sigmoid(x[i])
    out[i] = upstream[i] * s * (1 + x[i] * (1 - s))


def apply(kernel: motif.Kernel, *inputs: torch.Tensor) -> torch.Tensor:
    out = inputs[0].new_empty(inputs[0].shape)
    kernel(*(each.contiguous() for each in inputs), out, device=str(out.device))
    return out


@torch.library.custom_op("example::swish", mutates_args=())
def swish(x: torch.Tensor) -> torch.Tensor:
    return apply(swish_forward, x)


@torch.library.custom_op("example::swish_gradient", mutates_args=())
def swish_gradient(x: torch.Tensor, upstream: torch.Tensor) -> torch.Tensor:
    return apply(swish_backward, x, upstream)


def save_input(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.save_for_backward(*inputs)


swish.register_fake(lambda x: x.new_empty(x.shape))
swish_gradient.register_fake(lambda x, upstream: x.new_empty(x.shape))
swish.register_autograd(
    lambda ctx, upstream: swish_gradient(*ctx.saved_tensors, upstream), setup_context=save_input
)

if __name__ == "__main__":
    x = torch.linspace(-2, 2, 5, device="cuda" if torch.cuda.is_available() else "cpu")
    y = swish(x.requires_grad_())
    y.sum().backward()
    print(f"swish    {y.detach()}\ngradient {x.grad}")
