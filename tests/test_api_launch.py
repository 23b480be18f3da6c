"""Calling a kernel from Python: its arguments, its grid, its options and its errors."""

import array
import enum

import motif
import numpy as np
import pytest
from motif import Buffer, Const, f32, float3, i32
from reference import floats


@motif.kernel
def vecadd(a: Buffer, b: Buffer, out: Buffer, n: int):
    i = motif.global_id(0)
    if i < n:
        out[i] = a[i] + b[i]


@motif.kernel
def scale(x: Buffer, out: Buffer, gain: float = 2.0, offset: float = 0.0):
    i = motif.global_id(0)
    out[i] = x[i] * gain + offset


@motif.kernel
def gather(x: Buffer, where: Buffer[i32], out: Buffer):
    i = motif.global_id(0)
    out[i] = x[where[i]]


@motif.kernel
def scatter(where: Buffer[i32], out: Buffer):
    out[where[motif.global_id(0)]] = 1.0


@motif.struct
class Particle:
    position: float3
    mass: float
    tag: motif.u8


def test_numpy_arrays_are_right_when_the_call_returns(device):
    a, b, out = floats(1000), floats(1001, seed=1)[1:], np.full(1000, -1, f32)
    vecadd(a, b, out, 997, device=device)
    np.testing.assert_array_equal(out, [*(a + b)[:997], -1, -1, -1])


def test_arrays_choose_the_device_and_mix_with_numpy(device):
    a, out = floats(100), motif.zeros(100, device=device)
    vecadd(motif.array(a, device=device), a, out, 100)
    np.testing.assert_array_equal(out.numpy(), 2 * a)


def test_strided_views_are_written_through(device):
    x, memory = floats(40), np.zeros(60, f32)
    scale(x[::-2], memory[1::3], device=device)
    expected = np.zeros(60, f32)
    expected[1::3] = 2 * x[::-2]
    np.testing.assert_array_equal(memory, expected)


def test_arguments_go_by_position_by_name_or_by_default():
    x, out = floats(8), np.zeros(8, f32)
    scale(x, offset=1, out=out, device="cpu")
    np.testing.assert_array_equal(out, x * 2 + 1)
    scale(x, out, np.float64(4), grid=[np.int64(4)], local_size=None, device="cpu")
    np.testing.assert_array_equal(out, [*x[:4] * 4, *x[4:] * 2 + 1])


def test_a_parameter_named_like_a_launch_option_goes_by_position():
    @motif.kernel
    def fill(out: Buffer[i32], grid: int, device: int):
        out[motif.global_id(0)] = grid - device

    out = np.zeros(3, i32)
    fill(out, 9, 2, grid=2, device="cpu")
    assert out.tolist() == [7, 7, 0]


def test_numbers_and_buffers_of_other_classes(tmp_path):
    class Length(enum.IntEnum):
        THREE = 3

    a, out = np.memmap(tmp_path / "a", f32, "w+", shape=3), array.array("f", [0, 0, 0])
    a[:] = 1, 2, 3
    vecadd(a, a, out, Length.THREE, device="cpu")
    assert out.tolist() == [2, 4, 6]
    scale(a, out, 2**70, device="cpu")
    assert out[1] == 2.0**71


X, OUT, FIXED = floats(4), np.zeros(4, f32), np.zeros(4, f32)
FIXED.flags.writeable = False


