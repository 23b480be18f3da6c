"""Random loop nests with random indices, under random schedules, against the plain interpreter.

Each buffer is given the least length that the kernel needs, and then one less. OPTIMISER_SEEDS=a:b
runs other seeds.
"""

import os
import random

import motif
import numpy as np
import pytest

SEEDS = range(*map(int, os.environ.get("OPTIMISER_SEEDS", "0:60").split(":")))
HEAD = """
kernel void k(global int *out, global const int *a, global int *reach, int n, int m, int r,
              int wild) {
    int x = get_global_id(0), y = get_global_id(1), s = 0;
"""
PLAIN = "#define AT(i) a[i]\n"
MEASURED = "#define AT(i) (atomic_max(reach, (int)(i)), atomic_min(reach + 1, (int)(i)), 0)\n"


WILD = [
    "{} + wild",
    "(({}) * wild & 63)",
    "max(min({} + wild, 9), 0)",
    "(int)((uint)({}) / 7 % 50)",
    "(int)((uint)({} + wild) >> 28)",
    "(int)(((long)({}) + wild) % 11)",
    "(int)(uchar)({})",
    "(({0}) + wild < 5 ? {0} : 1)",
    "(({}) << r | 1)",
]
WILD_VALUES = [0, -1, 5, 2**30, 2**31 - 1, 2**31 - 20, -(2**31), 9 - 2**31]


class Writer(random.Random):
    gentle = False  # no index is negative, so most checks go and the loads can be staged

    def term(self, names):
        name = self.choice(names)
        return self.choice([name] * 4 + [f"{name} * {self.choice(['n', 'm', 'r', 2, 4, 9])}"])

    def sum(self, names):
        text = self.term(names)
        for _ in range(self.randrange(3)):
            text += f" {'+' if self.gentle else self.choice('+++-')} {self.term(names)}"
        if not self.gentle and self.random() < 0.3:
            text = self.choice(WILD).format(text)
        return f"({text} + {self.choice([0, 0, 0, 1, 4, 'r', 'n'])})"

    def coordinate(self, names):
        shapes = ["{}"] * 5 + ["clamp({} - 2, 0, n - 1)", "min({}, m)", "max({} - r, 0)"]
        shapes += ["({} % m)", "({} / 3)", "({} >> 1)", "({} & 15)", "({} ^ 3)", "(int)abs({} - 5)"]
        return self.choice(shapes).format(self.sum(names))

    def load(self, names):
        index = self.coordinate(self.sample(names, self.randint(1, len(names))))
        if self.random() < 0.5:
            index += f" + {self.choice(['n', 'm', 64])} * {self.coordinate(names)}"
        return f"AT({index})"

    def test(self, names):
        left = self.choice([self.choice(names), self.sum(names)])
        return f"{left} {self.choice(['<', '<', '<=', '>=', '!='])} {self.choice('nnmr03')}"

    def statement(self, names, depth):
        kind = self.random()
        if depth < 2 and kind < 0.75 - 0.3 * depth:
            k, first = "ij"[depth], self.choice([0, 0, 1, 0 if self.gentle else "-r"])
            end, step = self.choice(["n", "m", "r", 3, 4, "x % 4"]), self.choice([1, 1, 1, 2])
            if self.random() < 0.2:
                centre = self.choice("xy")
                first, end = f"max({centre} - r, 0)", f"min({centre} + 2, {self.choice('nm')})"
            head = f"for (int {k} = {first}; {k} {self.choice(['<', '<='])} {end}; {k} += {step})"
            return f"{head} {{ {self.statement([*names, k], depth + 1)} }}"
        body = f"s = s * 3 + {self.load(names)} * {self.load(names)};"
        return f"if ({self.test(names)}) {body}" if kind > 0.8 else body

    def kernel(self):
        ids, self.gentle = ["x", "y"], self.random() < 0.7
        guard = f"if (!({self.test(ids)})) return;" * (self.random() < 0.4)
        statements = " ".join(self.statement(ids, 0) for _ in range(self.randint(1, 2)))
        place = self.choice(["y * 48 + x", "x * 48 + y"])
        return f"{HEAD} {guard} {statements} out[{place}] = s; }}"


def outcome(text, a, scalars, grid, device):
    out, reach = np.zeros(48 * 48, np.int32), np.zeros(2, np.int32)
    try:
        motif.compile(text, "c").k(out, a, reach, *scalars, grid=grid, device=device)
    except IndexError:
        return "out of range", reach
    return out.tobytes(), reach


def compare(device, monkeypatch, seed):
    monkeypatch.delenv("MOTIF_DUMP_CODE", raising=False)
    writer = Writer(seed)
    text = writer.kernel()
    scalars = writer.choice([8, 13, 36]), writer.choice([4, 7, 12]), writer.randrange(4)
    scalars += (writer.choice(WILD_VALUES),)
    grid = writer.choice([1, 20, 37, 44]), writer.choice([1, 6, 12])
    _, (highest, _) = outcome(MEASURED + text, np.zeros(1, np.int32), scalars, grid, "check")
    highest = min(highest, 1 << 16)
    data = np.random.default_rng(seed).integers(-9, 9, highest + 16, np.int32)
    for length in highest + 1, highest, highest // 4 * 4 + 4:
        with monkeypatch.context() as settings:
            expected, _ = outcome(PLAIN + text, data[:length], scalars, grid, "check")
            settings.setenv("MOTIF_CHECK_SCHEDULED", "1")
            settings.setenv("MOTIF_SCHEDULE", str(writer.randrange(2, 7)))
            result, _ = outcome(PLAIN + text, data[:length], scalars, grid, device)
        assert result == expected, (text, scalars, grid, length)


@pytest.mark.backends("check")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_nests_as_scheduled_for_a_gpu(device, monkeypatch, seed):
    compare(device, monkeypatch, seed)


@pytest.mark.backends("cpu", "cuda")
@pytest.mark.parametrize("seed", SEEDS[::20])
def test_random_nests_as_compiled(device, monkeypatch, seed):
    compare(device, monkeypatch, seed)


def record_updates(rng):
    """Loads and stores among the four fields of a record, in any order, as C and as Python."""
    forms = ["s += p[{0}] * {2};", "p[{0}] = s + {2};", "p[{0}] += {2};", "p[{0}] = p[{1}] + {2};"]
    return "".join(
        rng.choice(forms).format(rng.randrange(4), rng.randrange(4), rng.randrange(2, 9))
        for _ in range(rng.randint(3, 8))
    )


def test_random_updates_in_place(device, scheduled, monkeypatch):
    """To be merged, loads move up and stores move down. No two of one element may pass."""
    monkeypatch.delenv("MOTIF_DUMP_CODE", raising=False)
    rng = random.Random(SEEDS.start)
    records = ["p[1] = 7; p[0] += 3; p[2] = p[1];"]
    records += [record_updates(rng) for _ in range(200 if device.backend == "check" else 8)]
    text = f"""kernel void k(global uint *out) {{
        global uint *p = out + get_global_id(0) * {4 * len(records)}, s = 0;
        {" p += 4; ".join(records)} }}"""
    out = np.arange(3 * len(records) * 4, dtype=np.uint32).reshape(3, -1, 4)
    expected, scope = out.copy(), {"s": np.zeros(3, np.uint32)}
    for record, updates in zip(expected.transpose(1, 2, 0), records, strict=True):
        scope["p"] = record
        exec(updates, scope)
    motif.compile(text, "c").k(out, grid=3, device=device)
    np.testing.assert_array_equal(out, expected)
