"""What an installation weighs, and what importing it costs once NumPy is imported."""

import functools
import importlib.util
import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from ..harness import Bench, Missing, scaled

PACKAGES = {"motif": "motif", "Numba": "numba", "Warp": "warp", "Taichi": "taichi"}
SCRIPT = "import numpy, time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"


def import_seconds(package: str) -> float:
    """The best of three runs, the first of which writes the bytecode."""
    if not importlib.util.find_spec(package):
        raise Missing(f"no module named {package!r}")
    command = [sys.executable, "-c", SCRIPT.format(package)]
    with tempfile.TemporaryDirectory() as bytecode:
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "TI_SKIP_VERSION_CHECK": "ON"}
        env |= {"PYTHONPYCACHEPREFIX": bytecode}
        return min(float(subprocess.check_output(command, env=env).split()[-1]) for _ in range(3))


def files_of(package: str) -> list[Path]:
    spec = importlib.util.find_spec(package)
    found = Path(spec.origin).parent.rglob("*") if spec and spec.origin else []
    return [file for file in found if file.is_file() and file.suffix != ".pyc"]


def run(bench: Bench) -> None:
    table = bench.table("import, after NumPy")
    for name, package in PACKAGES.items():
        table.line(name, functools.partial(import_seconds, package))

    bench.table("installed size, without dependencies")
    for name, package in PACKAGES.items():
        size = sum(file.stat().st_size for file in files_of(package))
        print(f"  {name:26} {scaled(size, 'B') if size else 'missing':>9}")
    zipped = sum(len(zlib.compress(file.read_bytes())) for file in files_of("motif"))
    print(f"  {'motif compressed':26} {scaled(zipped, 'B'):>9}")
