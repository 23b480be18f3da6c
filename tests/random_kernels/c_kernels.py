"""Random OpenCL C kernels, free of what C leaves undefined. PoCL runs the same text."""

import contextlib
import functools
import math

import numpy as np
from pocl import pocl_queue, run_on_pocl

from .generator import PRIVATE, Generator, is_float, width

NAMES = {
    "i8": "char", "u8": "uchar", "i16": "short", "u16": "ushort", "i32": "int", "u32": "uint",
    "i64": "long", "u64": "ulong", "f32": "float", "f64": "double",
}  # fmt: skip


class CKernel(Generator):
    language = "c"
    OPEN, CLOSE, END, NOT, LOGIC = " {", "}", ";", "!", ("&&", "||")
    BARRIER = "barrier(CLK_LOCAL_MEM_FENCE)"

    @property
    def may_return(self):
        return not self.group

    def literal(self, kind, value):
        if not is_float(kind):
            suffix = "ul" if width(kind) == 64 else "u"
            return f"(({NAMES[kind]}){value % 2 ** max(width(kind), 32)}{suffix})"
        if math.isfinite(value):
            return f"({float(value).hex()}{'f' * (kind == 'f32')})"
        return f"(({NAMES[kind]}){'NAN' if math.isnan(value) else '-' * (value < 0) + 'INFINITY'})"

    def cast(self, kind, source, x):
        if is_float(source) and not is_float(kind):
            low, high = self.literal(source, 0), self.literal(source, 100)
            return f"(({NAMES[kind]})fmin(fmax({x}, {low}), {high}))"
        if not is_float(kind) and self.chance(0.3):
            return f"convert_{NAMES[kind]}_sat({x})"
        return f"(({NAMES[kind]}){x})"

    def index(self, length):
        x = self.pick("i", "i + n", self.variable("i32"), *self.counters)
        return self.pick(f"(int)((uint)({x}) % {length}u)", f"clamp({x}, 0, {length - 1})")

    def choose(self, kind, condition, x, y):
        return f"(({NAMES[kind]})({condition} ? {x} : {y}))"

    def integer_op(self, kind, x, y):
        wide = "(ulong)" if width(kind) == 64 else "(uint)"
        result = self.pick(
            *(f"{wide}{x} {op} {wide}{y}" for op in ["+", "-", "*", "<<"]),
            *(f"{x} {op} {y}" for op in ["&", "|", "^", ">>", "<"]),
            *(f"{x} {op} (({y} & 63) + 1)" for op in "/%"),
            *(f"{x} {op} {self.pick(2, 3, 8, 10)}" for op in ["/", "%", ">>"]),
            f"{self.pick('~', '!', 'popcount', 'clz')}({x})",
            f"{self.pick('min', 'max', 'mul_hi', 'hadd')}({x}, {y})",
            f"{self.pick('add_sat', 'sub_sat', 'rotate')}({x}, {y})",
        )
        return f"(({NAMES[kind]})({result}))"

    def float_op(self, kind, x, y):
        return self.pick(
            *(f"({x} {op} {y})" for op in "++--**/"),
            f"(-{x})",
            f"{self.pick('sqrt', 'floor', 'ceil', 'trunc', 'round', 'rint', 'fabs')}({x})",
            f"fma({x}, {y}, {self.leaf(kind)})",
        )

    def test(self, condition):
        return f"if ({condition})"

    def declare(self, kind, name, value):
        self.do(f"{NAMES[kind]} {name} = {value}")

    def atomic_add(self, index, value):
        return f"atomic_add(counts + {index}, {value})"

    def loop_start(self, counter):
        self.do(f"int {counter} = 0")

    @contextlib.contextmanager
    def repeat(self, counter, end):
        form = self.pick(
            f"for (; {counter} < {end}; {counter}++)", f"while ({counter}++ < {end})", "do"
        )
        with self.nested(form):
            yield
        if form == "do":
            self.do(f"while (++{counter} < {end})")

    def extra(self, kind):
        first, second = self.variables[kind]
        if self.chance(0.5):
            other = f"kept + {self.index(PRIVATE)}" if kind == self.held else f"&{second}"
            self.do(f"swap_{kind}(&{first}, {other})")
            return
        with self.nested(f"switch ({self.index(5)})"):
            for label in self.random.sample(["case 0", "case 1", "case 3", "default"], 3):
                self.do(f"{label}: {self.variable(kind)} = {self.expression(kind, 1)}")
                if self.chance(0.6):
                    self.do("break")

    def ending(self):
        """OpenCL has no barrier that only some work-items reach."""

    @functools.cached_property
    def text(self):
        self.do("int i = get_global_id(0)")
        self.do(f"{NAMES[self.held]} kept[{PRIVATE}] = {{0}}")
        if self.group:
            self.do("int l = get_local_id(0)")
            self.do(f"local {NAMES[self.held]} common[{self.group}]")
        self.body()
        buffers = [f"global {NAMES[k]} *{side}_{k}" for side in ("in", "out") for k in self.kinds]
        return "\n".join(
            [
                "#pragma OPENCL FP_CONTRACT OFF",
                "#define SWAP(name, T) void swap_##name(T *x, T *y) { T t = *x; *x = *y; *y = t; }",
                *(f"SWAP({kind}, {NAMES[kind]})" for kind in self.kinds),
                f"kernel void random_kernel({', '.join(buffers)}, global int *counts, int n) {{",
                *self.lines,
                "}\n",
            ]
        )

    def reference(self, arrays, n):
        """Runs on `arrays`. Whether a result underflowed on the way is not known."""
        import pyopencl as cl

        options = ["-w", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-opt-disable"]
        program = cl.Program(pocl_queue().context, self.text).build(options, cache_dir=False)
        arguments = [*arrays, np.int32(n)]
        run_on_pocl(program, "random_kernel", arguments, (self.grid,), (self.group or 1,))
        return False
