"""The names that a kernel captures: it follows them, and never runs stale code."""

import enum
import importlib
import math
import os
import pickle
import runpy
import subprocess
import sys
import types
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Annotated, NamedTuple

import motif
import numpy as np
import pytest
from motif import Buffer, f32
from motif._operands import UserFunction
from processes import python

GAIN = 2.0


def helper(x):
    return x * GAIN


@motif.kernel
def uses_globals(out: Buffer):
    out[motif.global_id(0)] = helper(3.0)


def result(kernel, *args):
    out = np.zeros(1, f32)
    kernel(out, *args, grid=1, device="check")
    return out[0]


def test_a_global_or_a_helper_that_is_bound_anew(monkeypatch):
    assert result(uses_globals) == 6
    monkeypatch.setitem(globals(), "GAIN", 5.0)
    assert result(uses_globals) == 15
    monkeypatch.setitem(globals(), "helper", lambda x: -x)
    assert result(uses_globals) == -3
    monkeypatch.delitem(globals(), "helper")
    with pytest.raises(motif.CompileError, match="helper"):
        result(uses_globals)
    monkeypatch.undo()
    assert result(uses_globals) == 6


def test_closures_attributes_and_shadowed_builtins(monkeypatch):
    settings, offset = types.SimpleNamespace(weights=(1.0, 2.0)), 0.0

    @motif.kernel
    def kernel(out: Buffer):
        out[0] = min(settings.weights[1], 100.0) + offset

    assert result(kernel) == 2
    offset = 0.5
    assert result(kernel) == 2.5
    settings.weights = 1.0, 7.0
    assert result(kernel) == 7.5
    monkeypatch.setitem(globals(), "min", max)
    assert result(kernel) == 100.5


def test_equal_numbers_that_mean_different_things():
    @motif.kernel
    def kernel(out: Buffer):
        out[0] = math.copysign(1.0, value) * (value + 2**24 + 1 - 2**24 + 2)

    results = []
    for each in (0.0, -0.0, np.float32(0), np.float64(0)):
        value = each
        results.append(result(kernel))
    assert results[0] == -results[1] and results[2:] == [2, 3]


def test_kinds_of_constant():
    class Mode(enum.Enum):
        HALF = 0.5

    @motif.struct
    class Range:
        low: float
        high: float

    span, axis, root, huge, mode = Range(1, 4), motif.float3(0, 8, 0), np.sqrt, math.inf, Mode.HALF

    @motif.kernel
    def kernel(out: Buffer):
        out[0] = root(span.high) + axis.y + min(huge, 16.0) + mode

    assert result(kernel) == 26.5


def test_a_named_tuple_is_also_a_tuple():
    class Span(NamedTuple):
        low: float
        high: float

    span, same, half = Span(1.0, 4.0), Span(1.0, 4.0), Fraction(1, 2)

    @motif.kernel
    def kernel(out: Buffer, k: int):
        low, high = span
        out[0] = span.low + span[k] * 10 + (high - low) * 100 + (span == same) * 1000
        for each in span:
            out[0] += each * 10_000

    @motif.kernel
    def compares(out: Buffer):
        out[0] = half == 0.5

    assert result(kernel, 1) == result(pickle.loads(pickle.dumps(kernel)), 1) == 51_341
    with pytest.raises(motif.CompileError, match="Fraction, but not its value"):
        result(compares)


def test_a_method_sees_its_objects_attributes():
    class Model:
        gain = 3.0

        def apply(self, x, offset=0.5):
            return self.gain * x + offset

    model = Model()

    @motif.kernel
    def kernel(out: Buffer, x: Annotated[float, "metres"]):
        out[0] = model.apply(x)

    assert result(kernel, 2) == 6.5
    model.gain = 4.0
    assert result(kernel, 2) == result(pickle.loads(pickle.dumps(kernel)), 2) == 8.5


@pytest.mark.parametrize("table", [[1.0], np.ones(1, f32), {0: 1.0}])
def test_what_could_change_unseen_is_refused(table):
    @motif.kernel
    def kernel(out: Buffer):
        out[0] = table[0]

    with pytest.raises(motif.CompileError, match="pass it as an argument"):
        result(kernel)