@pytest.mark.parametrize(
    ("args", "kwargs", "error", "words"),
    [
        ((X.astype(np.float64), X, OUT, 4), {}, TypeError, "'a'.*f64"),
        ((X.astype(">f4"), X, OUT, 4), {}, TypeError, "'a'.*>f4"),
        ((X, X.astype(complex), OUT, 4), {}, TypeError, "'b'.*complex"),
        ((X, [1.0, 2.0], OUT, 2), {}, TypeError, "'b'.*list"),
        ((X, None, OUT, 2), {}, TypeError, "'b'.*NoneType"),
        ((X, np.ma.array(X), OUT, 2), {}, TypeError, "'b'.*mask"),
        ((X, 1.0, OUT, 4), {}, TypeError, "'b'"),
        ((X, X, OUT), {}, TypeError, "'n'"),
        ((X, X), {"n": 4}, TypeError, "'out'"),
        ((X, X, OUT, 4, 4), {}, TypeError, "takes 4 arguments, but 5"),
        ((X, X, OUT, 4), {"n": 4}, TypeError, "two values for 'n'"),
        ((X, X, OUT, 4), {"m": 4}, TypeError, "no parameter 'm'"),
        ((X, X, OUT, 4.0), {}, TypeError, "'n'"),
        ((X, X, OUT, "4"), {}, TypeError, "'n'.*str"),
        ((X, X, OUT, 2**31), {}, ValueError, "'n'"),
        ((X, X, OUT, 2**64), {}, ValueError, "'n'.*does not fit"),
        ((X, X, FIXED, 4), {}, ValueError, "'out'.*read-only"),
        ((X, X, OUT, 4), {"grid": 4.0}, TypeError, "grid"),
        ((X, X, OUT, 4), {"grid": (1, 1, 1, 1)}, ValueError, "grid"),
        ((X, X, OUT, 4), {"grid": -1}, ValueError, "grid"),
        ((X, X, OUT, 4), {"grid": 2**70}, ValueError, "grid"),
        ((X, X, OUT, 4), {"local_size": 0}, ValueError, "local_size"),
        ((X, X, OUT, 4), {"device": 0}, TypeError, "device"),
        ((X, X, OUT, 4), {"device": "cuda:99"}, motif.DeviceError, "(?i)cuda"),
        ((X, X, OUT, 4), {"device": "abacus"}, motif.DeviceError, "abacus"),
    ],
)
def test_a_bad_call_is_named_and_runs_nothing(args, kwargs, error, words):
    with pytest.raises(error, match=words):
        vecadd(*args, **{"device": "cpu"} | kwargs)
    assert not OUT.any()


def test_an_index_out_of_bounds_is_reported_and_touches_nothing_else(device):
    memory = np.zeros(12, f32)
    with pytest.raises(IndexError, match="scatter.*index 5 .* out, whose length is 4"):
        scatter(np.array([0, 5], i32), memory[4:8], grid=2, device=device)
    assert not memory[:4].any() and not memory[5:].any()


def test_a_fault_on_arrays_is_raised_once_by_the_next_read(device):
    x, out = motif.array(floats(4), device=device), motif.zeros(2, device=device)
    with pytest.raises(IndexError, match="gather"):
        gather(x, motif.array([1, 4], device=device), out)
        out.numpy()
    assert out.numpy().tolist() == [floats(4)[1], 0]


def test_a_grid_that_is_not_certain_is_asked_for():
    with pytest.raises(TypeError, match="grid"):
        scatter(np.zeros(2, i32), np.zeros(2, f32), device="cpu")


def test_structs_and_vectors_as_values_and_as_elements(device):
    @motif.kernel
    def push(particles: Buffer[Particle], by: float3, like: Particle):
        i = motif.global_id(0)
        p = particles[i]
        particles[i] = Particle(p.position + by * like.mass, p.mass, like.tag)

    particles = np.zeros(3, Particle)
    particles["mass"] = 1, 2, 3
    push(particles, float3(1, 2, 3), Particle(float3(0), 2, 7), device=device)
    resident = motif.array(particles, device=device)
    push(resident[1:], np.ones(3), {"position": [0, 0, 0], "mass": 1, "tag": 9})
    result = resident.numpy()
    assert result["position"].tolist() == [[2, 4, 6], [3, 5, 7], [3, 5, 7]]
    assert result["mass"].tolist() == [1, 2, 3] and result["tag"].tolist() == [7, 9, 9]

    other = np.zeros(3, [("position", i32, 3), ("mass", f32), ("tag", i32)])
    with pytest.raises(TypeError, match="'particles'.*laid out"):
        push(other, (0, 0, 0), result[0], device=device)
    with pytest.raises(TypeError, match="'by'.*shape"):
        push(particles, (0, 0), result[0], device=device)
    with pytest.raises(ValueError, match="'like'.*300"):
        push(particles, (0, 0, 0), ((0, 0, 0), 1, 300), device=device)


