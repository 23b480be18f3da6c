"""The shape of a random kernel: its variables, statements and control flow, in either language."""

import contextlib
import random

import numpy as np

DTYPES = {
    "i8": np.int8, "u8": np.uint8, "i16": np.int16, "u16": np.uint16,
    "i32": np.int32, "u32": np.uint32, "i64": np.int64, "u64": np.uint64,
    "f16": np.float16, "f32": np.float32, "f64": np.float64,
}  # fmt: skip
LENGTH = 37  # of each input
PRIVATE = 4  # elements in the private array


def is_float(kind):
    return kind[0] == "f"


def width(kind):
    return int(kind[1:])


def edge_values(kind):
    if is_float(kind):
        large = [65504.0] if kind == "f16" else [2.0**31, -(2.0**31), 4e9, 1e19, -1e30, 65520.0]
        return [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 255.5, np.inf, -np.inf, np.nan, *large]
    info = np.iinfo(DTYPES[kind])
    values = [0, 1, 2, 3, 7, width(kind), width(kind) - 1, info.max, info.max // 2 + 1, info.min]
    return values + ([-1, -2, -7, info.min + 1] if info.min else [])


class Generator:
    """Subclasses spell expressions and statements. Every result is defined, with no race."""

    def __init__(self, seed, kinds):
        self.random = random.Random(seed)
        self.kinds = sorted({"i32", *self.random.sample(kinds, self.random.randint(1, 3))})
        self.group = self.random.choice([0, 0, 0, 8, 20, 32, 64])
        self.grid = self.group * 2 or self.random.choice([1, 5, 16, 37, 70, 133])
        self.variables = {kind: [f"{kind}_{n}" for n in "ab"] for kind in self.kinds}
        self.held = self.random.choice(self.kinds)  # the type of the private and shared arrays
        self.counters = []
        self.lines = []
        self.depth = 1

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def number(self, kind):
        if self.chance(0.4):
            return self.random.choice(edge_values(kind))
        if is_float(kind):
            return float(DTYPES[kind](self.random.uniform(-100, 100)))
        info = np.iinfo(DTYPES[kind])
        if self.chance(0.5):
            return self.random.randint(max(info.min, -20), 20)
        return self.random.randint(info.min, info.max)

    def arrays(self):
        """The inputs, a zeroed output for each type, and the counters of the atomics."""
        inputs = [np.array([self.number(k) for _ in range(LENGTH)], DTYPES[k]) for k in self.kinds]
        outputs = [np.zeros(2 * self.grid, DTYPES[kind]) for kind in self.kinds]
        return [*inputs, *outputs, np.zeros(4, np.int32)]

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    @contextlib.contextmanager
    def nested(self, header):
        self.line(header + self.OPEN)
        self.depth += 1
        yield
        self.depth -= 1
        if self.CLOSE:
            self.line(self.CLOSE)

    def do(self, text):
        self.line(text + self.END)

    def variable(self, kind):
        return self.random.choice(self.variables[kind])

    def leaf(self, kind):
        choice = self.random.randrange(10)
        if choice < 5:
            return self.variable(kind)
        if choice < 7:
            return self.literal(kind, self.number(kind))
        if choice < 8:
            return self.cast(kind, "i32", self.pick("i", "n", *self.counters))
        if choice < 9 and kind == self.held:
            return f"kept[{self.index(PRIVATE)}]"
        return f"in_{kind}[{self.index(LENGTH)}]"

    def expression(self, kind, depth=2):
        if depth == 0 or self.chance(0.1):
            return self.leaf(kind)
        if self.chance(0.2):
            other = self.random.choice(self.kinds)
            return self.cast(kind, other, self.expression(other, depth - 1))
        x, y = self.expression(kind, depth - 1), self.expression(kind, depth - 1)
        if self.chance(0.1):
            return self.choose(kind, self.condition(depth - 1), x, y)
        return (self.float_op if is_float(kind) else self.integer_op)(kind, x, y)

    def condition(self, depth=1):
        if depth and self.chance(0.25):
            return f"({self.condition(depth - 1)} {self.pick(*self.LOGIC)} {self.condition(0)})"
        kind = self.random.choice(self.kinds)
        x, y = self.expression(kind, depth), self.leaf(kind)
        comparison = self.pick("<", "<=", ">", ">=", "==", "!=")
        return f"{self.pick('', '', self.NOT)}({x} {comparison} {y})"

    def block(self, most, meets=False):
        """`meets` says that every work-item that is still running comes here together."""
        for _ in range(self.random.randint(1, most)):
            self.statement(meets)

    def loop(self, meets):
        counter = f"k{len(self.lines)}"
        uniform = self.chance(0.5)
        end = self.pick("n", "3", "1") if uniform else self.index(5)
        self.loop_start(counter)
        with self.repeat(counter, end):
            self.counters.append(counter)
            if not meets and self.chance(0.4):
                with self.nested(self.test(self.condition())):
                    self.block(1)
                    self.do(self.pick("break", "continue"))
            self.block(2, meets and uniform)
            self.counters.pop()

    def statement(self, meets):
        kind = self.random.choice(self.kinds)
        choice = self.random.randrange(20 if self.depth < 4 else 12)
        if meets and self.chance(0.3):
            self.exchange()
        elif choice < 8:
            self.do(f"{self.variable(kind)} = {self.expression(kind)}")
        elif choice < 9:
            self.do(f"kept[{self.index(PRIVATE)}] = {self.expression(self.held, 1)}")
        elif choice < 10:
            self.do(self.atomic_add(self.index(4), self.expression("i32", 1)))
        elif choice < 11:
            self.do(f"out_{kind}[2 * i + 1] = {self.expression(kind, 1)}")
        elif choice < 12:
            self.extra(kind)
        elif choice < 16:
            with self.nested(self.test(self.condition())):
                self.block(2)
                if self.chance(0.15) and self.may_return:
                    self.do("return")
            if self.chance(0.5):
                with self.nested("else"):
                    self.block(2)
        else:
            self.loop(meets and self.chance(0.7))

    def exchange(self):
        self.do(f"common[l] = {self.expression(self.held, 1)}")
        self.do(self.BARRIER)
        self.do(f"{self.variable(self.held)} = common[{self.index(self.group)}]")
        self.do(self.BARRIER)

    def body(self):
        for number, kind in enumerate(self.kinds):
            for name in self.variables[kind]:
                index = f"i * {self.pick(1, 1, 3)} + {self.random.randrange(9)}"
                start = f"in_{kind}[({index}) % {LENGTH}]"
                self.declare(
                    kind, name, start if number or self.chance(0.8) else self.literal(kind, 1)
                )
        if self.group:
            self.do(f"common[l] = {self.variable(self.held)}")
            self.do(self.BARRIER)
        self.block(6, bool(self.group))
        self.ending()
        for kind, (first, second) in self.variables.items():
            self.do(f"out_{kind}[2 * i] = {first}")
            with self.nested(self.test(self.condition(0))):
                self.do(f"out_{kind}[2 * i + 1] = {second}")
