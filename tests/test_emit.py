"""Kernels as written, for other engines and for people to read: their layout, names and meaning."""

import ctypes
import re
import shutil
import struct
import subprocess

import motif
import numpy as np
import pytest
from motif import Buffer, i32
from plugins.metal_double import MSL_FLAGS
from plugins.validators import find_tool

LANGUAGES = {
    "glsl": ("k.comp", ["glslangValidator", "-V"]),
    "cuda": ("k.cu", ["nvcc", "-ptx", "-Werror", "all-warnings"]),
    "opencl": ("k.cl", ["clang", "-cl-std=CL1.2", "-Wall", "-Werror", "-c"]),
    "metal": ("k.metal", ["clang++", *MSL_FLAGS, "-D__METAL_VERSION__=320", "-c"]),
}


@motif.kernel
def vecadd(a: Buffer, b: Buffer, result: Buffer, n: int):
    idx = motif.global_id(0)
    if idx < n:
        result[idx] = a[idx] + b[idx]


@motif.kernel
def matmul(a: Buffer, b: Buffer, c: Buffer, M: int, N: int, K: int):
    col = motif.global_id(0)
    row = motif.global_id(1)
    if row < M and col < N:
        total = 0.0
        for k in range(K):
            total += a[row * K + k] * b[k * N + col]
        c[row * N + col] = total


def compiles(target, text, folder):
    name, (tool, *flags) = LANGUAGES[target]
    if not find_tool(tool):
        pytest.skip(f"no {tool}")
    (folder / name).write_text(text)
    subprocess.run([find_tool(tool), *flags, name], cwd=folder, check=True)


def test_glsl_reads_as_a_person_would_write_it():
    assert vecadd.glsl.splitlines() == [
        "#version 450",
        "",
        "layout(local_size_x = 256) in;",
        "",
        "layout(set = 0, binding = 0) readonly buffer a_block { float a[]; };",
        "layout(set = 0, binding = 1) readonly buffer b_block { float b[]; };",
        "layout(set = 0, binding = 2) buffer result_block { precise float result[]; };",
        "",
        "layout(push_constant) uniform Params {",
        "    int n;",
        "};",
        "",
        "void main() {",
        "    int idx = int(gl_GlobalInvocationID.x);",
        "    if (idx < n) {",
        "        result[idx] = a[idx] + b[idx];",
        "    }",
        "}",
    ]


def test_a_loop_keeps_its_variables():
    glsl = matmul.glsl
    assert "local_size_x = 16, local_size_y = 16" in glsl
    assert "for (int k = 0; k < K; k++) {" in glsl
    assert re.search(r"total \+= a\[[^\]]+\] \* b\[[^\]]+\];", glsl)
    assert "(const float *a, const float *b, float *c, int M, int N, int K)" in matmul.emit("cuda")


def test_unused_parameters_keep_their_places():
    @motif.kernel
    def sparse(unused: Buffer, first: float, x: Buffer, second: int):
        x[motif.global_id(2)] = second

    assert "local_size_x = 8, local_size_y = 8, local_size_z = 4" in sparse.glsl
    assert re.search(r"binding = 1\) buffer x_block", sparse.glsl)
    assert "{\n    float first;\n    int second;\n};" in sparse.glsl


OP_NAME, OP_MEMBER_NAME, OP_DECORATE = 5, 6, 71
BINDING, NO_CONTRACTION = 33, 42


def instructions(code):
    words, at = struct.unpack(f"<{len(code) // 4}I", code), 5
    while at < len(words):
        yield words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)]
        at += words[at] >> 16


def text_of(words):
    return struct.pack(f"<{len(words)}I", *words).rstrip(b"\0").decode()


def test_spirv_as_written_keeps_names_and_order():
    @motif.kernel
    def blend(größe: Buffer, unused: Buffer, out: Buffer, gain: float, n: int):
        i = motif.global_id(0)
        if i < n:
            scaled = größe[i] * gain
            out[i] = scaled

    code = list(instructions(blend.spirv))
    names = {words[0]: text_of(words[1:]) for op, words in code if op == OP_NAME}
    decorations = [words for op, words in code if op == OP_DECORATE]
    bindings = {names[words[0]]: words[2] for words in decorations if words[1] == BINDING}
    assert bindings == {"größe": 0, "unused": 1, "out": 2}
    assert [text_of(words[2:]) for op, words in code if op == OP_MEMBER_NAME] == ["gain", "n"]
    assert [names[words[0]] for words in decorations if words[1] == NO_CONTRACTION] == ["scaled"]
    assert struct.unpack_from("<I", blend.spirv, 4) == (0x10000,)


