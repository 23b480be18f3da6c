"""What Motif weighs as it is shipped. Each line builds it afresh, which takes a minute."""

import sys
import tempfile
from pathlib import Path

import motif

from tools import android_host as host

from .. import foreign
from ..harness import Bench, scaled


def wheel() -> int:
    with tempfile.TemporaryDirectory() as folder:
        host.run(
            sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, host.ROOT
        )
        return next(Path(folder).glob("*.whl")).stat().st_size


def arm64_runtime() -> int:
    """An Android module's stripped library: Vulkan, the CPU, the JNI bridge and one kernel."""
    return host.smallest_library(motif.load(foreign.VECADD)).stat().st_size


def run(bench: Bench) -> None:
    bench.table("size")
    for name, measure in {"the wheel": wheel, "the runtime for arm64": arm64_runtime}.items():
        print(f"  {name:26} {scaled(measure(), 'B'):>9}", flush=True)
