"""Random Python kernels. The reference runs the same text with NumPy's scalars."""

import contextlib
import functools
import math
import re
import types

import numpy as np

from .generator import DTYPES, PRIVATE, Generator, is_float


class PythonKernel(Generator):
    language = "python"
    OPEN, CLOSE, END, NOT, LOGIC = ":", "", "", "not ", ("and", "or")
    BARRIER = "motif.barrier()"
    may_return = True

    def literal(self, kind, value):
        text = repr(value) if math.isfinite(value) else f"{'-' * (value < 0)}math.{abs(value)}"
        return f"{kind}({text})"

    def cast(self, kind, source, x):
        return f"{kind}({x})"

    def index(self, length):
        x = self.pick("i", "i + n", self.variable("i32"), *(f"i32({k})" for k in self.counters))
        return self.pick(
            f"({x}) % {length}", f"({x}) % {length}", f"min(max({x}, 0), {length - 1})"
        )

    def choose(self, kind, condition, x, y):
        return f"({x} if {condition} else {y})"

    def integer_op(self, kind, x, y):
        small = self.pick(1, 2, 3, 4, 7, 10)
        other = self.random.choice([k for k in self.kinds if not is_float(k)])
        mixed = np.result_type(DTYPES[kind], DTYPES[other])
        if self.chance(0.1) and mixed.kind != "f" and (mixed.itemsize < 8 or "i64" in self.kinds):
            return f"{kind}({x} {self.pick('+', '*', '//', '%', '&', '<')} {self.leaf(other)})"
        return self.pick(
            *(f"({x} {op} {y})" for op in ["+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>"]),
            *(f"({x} {op} {small})" for op in ["+", "*", "//", "%", "<<", ">>"]),
            f"(-{x})", f"(~{x})", f"abs({x})", f"min({x}, {y})", f"max({x}, {y})",
            f"{kind}(motif.{self.pick('popcount', 'clz', 'ctz')}({x}))",
        )  # fmt: skip

    def float_op(self, kind, x, y):
        return self.pick(
            *(f"({x} {op} {y})" for op in "++--**/"),
            f"({x} * 0.5)", f"({x} / 3)", f"(-{x})", f"abs({x})",
            f"min({x}, {y})", f"max({x}, {y})",
            f"motif.{self.pick('sqrt', 'floor', 'ceil', 'trunc', 'round')}({x})",
            f"motif.{self.pick('minimum', 'maximum', 'fmin', 'fmax')}({x}, {y})",
        )  # fmt: skip

    def test(self, condition):
        return f"if {condition}"

    def declare(self, kind, name, value):
        self.do(f"{name} = {value}")

    def atomic_add(self, index, value):
        return f"motif.atomic_add(counts, {index}, {value})"

    def loop_start(self, counter):
        self.counted = self.chance(0.7)
        if not self.counted:
            self.do(f"{counter} = i32(0)")

    @contextlib.contextmanager
    def repeat(self, counter, end):
        if self.counted:
            span = self.pick(end, end, f"1, {end}", f"0, {end}, 2", f"{end}, 0, -1")
            with self.nested(f"for {counter} in range({span})"):
                yield
        else:
            with self.nested(f"while {counter} < {end}"):
                self.do(f"{counter} += 1")
                yield

    def extra(self, kind):
        first, second = self.variables[kind]
        self.do(
            self.pick(
                f"{first}, {second} = {second}, {self.expression(kind, 1)}",
                f"{first} += {self.expression(kind, 1)}",
                f"{first} = lesser({second}, {self.expression(kind, 1)}, n)",
            )
        )

    def exchange(self):
        kind = self.random.choice([kind for kind in self.kinds if not is_float(kind)])
        if self.chance(0.7):
            return super().exchange()
        call = self.pick("group_reduce", "group_scan")
        op = self.pick("sum", "min", "max")
        return self.do(f'{self.variable(kind)} = motif.{call}({self.leaf(kind)}, "{op}")')

    def ending(self):
        """Barriers that only some work-items reach, after which there may be no more."""
        if self.group and self.chance(0.5):
            header = self.pick(self.test(self.condition()), f"for _ in range({self.index(4)})")
            with self.nested(header):
                self.exchange()

    @functools.cached_property
    def text(self):
        self.do("i = motif.global_id(0)")
        self.do(f"kept = motif.private({self.held}, {PRIVATE})")
        if self.group:
            self.do("l = motif.local_id(0)")
            self.do(f"common = motif.shared({self.held}, {self.group})")
        self.body()
        buffers = [
            f"{side}_{kind}: Buffer[{kind}]" for side in ("in", "out") for kind in self.kinds
        ]
        return "\n".join(
            [
                f"import math\nimport motif\nfrom motif import Buffer, {', '.join(DTYPES)}",
                "def lesser(x, y, turns):\n    for _ in range(turns):",
                "        if x < y:\n            return x\n        x, y = y, x + x\n    return y",
                "@motif.kernel",
                f"def kernel({', '.join(buffers)}, counts: Buffer[i32], n: int):",
                *self.lines,
                "",
            ]
        )

    def reference(self, arrays, n):
        """Runs on `arrays`, and returns whether a result underflowed on the way."""
        text = self.text[self.text.index("def lesser") :].replace("@motif.kernel\n", "")
        text = re.sub(r": Buffer\[\w+\]", "", text).replace("n: int", "n, motif")
        text = re.sub(r"(motif\.(barrier|group_\w+)\(.*)", r"yield \1", text) + "    yield\n"
        scope = {kind: functools.partial(convert, dtype) for kind, dtype in DTYPES.items()}
        exec(text, scope := {"math": math, **scope})
        underflows = []
        size = self.group or 1
        with np.errstate(all="ignore", under="call", call=lambda *_: underflows.append(True)):
            for first in range(0, self.grid, size):
                common = np.zeros(size, DTYPES[self.held])
                items = [builtins_of(first + item, item, common) for item in range(size)]
                run_group([scope["kernel"](*arrays, np.int32(n), item) for item in items])
        return bool(underflows)