def test_no_float_op_of_glsl_may_fuse(tmp_path):
    @motif.kernel(math="exact")
    def mixed(x: Buffer, flags: Buffer[i32]):
        i = motif.global_id(0)
        tile = motif.shared(float, 256)
        tile[i] = x[i] * x[i] + 3.0
        flags[i] = int(x[i] * 5.0 + 1.0) + (x[i] * 7.0 + 2.0 < 4.0)
        x[i] = tile[255 - i] * 9.0 + x[i]

    compiles("glsl", mixed.glsl, tmp_path)
    listing = subprocess.check_output(["spirv-dis", tmp_path / "comp.spv"], text=True)
    arithmetic = re.findall(r"(%\w+) = OpF(?:Add|Mul)", listing)
    assert len(arithmetic) == 8
    assert set(arithmetic) <= set(re.findall(r"OpDecorate (%\w+) NoContraction", listing))


AWKWARD = """out input texture vec4 mat2x2 gl_Position main sample precise half float4 kernel local
    constant device thread threadIdx new this template auto switch sqrt min barrier params M_PI
    INT_MAX NAN linux errno uint size_t _x __x x x_ x_2 x__2 t1 t2 motif_report Params a_block
    gl _gl
    get_global_id global_id CLK_LOCAL_MEM_FENCE atomicAdd metal précis 速度 u901Fu5EA6""".split()  # noqa: SIM905


@pytest.mark.parametrize("target", LANGUAGES)
@pytest.mark.parametrize("place", ["parameter", "variable"])
def test_no_name_collides(target, place, tmp_path):
    lines = ["i = motif.global_id(0)", "motif.barrier()", "motif.atomic_add(count, 0, 1)"]
    if place == "variable":
        lines += [f"{name} = a[i + {number}]" for number, name in enumerate(AWKWARD)]
    lines += [f"a[i] = motif.sqrt(a[i] * {name} + {name})" for name in AWKWARD]
    parameters = "".join(f", {name}: float" for name in AWKWARD if place == "parameter")
    text = "import motif\n@motif.kernel\n"
    text += f"def main(a: motif.Buffer, count: motif.Buffer[int]{parameters}):\n"
    text += "".join(f"    {line}\n" for line in lines)
    compiles(target, motif.compile(text, language="python")["main"].emit(target), tmp_path)


def test_no_name_hides_the_image_functions_of_glsl(tmp_path):
    @motif.kernel
    def mix(imageLoad: motif.Image, imageStore: motif.Texture, texelFetch: int, textureLod: float):
        imageLoad[0, 0] += imageStore[texelFetch, 0] + imageStore.sample((textureLod, 0.5))

    compiles("glsl", mix.glsl, tmp_path)


def test_no_name_meets_a_macros_own_in_host_c(tmp_path):
    @motif.kernel
    def lower(x: Buffer[i32]):
        new = x[1] - 3
        motif.atomic_min(x, 0, new)

    (tmp_path / "k.c").write_text(lower.emit("c"))
    subprocess.run(["cc", "-fsyntax-only", "-Werror=shadow", "k.c"], cwd=tmp_path, check=True)


def test_names_in_other_scripts_and_of_fields_reach_every_target(tmp_path):
    @motif.kernel
    def 核(x: Buffer, step: motif.float2):
        x[len(x) - 1] = step.y

    for target in ["ptx", "cuda", "opencl", "metal", "c"]:
        assert "u6838_kernel" in 核.emit(target)
    (tmp_path / "k.spv").write_bytes(核.spirv)
    loaded = motif.load(tmp_path / "k.spv")["u6838_kernel"]
    assert [each.name for each in loaded.parameters] == ["x", "step_x", "step_y", "x_length"]


def tangle(x, y):
    a, b, steps = x, y, 0
    while a != b and steps < 9:
        a, b = b, a * 1103515245 - (b << 7)
        steps += 1
        if a & 3 == 1:
            continue
        for k in range(b & 3):
            if k == a & 1:
                break
            a, b = a - (b - k), a
        if (a ^ b) % 7 == 2:
            return -a
        before = b
        if a < 0:
            b = -(-b + 1)
        a = a + before if b > 0 else a - (before >> 3 | 1)
    return a * (b + steps)


