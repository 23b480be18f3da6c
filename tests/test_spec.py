"""Every op and template of a spec, against NumPy."""

import pickle

import motif
import numpy as np
import pytest
from motif import Spec, f32, i32, u8, u32


def smoothstep(a, b, p0):
    t = np.clip((p0 - a) / (b - a), 0, 1)
    return t * t * (3 - 2 * t)


def counting(a):
    return np.arange(len(a)).reshape(-1, *[1] * (a.ndim - 1))


# Each takes its operands and constants by the names that the manual gives them.
WHOLE_OPS = {
    "scale": lambda a, p0: a * p0,
    "offset": lambda a, p0: a + p0,
    "scale_offset": lambda a, p0, p1: a * p0 + p1,
    "fma": lambda a, p0, p1: a * p0 + p1,
    "clip": lambda a, p0, p1: np.clip(a, p0, p1),
    "abs": lambda a: np.abs(a),
    "negate": lambda a: -a,
    "floor": lambda a: np.floor(a),
    "ceil": lambda a: np.ceil(a),
    "round": lambda a: np.round(a),
    "trunc": lambda a: np.trunc(a),
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "pow": lambda a, b: a**b,
    "min": lambda a, b: np.minimum(a, b),
    "max": lambda a, b: np.maximum(a, b),
    "mix": lambda a, b, p0: a + (b - a) * p0,
    "step": lambda a, b: b >= a,
    "index_scale": lambda a: counting(a) * a,
    "compare_ge": lambda a, p0: a >= p0,
    "compare_ge_preserve": lambda a, p0, p1: np.where(a >= p0, p1, a),
}
REAL_OPS = {
    "fract": lambda a: a - np.floor(a),
    "inverse_sqrt": lambda a: 1 / np.sqrt(a),
    "atan2": lambda a, b: np.arctan2(a, b),
    "smoothstep": smoothstep,
} | {
    name: (lambda function: lambda a: function(a))(
        getattr(np, name.replace("a", "arc", name[0] == "a"))
    )
    for name in "sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2".split()
}
OPS = WHOLE_OPS | REAL_OPS
CONSTANTS = {"f": {"p0": 0.25, "p1": 1.5}, "i": {"p0": 3, "p1": 40}, "u": {"p0": 3, "p1": 40}}
TOLERANCE = {2: 2e-3, 4: 2e-6, 8: 1e-14}


def names_of(op):
    code = OPS[op].__code__
    return code.co_varnames[: code.co_argcount]


def sample(dtype, shape, seed):
    rng = np.random.default_rng(seed)
    if dtype.kind != "f":
        return rng.integers(-100 * (dtype.kind == "i") * (1 - seed), 100, shape).astype(dtype)
    values = rng.uniform(-3, 3, shape).astype(dtype)
    values.flat[:6] = np.roll([0.5, 2.5, -1.5, 0.25, np.nan, 1], seed)
    return values


def declared(op, dtype, bind):
    spec = Spec("elementwise").op(op)
    for name in names_of(op):
        spec = spec.constant(name, dtype.type) if name[0] == "p" else bind(spec, name, "in")
    return bind(spec, "result", "out").build()


def check_op(device, op, kind, bind=None, shape=(70,)):
    described = np.dtype(kind)
    dtype, shape = described.base, shape + described.shape
    kernel = declared(op, dtype, bind or (lambda spec, name, way: spec.buffer(name, way, kind)))
    operands = [
        sample(dtype, shape, seed) for seed, name in enumerate("ab") if name in names_of(op)
    ]
    constants = [CONSTANTS[dtype.kind][name] for name in names_of(op) if name[0] == "p"]
    result = np.zeros(shape, dtype)
    kernel(*operands, result, *constants, device=device)
    rows = [x.reshape(-1, *described.shape) for x in operands]
    with np.errstate(all="ignore"):
        wide = [x.astype(float if dtype.kind == "f" else dtype) for x in rows]
        expected = OPS[op](*wide, *constants).astype(dtype).reshape(shape)
    if dtype.kind == "f":
        tolerance = TOLERANCE[dtype.itemsize]
        np.testing.assert_allclose(result, expected, tolerance, tolerance, err_msg=op)
    else:
        np.testing.assert_array_equal(result, expected, op)


