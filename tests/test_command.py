"""The `motif` command, as the Python package installs it."""

import json
import os
import subprocess

import motif
import numpy as np
import pytest
from checkout import ROOT
from processes import attempt

KERNELS = """\
import motif
from motif import Buffer

SCALE = 2.0

@motif.kernel
def scale(a: Buffer, out: Buffer, n: int):
    i = motif.global_id(0)
    if i < n:
        out[i] = a[i] * SCALE

@motif.kernel
def row_sums(a: Buffer, out: Buffer, n: int):
    row = motif.global_id(0)
    if row < n:
        total = 0.0
        for k in range(n):
            total += a[row * n + k]
        out[row] = total
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(line, status=0):
        done = attempt("-m", "motif", *line.split())
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_help_has_an_example_of_each_verb(run):
    verbs = ["devices", "emit", "check", "build", "inspect", "explain", "bench", "cache"]
    text = run("--help")
    assert all(f"  motif {verb} " in text for verb in verbs)
    assert "--target T" in run("emit --help") == run("help emit")
    assert run("--version") == f"motif {motif.__version__}\n"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("frobnicate", "no verb 'frobnicate'"),
        ("check", "needs a file"),
        ("check kernels.py --json", "does not take '--json'"),
        ("emit kernels.py --target", "--target needs a value"),
        ("emit kernels.py --target glsl -o out.comp", "--kernel scale"),
        ("emit kernels.py -k scale -t glsl -o ./kernels.py", "is the source"),
        ("build kernels.py", "needs -o"),
        ("bench kernels.py -d cpu --arg m=3", "names no parameter"),
    ],
)
def test_wrong_words_are_explained(run, line, reason):
    assert reason in run(line, status=2)


def test_devices(run):
    listed = json.loads(run("devices --json"))
    assert {device["name"] for device in listed["devices"]} >= {d.name for d in motif.devices()}
    assert sum(device["default"] for device in listed["devices"]) == 1
    table = run("devices")
    assert all(f"missing: {reason}" in table for reason in listed["missing"].values())


def test_emit_gives_what_python_does(run, tmp_path):
    kernel = motif.load(tmp_path / "kernels.py").scale
    assert run("emit kernels.py --kernel scale --target glsl") == kernel.glsl
    run("emit kernels.py -k scale -t spirv -o scale.spv")
    assert (tmp_path / "scale.spv").read_bytes() == kernel.spirv


def test_check_reports_every_file(run, tmp_path):
    (tmp_path / "one.py").write_text(KERNELS.replace("a[i] *", "b[i] *"))
    (tmp_path / "two.cl").write_text("kernel void k(global int *a) {\n    a[0] = SIZE;\n}\n")
    errors = run("check one.py kernels.py two.cl", status=1)
    assert "one.py:10:18: error:" in errors
    assert "two.cl:2:12: error:" in errors
    assert run("check two.cl kernels.py -D SIZE=3") == ""


def test_stages_are_passed_over_unless_named(run, tmp_path):
    (tmp_path / "both.cl").write_text(
        "kernel void step() {} fragment float grey() { return 0.5f; }"
    )
    run("build both.cl -o both.motif -t spirv")
    assert list(motif.load(tmp_path / "both.motif")) == ["step"]
    assert "fragment motif_colors grey" in run("emit both.cl -t metal -k grey")


def test_build_and_inspect(run, tmp_path):
    run("build kernels.py -o kernels.motif -t cpu -t spirv")
    out = np.zeros(3, np.float32)
    motif.load(tmp_path / "kernels.motif").scale(np.ones(3, np.float32), out, 3, device="cpu")
    assert out.tolist() == [2, 2, 2]
    contents = run("inspect kernels.motif")
    assert "scale(a: Buffer[f32] in, out: Buffer[f32] out, n: i32)" in contents
    assert "spirv 1.3" in contents
    assert "ptx" not in contents


def test_a_failing_c_compiler_fails_the_build(run, monkeypatch):
    monkeypatch.setenv("CC", "false")
    assert "the C compiler 'false' failed" in run("build kernels.py -t cpu -o out.motif", status=1)


def test_an_archive_is_the_same_wherever_it_is_made(run, tmp_path):
    run("build kernels.py -k scale -o one.motif")
    run(f"build {tmp_path}/kernels.py -k scale -o two.motif")
    assert (tmp_path / "one.motif").read_bytes() == (tmp_path / "two.motif").read_bytes()


@pytest.mark.parametrize("line", ["-o out.motif", "--format c -o out"])
def test_a_failed_build_leaves_the_earlier_output(run, tmp_path, line):
    run(f"build kernels.py -t ptx {line}")
    before = {path: path.read_bytes() for path in tmp_path.glob("out*")}
    (tmp_path / "late.cl").write_text("kernel void wide(global double *a) { a[0] += 1; }")
    assert "f64" in run(f"build kernels.py late.cl -t ptx -t metal {line}", status=1)
    assert {path: path.read_bytes() for path in tmp_path.glob("out*")} == before


@pytest.mark.parametrize(
    ("line", "name"),
    [("-o kernels.py", "kernels.py"), ("--format c -o main", "main.h")],
)
def test_a_build_never_replaces_a_file_of_the_users(run, tmp_path, line, name):
    (tmp_path / name).write_text(KERNELS)
    assert f"'{name}' is not earlier output" in run(f"build kernels.py -t ptx {line}", status=1)
    assert {path.name for path in tmp_path.iterdir()} == {name, "kernels.py"}
    assert (tmp_path / name).read_text() == KERNELS


def test_a_build_writes_through_a_link_and_leaves_a_pipe_alone(run, tmp_path):
    (tmp_path / "real").touch()
    (tmp_path / "link.motif").symlink_to("real")
    os.mkfifo(tmp_path / "pipe.motif")
    run("build kernels.py -t ptx -o link.motif")
    assert (tmp_path / "real").read_bytes().startswith(b"\x89MOTIF")
    assert "not a regular file" in run("build kernels.py -t ptx -o pipe.motif", status=1)


def test_c_output_makes_its_folder_and_compiles_under_any_name(run, tmp_path):
    for _ in range(2):
        run("build kernels.py -t ptx --format c -o it's/new/motif")
    include = ROOT / "include"
    subprocess.run(
        ["cc", "-fsyntax-only", "-I", include, tmp_path / "it's/new/motif.c"], check=True
    )


@pytest.mark.parametrize(
    ("prefix", "function"),
    [("DSP", "DSP_local"), ("cuda_fx", "cuda_fx_local"), ("thread", "thread_local_")],
)
def test_c_functions_start_with_the_users_prefix(prefix, function, tmp_path):
    text = "import motif\n@motif.kernel\ndef local(a: motif.Buffer):\n    a[0] = 1"
    motif.export(motif.compile(text), tmp_path / "fx", "c", ["ptx"], prefix)
    assert f"motif_status {function}(" in (tmp_path / "fx.h").read_text()


def test_explain_and_bench_find_arguments_that_fit(run):
    assert "row_sums(a[4096], out[4096], n=64)" in run("explain kernels.py -d cpu --size 64")
    lines = run("bench kernels.py -k scale -d cpu -d check --arg n=5 --arg a=2x3").splitlines()
    assert lines[0] == "scale(a[2][3], out[1024], n=5)"
    assert [line.split()[0] for line in lines[1:]] == ["cpu:0", "check:0"]


def test_cache(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTIF_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("MOTIF_DUMP_DIR", raising=False)
    run("explain kernels.py -k scale -d cpu")
    assert run("cache").startswith(f"{tmp_path / 'cache'}\n1 entries")
    assert "\n0 entries" in run("cache --clear")


@pytest.mark.parametrize(("options", "length"), [("", 1024**2), ("--size 100000", 100000)])
def test_made_up_buffers_do_not_grow_without_end(run, tmp_path, options, length):
    (tmp_path / "next.cl").write_text(
        "kernel void next(global char *a, global char *b) { b[get_global_id(0)] = a[-1]; }"
    )
    assert f"length is {length}\n" in run(f"explain next.cl -d cpu {options}", status=1)