@motif.kernel
def tangles(x: Buffer[i32], out: Buffer[i32]):
    i = motif.global_id(0)
    first = x[i]
    x[i] = 5
    out[i] = tangle(first, first // 3)


def tangled_inputs():
    x = np.random.default_rng(2).integers(-(2**31), 2**31, 256).astype(np.int32)
    with np.errstate(over="ignore"):
        return x, [tangle(value, value // 3) for value in x]


def test_variables_are_reused_and_values_inlined_rightly(device):
    x, expected = tangled_inputs()
    out = np.zeros_like(x)
    tangles(x, out, grid=len(x), device=device)
    np.testing.assert_array_equal(out, expected)


def run_cuda_text(kernel, folder, *arrays):
    """Runs a kernel's CUDA C on the host, for each of the first array's items, under UBSan."""
    if not shutil.which("clang++"):
        pytest.skip("no clang++")
    (folder / "k.cpp").write_text(f"""
        #define __global__
        #define __device__
        #define __launch_bounds__(items)
        static struct {{ unsigned x; }} blockIdx, blockDim, threadIdx;
        static int max(int a, int b) {{ return a > b ? a : b; }}
        {kernel.emit("cuda")}
        extern "C" void run(int **arrays) {{
            for (; threadIdx.x < {len(arrays[0])}; threadIdx.x++)
                {kernel.name}_kernel({", ".join(f"arrays[{i}]" for i in range(len(arrays)))});
        }}""")
    checks = ["-fsanitize=signed-integer-overflow,shift", "-fsanitize-trap=all"]
    subprocess.run(["clang++", *checks, "-shared", "-fPIC", "k.cpp"], cwd=folder, check=True)
    addresses = np.uintp([array.ctypes.data for array in arrays])
    ctypes.CDLL(str(folder / "a.out")).run(addresses.ctypes)


def test_the_text_means_the_same_with_no_undefined_behaviour(tmp_path):
    x, expected = tangled_inputs()
    out = np.zeros_like(x)
    run_cuda_text(tangles, tmp_path, x, out)
    np.testing.assert_array_equal(out, expected)


DIVISIONS = """
    kernel void divide(global const T *a, global const T *b, global T *out) {
        int i = get_global_id(0);
        do {
            out[5 * i] = a[i] / b[i];
            out[5 * i + 1] = a[i] % b[i];
        } while (0);
        out[5 * i + 2] = __motif_floor_div(a[i], b[i]);
        out[5 * i + 3] = __motif_floor_mod(a[i], b[i]);
        out[5 * i + 4] = a[i] / 3 + a[i] % 5;
    }"""


@pytest.mark.parametrize("target", LANGUAGES)
@pytest.mark.parametrize("name", ["int", "uint", "long"])
def test_division_reads_as_division(target, name, tmp_path):
    text = motif.compile(DIVISIONS, "c", {"T": name}).divide.emit(target)
    assert " / 3" in text and "motif_div_" in text
    assert not re.search(r"\^|>>|while", text)
    compiles(target, text, tmp_path)


def test_division_as_written_keeps_its_meaning_at_the_edges(tmp_path):
    kernel = motif.compile(DIVISIONS, "c", {"T": "int"}).divide
    edges = np.int32([-(2**31), -7, -6, -1, 0, 1, 2, 2**31 - 1])
    a, b = np.repeat(edges, 8), np.tile(edges, 8)
    expected, out = np.zeros((2, 64, 5), np.int32)
    kernel(a, b, expected, grid=64, device="check")
    run_cuda_text(kernel, tmp_path, a, b, out)
    np.testing.assert_array_equal(out, expected)
    with np.errstate(all="ignore"):
        rest = np.fmod(a.astype(np.int64), b)
        by_constants = np.trunc(a / 3) + np.fmod(a, 5)
        in_numpy = [((a - rest) // b).astype(np.int32), rest, a // b, a % b, by_constants]
    np.testing.assert_array_equal(out.T, in_numpy)


def test_python_halves_by_a_shift_and_names_only_its_own_variables(tmp_path):
    @motif.kernel
    def split(x: Buffer[i32], out: Buffer[i32]):
        i = motif.global_id(0)
        out[i] = x[i] // 8 if i < 40 else x[i] % 8

    assert "motif_" not in split.glsl and "chosen" not in split.glsl
    x, out = np.tile(np.arange(-20, 20, dtype=np.int32), 2), np.zeros(80, np.int32)
    run_cuda_text(split, tmp_path, x, out)
    np.testing.assert_array_equal(out, [*x[:40] // 8, *x[40:] % 8])


def test_a_second_break_does_not_replace_a_loops_test(tmp_path):
    @motif.kernel
    def count(x: Buffer[i32], turns: Buffer[i32]):
        i = motif.global_id(0)
        more, stop = x[i] > 0, x[i] > 6
        while more:  # as long as "true"
            if stop:
                break
            turns[i] += 1
            more, stop = turns[i] < x[i], turns[i] > 4

    x, turns = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    run_cuda_text(count, tmp_path, x, turns)
    np.testing.assert_array_equal(turns, [0, 1, 2, 3, 4, 5, 5, 0])


def test_an_images_coordinate_outlives_its_variable(tmp_path):
    text = """kernel void k(write_only image1d_t image, global int *o) {
        int x = o[0], first = x;
        write_imagef(image, first, 1);
        if (o[1]) { o[2] = 1; x = o[3]; }
        write_imagef(image, first, 2);
        o[4] = x;
    }"""
    glsl = motif.compile(text, "c").k.glsl
    _, coordinate = re.findall(r"imageStore\(image, (\w+),", glsl)
    assert glsl.count(f" {coordinate} = ") == 1
    compiles("glsl", glsl, tmp_path)