@pytest.mark.backends("check")
@pytest.mark.parametrize(
    "kind",
    [motif.f16, f32, motif.f64, motif.i8, u8, motif.i16, motif.u16, i32, u32, motif.i64, motif.u64,
     motif.float2, motif.float3, motif.half4, motif.double2, motif.int3, motif.uint2, motif.uchar4],
)  # fmt: skip
def test_every_op_on_every_type(device, kind):
    for op in OPS if np.dtype(kind).base.kind == "f" else WHOLE_OPS:
        check_op(device, op, kind)


@pytest.mark.parametrize(
    ("op", "kind"),
    [("scale_offset", f32), ("tanh", motif.float3), ("pow", i32), ("mix", motif.uchar4),
     ("clip", motif.f16), ("smoothstep", motif.float2)],
)  # fmt: skip
def test_ops_on_each_device(device, op, kind):
    check_op(device, op, kind)


@pytest.mark.backends("check")
@pytest.mark.parametrize("kind", [motif.float4, motif.int4, motif.uint4])
def test_every_op_on_images(device, kind):
    for op in OPS if kind is motif.float4 else WHOLE_OPS:
        check_op(device, op, kind, lambda spec, name, way: spec.image(name, way, kind), (3, 7))


def test_images_of_bytes(device):
    texels = np.random.default_rng(0).integers(0, 256, (9, 37, 4)).astype(u8)
    photo, grey = (
        motif.image(texels, device=device),
        motif.empty_image((9, 37), "r32f", device=device),
    )
    spec = Spec("elementwise").texture("photo").image("grey").op("channel_dot")
    spec.constant("r").constant("g").constant("b").constant("a").build()(
        photo, grey, 0.3, 0.6, 0.1, 0
    )
    np.testing.assert_allclose(grey, texels @ [0.3, 0.6, 0.1, 0] / 255, atol=1e-6)
    body = "write_imagef(photo, coord, read_imagef(photo, coord).wzyx * gains[coord.y]);"
    invert = Spec("elementwise").image("photo", "inout").buffer("gains", "in").body(body).build()
    invert(photo, np.arange(9, dtype=f32))
    assert (photo.numpy() == np.minimum(texels[..., ::-1] * counting(texels), 255)).all()


@pytest.mark.backends("check", "cpu")
def test_a_reduction_of_a_texture(device):
    texels = np.random.default_rng(0).integers(0, 256, (5, 13, 4)).astype(u8)
    spec = Spec("reduction").texture("photo").buffer("total", "out", motif.float4).op("sum")
    total = np.zeros(4, f32)
    spec.build()(motif.image(texels, device=device), total)
    np.testing.assert_allclose(total, texels.sum((0, 1)) / 255, 1e-6)


@pytest.mark.backends("check")
@pytest.mark.parametrize("kind", [motif.float2, motif.float3, motif.float4, motif.int4])
def test_channel_ops(device, kind):
    dtype, (channels,) = kind.dtype.base, kind.dtype.shape
    pixels = np.arange(9 * channels).reshape(9, channels).astype(dtype)
    result, weights = np.zeros_like(pixels), [2, -1, 3, 5][:channels]
    spec = Spec("elementwise").buffer("pixels", "in", kind).buffer("result", "out", kind)
    replicate = pickle.loads(pickle.dumps(spec)).constant("channel").op("channel_replicate").build()
    for k in range(channels):
        spec.constant(f"weight{k}", dtype)
    spec.op("channel_dot").build()(pixels, result, *weights, device=device)
    assert (result == (pixels @ weights)[:, None]).all()
    replicate(pixels, result, 1, device=device)
    assert (result == pixels[:, 1:2]).all()
    with pytest.raises(IndexError):
        replicate(pixels, result, channels, device=device)


@pytest.mark.backends("check")
def test_roles_follow_the_order_of_declaration(device):
    a, b, out = np.float32([[5, 7], [1, 2], [0, 0]])
    spec = Spec("elementwise").buffer("out", "out").buffer("a", "inout").buffer("b", "in")
    spec.op("sub").build()(out, a, b, device=device)
    assert (out.tolist(), a.tolist()) == ([4, 5], [5, 7])
    Spec("elementwise").buffer("b", "in").buffer("a", "inout").op("sub").build()(
        b, a, device=device
    )
    assert a.tolist() == [-4, -5]


