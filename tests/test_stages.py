"""What the compiler makes of vertex and fragment functions, with no device."""

import pickle
import subprocess

import motif
import pytest
from motif import Buffer, float4
from plugins.metal_double import MSL_FLAGS
from plugins.validators import COMMANDS

HEAD = """
import motif
from motif import Buffer, float2, float3, float4

@motif.struct
class V:
    position: float4
    uv: float2
"""


def stage(kind, parameters, *lines):
    body = "".join(f"    {line}\n" for line in lines)
    return motif.compile(f"{HEAD}\n@motif.{kind}\ndef f({parameters}):\n{body}").f


@pytest.mark.parametrize(
    ("kind", "parameters", "lines", "message"),
    [
        ("vertex", "", ["return float3(0)"], "returns a float4, or a struct"),
        ("vertex", "", ["pass"], "returns a float4, or a struct"),
        ("vertex", "a: Buffer", ["a[0] = 1", "return float4(0)"], "can only read its buffers"),
        ("vertex", "", ["return float4(motif.global_id(0))"], "has no grid"),
        ("vertex", "", ["return float4(motif.dfdx(1.0))"], "belongs in a fragment function"),
        ("fragment", "", ["motif.barrier()"], "has no workgroup"),
        ("fragment", "", ["return motif.vertex_id()"], "belongs in a vertex function"),
        ("fragment", "", ["return 1.0, 1.0, 1.0, 1.0, 1.0"], "at most 4 colors"),
        ("fragment", "", ["return motif.f64(1)"], "up to 32 bits"),
        ("fragment", "", ["return 'red'"], "and not a string"),
        ("kernel", "", ["motif.discard()"], "this is a kernel"),
        (
            "fragment",
            "v: V",
            ["if v.uv.x > 0:", "    return 0.0", "return motif.dfdx(v.uv.y)"],
            "before any branch",
        ),
        (
            "fragment",
            "v: V",
            ["s = 0.0", "while s < v.uv.x:", "    s += motif.dfdx(v.uv.y)", "return s"],
            "before any branch",
        ),
        (
            "fragment",
            "v: V",
            ["if v.uv.x > 0:", "    motif.discard()", "return motif.dfdx(v.uv.y)"],
            "discard.. may have ended",
        ),
    ],
)
def test_what_a_stage_cannot_do_is_a_compile_error(kind, parameters, lines, message):
    with pytest.raises(motif.CompileError, match=message):
        stage(kind, parameters, *lines)


def test_derivatives_may_stand_in_uniform_control_flow():
    lines = [
        "s = 0.0",
        "for i in range(n):",
        "    if i > 2:",
        "        s += motif.dfdx(v.uv.x * i)",
    ]
    assert "derivative" in stage("fragment", "v: V, n: int", *lines, "return s").emit("ir")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("float3 uv;", "with 'uv: float3', where f.. returns a V with 'uv: float2'"),
        ("float2 st;", "'st: float2'"),
        ("float2 uv; int more;", "'more: i32', where .* no more fields"),
    ],
)
def test_stages_that_disagree_are_a_compile_error(fields, message):
    vertex = stage("vertex", "", "return V(float4(0), float2(0))")
    text = (
        f"typedef struct {{ float4 position; {fields} }} W;\nfragment float g(W w) {{ return 1; }}"
    )
    fragment = motif.compile(text, "c").g
    with pytest.raises(motif.CompileError, match=message) as caught:
        motif.Pipeline(vertex, fragment)
    assert ":2:" in str(caught.value)
    with pytest.raises(motif.CompileError, match="returns only a position"):
        motif.Pipeline(stage("vertex", "", "return float4(0)"), fragment)


def test_too_much_between_stages_is_refused():
    text = "typedef struct { float4 position; float a[57]; } V; vertex V f() { return (V){0}; }"
    with pytest.raises(motif.CompileError, match="the limit is 56 numbers"):
        motif.compile(text, "c")


def test_stage_words_are_not_reserved_in_c():
    text = """
    typedef struct { float x; } vertex;
    vertex make(float x) { return (vertex){x}; }
    constant int fragment = 3;
    kernel void f(global vertex *out) { out[0] = make(fragment); }
    """
    assert list(motif.compile(text, "c")) == ["f"]


@motif.vertex
def placed(positions: Buffer[float4]):
    return positions[motif.vertex_id()]


def test_a_stage_is_only_for_drawing(tmp_path):
    with pytest.raises(TypeError, match="cannot be launched"):
        pickle.loads(pickle.dumps(placed))(grid=1)
    with pytest.raises(TypeError, match="cannot be launched"):
        placed.tune(motif.zeros((1, 4), device="check"), grid=1)
    with pytest.raises(TypeError, match="needs a fragment function, and placed.. is a vertex"):
        motif.Pipeline(placed, placed)
    with pytest.raises(ValueError, match="compiles only to spirv"):
        placed.emit("ptx")
    with pytest.raises(ValueError, match="only compute kernels"):
        motif.export(placed, tmp_path / "placed.motif")


EVERYTHING = """
typedef struct { float4 position; float point_size; float2 uv; int id; } V;
typedef struct { float4 color; uint2 numbers; float depth; } Results;
vertex V place(global const float4 *p, float s) {
    return (V){p[vertex_id()] * s, 2, (float2)(0, sin(s)), instance_id()};
}
fragment Results shade(V v, global const float *t) {
    float width = fwidth(v.uv.x);
    if (v.uv.y < 0)
        discard();
    return (Results){(float4)(width, t[v.id], point_coord()), front_facing(), v.position.z};
}
fragment void nothing() {
    if (fragment_coord().x > 4)
        discard();
}
"""


@pytest.mark.parametrize("optimized", [False, True])
def test_stages_are_valid_spirv_and_msl(optimized):
    for kernel in motif.compile(EVERYTHING, "c").kernels.values():
        spirv, msl = (kernel.emit(each, optimized=optimized) for each in ("spirv", "metal"))
        subprocess.run([*COMMANDS[".spv"], "-"], input=spirv, check=True)
        subprocess.run(["clang", *MSL_FLAGS, "-fsyntax-only", "-"], input=msl.encode(), check=True)
