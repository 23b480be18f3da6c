"""The profiler."""

import concurrent.futures
import itertools
import json
import time

import motif
import numpy as np
import pytest
from motif import Buffer


@motif.kernel
def größe(x: Buffer):
    x[motif.global_id(0)] += 1


@motif.kernel
def churn(x: Buffer, turns: int):
    i = motif.global_id(0)
    for _ in range(turns):
        x[i] = x[i] * 0.5 + 1


def calls(profile):
    return {row.name: row.calls for row in profile.rows}


def test_rows_table_and_trace_agree(device, tmp_path):
    x = motif.zeros(64, np.float32, device=device)
    größe(x)
    start = time.perf_counter()
    with motif.profile() as profile:
        for _ in range(3):
            größe(x)
        churn(x, 2000)
        assert np.asarray(x)[0] == 2
    elapsed = time.perf_counter() - start
    größe(x)
    assert calls(profile).items() >= {"größe": 3, "churn": 1}.items()
    assert [row.seconds for row in profile.rows] == sorted(r.seconds for r in profile.rows)[::-1]
    assert 0 < sum(row.seconds for row in profile.rows) < elapsed
    for row, line in zip(profile.rows, str(profile).splitlines()[1:], strict=True):
        assert row.device is device
        assert row.least_seconds <= row.seconds / row.calls <= row.most_seconds
        assert line.split()[-2:] == [device.id, row.name]

    profile.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert [each["name"] for each in slices[:4]] == ["größe"] * 3 + ["churn"]
    assert all(a["ts"] + a["dur"] < b["ts"] + 1e-6 for a, b in itertools.pairwise(slices))
    total = sum(row.seconds for row in profile.rows) * 1e6
    assert sum(each["dur"] for each in slices) == pytest.approx(total, abs=0.01)


def test_every_thread_and_every_step_of_a_graph_counts(device):
    arrays = [motif.zeros(1, np.float32, device=device) for _ in range(3)]
    with motif.record(device) as graph:
        churn(arrays[0], 1)
    graph.run(2)
    with motif.profile() as profile, concurrent.futures.ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda x: [größe(x) for _ in range(400)], arrays))
        graph.run(5)
    assert calls(profile) == {"größe": 1200, "churn": 5}
    assert np.asarray(arrays[1])[0] == 400


def test_profiling_leaves_lazy_arrays_fused():
    x = motif.full(8, 1.0, device="check")
    with motif.profile() as profile:
        doubled = x * 2
        total = motif.sum(doubled)
    assert "elementwise" not in calls(profile)
    assert total.item() == 16


def test_a_fault_outlasts_the_profile(device):
    x = motif.zeros(4, np.float32, device=device)
    with pytest.raises(IndexError):
        with motif.profile():
            größe(x, grid=5)
        device.synchronize()


def test_one_runs_at_a_time_and_is_read_afterwards(tmp_path):
    with motif.profile() as profile:
        with pytest.raises(ValueError, match="already running"), motif.profile():
            pass
        with pytest.raises(ValueError, match="still running"):
            profile.save(tmp_path / "early.json")
    assert profile.rows == []
    with pytest.raises(OSError, match="cannot write"):
        profile.save(tmp_path / "absent" / "trace.json")