@pytest.mark.backends("check")
def test_mixed_types(device):
    def run(op, source, kind, result, *constants):
        spec = Spec("elementwise").buffer("a", "in", kind).buffer("out", "out", result).op(op)
        for k, constant in enumerate(constants):
            spec.constant(f"p{k}", type(constant))
        out = np.zeros(len(source), result)
        spec.build()(np.array(source, kind), out, *constants, device=device)
        return out.tolist()

    assert run("scale", [1, 3, 200], u8, u8, 1.5) == [2, 4, 255]
    assert run("scale", [200], u8, i32, 2) == [400]
    assert run("sqrt", [16], i32, f32) == [4]
    assert run("floor", [-1.5], f32, i32) == [-2]
    assert run("compare_ge", [0.4, 0.6], f32, motif.bool, 0.5) == [False, True]
    assert run("scale", [2], f32, motif.float2, motif.float2(3, 4)) == [[6, 8]]
    assert run("scale", [3], motif.bf16, motif.bf16, 0.5) == [1.5]
    assert run("offset", [1], motif.bf16, f32, 2.0**-20) == [1 + 2**-20]
    assert run("fma", [1 + 2**-12], f32, f32, 1 + 2**-12, -1 - 2**-11) == [2**-24]


def test_a_body(device):
    spec = Spec("elementwise").buffer("signal", "inout").buffer("table", "in", i32).constant("gain")
    kernel = spec.body("if (i == 1) return;\r\nsignal[i] = signal[i] * gain + table[i % 2]; // end")
    signal = np.ones(300, f32)
    kernel.workgroup(32).build()(signal, np.int32([10, 20]), 2.0, device=device)
    assert signal.tolist() == [12, 1] + [12, 22] * 149


@pytest.mark.backends("check")
def test_a_body_with_two_axes(device):
    spec = Spec("elementwise").buffer("grid", "out", motif.int3, rank=2)
    grid = np.zeros((3, 5, 3), i32)
    spec.body("grid[coord.y][coord.x] = (int3)(coord, i);").build()(grid, device=device)
    y, x = np.indices((3, 5))
    assert (grid == np.dstack([x, y, y * 5 + x])).all()


@pytest.mark.backends("check")
@pytest.mark.parametrize("name", ["given0", "in0", "WIDTH", "Item", "x", "NAN", "apply", "größe"])
def test_names_never_meet_generated_ones(device, name):
    x, total = np.float32([1, 2]), np.zeros(1, f32)
    body = f"#define THREADS 1\n#define int float\nfloat Number = 2; {name}[i] *= Number;"
    Spec("elementwise").buffer(name, "inout").body(body).build()(**{name: x}, device=device)
    spec = Spec("reduction").buffer(name, "in").buffer("out", "out").op("sum")
    body = f"#define combine 0\nfloat RUN = 1; return {name}[i] + RUN;"
    spec.body(body).build()(x, total, device=device)
    assert (x.tolist(), total[0]) == ([2, 4], 8)


@pytest.mark.backends("check")
def test_without_a_body_any_name_will_do(device):
    kernel = Spec("elementwise").buffer("kernel", "inout").constant("i").op("scale").build("float")
    x = np.float32([3])
    kernel(kernel=x, i=2, device=device)
    assert (kernel.name, x[0]) == ("float", 6)


def combining(template, op, kind, result=None):
    spec = Spec(template).buffer("result", "out", result or kind).buffer("x", "in", kind)
    return spec.op(op).build()


@pytest.mark.backends("check")
@pytest.mark.parametrize(
    "kind", [f32, motif.f16, motif.f64, u8, i32, motif.u64, motif.float3, motif.int2]
)
@pytest.mark.parametrize(
    ("op", "ufunc"), [("sum", np.add), ("max", np.maximum), ("min", np.minimum)]
)
def test_reductions_and_scans(device, kind, op, ufunc):
    described = np.dtype(kind)
    x = np.random.default_rng(0).integers(0, 9, (150, *described.shape)).astype(described.base)
    result = np.ones_like(x)
    combining("reduction", op, kind)(result, x, device=device)
    assert (result[0] == ufunc.reduce(x, dtype=x.dtype)).all()
    assert (result[1:] == 1).all()
    combining("scan", op, kind)(result, x, device=device)
    assert (result == ufunc.accumulate(x, dtype=x.dtype)).all()


