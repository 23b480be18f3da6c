"""Users' own GLSL and SPIR-V."""

import shutil

import motif
import numpy as np
import pytest

pytestmark = pytest.mark.backends("vulkan")
needs_glslang = pytest.mark.skipif(not shutil.which("glslangValidator"), reason="no glslang")

AXPY = """#version 450
layout(local_size_x = 64) in;
layout(set = 1, binding = 7) buffer Y { vec4 y[]; };
layout(set = 0, binding = 3) readonly buffer X { float x[]; };
layout(BLOCK) uniform Constants { uint n; vec3 weights; float shift; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < n)
        y[i] += vec4(weights * x[i], shift);
}
"""


def axpy(block="push_constant"):
    return motif.compile(AXPY, language="glsl", defines={"BLOCK": block}).main


@needs_glslang
@pytest.mark.parametrize("block", ["push_constant", "binding=0"])
def test_bindings_and_constants_are_reflected(device, block):
    kernel = axpy(block)
    assert [p.name for p in kernel.parameters] == ["x", "y", "n", "weights", "shift"]
    assert [p.written for p in kernel.parameters[:2]] == [False, True]
    x, y = np.arange(100, dtype=np.float32), np.ones((100, 4), np.float32)
    kernel(x, y, n=99, weights=(1, 2, 3), shift=0.5, grid=100, device=device)
    expected = 1 + np.column_stack([x, 2 * x, 3 * x, np.full(100, 0.5)])
    expected[99] = 1
    np.testing.assert_array_equal(y, expected)


@motif.kernel
def triple(a: motif.Buffer[motif.i32], out: motif.Buffer[motif.i32], n: int):
    i = motif.global_id(0)
    if i < n:
        out[i] = 3 * a[i]


@pytest.mark.parametrize("suffix", ["spv", pytest.param("comp", marks=needs_glslang)])
def test_emitted_code_loads_again(device, tmp_path, suffix):
    path = tmp_path / f"triple.{suffix}"
    small = triple.with_options(local_size=128)  # the most that every device allows
    text = "\ufeff" + small.glsl.replace("\n", "\r\n")
    path.write_bytes(small.spirv if suffix == "spv" else text.encode())
    (kernel,) = motif.load(path).kernels.values()
    a, out = np.arange(300, dtype=np.int32), np.zeros(300, np.int32)
    kernel(a, out, 300, grid=300)
    np.testing.assert_array_equal(out, 3 * a)


@needs_glslang
def test_an_error_has_the_compilers_message_and_line():
    with pytest.raises(motif.CompileError, match="'shfit' : undeclared identifier") as caught:
        motif.compile(AXPY.replace("shift);", "shfit);"), "glsl", {"BLOCK": "push_constant"})
    assert caught.value.line == 9


@needs_glslang
def test_what_a_shader_cannot_do_is_refused(device):
    x, y = motif.zeros(65, device=device), motif.zeros((64, 4), device=device)
    with pytest.raises(ValueError, match="must start at a multiple of"):
        axpy()(x[1:], y, 1, (0, 0, 0), 0, grid=1)
    with pytest.raises(ValueError, match=r"local size is \(64, 1, 1\)"):
        axpy()(x, y, 1, (0, 0, 0), 0, grid=1, local_size=32)
    with pytest.raises(motif.DeviceError, match="only on a vulkan device"):
        axpy()(x.numpy(), y.numpy(), 1, (0, 0, 0), 0, grid=1, device="cpu")


def test_every_truncation_of_a_module_is_refused(tmp_path):
    module = triple.spirv
    for size in range(0, len(module), 6):
        (tmp_path / "cut.spv").write_bytes(module[:size])
        with pytest.raises(motif.CompileError, match="SPIR-V"):
            motif.load(tmp_path / "cut.spv")


@needs_glslang
def test_a_long_launch_sees_all_its_groups(device):
    # Long by its text, and so one that a device with a watchdog would be given in parts.
    text = f"""#version 450
    layout(local_size_x = 128) in;
    layout(binding = 0) buffer Out {{ uint seen[]; }};
    void main() {{
        if (gl_GlobalInvocationID.x == 0) seen[0] = gl_NumWorkGroups.x;
        uint unused = 1;
        {"unused += unused;" * 1000}
    }}"""
    seen = np.zeros(1, np.uint32)
    motif.compile(text, "glsl").main(seen, grid=128 * 50000, device=device)
    assert seen[0] == 50000