def test_values_for_c_kernels_get_opencl_padding():
    text = """typedef struct { char tag; float3 v; int pair[2]; } S;
    kernel void k(global float *out, float3 v, S s) {
        out[0] = v.z; out[1] = s.tag; out[2] = s.v.y; out[3] = s.pair[1];
    }"""
    kernel, out = motif.compile(text, "c").k, np.zeros(4, f32)
    kernel(out, (1, 2, 3), (4, (5, 6, 7), (8, 9)), grid=1, device="cpu")
    assert out.tolist() == [3, 4, 6, 9]
    assert kernel.parameters[2].dtype.itemsize == 48


def test_generic_parameters_take_types_constants_and_functions():
    @motif.kernel
    def apply(x, out, by, function, times: Const[int]):
        i = motif.global_id(0)
        value = x[i]
        for _ in range(times):
            value = function(value, by)
        out[i] = value

    with motif.device("check"):
        out = np.zeros(2, np.int64)
        apply(np.array([1, 2]), out, np.int64(2**20), lambda a, b: a * b, 2)
        assert out.tolist() == [2**40, 2**41]
        out = np.zeros(2, np.float64)
        apply(np.array([1.0, 9.0]), out, np.float64(2.1), max, 1)
        assert out.tolist() == [2.1, 9]
        with pytest.raises(TypeError, match="'x'.*list"):
            apply([1.0], out, 1, max, 1)


def test_reflection():
    assert vecadd.name == vecadd.__name__ == "vecadd"
    facts = [(p.name, p.kind, p.type, p.read, p.written) for p in gather.parameters]
    assert facts == [
        ("x", "buffer", f32, True, False),
        ("where", "buffer", i32, True, False),
        ("out", "buffer", f32, False, True),
    ]
    assert [p.rank for p in vecadd.parameters] == [1, 1, 1, 0]
    assert repr(vecadd).endswith(
        "vecadd(a: Buffer[f32], b: Buffer[f32], out: Buffer[f32], n: i32)>"
    )


def test_options_accumulate_and_leave_the_original_alone():
    changed = vecadd.with_options(local_size=64).with_options(math="exact")
    expected = {"local_size": (64, 1, 1), "math": "exact", "optimize": True, "checks": True}
    assert changed.options == expected and vecadd.options["math"] == "default"
    assert "local_size_x = 64" in changed.glsl and "local_size_x = 256" in vecadd.glsl
    with pytest.raises(TypeError, match="'fastmath' is not an option"):
        vecadd.with_options(fastmath=True)
    with pytest.raises(ValueError, match="math must be"):
        vecadd.with_options(math="quick")


def test_code_and_explanations():
    assert vecadd.glsl.startswith("#version 450")
    assert vecadd.spirv[:4] == (0x07230203).to_bytes(4, "little")
    assert ".entry" in vecadd.emit("ptx", X, X, OUT, 4, optimized=True)
    assert "vecadd" in vecadd.explain(X, X, OUT, 4, device="cpu")
    with pytest.raises(ValueError, match="cobol"):
        vecadd.emit("cobol")


def test_tuning_reports_each_trial_and_leaves_the_arguments_alone():
    seen = []
    trials = vecadd.tune(X, X, OUT, 4, device="cpu", progress=seen.append)
    assert trials == seen and trials[0].schedule == 0 and not OUT.any()
    with pytest.raises(ZeroDivisionError):
        vecadd.tune(X, X, OUT, 4, device="cpu", progress=lambda trial: 1 / 0)


def test_kernels_print_through_sys_stdout(capsys):
    @motif.kernel
    def speak(n: int):
        print("n is", n)

    speak(7, grid=1, device="cpu")
    assert capsys.readouterr().out == "n is 7\n"


def test_programs_from_text_files_and_archives(tmp_path):
    (tmp_path / "step.h").write_text("#define STEP (BASE + 1)\n")
    text = '#include "step.h"\nkernel void bump(global int *x) { x[get_global_id(0)] += STEP; }'
    (tmp_path / "bump.cl").write_text(text)
    compiled = motif.compile(text, "c", defines={"BASE": 1}, include_dirs=[tmp_path])
    loaded = motif.load(tmp_path / "bump.cl", defines={"BASE": 9}, math="fast")
    motif.export(compiled, tmp_path / "bump.motif", targets=["cpu"])
    x = np.zeros(2, i32)
    for kernel in (compiled.bump, loaded["bump"], motif.load(tmp_path / "bump.motif").bump):
        kernel(x, device="cpu")
    assert x.tolist() == [14, 14] and list(compiled.kernels) == ["bump"]
    assert loaded.bump.with_options(checks=False).options["math"] == "fast"
    with pytest.raises(AttributeError, match="no kernel 'bmup'; it has bump"):
        compiled.bmup(x)
    with pytest.raises(FileNotFoundError, match="absent.cl"):
        motif.load(tmp_path / "absent.cl")


