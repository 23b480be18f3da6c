"""C kernels give what PoCL gives for the same text."""

import functools
from pathlib import Path

import motif
import numpy as np
import pytest
from pocl import Local, pocl_program, run_on_pocl

TEXTBOOK = (Path(__file__).parent / "kernels" / "textbook.cl").read_text()


@functools.cache
def program(text):
    return motif.compile(text, language="c")


def on_both(device, text, name, args, grid, local_size=None):
    """Each array as Motif leaves it, and as PoCL does."""
    ours, theirs = ([a.copy() if isinstance(a, np.ndarray) else a for a in args] for _ in range(2))
    run_on_pocl(pocl_program(text), name, theirs, grid, local_size)
    program(text)[name](*ours, grid=grid, local_size=local_size, device=device)
    return [(a, b) for a, b in zip(ours, theirs, strict=True) if isinstance(a, np.ndarray)]


def floats(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def integers(dtype, *shape):
    info = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(info.min, info.max, shape, dtype, endpoint=True)


def particles():
    layout = {
        "names": ["position", "velocity", "kind", "flags", "mass"],
        "formats": ["3f4", [("x", "f4"), ("y", "f4")], "i2", "2u1", "f4"],
        "offsets": [0, 16, 24, 26, 28],
    }
    all_of_them = np.rint(floats(37, 8) * 9).view(np.dtype(layout)).ravel()
    all_of_them["kind"] = np.arange(37) - 9
    return all_of_them


LAUNCHES = {
    "tiled_product": (
        [floats(24, 24), floats(24, 24).T.copy(), floats(576), np.int32(24)],
        (24, 24),
        (8, 8),
    ),
    "tree_sum": (
        [integers("i4", 999) >> 12, integers("i4", 3), Local(128), np.uint32(999)],
        (96,),
        (32,),
    ),
    "bitonic_sort": ([integers("u4", 128)], (64,), (32,)),
    "histogram": (
        [integers("u4", 96, 4), integers("u4", 16), integers("i4", 6) >> 9],
        (96,),
        (32,),
    ),
    "float_total": ([floats(1), floats(1)], (1,)),
    "particles": ([particles(), np.float32(0.25)], (37,)),
    "blur": ([integers("u1", 7, 21), integers("u1", 147, 4), np.int32(21), np.int32(7)], (21, 7)),
    "options": ([floats(37 * 3), floats(37, 2)], (37,)),
    "forces": ([floats(37, 4), floats(37, 4), np.int32(37)], (37,)),
    "pointers": ([integers("i4", 37), integers("i4", 37)], (37,)),
}


@pytest.mark.parametrize("name", LAUNCHES)
def test_textbook_kernel(device, name):
    for ours, theirs in on_both(device, TEXTBOOK, name, *LAUNCHES[name]):
        if ours.dtype == np.float32:
            np.testing.assert_allclose(ours, theirs, rtol=2e-5, atol=2e-5)
        else:
            np.testing.assert_array_equal(ours, theirs)


def check_expressions(device, element, inputs, expressions, prelude=""):
    """Each expression of x, y and z, which are the columns of `inputs`, gives a whole number."""
    count = len(inputs)
    whole, dtype = ("long", np.int64) if "i64" in device.features else ("int", np.int32)
    stores = "".join(f"out[{k * count} + i] = {text};\n" for k, text in enumerate(expressions))
    text = f"""typedef {element} T;
        kernel void run(global const T *in, global {whole} *out) {{
            int i = get_global_id(0);
            T x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];
            {prelude}
            {stores} }}"""
    out = np.zeros((len(expressions), count), dtype)
    ours, theirs = on_both(device, text, "run", [inputs, out], (count,))[1]
    wrong = {
        expressions[k]: (inputs[i].tolist(), int(ours[k, i]), int(theirs[k, i]))
        for k, i in np.argwhere(ours != theirs)
    }
    assert not wrong


def triples(values):
    return np.stack(np.meshgrid(values, values, values), axis=-1).reshape(-1, 3)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("char", "i1"), ("ushort", "u2"), ("int", "i4"), ("uint", "u4"), ("long", "i8")],
)
def test_integer_functions(device, needs, element, dtype):
    needs(np.dtype(dtype))
    longs = ["long", "ulong"] if "i64" in device.features else []
    info = np.iinfo(dtype)
    edges = np.array([info.min, info.max, info.max // 2 + 2, 0, 1], dtype)
    inputs = np.concatenate([triples(np.append(edges, ~edges[3])), integers(dtype, 41, 3)])
    two = ["abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "max", "min", "mul_hi", "rotate"]
    expressions = [
        "clz(x)", "popcount(x)", "abs((T)(x | 1))", *(["any(x)"] if info.min else []),
        *(f"{name}(x, y)" for name in two),
        *(f"{name}(x, y, z)" for name in ["mad_hi", "mad_sat", "bitselect", "select"]),
        "clamp(x, min(y, z), max(y, z))",
        "x << y", "x >> y", "sizeof(x + y)", "x < 1u", "~x",
        *(f"convert_{to}_sat(x)" for to in ["char", "uchar", "short", "int", "uint", *longs]),
        *(f"as_int(convert_float{mode}(x))" for mode in ["", "_rtz", "_rtp", "_rtn"]),
        *([f"upsample(x, (u{element.lstrip('u')})y)"] if info.bits < (64 if longs else 32) else []),
    ]  # fmt: skip
    check_expressions(device, element, inputs, expressions)


def test_float_functions(device):
    values = np.float32([0, -0.0, 0.5, -1.5, 2.5, 1e-6, 65519, -7e4, 3e9, np.inf, -np.inf, np.nan])
    tests = ["isequal", "isnotequal", "isgreater", "isgreaterequal", "isless", "islessequal"]
    pickers = ["step", "maxmag", "minmag", "fmin"]
    modes = ["", "_rte", "_rtz", "_rtp", "_rtn"]
    expressions = [
        *(f"{name}(x, y)" for name in [*tests, "islessgreater", "isordered", "isunordered"]),
        *(f"{name}(x)" for name in ["isfinite", "isinf", "isnan", "isnormal", "signbit"]),
        *(f"isnan(x) ? 0 : convert_{to}_sat{mode}(x)" for to in ["uchar", "int"] for mode in modes),
        *(f"(vstore_half{mode}(x, 0, (half *)&h), isnan(x) ? 0 : h)" for mode in modes),
        "(vstore_half(x, 0, (half *)&h), isnan(x) ? 0 : as_int(vload_half(0, (half *)&h)))",
        *(f"isnan(x + y) ? 0 : BITS({name}(x, y))" for name in pickers),
        "as_int(sign(x))", "as_int(bitselect(x, y, z))", "isnan(nan(1u))",
        "!isnan(x) && signbit(copysign(x, y))",
        "isless(x, y) ? BITS(clamp(z, x, y)) : 0",
        "fabs(x) < 9 ? (int)(degrees(x) + 100 * radians(x) + 64 * smoothstep(-2, 2, x)) : 0",
        "(lgamma_r(x < 0 && x > -9 ? x : 1, &e), e)",
        "fabs(x) < 9 ? (int)(100 * sincos(x, &w)) * 1000 + (int)(99.5f * w) : 0",
    ]  # fmt: skip
    inputs = triples(values)[::5].copy()
    # OpenCL does not say which of two zeros is picked.
    prelude = "ushort h; int e; float w;\n#define BITS(v) ((v) == 0 ? 0 : as_int(v))"
    check_expressions(device, "float", inputs, expressions, prelude)


def test_vectors(device):
    prelude = """int4 a = (int4)(x, y, z, 7), b = (int4)(a.zw, (int2)(y)), c = a;
        int8 wide = (int8)(a, b); int row[8]; vstore8(wide, 0, row); c.wx = b.lo; c.s1++;"""
    vectors = [
        "a < b", "!a", "a && b", "a ? b : c", "select(a, b, c)", "min(a, 3)", "a.wzyx >> 33",
        "wide.even", "wide.s7531", "shuffle(wide, as_uint4(c))", "shuffle2(a, b, as_uint4(c))",
        "vload4(0, row + 3)", "convert_int4(convert_char4_sat(a))", "convert_int4(as_uchar4(x))",
        "isless(convert_float4(a), convert_float4(b))", "(int4)(short)x",
        "1 && a", "1 || a", "x || !b", "y && (z || a)", "x && min(a, b)",
    ]  # fmt: skip
    expressions = [
        *(f"({text}).{part}" for text in vectors for part in "xw"),
        "any(a)", "all(a)", "all(a == a)", "vec_step(int3)", "sizeof(short3)",
        "(int4)(1, x, 3, 4).y",
    ]  # fmt: skip
    check_expressions(
        device, "int", triples(np.int32([0, -1, 5, -300, 1 << 30])), expressions, prelude
    )


def test_directions_of_infinite_vectors(device):
    prelude = "float3 v = normalize((float3)(x, y, z));"
    expressions = [f"isnan(v.{p}) ? 7 : (int)rint(v.{p} * 20) * 2 + signbit(v.{p})" for p in "xyz"]
    values = np.float32([-0.0, 2, -3e30, np.inf, -np.inf, np.nan])
    check_expressions(device, "float", triples(values), expressions, prelude)


def test_a_later_initialiser_replaces_all_of_an_earlier_one(device):
    prelude = """typedef struct { int a, b; } P; typedef struct { P p; char s[4]; int r[2]; } Q;
        Q q = {.p.b = x, .p = {y}, .s[3] = 7, .s = "a", .r[1] = z, .r = {}};
        const Q fixed = {.p.b = 5, .p = {1}}, kept = {.p = {x, y}, .p.a = z};
        struct { Q q; } whole = {.q = kept, .q.p = {3}};
        union { int i; P p; } u = {.i = x, .p.b = y}, same = {.p.a = x, .p.b = y};"""
    fields = "q.p.a q.p.b q.s[3] q.r[1] fixed.p.b kept.p.b whole.q.p.b u.p.a same.p.a".split()
    check_expressions(device, "int", triples(np.int32([2, 9])), fields, prelude)


def test_layouts_of_enums_and_aligned_typedefs(device):
    prelude = """
        #define A(n) __attribute__((aligned(n)))
        #define PACKED __attribute__((packed))
        #define AFTER_CHAR(field) sizeof(struct { char c; field; })
        enum PACKED Small { LOW, HIGH = 200 }; typedef enum { DOWN = -1, UP = 200 } PACKED Signed;
        enum Flags { TOP = 0x80000000 }; enum A(8) Spaced { ONLY };
        typedef int Wide A(16); typedef int Loose A(1); typedef float4 Floats A(4);"""
    fields = [
        "enum Small e", "Signed e", "enum Spaced e", "Wide i", "Wide i PACKED", "Wide i A(4)",
        "Loose i", "Loose i[2]", "Floats v", "int i A(16) A(8)", "int i A(1)",
    ]  # fmt: skip
    expressions = [
        *(f"AFTER_CHAR({field})" for field in fields),
        "__alignof__(Wide)", "sizeof(HIGH)", "(enum Small)x", "TOP >> 31", "(enum Flags)x > 0",
    ]  # fmt: skip
    check_expressions(device, "int", np.int32([[-1, 0, 0]]), expressions, prelude)


def test_bools_and_comparisons(device):
    prelude = "bool b = x; int4 v = b, w = 5; w.xy = b; struct { bool b; } s = {y};"
    vectors = [
        "v", "w", "(int4)true", "(int4)s.b", "(float4)b", "(uchar4)(bool)z", "(int4)(b)", "w + b",
        "(int4)!b", "(int4)(b, b, true, 0)", "z ? v : b", "z ? (int4)(9) : b",
    ]  # fmt: skip
    expressions = [
        *(f"({text}).x" for text in vectors), "(v = x > y).x", "(v = z ? b : b).x",
        "sizeof(x < y)", "sizeof(!b)", "sizeof b", "sizeof true", "any(x > y)", "all(x > y)",
        "(float4)(x).xy.y", "sizeof((int4)(v).x)",
    ]  # fmt: skip
    check_expressions(device, "int", triples(np.int32([0, 3])), expressions, prelude)


def test_ids_along_any_axis(device):
    text = """kernel void ids(global uint *out) {
        size_t at = 0;
        for (int d = get_work_dim() - 1; d >= 0; d--)
            at = at * get_global_size(d) + get_global_id(d);
        for (uint d = 0; d < 3; d++)
            out[at] = out[at] * 1000 + get_local_id(d) + 4 * get_group_id(d)
                      + 16 * get_local_size(d) + 64 * get_num_groups(d) + get_global_offset(d);
    }"""
    [(ours, theirs)] = on_both(device, text, "ids", [np.zeros(48, np.uint32)], (4, 6, 2), (2, 3, 1))
    np.testing.assert_array_equal(ours, theirs)


def test_additions_to_opencl(device):
    text = """#include <stdint.h>
        #include <math.h>
        kernel void run(float *out, const uint8_t *in) {
            int32_t i = get_global_id(0);
            float2x2 turn = float2x2(0, -1, 1, 0);
            out[i] = (float(in[i]) + 1) * sqrtf(4) + relu(float(i - 1));
            out[i] += dot(turn[0], float2(10, 20));
        }"""
    out = np.zeros(3, np.float32)
    program(text).run(out, np.uint8([1, 2, 255]), grid=3, device=device)
    assert out.tolist() == [-16, -14, 493]


def test_lengths_of_any_size(device):
    text = """kernel void run(global const float2 *v, global float4 *out) {
        int i = get_global_id(0);
        out[i] = (float4)(normalize(v[i]), length(v[i]), distance(v[i], -v[i]) * dot(1.0f, 0.5f));
    }"""
    sizes = np.float32([0, 1e-36, 1e-20, 1, 1e20, 1e37])[:, None]
    out = np.empty((len(sizes), 4), np.float32)
    program(text).run(sizes * np.float32([3, -4]), out, grid=len(sizes), device=device)
    np.testing.assert_allclose(out, np.c_[(sizes > 0) * [0.6, -0.8], sizes * [5, 5]], rtol=5e-7)


def test_printf(device, capfd):
    text = r"""kernel void run(int n) {
        printf("%d%% %5.2f|%-4s|%c %#x %hhd %lu %v2hlf %v3hhu\n", n, 2.5f, "a%", 'z', 255, 200,
               1ul << 40, (float2)(1, n), (uchar3)(n));
    }"""
    program(text).run(-3, grid=1, device=device)
    device.synchronize()
    expected = "-3%  2.50|a%  |z 0xff -56 1099511627776 1.000000,-3.000000 253,253,253\n"
    assert capfd.readouterr().out == expected
