"""The CPU device as a whole: instruction sets, the C compiler and threads.

These are chosen once for a process, so each test starts one.
"""

import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from processes import attempt, passes, python

TESTS = Path(__file__).parent

PRELUDE = """
import os, signal, threading, time
import motif, numpy as np
cpu = motif.device("cpu")
spin = motif.compile('''kernel void spin(global uint *x, int turns) {
    uint v = x[get_global_id(0)];
    for (int k = 0; k < turns; k++) v = v * 1664525 + 1;
    x[get_global_id(0)] = v;
}''', "c").spin

def check(count=100_000, turns=50):
    x = np.arange(count, dtype=np.uint32)
    expected = x.copy()
    for _ in range(turns):
        expected = expected * np.uint32(1664525) + np.uint32(1)
    spin(x, turns, grid=count, device=cpu)
    assert (x == expected).all()

def threads():
    return len(os.listdir("/proc/self/task"))
"""


@pytest.fixture
def script(tmp_path):
    def run(text, **settings):
        text = PRELUDE + textwrap.dedent(text)
        return attempt("-c", text, MOTIF_CACHE_DIR=str(tmp_path / "cache"), **settings)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("isa", ["avx512", "avx2", "neon", "portable"])
def test_each_instruction_set_under_each_compiler(isa, compiler, script):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    named = script("print(cpu.name)", MOTIF_CPU_ISA=isa)
    if "does not run" in named.stderr:
        pytest.skip(f"this processor has no {isa}")
    assert f"({isa})" in named.stdout
    lanes = str(TESTS / "test_cpu_lanes.py")
    python("-m", "pytest", lanes, MOTIF_CPU_ISA=isa, CC=compiler, MOTIF_TEST_DEVICES="cpu")


@pytest.mark.parametrize("name, value", [("MOTIF_CPU_ISA", "mmx"), ("MOTIF_THREADS", "0")])
def test_a_bad_setting_is_named(script, name, value):
    assert "DeviceError" in (errors := script("", **{name: value}).stderr)
    assert f"{name} is '{value}'" in errors


@pytest.mark.parametrize("count", [1, 5])
def test_threads_start_only_for_large_launches_and_last(script, count):
    text = f"""
        before = threads()
        check(64, 1)
        assert threads() == before
        for _ in range(3):
            check()
            assert threads() == before + {count} - 1
    """
    passes(script(text, MOTIF_THREADS=str(count)))


def test_several_threads_launch_at_once(script):
    text = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check, range(20_000, 20_200)))
    """
    passes(script(text, MOTIF_THREADS="3"))


def test_a_forked_child_starts_threads_of_its_own(script):
    text = """
        check()
        if (child := os.fork()) == 0:
            signal.alarm(60)
            check()
            os._exit(threads())
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
        check()
    """
    passes(script(text, MOTIF_THREADS="3"))


def test_a_long_launch_can_be_interrupted(script):
    text = """
        x = np.zeros(1 << 22, np.uint32)
        spin(x[: 1 << 16].copy(), 100, grid=1 << 16, device=cpu)
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            spin(x, 10_000_000, grid=len(x), device=cpu)
        except KeyboardInterrupt:
            assert x.any() and not x.all()
            check()
            print("stopped")
    """
    assert script(text).stdout == "stopped\n"


def test_a_work_item_that_never_ends_can_be_interrupted(script):
    text = '''
        stuck = motif.compile("""kernel void stuck(global uint *x, global const int *turns) {
            uint v = x[get_global_id(0)];
            while (v % 2) v = v * 1664525 + 2;
            for (int j = 0; j < turns[0]; j++)
                for (int k = 0; k < turns[0]; k++) v = v * v + k;
            x[get_global_id(0)] = v;
        }""", "c").stuck
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        # On the calling thread alone, most likely on a helper, and in counted loops.
        for count, last, turns in [(1, 1, 0), (1 << 20, 1, 0), (1, 0, 1 << 20)]:
            x = np.zeros(count, np.uint32)
            stuck(x, np.int32([0]), grid=count, device=cpu)
            x[-1] = last
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                stuck(x, np.int32([turns]), grid=count, device=cpu)
            except KeyboardInterrupt:
                print("stopped")
        check()
    '''
    result = script(text, MOTIF_THREADS="3")
    passes(result)
    assert result.stdout == "stopped\n" * 3


def test_a_signal_handler_may_use_the_device_while_a_kernel_runs(script):
    text = '''
        wait = motif.compile("""kernel void wait(global int *x, int mark) {
            local int kept[2];
            kept[get_local_id(0)] = mark;
            barrier(CLK_LOCAL_MEM_FENCE);
            while (!atomic_add(x, 0)) {}
            x[1 + get_local_id(0)] = kept[1 - get_local_id(0)];
        }""", "c").wait
        outer, inner = np.int32([0, 0, 0]), motif.array(np.int32([1, 0, 0]), device=cpu)
        wait(inner, 4, grid=2, local_size=2)

        def handle(*_):
            wait(inner, 5, grid=2, local_size=2)
            print(inner.numpy())
            outer[0] = 1

        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        wait(outer, 7, grid=2, local_size=2, device=cpu)
        print(outer)
    '''
    assert script(text).stdout == "[1 5 5]\n[1 7 7]\n"


def test_subnormals_are_kept_when_the_process_flushes_them(script, tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("sets the x86 floating-point mode")
    source = "void flush(void) { __builtin_ia32_ldmxcsr(0x9fc0); }"
    command = ["cc", "-shared", "-xc", "-", "-o", tmp_path / "flush.so"]
    subprocess.run(command, input=source, text=True, check=True)
    text = f"""
        import ctypes
        text = "kernel void twice(global float *x) {{ x[get_global_id(0)] *= 2; }}"
        twice = motif.compile(text, "c").twice
        x = np.ones(1 << 20, np.uint32)
        ctypes.CDLL({str(tmp_path / "flush.so")!r}).flush()
        twice(x.view(np.float32), grid=len(x), device=cpu)
        assert (x == 2).all() and not (x.view(np.float32) * 2).view(np.uint32).any()
        text = "kernel void tiny(global float *x) {{ x[0] *= 2; x[1] = 0x1p-100f * 0x1p-47f; }}"
        for device in "cpu", "check":
            x = np.ones(2, np.uint32)
            motif.compile(text, "c").tiny(x.view(np.float32), grid=1, device=device)
            assert x.tolist() == [2, 4]
    """
    passes(script(text))


def test_without_a_compiler_the_interpreter_runs_and_says_so(script):
    result = script("check(100)", CC="no-such-compiler")
    passes(result)
    assert "no-such-compiler" in result.stderr


def test_a_cached_kernel_needs_no_compiler(script):
    passes(script("check()"))
    assert script("check()", CC="no-such-compiler").stderr == ""


def test_a_failing_compiler_is_quoted_and_leaves_nothing(script, tmp_path):
    compiler, temporary = tmp_path / "my cc; true", tmp_path / "temporary"
    compiler.write_text("#!/bin/sh\necho out of cheese >&2\nexit 1\n")
    compiler.chmod(0o755)
    temporary.mkdir()
    errors = script("check()", CC=str(compiler), TMPDIR=str(temporary)).stderr
    assert "CompileError" in errors and "out of cheese" in errors
    passes(script("check()", CC="cc -g0", TMPDIR=str(temporary)))
    assert not list(temporary.iterdir())


def test_profilers_see_the_kernels_name(script):
    assert "/spin_kernel.so" in script("check(); print(open('/proc/self/maps').read())").stdout
