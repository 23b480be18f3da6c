"""Each feature of an Android module's Kotlin, on a desktop's JVM, beside the same from C."""

import functools
import shutil

import motif

from tools import android_host as host

from .. import foreign
from ..harness import Bench, Missing


@functools.cache
def java() -> list[str]:
    if not shutil.which("mvn"):
        raise Missing("it needs a JDK and Maven")
    with host.making(module := host.WORK / "bench"):
        motif.export(motif.load(foreign.VECADD), module, format="android")
    sources = [*host.kotlin_of(module, "MotifBitmaps.kt"), foreign.NATIVE / "Features.kt"]
    classes = host.joined(host.compile_kotlin("bench-classes", sources, host.jars("")))
    return ["java", f"-Djava.library.path={host.build_native(module)}", "-cp", classes]


def from_kotlin(device: motif.Device, side: int, seconds: float) -> foreign.Lines:
    if device.backend not in ("cpu", "vulkan"):
        raise Missing(f"a module has no {device.backend} back end")
    return foreign.lines_of(*java(), "FeaturesKt", device.id, side, seconds)


def run(bench: Bench) -> None:
    foreign.compare(bench, {"Kotlin": from_kotlin, "C": foreign.from_c})
