"""Tiles in both kernel languages, against NumPy."""

import re

import motif
import numpy as np
import pytest
import reference
from motif import Buffer, Const, bf16, f16, f32
from plugins.validators import machine_code
from reference import equal


def whole(shape, dtype="float16", seed=0):
    return reference.whole(shape, dtype, seed)


@motif.kernel(local_size=128)
def accumulate(
    a, b, c: Buffer[f32, 2], rows: Const[int], columns: Const[int], rounded: Const[bool]
):
    top, left = rows * motif.group_id(1), columns * motif.group_id(0)
    sums = motif.tile(rows, columns)
    motif.tile_load(sums, c[top:, left:])
    motif.tile_multiply(sums, a[top:], b[:, left:], rounded)
    motif.tile_store(sums, c[top:, left:])


def check_product(device, a, b, items=128, rows=64, columns=32, rounded=False):
    c = whole((a.shape[0], b.shape[1]), "float32", 2)
    expected = c + np.asarray(a, np.float32) @ np.asarray(b, np.float32)
    grid = (-(-c.shape[1] // columns) * items, -(-c.shape[0] // rows))
    kernel = accumulate.with_options(local_size=items)
    kernel(a, b, c, rows, columns, rounded, grid=grid, device=device)
    equal(c, expected)


def on(device, array, transposed):
    if transposed:
        return motif.array(array.T.copy(), device=device).T
    return motif.array(array, device=device)


@pytest.mark.parametrize("transposed", [(0, 0), (0, 1), (1, 0), (1, 1)], ids=str)
def test_layouts_and_edges(device, request, transposed):
    if transposed[0] != transposed[1]:
        request.getfixturevalue("gpu_paths")  # slow to compile for a CPU
    for m, k, n in [(72, 200, 40), (67, 13, 35)]:
        a, b = whole((m, k)), whole((k, n), seed=1)
        check_product(device, on(device, a, transposed[0]), on(device, b, transposed[1]))


@pytest.mark.parametrize(
    ("items", "rows", "columns", "rounded"),
    [(32, 16, 16, False), (32, 64, 16, True), (128, 128, 64, True), (256, 128, 128, False)],
)
def test_shapes(device, request, items, rows, columns, rounded):
    if rows * columns > 1024:
        request.getfixturevalue("gpu_paths")  # slow to compile for a CPU
    if items > device.limits.max_group_items:
        pytest.skip(f"no groups of {items}")
    a, b = whole((rows, 136)), whole((136, columns), seed=1)
    check_product(
        device, on(device, a, rounded), on(device, b, False), items, rows, columns, rounded
    )


def test_bf16(device):
    a, b = whole((64, 72), bf16) * bf16(2.0**40), whole((72, 32), bf16, 1) * bf16(2.0**-40)
    check_product(device, a, b)


def test_what_lies_beyond_a_view_is_never_read(device):
    a, b = np.full((2, 40, 40), np.nan, np.float16)
    a[:30, :21], b[:21, :19] = whole((30, 21)), whole((21, 19))
    a, b = on(device, a, False), on(device, b, False)
    check_product(device, a[:30, :21], b[:21, :19])
    check_product(device, a[29::-2, 1:21], b[20:0:-1, 1:19:3])
    check_product(device, a[:30, :0], b[:0, :19])


def test_elements_and_shared_operands(device):
    @motif.kernel(local_size=64)
    def gram(x: Buffer[f16, 2], out: Buffer[f32, 2]):
        first = motif.tile(32, 32)
        motif.tile_multiply(first, x, motif.tile_transposed(x))
        for i in range(len(first)):
            if motif.tile_row(first, i) < motif.tile_column(first, i):
                first[i] = 0
        lower = motif.shared(f16, (32, 32))
        motif.tile_store(first, lower)
        motif.barrier()
        second = motif.tile(32, 16)
        motif.tile_multiply(second, lower, x)
        motif.tile_store(second, out)

    x, out = whole((32, 16)), np.zeros((32, 16), np.float32)
    gram(x, out, grid=64, device=device)
    equal(out, np.tril(x.astype("f4") @ x.T) @ x)


IN_C = """
__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void product(global const half *a, global const half *b, global float *c, int k, int lead) {
    float *sums = tile(16, 16);
    tile_multiply(sums, tile_view(a, 16, k, lead), tile_view(b, k, 16, 1, k));
    for (int i = 0; i < tile_length(sums); i++)
        sums[i] += 100 * tile_row(sums, i) + tile_column(sums, i);
    tile_store(sums, tile_view(c, 16, 16, 16));
}"""


def test_in_c(device):
    product = motif.compile(IN_C, language="c").product
    a, b, c = whole((16, 24)), whole((16, 24), seed=1), np.zeros((16, 16), np.float32)
    product(a, b, c, 24, 24, grid=32, device=device)
    equal(c, a.astype("f4") @ b.T + np.add.outer(100 * np.arange(16), np.arange(16)).astype("f4"))
    for lead in (25, -1, 2**32 // 15 + 1):
        with pytest.raises(IndexError, match=r"\ba\b"):
            product(a, b, c, 24, lead, grid=32, device=device)


@pytest.mark.parametrize(
    ("options", "body", "message"),
    [
        ("", "motif.tile(16, 16)", "must state its local_size"),
        ("local_size=32", "numpy.tile(16, 16)", "numpy.tile cannot be used"),
        ("local_size=32", "motif.tile(24, 16)", "power of two"),
        ("local_size=128", "motif.tile(32, 16)", "at least 64 rows"),
        ("local_size=32", "motif.tile(128, 64)", "at most 4096 elements"),
        ("local_size=32", "motif.tile_load(motif.private(float, 8), a)", "needs one whole tile"),
        ("local_size=32", "motif.tile_load(motif.tile(16, 16), a[0])", "two axes"),
        ("local_size=32", "motif.tile_multiply(motif.tile(16, 16), a, c)", "f16 and f32"),
        ("local_size=32", "motif.tile_multiply(motif.tile(16, 16), a[i:], a)", "together"),
        ("local_size=32", "if i: motif.tile_multiply(motif.tile(16, 16), a, a)", "together"),
    ],
)
def test_refusals(options, body, message):
    text = f"""import motif, numpy
@motif.kernel({options})
def wrong(a: motif.Buffer[motif.f16, 2], c: motif.Buffer[motif.f32, 2]):
    i = motif.local_id(0)
    {body}
"""
    with pytest.raises(motif.CompileError, match=message):
        motif.compile(text).wrong(whole((4, 4)), whole((4, 4), "f4"), grid=32, device="check")


def test_a_launch_cannot_change_the_group():
    a, c = whole((4, 4)), whole((4, 4), "f4")
    with pytest.raises(ValueError, match="groups of 128|local.size"):
        accumulate(a, a, c, 64, 16, False, grid=64, local_size=64, device="check")


@pytest.mark.parametrize(("units", "instruction"), [("warps", "HMMA"), ("warpgroups", "HGMMA")])
def test_ptx_reaches_tensor_cores(units, instruction, monkeypatch, tmp_path):
    monkeypatch.setenv("MOTIF_TILES", units)
    monkeypatch.delenv("MOTIF_DUMP_CODE", raising=False)
    a, c = whole((64, 64)), whole((64, 64), "f4")
    ptx = accumulate.emit("ptx", a, a, c, 64, 64, True, grid=128, optimized=True)
    code = machine_code(ptx, tmp_path, "sm_90a")
    assert instruction in code
    assert "LDGSTS" in code
    assert not re.search("LDL|STL", code)
