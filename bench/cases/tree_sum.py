"""The textbook sum of each group, which halves its working items between barriers."""

import motif
import numpy as np

from .. import peers
from ..harness import Bench, Problem

TEXT = """
kernel void tree_sum(global const float *x, global float *sums) {
    local float partial[256];
    int lane = get_local_id(0);
    partial[lane] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 128; stride > 0; stride >>= 1) {
        if (lane < stride)
            partial[lane] += partial[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
}
"""


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[2**24], gpu=[2**26]):
        x, at = bench.random(n // 256, 256), bench.sample(n // 256, 4096)
        args, expected = (x, np.zeros(len(x), np.float32)), x[at].sum(axis=1, dtype=float)
        problem = Problem(args, (n,), 1, expected, at, work=(4 * n, "B"))
        table = bench.table(f"tree sum with barriers {n}", problem)
        table.motif(motif.compile(TEXT, "c").tree_sum, local_size=256)
        table.cpu("PoCL", peers.pocl(TEXT, "tree_sum", (256,)))
        table.gpu("nvcc", peers.nvcc(TEXT, "tree_sum"))