@pytest.mark.backends("check", "vulkan", "cuda")
def test_long_sequences(device):
    x = np.random.default_rng(0).integers(-50, 50, 9001).astype(f32)
    value, index = np.zeros(1, f32), np.zeros(1, u32)
    spec = Spec("reduction").buffer("x", "in").buffer("value", "out").buffer("index", "out", u32)
    spec.op("max_index").build()(x, value, index, device=device)
    assert (value[0], index[0]) == (x.max(), x.argmax())
    expected = x.cumsum()
    Spec("scan").buffer("x", "inout").op("sum").build()(x, device=device)
    assert (x == expected).all()


@pytest.mark.backends("check", "vulkan", "cuda")
def test_a_reduction_of_a_body(device):
    spec = Spec("reduction").buffer("a", "in").buffer("b", "in").buffer("dot", "out").constant("k")
    dot = spec.op("sum").body("return a[i] * b[i] * k;").build()
    a, result = np.arange(100, dtype=f32), np.zeros(1, f32)
    dot(a, a, result, 2.0, device=device)
    assert result[0] == 2 * a @ a
    with pytest.raises(IndexError):
        dot(a, a[:99], result, 2.0, device=device)


@pytest.mark.backends("check")
def test_a_result_may_be_wider(device):
    total = np.zeros(1, u32)
    combining("reduction", "sum", u8, u32)(total, np.full(10, 200, u8), device=device)
    assert total[0] == 2000
    with pytest.raises(ValueError, match="as long as the input"):
        combining("scan", "sum", motif.float2)(
            np.zeros((2, 2), f32), np.zeros((3, 2), f32), device=device
        )


@pytest.mark.backends("check", "vulkan", "cuda")
@pytest.mark.parametrize("length", [0, 20, 1500])
def test_sorting(device, length):
    keys = np.random.default_rng(0).integers(-9, 9, length).astype(f32)
    order, payload = np.argsort(keys, kind="stable"), np.arange(length, dtype=u32)
    expected = keys[order]
    spec = Spec("sort").buffer("keys", "inout").buffer("payload", "inout", u32)
    spec.build()(keys, payload, device=device)
    assert (keys == expected).all()
    assert (payload == order).all()


@pytest.mark.backends("check")
def test_sorting_downward(device):
    keys = np.int32([2, 9, -4])
    Spec("sort").buffer("keys", "inout", i32).op("descending").build()(keys, device=device)
    assert keys.tolist() == [9, 2, -4]


@motif.struct
class Vertex:
    position: motif.float3
    colour: motif.uchar4


def sparks(direction):
    spec = Spec("geometry_emit").buffer("bursts", "in", i32).buffer("vertices", "out", Vertex)
    body = "for (int k = 0; k < bursts[i]; k++) emit((Vertex){(float3)(i, k, 0), (uchar4)(7)});"
    return spec.buffer("count", direction, u32).body(body).build()


def test_emitting(device):
    bursts = np.arange(100, dtype=i32) % 4
    vertices, draw = np.zeros(150, Vertex), np.uint32([99, 1, 0, 0])
    sparks("out")(bursts, vertices, draw, device=device)
    assert draw.tolist() == [150, 1, 0, 0]
    expected = [[i, k, 0] for i in range(100) for k in range(i % 4)]
    assert sorted(vertices["position"].tolist()) == expected
    assert (vertices["colour"] == 7).all()


def test_a_full_buffer_is_reported_and_never_overrun(device):
    vertices = motif.array(np.zeros(50, Vertex), device=device)
    count = motif.array([5], u32, device=device)
    with pytest.raises(motif.KernelError, match="'vertices' full"):
        sparks("inout")(np.full(64, 3, i32), vertices[:40], count)
    assert count.numpy()[0] == 40
    assert (vertices.numpy()["colour"][:, 0] == [0] * 5 + [7] * 35 + [0] * 10).all()


@motif.kernel
def mark(seen: motif.Buffer[i32]):
    seen[motif.global_id(0)] = 1