def test_a_lambda_in_the_call_is_compiled_once():
    @motif.kernel
    def kernel(out: Buffer, function):
        out[0] = function(3.0)

    watches = {(result(kernel, lambda x: x * x), len(kernel._compiled.watches)) for _ in range(5)}
    assert [value for value, _ in watches] == [9]


def test_functions_made_anew_from_equal_values_are_compiled_once():
    @motif.kernel
    def kernel(out: Buffer, function):
        out[0] = function(3.0)

    def scaling(by, offset=0):
        def scale(x: float, offset=offset):
            return x * by + offset

        def change(to):
            nonlocal by
            by = to

        return scale, change

    def results():
        made = scaling(2.0), scaling(4.0), scaling(2.0, 1)
        return [result(kernel, scale) for scale, _ in made], len(kernel._compiled.watches)

    first, change = scaling(2.0)
    assert result(kernel, first) == 6
    earlier = results()
    assert earlier[0] == [6, 12, 7] and results() == earlier
    change(5.0)
    assert results()[0] == [6, 12, 7] and result(kernel, first) == 15


def test_a_primitive_keeps_its_code_for_a_closure_of_equal_values():
    def adding(extra):
        return lambda a, b: a + b + extra

    x = motif.ones(2, device="check")
    assert [motif.reduce(x, adding(extra)).item() for extra in (1.0, 2.0, 1.0)] == [3, 4, 3]
    assert UserFunction.of(adding(1.0)) is UserFunction.of(adding(float("1")))


MAIN = """
import numpy as np, motif, helpers
OFFSET = {}

@motif.kernel
def kernel(out: motif.Buffer):
    out[motif.global_id(0)] = helpers.shape(3.0) + OFFSET

out = np.zeros(1, np.float32)
kernel(out, device="cpu")
print(out[0])
"""


def test_edits_between_runs_never_meet_stale_code(tmp_path):
    def run(body, factor, offset):
        (tmp_path / "helpers.py").write_text(f"K = {factor}\ndef shape(x):\n    return {body}\n")
        (tmp_path / "main.py").write_text(MAIN.format(offset))
        os.utime(tmp_path / "helpers.py", (1e9, 1e9))  # so that only the text differs
        return float(python("-B", tmp_path / "main.py"))

    assert run("x * K", 2, 0) == 6
    assert run("x + K", 2, 0) == 5
    assert run("x + K", 4, 0) == 7
    assert run("x + K", 4, 1) == 8
    assert run("x * K", 2, 0) == 6


def test_a_helper_is_what_python_read_until_it_is_reloaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    file = tmp_path / "edited_helper.py"
    file.write_text("def shape(x):\n    return x + 1\n")
    module = importlib.import_module("edited_helper")

    @motif.kernel
    def kernel(out: Buffer):
        out[0] = module.shape(3.0)

    assert result(kernel) == 4
    file.write_text("def shape(x):\n    return x + 100\n")
    assert result(kernel) == result(kernel.with_options(math="exact")) == 4
    file.write_text("def shape(x):\n    return x + 1000\n")
    importlib.reload(module)
    file.write_text("def shape(x):\n    return x + 10000\n")
    os.utime(file, (1e9, 1e9))  # as a copy that keeps its time would leave it
    with pytest.raises(motif.CompileError, match="has changed since Python read it"):
        result(kernel)
    importlib.reload(module)
    assert result(kernel) == 10003


def test_a_file_with_a_bom_crlf_tabs_and_postponed_annotations(tmp_path):
    text = """from __future__ import annotations
import numpy as np, motif
def make(тип):
\t@motif.kernel
\tdef ядро(out: motif.Buffer[тип]):
\t\tout[motif.global_id(0)] = 7  # семь
\treturn ядро
out = np.zeros(1, np.uint8); make(motif.u8)(out, device="check"); print(out[0])"""
    (tmp_path / "main.py").write_text(text, "utf-8-sig", newline="\r\n")
    assert python(tmp_path / "main.py") == "7\n"


