"""The benchmark harness checks what it times. No test here depends on a time."""

import re

import pytest
from checkout import ROOT
from processes import python


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_cases_run_and_print_their_tables():
    quick = "--device", "cpu", "--size", "256", "--seconds", "0", "--peers", "openblas"
    output = python("-m", "bench", "matmul", "mandelbrot", "tree_sum", *quick)
    assert output.count("motif cpu:0") == 3 and re.search(r"OpenBLAS.*FLOP/s.*x", output)


def test_a_wrong_result_fails_and_a_missing_peer_is_named():
    script = """import numpy as np, motif
from bench import harness, peers
bench = harness.Bench([motif.device("check")], None, None, 0)
table = bench.table("ones", harness.Problem((np.zeros(4, "f"),), (4,), 0, np.ones(4)))
table.add("Absent", lambda problem: __import__("no_such_peer"))
table.motif(motif.compile("kernel void k(global float *x) { x[0] = NAN; }", "c").k)
print(bench.failed)"""
    output = python("-c", script)
    assert re.search(r"(?s)Absent +missing.*FAILED: the result is wrong.*True", output)
