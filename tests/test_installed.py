"""C programs outside the tree, against what `cmake --install` installs."""

import os
import shutil
import subprocess

import motif
import numpy as np
import pytest
from checkout import BUILD, ROOT, first_example
from processes import passes

pytestmark = pytest.mark.skipif(not (BUILD / "motif").exists(), reason=f"no CMake build in {BUILD}")


def run(*command, **settings):
    return passes(subprocess.run(command, capture_output=True, text=True, **settings))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


@pytest.fixture(scope="module")
def shipped(prefix, tmp_path_factory):
    project = shutil.copytree(ROOT / "tests/installed", tmp_path_factory.mktemp("outside") / "app")
    run("cmake", "-S", project, "-B", project, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", project)
    return project / "shipped"


@pytest.mark.backends("cpu", "vulkan", "cuda")
def test_built_kernels_run_with_no_compiler_or_python(shipped, device, tmp_path):
    assert "libmotif.so" not in run("ldd", shipped)
    environment = {name: value for name, value in os.environ.items() if name != "CC"}
    output = run(shipped, device.backend, env=environment | {"PATH": str(tmp_path)})
    assert output == "12 24 36, 5.5 7.5 9.5, 18\n"


def test_static_libraries_need_no_shared_one_and_keep_their_names_private(shipped, prefix):
    standalone = shipped.with_name("standalone")
    assert "libmotif" not in run("ldd", standalone)
    assert run(standalone, "cpu") == run(shipped, "cpu")
    for name in ("libmotif.a", "libmotif-runtime.a"):
        names = run("nm", "-gj", "--defined-only", *prefix.glob(f"**/{name}")).split()
        assert "motif_launch" in names and all(each.startswith("motif_") for each in names)


def test_the_generated_header_is_cplusplus_too(shipped, prefix):
    run(
        "c++",
        "-fsyntax-only",
        "-Wall",
        "-Werror",
        f"-I{prefix}/include",
        "-xc++",
        shipped.parent / "fx.h",
    )


def output_of(source, library, prefix, folder):
    """Builds a program with pkg-config's flags, and runs it."""
    (packages,) = prefix.glob("**/pkgconfig")
    environment = os.environ | {"PKG_CONFIG_PATH": packages, "LD_LIBRARY_PATH": packages.parent}
    flags = run("pkg-config", "--cflags", "--libs", library, env=environment).split()
    run("cc", "-Wall", "-Werror", source, "-o", folder / "program", *flags, "-lm")
    return run(folder / "program", cwd=folder, env=environment)


def test_the_readmes_program(prefix, tmp_path):
    assert output_of(ROOT / "examples/vecadd.c", "motif", prefix, tmp_path) == "11 22 33\n"


def test_the_tutorials_program(prefix, tmp_path):
    (tmp_path / "main.c").write_text(first_example("docs/tutorial.md", "c"))
    kernels = motif.compile(first_example("docs/tutorial.md"))
    motif.export(kernels.saxpy, tmp_path / "saxpy.motif")
    assert output_of(tmp_path / "main.c", "motif-runtime", prefix, tmp_path) == "5 9 13\n"


def test_the_audio_chain(prefix, tmp_path):
    output = output_of(ROOT / "examples/audio_chain.c", "motif", prefix, tmp_path)
    peaks = [float(line.split()[-1]) for line in output.splitlines()]
    i = np.arange(512)
    ramp, taps = np.minimum(i / 64, 1), np.array([1, 4, 6, 4, 1]) / 16
    clipped = [np.tanh(0.6 * block * np.sin(0.0576 * i)) for block in range(1, 5)]
    smooth = np.array([np.convolve(np.pad(each, 2, "edge"), taps, "valid") for each in clipped])
    np.testing.assert_allclose(peaks, abs(smooth * ramp**2 * (3 - 2 * ramp)).max(1), atol=1e-4)
