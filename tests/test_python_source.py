"""Python source as text: how files are saved, and what they import."""

import builtins
import runpy

import motif
import numpy as np
import pytest
from sources import failure

SAVED = '''\
"""A module with host code beside its kernel: ünïcödé, {braces} and 'quotes'."""
import sys, numpy as np
from motif import Buffer as Floats, kernel
import motif as m
WIDTH, STEP = 4, 0.5  # 幅
WIDTH = WIDTH * 2
class Settings(dict):
    async def load(self, *args, **kwargs):
        with open(sys.argv[1]) as file:
            return {key: f"{value!r:>{WIDTH}} {self["nested"]}" for key, value in file}
@m.struct
class Pair:
    """Two values."""
    low: float
    high: float = np.pi
@kernel(local_size=WIDTH)
def k(out: "Floats"):
    i = m.global_id(0)
    if i < len(out):
        out[i] = Pair(i).high + i * STEP + \\
            WIDTH
if __name__ == "__main__":
    STEP = sys.exit("never runs")
'''


@pytest.mark.parametrize(
    "text",
    [
        SAVED,
        SAVED.replace("\n", "\r\n"),
        SAVED.replace("\n", "\r"),
        "\ufeff" + SAVED.rstrip(),
        SAVED.replace("    ", "\t"),
    ],
    ids=["clean", "crlf", "cr", "bom", "tabs"],
)
def test_a_file_reads_the_same_however_it_was_saved(text, tmp_path):
    path = tmp_path / "saved.py"
    path.write_bytes(text.encode())
    out = np.zeros(3, np.float32)
    motif.load(path).k(out, device="check")
    np.testing.assert_allclose(out, np.pi + np.arange(3) / 2 + 8, rtol=1e-6)


USES_N = "\n@motif.kernel\ndef k(out: Buffer[i32]):\n    out[0] = N"


@pytest.mark.parametrize(
    "text",
    [
        "N = 1\nN = 2; M = N + 1\nN = M",
        "K = 1; N = K + 1;\nK = 5",
        "N = 1\nfrom os import (sep); N = 3",
        "A = B = 2; N = A + B",
        "step = tau = 1\nfrom math import *\nN = step + round(tau)",
        "k = 7\nN = sum(k for k in range(4))",
        "N = 2\nif N: t = {}; t[N, N] = t[N] = dict(N=N); del t[N]",
        "N = 2\nmatch 1:\n    case complex(N=_) if N: case = N",
        "import math\nif True: import math; from math import floor as down\nN = down(math.pi)",
        "N = 2\nif True:\n    M: N = 1\n    (lambda: 0).N = 3",
    ],
)
def test_constants_are_what_running_the_file_makes_them(text):
    out, names = np.zeros(1, np.int32), {}
    motif.compile(text + USES_N).k(out, grid=1, device="check")
    exec(text, names)
    assert out[0] == names["N"]


@pytest.mark.parametrize(
    "change",
    [
        "while N < 5: N *= 2",
        "def configure():\n    global M, N\n    N = 5\nconfigure()",
        "print(N := 3)",
        "try:\n    from settings import (M, N)\nexcept ImportError:\n    pass",
        "if __name__ != '__main__':\n    N = 2",
        "if flag: [a, N] = 2, 3",
        "for [a, *N] in rows: pass",
        "M = (N := 3) + 1",
        "del N",
        "N.x = 2",
        "if flag: N[0] += 2",
        "match 3:\n    case N: pass",
        "match m:\n    case {'a': Point(x=[_, N])} if flag: pass",
        "with a as b, c as (d, N): pass",
        "try: pass\nexcept OSError as N: pass",
        "if flag:\n    import sizes as N",
        "if flag: from sizes import N",
        "if flag:\n    class N: pass",
    ],
)
def test_a_constant_that_skipped_code_changes_is_refused(change):
    assert "'N' is set by code that would have to run" in str(failure(f"N = 1\n{change}{USES_N}"))


def test_packages_and_starred_imports(tmp_path):
    files = {
        "kit/__init__.py": "from . import sizes\nfrom .deep.mixing import mix",
        "kit/sizes.py": "NONE, ONE, N = range(3)",
        "kit/deep/mixing.py": "from ..sizes import N\ndef mix(a, b, t): return a * b * t * N",
        "main.py": "import kit.sizes\nfrom absent import *\nfrom kit import *\n"
        "@motif.kernel\ndef k(out: Buffer):\n    out[0] = mix(3, 5, kit.sizes.N)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    out = np.zeros(1, np.float32)
    motif.load(tmp_path / "main.py").k(out, grid=1, device="check")
    assert out[0] == 60


def test_a_starred_import_replaces_what_it_exports(tmp_path):
    files = {
        "inner.py": "from outer import *\nA = B = D = _E = 2",
        "outer.py": "from inner import *",
        "listed.py": "__all__ = ['F']\nF = G = 3",
        "main.py": "A = B = _E = F = G = 1; C = A\nfrom outer import *\nfrom listed import *\n"
        "B = B + 2; H = D; D = 5\n@motif.kernel\ndef k(out: Buffer):\n"
        "    for i, x in enumerate((A, B, C, D, _E, F, G, H)): out[i] = x",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    out = np.zeros(8, np.float32)
    motif.load(tmp_path / "main.py").k(out, grid=1, device="check")
    assert out.tolist() == [2, 4, 1, 5, 1, 3, 1, 2]


def test_imported_files_are_read_and_never_run(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/shapes.py").write_text(
        "import main\ndef area(r): return main.PI * r * r\n1/0"
    )
    (tmp_path / "main.py").write_text(
        "from tools.shapes import area\nimport absent\nPI = 3\n"
        "@motif.kernel\ndef k(out: Buffer):\n    out[0] = area(2)\n"
    )
    out = np.zeros(1, np.float32)
    motif.load(tmp_path / "main.py").k(out, grid=1, device="check")
    assert out[0] == 12
    text = "import absent\n@motif.kernel\ndef k(out: Buffer):\n    out[0] = absent.X"
    assert "cannot find absent.py" in str(failure(text))


def test_a_starred_import_of_motif_hides_nothing_of_pythons(tmp_path):
    path = tmp_path / "starred.py"
    path.write_text(
        "from motif import *\n"
        "@kernel\n"
        "def k(x: Buffer, out: Buffer[i32], flags: Buffer[bool]):\n"
        "    out[0], out[1], flags[0] = round(x[0]), pow(out[1], 3), bool(x[0])\n"
        "    x[0] = round(float2(x[0], 1)).x + pow(float2(x[0]), 2).y\n"
    )
    names = runpy.run_path(str(path))
    assert {name for name in vars(builtins).keys() & names if not name.startswith("_")} == set()
    for kernel in (names["k"], motif.load(path).k):
        x, out, flags = np.float32([2.5]), np.int32([0, 3]), np.zeros(1, bool)
        kernel(x, out, flags, grid=1, device="check")
        assert (x[0], *out, flags[0]) == (8.25, 2, 27, True)
