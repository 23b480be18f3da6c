"""Times programs in other languages, which are in native/, beside NumPy.

A program takes a device, the side of its square inputs, and the seconds to spend on each feature.
For each it prints a name, the best time by the wall clock, and a digest of the result.
"""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import motif
import numpy as np

from tools import android_host as host

from .harness import Bench, Missing

NATIVE = Path(__file__).parent / "native"
BUILD = Path(os.environ.get("MOTIF_TEST_BUILD", host.ROOT / "build")).resolve()
VECADD = host.ROOT / "examples/vecadd.py"

Lines = dict[str, tuple[float, float]]
Program = Callable[[motif.Device, int, float], Lines]


def numpy_features(side: int) -> dict[str, Callable[[], Any]]:
    """Each feature as NumPy would have it. One that is not here adds the inputs."""
    index = np.arange(side * side).reshape(side, side)
    x, y, out = ((index * step % 1009 / 1024).astype(np.float32) for step in (7919, 31, 0))
    argb = (index * 7919 % 1009 * 0x10203).astype(np.int32)
    rgba = argb.view(np.uint8).reshape(-1, 4)[:, [2, 1, 0, 3]]

    def assign(value: Any) -> Any:
        out[...] = value
        return out

    return {
        "launch": lambda: np.add(x, y, out=out),
        "graph of ten": lambda: [np.add(x, y, out=out) for _ in range(10)][0],  # noqa: RUF015
        "create from host memory": x.copy,
        **dict.fromkeys(["copy in", "copy out", "copy"], lambda: assign(x)),
        "fill": lambda: assign(0.3),
        "transpose": lambda: assign(x.T),
        "sum": x.sum,
        "scan": lambda: x.cumsum(dtype=np.float64),
        "sort": lambda: np.sort(x, axis=None),
        "argsort": lambda: np.argsort(x, axis=None, kind="stable"),
        "select": lambda: x[x > 0.5],
        "histogram": lambda: np.histogram(x, 16, (0, 1))[0],
        "lazy dot product": lambda: (x * y).sum(),
        "matmul": lambda: x @ y,
        "stencil": lambda: np.roll(x, 1, 0) + np.roll(x, -1, 1),
        "image and its half": lambda: (
            (x[::2, ::2] + x[1::2, ::2] + x[::2, 1::2] + x[1::2, 1::2]) / 4
        ),
        "bitmap in": lambda: argb.view(np.uint8).reshape(-1, 4)[:, [2, 1, 0, 3]],
        "bitmap out": lambda: rgba.take([2, 1, 0, 3], axis=1).view(np.int32),
    }


def built(name: str) -> Path:
    if not (BUILD / name).exists():
        raise Missing(
            f"{BUILD} has no {name}; build with CMake, and name the folder in MOTIF_TEST_BUILD"
        )
    return BUILD / name


def lines_of(*command: object) -> Lines:
    rows = (line.split("\t") for line in host.run(*command).splitlines() if "\t" in line)
    return {name: (float(seconds), float(digest)) for name, seconds, digest in rows}


@functools.cache
def c_folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    flags = f"-I{host.ROOT}/include", built("libmotif.so"), f"-Wl,-rpath,{BUILD}", "-lm"
    host.run("cc", "-O2", NATIVE / "features.c", "-o", f"{folder.name}/features", *flags)
    motif.export(motif.load(VECADD), f"{folder.name}/vecadd.motif")
    return folder


def from_c(device: motif.Device, side: int, seconds: float) -> Lines:
    folder = c_folder().name
    return lines_of(f"{folder}/features", device.id, side, seconds, f"{folder}/vecadd.motif")


def checked(line: tuple[float, float], result: Any) -> float:
    items = np.ravel(result).astype(np.float64)
    np.testing.assert_allclose(line[1], items @ (1 + np.arange(len(items)) % 7), rtol=1e-5)
    return line[0]


def compare(bench: Bench, programs: dict[str, Program]) -> None:
    """Prints a table for each feature of the first program, small and large."""
    for side in bench.sizes([8, 2048], [8, 8192]):
        try:
            runs = {
                f"motif {device.id} from {language}": program(device, side, bench.seconds)
                for language, program in programs.items()
                for device in bench.devices
            }
        except Missing as reason:
            print(f"\n{' and '.join(programs)}: missing; {reason}")
            return
        peers = numpy_features(side)
        for feature in next(iter(runs.values())):
            table = bench.table(f"{feature}, {side}² floats")
            peer = peers.get(feature.split(",")[0], peers["launch"])
            for name, lines in runs.items():
                if feature in lines:
                    table.line(name, functools.partial(checked, lines[feature], peer()))
            if not feature.startswith("start"):
                table.line("NumPy", functools.partial(bench.time, peer))
