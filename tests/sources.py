"""Compiles kernels from text."""

import motif
import pytest


def in_kernel(body):
    return f"kernel void run(global int *out) {{\n{body}\n}}"


def c_kernel(text, **defines):
    """The text's only kernel."""
    (kernel,) = motif.compile(text, "c", defines).kernels.values()
    return kernel


def failure(text, language="python", **options):
    """The error that the text must give."""
    with pytest.raises(motif.CompileError) as caught:
        for kernel in motif.compile(text, language, **options).kernels.values():
            kernel.emit("ir")
    return caught.value
