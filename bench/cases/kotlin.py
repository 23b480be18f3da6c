"""A call from Kotlin through an Android module's JNI bridge, against the same launch from C."""

import functools
import shutil

import motif

from tools import android_host as host

from ..harness import Bench, scaled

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
    for device in bench.devices:
        if device.backend not in ("cpu", "vulkan") or not shutil.which("mvn"):
            print(f"\nKotlin on {device.id}: missing; it needs cpu or vulkan, a JDK and Maven")
            continue
        calls = 20_000 if device.host else 200
        times = {
            language: host.run(*command, device.backend, calls).split()[-2:]
            for language, command in programs().items()
        }
        for at, memory in enumerate(["tensors", "host arrays"]):
            table = bench.table(f"a call on {device.id}, with three {memory} of 64 floats")
            c, kotlin = (
                table.line(f"motif from {language}", functools.partial(float, each[at])) or 0
                for language, each in times.items()
            )
            print(f"  {'Kotlin adds':26} {scaled(max(kotlin - c, 0), 's'):>9}")