CELLS = [
    "import numpy as np, motif\nout = np.zeros(1, np.float32)\nK = 2.0",
    "def twice(x):\n    return K * x\n",
    "@motif.kernel\ndef kernel(out: motif.Buffer):\n    out[0] = twice(3.0)\n",
    "kernel(out, grid=1, device='check'); print('first', out[0])",
    "def twice(x):\n    return K + x\n",
    "kernel(out, grid=1, device='check'); print('second', out[0])",
]


def test_notebook_cells(tmp_path, monkeypatch):
    pytest.importorskip("IPython")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    script = f"""from IPython.core.interactiveshell import InteractiveShell
for cell in {CELLS!r}: InteractiveShell.instance().run_cell(cell, store_history=True)"""
    assert python("-c", script) == "first 6.0\nsecond 5.0\n"


def test_the_prompt():
    typed = "\n".join([f"import sys; sys.path = {sys.path!r}", *CELLS, ""])
    done = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    if sys.version_info >= (3, 13):
        assert done.stdout == "first 6.0\nsecond 5.0\n", done.stderr
    else:
        assert "keeps no source" in done.stderr and "motif.compile" in done.stderr


def test_a_pickle_carries_all_that_a_kernel_needs(tmp_path):
    @motif.struct
    class Pair:
        a: float
        b: float

    settings = types.SimpleNamespace(inner=types.SimpleNamespace(size=10.0))

    @motif.kernel(math="exact")
    def generic(out, by=1.0):
        pair = Pair(helper(by), settings.inner.size)
        out[0] = pair.a + pair.b

    from_text = motif.compile("kernel void k(global float *x) { x[0] = N; }", "c", {"N": 3}).k
    (tmp_path / "p").write_bytes(pickle.dumps((generic, from_text, motif.array([1.0, 2.0]))))
    script = """import pickle, sys
generic, from_text, x = pickle.load(open(sys.argv[1], "rb"))
generic(x, grid=1); from_text(x[1:], grid=1); print(x.numpy(), generic.options["math"])"""
    assert python("-c", script, tmp_path / "p") == "[12.  3.] exact\n"


def test_reading_source_on_many_threads_neither_repeats_nor_silences_warnings(tmp_path):
    functions = []
    for number in range(8):
        file = tmp_path / f"noisy{number}.py"
        file.write_text("shape = lambda x: x + 1\npattern = '\\d'\n" + "filler = [1, 2]\n" * 1000)
        with pytest.warns(match="invalid escape"):
            functions.append(runpy.run_path(str(file))["shape"])

    @motif.kernel
    def kernel(out: Buffer, function):
        out[0] = function(3.0)

    with warnings.catch_warnings(record=True, action="always") as heard:
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda function: result(kernel, function), functions)) == {4}
        warnings.warn("still heard", stacklevel=1)
    assert [str(each.message) for each in heard] == ["still heard"]


def test_a_structs_methods_see_their_closure_and_not_a_global_of_that_name():
    GAIN, start = 3.0, 1.0

    @motif.struct
    class Level:
        value: float

        def raised(self, by=start):
            return self.value * GAIN + by

    @motif.kernel
    def kernel(out: Buffer):
        out[0] = Level(2.0).raised()

    assert result(kernel) == result(pickle.loads(pickle.dumps(kernel))) == 7
    GAIN, start = 5.0, 100.0
    assert result(kernel) == Level(2.0).raised() == 11


def test_a_bound_method_keeps_its_keyword_only_parameters():
    class Mixer:
        def mix(self, x, *, gain=2.0, offset):
            return x * gain + offset

    mixer = Mixer()

    @motif.kernel
    def kernel(out: Buffer):
        out[0] = mixer.mix(1.0, offset=10.0) + mixer.mix(1.0, gain=3.0, offset=0.0)

    assert result(kernel) == 15


def test_defaults_that_are_bound_anew():
    def helper(a=1, *, b=10):
        return a + b

    @motif.kernel
    def kernel(out: Buffer, c: float = 100):
        out[0] = helper() + c

    assert result(kernel) == 111
    helper.__defaults__ = (2,)
    assert result(kernel) == 112
    helper.__kwdefaults__["b"] = 20
    assert result(kernel) == 122
    helper.__kwdefaults__ = {"b": 30}
    assert result(kernel) == 132
    kernel.__wrapped__.__defaults__ = (200,)
    assert result(kernel) == 232