def test_a_graph_whose_launch_is_sized_by_the_count(device):
    spec = Spec("geometry_emit").buffer("x", "in").buffer("kept", "out").buffer("count", "out", u32)
    keep = spec.body("if (x[i] > 0) emit(x[i]);").build()
    x, kept = motif.array([1, -1, 2, 3], f32, device=device), motif.zeros(4, device=device)
    count, seen = motif.zeros(1, u32, device=device), motif.zeros(4, i32, device=device)
    with motif.record(device) as graph:
        keep(x, kept, count)
        mark(seen, grid=count)
    graph.run(times=2)
    assert seen.numpy().tolist() == [1, 1, 1, 0]


def test_the_layout_of_an_emitted_shader():
    spec = Spec("elementwise").buffer("dry", "in").buffer("wet", "out").constant("gain").op("scale")
    kernel = spec.workgroup(64).start_set(2).start_binding(5).build()
    assert "layout(set = 2, binding = 5) readonly buffer dry_block" in kernel.glsl
    assert "layout(set = 2, binding = 6) buffer wet_block" in kernel.glsl
    assert "local_size_x = 64" in kernel.glsl
    words = np.frombuffer(kernel.spirv, u32)
    decorations = {tuple(words[at + 2 : at + 4]) for at in np.flatnonzero(words == 4 << 16 | 71)}
    assert {(33, 5), (33, 6), (34, 2)} == {each for each in decorations if each[0] in (33, 34)}
    total = Spec("reduction").buffer("x", "inout").op("sum").start_set(3).build()
    assert "set = 3" in total.glsl
    assert "set = 0" not in total.glsl


@pytest.mark.backends("vulkan", "cuda")
def test_archives(device, tmp_path):
    gain = Spec("elementwise").buffer("x", "inout").constant("by").op("scale").start_set(1)
    total = Spec("reduction").buffer("x", "inout").op("sum")
    target = "spirv" if device.backend == "vulkan" else "ptx"
    kernels = [gain.build("gain"), pickle.loads(pickle.dumps(total.build("total")))]
    motif.export(kernels, tmp_path / "specs.motif", targets=[target])
    program, x = motif.load(tmp_path / "specs.motif"), np.float32([1, 2, 3])
    program.gain(x, by=2, device=device)
    program.total(x, device=device)
    assert x.tolist() == [12, 4, 6]


def spec_of(template, words, op=None, body=None):
    """Words are name:direction[:type] for a buffer, and name[:type] for a constant."""
    spec = Spec(template)
    for name, *rest in (word.split(":") for word in words.split()):
        is_buffer = rest[:1] in (["in"], ["out"], ["inout"])
        (spec.buffer if is_buffer else spec.constant)(name, *rest)
    return spec.op(op).body(body)


