"""The Metal back end, against the stand-in of tests/metal. Nothing here has met Apple's own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from checkout import BUILD, INCLUDES, ROOT
from plugins.metal_double import build_double
from processes import attempt, passes, python

# These need other libraries' headers.
NOT_IN_THE_LINK = {"vulkan", "opencl", "spirv", "cli", "android"}


WORKOUT = """
import ctypes, gc, os
import motif, numpy as np

program = motif.compile('''
    kernel void totals(global const uchar *x, global int *sums, global float *mean) {
        local int part[64];
        int i = get_local_id(0);
        part[i] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(sums + get_group_id(0), part[63 - i] * i);
        if (i == 0)
            mean[get_group_id(0)] = (part[0] + part[1]) / 2.0f;
    }''', language="c")
device = motif.device("metal")
stages = motif.compile('''
    vertex float4 cover() { int i = vertex_id(); return (float4)(i/2*4 - 1, i%2*4 - 1, 0, 1); }
    fragment float shade() { return 0.2f; }''', language="c")
live = ctypes.CDLL(os.environ["MOTIF_METAL_LIBRARY"]).double_live_objects

def work():
    data = np.arange(259, dtype=np.uint8)
    x, sums = motif.array(data, device=device), motif.zeros(5, motif.i32, device=device)
    mean = np.zeros(4, np.float32)
    with device.timer() as timer:
        program.totals(x[3:], sums[1:], mean, grid=256, local_size=64)
    rows = data[3:].reshape(4, 64).astype(int)
    assert sums.numpy().tolist() == [0, *rows[:, ::-1] @ np.arange(64)]
    assert mean.tolist() == rows[:, :2].mean(axis=1).tolist()
    assert x[5:].numpy().tolist() == data[5:].tolist()
    assert timer.seconds > 0
    image = motif.empty_image((2, 2), "r8", device=device)
    with motif.Canvas(image, depth=True, samples=4).render(None) as drawing:
        drawing.draw(motif.Pipeline(stages.cover, stages.shade), count=3)
    assert (image.numpy() == 51).all()

def objects_after(turns):
    for _ in range(turns):
        work()
    gc.collect()
    device.synchronize()
    return live()

assert objects_after(2) == objects_after(10)
"""


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    return build_double(tmp_path_factory.mktemp("double"))


@pytest.mark.parametrize("system", [{}, {"METAL_DOUBLE_OLD": "1"}], ids=["unified", "discrete"])
def test_work_is_right_and_leaves_no_object_behind(double, system):
    python("-c", WORKOUT, **double, **system)


def test_each_allocation_may_fail(double):
    program = BUILD / "tests/c/test_out_of_memory"
    environment = os.environ | double | {"MOTIF_TEST_DEVICES": "metal"}
    ran = subprocess.run([program], env=environment, capture_output=True, text=True)
    assert "On metal\n" in passes(ran)


def test_drawing(double):
    tests = ROOT / "tests/test_graphics.py"
    python("-m", "pytest", "-q", tests, **double, MOTIF_TEST_DEVICES="metal")


def test_the_compilers_words_reach_the_user(double, tmp_path):
    flags = tmp_path / "flags"
    flags.write_text(Path(double["METAL_DOUBLE_FLAGS"]).read_text() + " -Dmotif_move=while")
    broken = double | {"METAL_DOUBLE_FLAGS": str(flags)}
    ran = attempt("-c", "import motif; motif.device('metal')", **broken)
    assert "DeviceError" in ran.stderr
    assert "could not compile a kernel" in ran.stderr
    assert "expected unqualified-id" in ran.stderr


@pytest.mark.parametrize(
    ("target", "folders"),
    [("aarch64-macos", "**"), ("x86_64-macos", "base backend/metal")],
)
def test_it_links_for_macos(target, folders, tmp_path):
    pytest.importorskip("ziglang")
    (tmp_path / "files.c").write_text("""
        #include "base/embedded.h"
        #include "export/android.h"
        const Bytes android_sources;
        const EmbeddedFile embedded_files[1];
        const char embedded_build_id[] = "";
    """)
    sources = [path for folder in folders.split() for path in ROOT.glob(f"src/{folder}/*.c")]
    sources = [path for path in sources if NOT_IN_THE_LINK.isdisjoint(path.relative_to(ROOT).parts)]
    flags = ["-target", target, "-shared", "-rtlib=none", "-fno-sanitize=undefined", "-g0"]
    flags += ['-DMOTIF_VERSION="0"', "-DMOTIF_WITH_METAL", "-Wall", "-Werror", "-o", "motif.dylib"]
    command = [sys.executable, "-m", "ziglang", "cc", *flags, *INCLUDES, *sources, "files.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    library = (tmp_path / "motif.dylib").read_bytes()
    assert library.startswith(b"\xcf\xfa\xed\xfe")
    assert b"Metal.framework" in library