def test_python_text_is_never_executed(tmp_path):
    text = f"""import motif
open({str(tmp_path / "ran")!r}, "w")
@motif.kernel
def one(out: motif.Buffer):
    out[motif.global_id(0)] = 1.0
"""
    out = np.zeros(2, f32)
    motif.compile(text).one(out, device="cpu")
    assert out.all() and not (tmp_path / "ran").exists()


def test_a_compile_error_has_its_place_every_time():
    @motif.kernel
    def broken(out: Buffer):
        out[0] = nowhere  # noqa: F821

    for _ in range(2):
        with pytest.raises(motif.CompileError, match=r"(?s)nowhere.*\^") as caught:
            broken(OUT, grid=1, device="cpu")
        error = caught.value
        line = broken.__wrapped__.__code__.co_firstlineno + 2
        assert (error.file, error.line, error.column) == (__file__, line, 18)


def test_bytes_are_an_array_that_is_read_and_never_a_packed_value():
    @motif.kernel
    def widen(text: Buffer[motif.u8], more, out: Buffer, gain: float = 1):
        i = motif.global_id(0)
        out[i] = (text[i] + more[i]) * gain

    out = np.zeros(2, f32)
    widen(b"ab", b"\1\2", out, device="check")
    assert out.tolist() == [98, 100]
    with pytest.raises(TypeError, match="'gain'.*bytes"):
        widen(b"ab", b"ab", out, b"1234", device="check")


def test_names_that_python_normalises_are_found():
    micro, mu = "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"
    program = motif.compile(
        f"""typedef struct {{ float {micro}; }} Fluid;
        kernel void by_{micro}(global float *x, float {micro}, Fluid f) {{
            x[get_global_id(0)] = {micro} * f.{micro};
        }}""",
        "c",
    )
    x = motif.zeros(1, device="check")
    with motif.record("check") as graph:
        getattr(program, f"by_{mu}")(x, f={mu: 2}, **{mu: 3})
    graph.run()
    assert x.item() == 6
    graph.set(**{mu: 4})
    graph.run()
    assert x.item() == 8


def test_what_is_not_a_kernel_a_callback_or_an_axis_is_named(tmp_path):
    for kernels in vecadd.__wrapped__, [vecadd.__wrapped__], {"vecadd": vecadd}:
        with pytest.raises(TypeError, match="takes a Program or kernels.*vecadd"):
            motif.export(kernels, tmp_path / "out.motif")
    with pytest.raises(TypeError, match="notify takes a function"):
        motif.device("check").default_queue.notify(None)
    with pytest.raises(ValueError, match="axis"):
        motif.sum(X, axis=-(2**31), device="check")


def test_options_and_defines_of_the_wrong_kind_are_refused():
    with pytest.raises(ValueError, match="checks must be one of False, True, not None"):
        vecadd.with_options(checks=None)
    text, out = "kernel void k(global float *a) { a[0] = ON; }", np.zeros(1, f32)
    with pytest.raises(TypeError, match="defines must be a dict"):
        motif.compile(text, "c", defines=["ON=1"])
    motif.compile(text, "c", defines={"ON": np.True_}).k(out, grid=1, device="check")
    assert out[0] == 1


@pytest.mark.backends("vulkan")
def test_refused_launches_leave_the_budget_of_variants(device):
    def made():
        @motif.kernel
        def smear(x: Buffer, out: Buffer[f32, 3], taps: int):
            for k in range(taps):
                out[motif.global_id(2), motif.global_id(1), motif.global_id(0)] += x[k]

        return smear

    arrays, tried = (motif.zeros(8, device=device), motif.zeros((4, 4, 4), device=device)), made()
    for _ in range(17):
        with pytest.raises(ValueError, match="grid or its local size is too large"):
            tried(*arrays, 3, grid=(2**30, 2**30, 2**30))
    assert tried.explain(*arrays, 3, grid=(4, 4, 4)) == made().explain(*arrays, 3, grid=(4, 4, 4))
