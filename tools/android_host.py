"""Builds and runs an Android module with no Android: against a JDK, here or on Arm under qemu.

The tests and the benchmark share it. What it fetches and builds stays in build/android, and is
made again only when its inputs change.
"""

import contextlib
import fcntl
import functools
import getpass
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import motif

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build/android"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


class Arm(NamedTuple):
    """One of Android's ABIs, as Debian's tools name the nearest thing."""

    processor: str
    triple: str
    debian: str
    emulator: str


ARM = {
    "arm64-v8a": Arm("aarch64", "aarch64-linux-gnu", "arm64", "qemu-aarch64 -cpu cortex-a72"),
    "armeabi-v7a": Arm("armv7-a", "arm-linux-gnueabihf", "armhf", "qemu-arm -cpu cortex-a15"),
}


def run(*command: object, cwd: Path | None = None, **environment: str) -> str:
    """The command's output and errors, together."""
    done = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=cwd,
        env=os.environ | environment,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}:\n{done.stdout[:20000]}")
    return done.stdout


@contextlib.contextmanager
def making(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[bool]:
    """Keeps other processes out of a folder, and says whether it must be made afresh."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.stamp", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        stale = stamp.read() != digest or not folder.exists()
        if stale:
            stamp.truncate(0)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        yield stale
        stamp.write(digest if stale else "")


@functools.cache
def jar_folder() -> Path:
    pom, folder = ROOT / "tests/android/pom.xml", WORK / "jars"
    with making(folder, [pom]) as stale:
        if stale:
            settings = "-Dmdep.stripVersion", f"-DoutputDirectory={folder}"
            run("mvn", "-B", "-q", "-f", pom, "dependency:copy-dependencies", *settings)
    return folder


def jars(patterns: str) -> list[Path]:
    """The Kotlin library, coroutines, and the jars whose names match these patterns."""
    names = f"kotlin-stdlib kotlinx-coroutines-core-jvm {patterns}".split()
    return [jar for name in names for jar in sorted(jar_folder().glob(f"{name}.jar"))]


def joined(paths: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, paths))


def kotlin_of(folder: Path, *without: str) -> list[Path]:
    return sorted(path for path in folder.rglob("*.kt") if path.name not in without)


def compile_kotlin(
    name: str, sources: list[Path], libraries: list[Path], *flags: str
) -> list[Path]:
    """Returns the class path that runs the result."""
    classes = WORK / name
    with making(classes, [*sources, ROOT / "tests/android/pom.xml"]) as stale:
        if stale:
            compiler = jars("kotlin-compiler-embeddable kotlin-reflect kotlin-script* annotations")
            run(
                *("java", *QUICK_START, "-Xss4m", "-cp", joined(compiler)),
                *("org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-jvm-target", "17"),
                *("-cp", joined(libraries), "-d", classes, *flags, *sources),
            )
    return [classes, *libraries]


@functools.cache
def jdk() -> Path:
    return Path(shutil.which("javac") or "javac").resolve().parents[1]


def build_native(module: Path, *options: str, abi: str | None = None) -> Path:
    """Builds the module's own CMakeLists.txt, and returns the folder that has its library."""
    build = WORK / f"{module.name}-{abi or 'native'}"
    flags = "-Wall -Wextra -Wno-missing-field-initializers -Werror"
    if abi:
        options += ("-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_SYSTEM_PROCESSOR={ARM[abi].processor}")
        options += ("-DCMAKE_C_COMPILER=clang", f"-DCMAKE_C_COMPILER_TARGET={ARM[abi].triple}")
        options += ("-DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=lld",)  # as in the NDK
        flags += " -idirafter /usr/include"  # for Vulkan's headers
    with making(build):
        run(
            *("cmake", "-G", "Ninja", "-S", module / "src/main/cpp", "-B", build),
            *(f"-DCMAKE_C_FLAGS={flags}", *options),
            JAVA_HOME=str(jdk()),
        )
        run("cmake", "--build", build, "--", "--quiet")
    return build


def smallest_library(kernels: motif.Program) -> Path:
    """A module's library for arm64, stripped and without the primitives."""
    with making(module := WORK / "small"):
        motif.export(kernels, module, format="android")
    build = build_native(module, "-DMOTIF_PRIMITIVES=OFF", abi="arm64-v8a")
    run("aarch64-linux-gnu-strip", "-o", build / "stripped", *build.glob("*.so"))
    return build / "stripped"


def java_on(abi: str) -> list[str]:
    """The command that starts Debian's Java for Arm, which is unpacked here and not installed."""
    arm = ARM[abi]
    root = WORK / f"java-{arm.debian}"
    with making(root) as stale:
        if stale:
            (root / "lists/partial").mkdir(parents=True)
            settings = {
                "APT::Architecture": arm.debian,
                "APT::Architectures": arm.debian,
                "APT::Sandbox::User": getpass.getuser(),
                "Dir::State": root,
                "Dir::State::status": os.devnull,
                "Dir::Cache": root,
            }
            apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
            packages = "openjdk-17-jre-headless libc6 libstdc++6 libgcc-s1 libatomic1 zlib1g"
            run(*apt, "update")
            run(*apt, "download", *packages.split(), cwd=root)
            for package in root.glob("*.deb"):
                run("dpkg", "-x", package, root)
            for link in root.rglob("*"):
                if link.is_symlink() and (target := link.readlink()).is_absolute():
                    link.unlink()
                    link.symlink_to(root / target.relative_to("/"))
    home = root / f"usr/lib/jvm/java-17-openjdk-{arm.debian}"
    return [*arm.emulator.split(), "-L", str(root), str(home / "bin/java")]