def convert(dtype, x):
    if np.issubdtype(dtype, np.floating):
        return dtype(x)
    info = np.iinfo(dtype)
    if isinstance(x, float | np.floating):
        return dtype(0 if math.isnan(x) else int(max(min(float(x), info.max), info.min)))
    return dtype((int(x) - info.min) % 2**info.bits + info.min)


def extreme(choose, ignores_nan):
    """NumPy leaves the sign of a zero open here, and Motif puts -0 below +0."""

    def function(x, y):
        if np.isnan(x) or np.isnan(y):
            return y if bool(np.isnan(x)) == ignores_nan else x
        return choose(x, y, key=lambda value: (value, not np.signbit(value)))

    return function


def bits_of(x):
    return format(int(x) % 2 ** (8 * x.itemsize), f"0{8 * x.itemsize}b")


def builtins_of(global_id, local_id, common):
    return types.SimpleNamespace(
        global_id=lambda _: np.int32(global_id),
        local_id=lambda _: np.int32(local_id),
        private=lambda kind, length: np.zeros(length, kind.args[0]),
        shared=lambda *_: common,
        barrier=lambda: None,
        group_reduce=lambda x, op: (False, x, op),
        group_scan=lambda x, op: (True, x, op),
        atomic_add=np.add.at,
        popcount=lambda x: bits_of(x).count("1"),
        clz=lambda x: (bits_of(x) + "1").index("1"),
        ctz=lambda x: (bits_of(x)[::-1] + "1").index("1"),
        minimum=extreme(min, False),
        maximum=extreme(max, False),
        fmin=extreme(min, True),
        fmax=extreme(max, True),
        sqrt=np.sqrt,
        floor=np.floor,
        ceil=np.ceil,
        trunc=np.trunc,
        round=np.rint,
    )


def run_group(items):
    """Each work-item is a generator, which yields where it waits for the others."""
    answers = dict.fromkeys(items)
    while answers:
        requests = {}
        for item, answer in answers.items():
            with contextlib.suppress(StopIteration):
                requests[item] = item.send(answer)
        answers = dict.fromkeys(requests)
        if asking := {item: request for item, request in requests.items() if request}:
            scans, first, op = next(iter(asking.values()))
            values = np.array([value for _, value, _ in asking.values()])
            ufunc = {"sum": np.add, "min": np.minimum, "max": np.maximum}[op]
            totals = ufunc.accumulate(values, dtype=first.dtype)
            answers.update({item: totals[at if scans else -1] for at, item in enumerate(asking)})
