"""Builds tests/metal, a stand-in for Apple's Metal that runs MSL through clang.

With MOTIF_TEST_METAL_DOUBLE=1 the `metal` device is that stand-in, for the whole suite.
"""

import os
import platform
import subprocess
import tempfile
from pathlib import Path

from checkout import INCLUDES, ROOT

DOUBLE = ROOT / "tests" / "metal"

# Signed overflow and a misaligned vector trap, as neither may be left to luck.
MSL_FLAGS = [
    *("-x", "c++", "-std=c++14", "-O1", "-nostdinc", "-I", str(DOUBLE)),
    *("-Werror", "-Wno-unknown-attributes", "-Wno-duplicate-decl-specifier", "-Wno-pass-failed"),
    *("-fsanitize=signed-integer-overflow,integer-divide-by-zero,alignment", "-fsanitize-trap=all"),
    *(["-mf16c", "-mfma"] if platform.machine() == "x86_64" else []),
]


def build_double(folder):
    """Returns the environment in which Motif finds it."""
    library, flags = folder / "libmetal_double.so", folder / "msl_flags"
    flags.write_text(" ".join(f'"{flag}"' for flag in MSL_FLAGS) + " -fPIC -shared -nostdlib++")
    options = ["-O1", "-g", "-shared", "-fPIC", "-fvisibility=hidden", "-D_GNU_SOURCE"]
    sources = [*DOUBLE.glob("*.c"), ROOT / "src/base/scalar.c"]
    subprocess.run(["cc", *options, *INCLUDES, *sources, "-lm", "-o", library], check=True)
    return {"MOTIF_METAL_LIBRARY": str(library), "METAL_DOUBLE_FLAGS": str(flags)}


def pytest_configure(config):
    if os.environ.get("MOTIF_TEST_METAL_DOUBLE") == "1":
        folder = tempfile.TemporaryDirectory(prefix="motif-metal-")
        config.add_cleanup(folder.cleanup)
        os.environ.update(build_double(Path(folder.name)))