@pytest.mark.parametrize(
    ("template", "words", "op", "body", "reason"),
    [
        ("elementwise", "x:inout k", "scale_offset", None, "2 constants for scale_offset, and has"),
        ("elementwise", "x:inout k", "abs", None, "needs 0 constants"),
        ("elementwise", "x:inout", "add", None, "needs 2 in or inout bindings for add, and has 1"),
        ("elementwise", "x:in", "abs", None, "needs an out or inout binding"),
        ("elementwise", "", "abs", None, "needs an out or inout binding"),
        ("elementwise", "x:in y:in z:out", "abs", None, "no use for the binding 'y'"),
        ("elementwise", "x:in y:out z:out", "abs", None, "no use for the binding 'z'"),
        ("elementwise", "x:inout", None, None, "needs an op or a body"),
        ("elementwise", "x:inout", "abs", ";", "takes no body"),
        ("elementwise", "x:inout", "sum", None, "no op 'sum', which belongs to reduction"),
        ("elementwise", "x:inout", "sine", None, "no op 'sine'; its ops are scale"),
        ("elementwise", "x:inout:i32", "sin", None, "gives floats by sin, and 'x' holds"),
        ("elementwise", "x:inout:i32 k", "offset", None, "cannot hold every i32 of 'x'"),
        ("elementwise", "x:inout:u64 y:in:i8", "max", None, "cannot hold every u64 of 'x'"),
        ("elementwise", "x:inout:bool", "negate", None, "holds bool"),
        ("elementwise", "x:in:float2 y:out:float3", "abs", None, "cannot make the float3"),
        ("elementwise", "x:inout:float2x2", "abs", None, "ops take scalars and vectors"),
        ("elementwise", "x:inout k", "channel_replicate", None, "a buffer of vectors"),
        ("elementwise", "x:inout x", "scale", None, "uses the name 'x' twice"),
        ("elementwise", 'x"):inout', "abs", None, "letters, digits and underscores"),
        ("elementwise", "kernel:inout", None, ";", "'kernel' is a reserved word"),
        ("elementwise", "i:inout", None, ";", "'i' is the element's place"),
        ("elementwise", "x:in y:out", None, "x[i] = y[i];", "writes to 'x', whose direction is in"),
        ("elementwise", "x:out", None, "}} kernel void other() {{", "braces do not match"),
        ("reduction", "x:in y:out", None, None, "needs an op"),
        ("reduction", "x:in y:out", "max_index", None, "buffer of u32 for its index"),
        ("reduction", "x:in y:out:i32", "sum", None, "gives floats"),
        ("reduction", "x:in:i32 y:out z:out:u32", "max_index", None, "as 'x' does"),
        ("scan", "x:in y:out", "max_index", None, "belongs to reduction"),
        ("stencil", "x:in y:out", "sum", None, r"1 constant for sum \(the radius\)"),
        ("stencil", "x:inout r", "sum", None, "while other items read it"),
        ("convolve2d", "x:in y:out r", None, None, "and then the weights"),
        ("convolve2d", "x:in w:in y:out", None, None, "the radius"),
        ("convolve2d", "x:in w:in:float2 y:out r", None, None, "needs scalars for 'w'"),
        ("sort", "x:in", None, None, "works in place"),
        ("sort", "x:inout y:inout z:inout", None, None, "no use for the binding 'z'"),
        ("geometry_emit", "x:in v:out n:out:u32", None, None, "needs a body"),
        ("geometry_emit", "x:in v:out", None, ";", "u32 for its counter"),
        ("geometry_emit", "v:out n:out:u32", None, ";", "no input to give it a grid"),
    ],
)  # fmt: skip
def test_a_spec_that_makes_no_sense(template, words, op, body, reason):
    spec = spec_of(template, words, op, body)
    with pytest.raises(ValueError, match=reason):
        spec.build()


@pytest.mark.parametrize(
    ("template", "op"), [("elementwise", None), ("reduction", "sum"), ("geometry_emit", None)]
)
def test_a_bad_body_is_shown_with_its_line(template, op):
    words = "x:in y:out" + " n:out:u32" * (template == "geometry_emit")
    with pytest.raises(motif.CompileError, match="<body>:2:5: error: 'gian' is not declared"):
        spec_of(template, words, op, "float a;\na = gian;").build()
    with pytest.raises(motif.CompileError, match="<type of x>.*'flot'"):
        spec_of("elementwise", "x:inout:flot", "abs").build()
    for body in ["x[i] +", "/* open", "#if 0"]:
        with pytest.raises(motif.CompileError):
            spec_of(template, words, op, body).build()


def test_images_that_make_no_sense():
    with pytest.raises(ValueError, match="a pixel is a float4"):
        Spec("elementwise").image("x", "inout", f32).op("abs").build()
    with pytest.raises(ValueError, match="needs a buffer for its result"):
        Spec("scan").image("x", "inout").op("sum").build()
    with pytest.raises(ValueError, match="flat buffer for the weights"):
        Spec("convolve2d").texture("x").buffer("w", "in", rank=2).image("y").constant("r").build()
    with pytest.raises(ValueError, match="has no edges"):
        Spec("elementwise").image("x", "inout").op("abs").edge("wrap").build()


def test_words_that_name_nothing():
    with pytest.raises(ValueError, match="one of elementwise, reduction"):
        Spec("map")
    with pytest.raises(ValueError, match="direction of 'x'"):
        Spec("scan").buffer("x", "read")
    with pytest.raises(ValueError, match="at most 16 bindings"):
        spec_of("elementwise", " ".join(f"x{k}:out" for k in range(17)), body=";").build()
    with pytest.raises(ValueError, match="a set or a binding"):
        spec_of("elementwise", "x:inout", "abs").start_binding(-1).build()


def test_a_sequence_refuses_options_at_once():
    total = Spec("reduction").buffer("x", "in").buffer("out", "out").op("sum").build()
    with pytest.raises(ValueError, match="options of 'sum': it is a sequence of launches"):
        total.with_options(math="exact")
