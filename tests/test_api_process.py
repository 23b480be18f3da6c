"""Motif as a guest in a Python process: imports, threads, signals, fork and memory."""

import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import motif
import numpy as np
import pytest
from motif import Buffer, f32
from processes import python


@motif.kernel
def churn(out: Buffer[motif.u32], turns: int):
    i = motif.global_id(0)
    x = motif.u32(i)
    for _ in range(turns):
        x = (x ^ (x >> 7)) * 5 + 1
    out[i] = x


@motif.kernel
def add(x, by):
    x[motif.global_id(0)] += by


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_importing_loads_no_driver_and_starts_no_thread():
    script = """import numpy, os
def state():
    files = {line.split()[-1] for line in open("/proc/self/maps") if "/lib" in line}
    libraries = {file for file in files if "python" not in file and "motif" not in file}
    return libraries, os.listdir("/proc/self/task")
before = state()
import motif
print(state() == before or (before, state()))"""
    assert python("-c", script) == "True\n"


def test_ctrl_c_from_another_thread_stops_a_long_kernel():
    """That thread can run only if the launch has let go of the GIL."""
    out = np.zeros(2**22, np.uint32)
    churn(out, 1, device="cpu")
    churn(out[:64], 100_000, device="cpu")
    out[:] = 0
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        churn(out, 1_000_000, device="cpu")
    assert np.count_nonzero(out == 0) > 1  # of the items that ended, at most one gives 0
    churn(out, 0, device="cpu")
    np.testing.assert_array_equal(out, np.arange(len(out)))


def test_ctrl_c_stops_many_runs_of_a_short_graph():
    with motif.record("cpu") as graph:
        churn(motif.zeros(4, np.uint32), 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        graph.run(2**31)
    assert time.monotonic() - start < 30


def test_threads_compile_and_launch_one_kernel_at_once(device):
    kernel = add.with_options()

    def work(index):
        x = motif.zeros(100, [f32, motif.i32][index % 2], device)
        for _ in range(25):
            kernel(x, index)
        return set(x.numpy())

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [{25 * index} for index in range(6)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_works_or_is_refused(device):
    def count(where):
        x = np.zeros(2**18 if where.backend == "cpu" else 64, f32)
        add(x, 1.0, device=where)
        return x.all()

    assert count(device) and count(motif.device("cpu"))
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(30)
        status = 1
        try:
            status = 0 if count(motif.device("cpu")) and count(device) else 1
        except motif.DeviceError as error:
            status = 0 if "fork" in str(error) and not device.host else 1
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_launches_and_their_errors_leak_no_python_objects():
    x, vectors = np.zeros(4, f32), np.zeros(4, motif.float2)

    @motif.kernel
    def shift(out: Buffer[motif.float2], by: motif.float2):
        out[motif.global_id(0)] += by

    def work():
        for _ in range(300):
            add(x, 1.0, device="check", grid=(4,))
            add(motif.array(x, device="check")[1:], np.float32(1))
            shift(vectors, by=(1, 2), device="check")
            for bad in ("text", 2**70):
                with pytest.raises((TypeError, ValueError)):
                    shift(vectors, bad, device="check")

    def held_after_work():
        work()
        gc.collect()
        sys._clear_type_cache()  # it keeps the strings that C code looks attributes up by
        return sys.getallocatedblocks(), sys.getrefcount(x)

    (blocks, references), after = held_after_work(), held_after_work()
    assert after[0] - blocks < 150 and after[1] == references


def test_exit_with_work_and_objects_outstanding(device, tmp_path):
    """With an empty cache, PoCL is still compiling the kernel when the script ends."""
    script = f"""import motif
k = motif.compile("kernel void k(global int *x) {{ x[get_global_id(0)]++; }}", "c").k
with motif.device({device.id!r}).queue() as queue:
    x = motif.zeros(1000, int)
    k(x)
    queue.notify(lambda error: x)"""
    for run in range(4):
        cache = str(tmp_path / str(run))
        assert python("-c", script, MOTIF_CACHE_DIR=cache, POCL_CACHE_DIR=cache) == ""


def test_exit_while_a_callback_waits_for_the_gil(device):
    script = f"""import motif, sys
sys.setswitchinterval(60)
queue = motif.device({device.id!r}).queue()
queue.notify(id)
sum(range(3_000_000))"""
    assert python("-c", script) == ""
