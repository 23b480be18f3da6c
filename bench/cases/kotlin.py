"""A call from Kotlin through an Android module's JNI bridge, against the same launch from C."""

import functools
import shutil

import motif

from tools import android_host as host

from ..harness import Bench

SOURCES = host.ROOT / "bench/android"


@functools.cache
def programs() -> dict[str, list[object]]:
    """The commands that time each language."""
    with host.making(module := host.WORK / "small"):
        motif.export(motif.load(host.ROOT / "examples/vecadd.py"), module, format="android")
    build = host.build_native(module, "-DMOTIF_PRIMITIVES=OFF")
    host.run(
        *("cc", "-O2", f"-I{host.ROOT}/include", "-o", build / "calls", SOURCES / "calls.c"),
        *(module / "src/main/cpp/kernels/archive.c", build / "libkernels.a", build / "libmotif.a"),
        *("-Wl,--gc-sections", "-lm"),
    )
    sources = [*host.kotlin_of(module, "MotifBitmaps.kt"), SOURCES / "Calls.kt"]
    classes = host.compile_kotlin("small-classes", sources, host.jars(""))
    java = ["java", f"-Djava.library.path={build}", "-cp", host.joined(classes), "CallsKt"]
    return {"C": [build / "calls"], "Kotlin": [*java]}


def run(bench: Bench) -> None:
    """On the CPU alone: the bridge is the same for Vulkan, whose own noise would hide it."""
    if not shutil.which("mvn"):
        print("\na call from Kotlin: missing; it needs a JDK and Maven")
        return
    times = {name: host.run(*command).split()[-2:] for name, command in programs().items()}
    for at, memory in enumerate(["tensors", "host arrays"]):
        table = bench.table(f"a call on the CPU, with three {memory} of 64 floats")
        c, kotlin = (
            table.line(f"motif from {name}", functools.partial(float, each[at])) or 0
            for name, each in times.items()
        )
        print(f"  {'Kotlin adds':26} {(kotlin - c) * 1e9:6.0f} ns")
