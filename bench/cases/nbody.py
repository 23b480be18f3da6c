"""All pairs of bodies: as a plain loop, and tiled by hand with shared memory and barriers."""

import math
from typing import Any

import motif
import numpy as np

from .. import peers, portable
from ..harness import Bench, Problem
from ..peers import prange

TEXT = """
#define PULL(other)                                                            \\
    float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;       \\
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);                \\
    float pull = other.w * inverse * inverse * inverse;                        \\
    sum.x += dx * pull; sum.y += dy * pull; sum.z += dz * pull;

kernel void plain(global const float4 *bodies, global float4 *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float4 me = bodies[i], sum = {0.0f, 0.0f, 0.0f, 0.0f};
        for (int j = 0; j < n; j++) {
            float4 other = bodies[j];
            PULL(other)
        }
        out[i] = sum;
    }
}

kernel void tiled(global const float4 *bodies, global float4 *out, int n) {
    local float4 tile[256];
    int i = get_global_id(0), lane = get_local_id(0);
    float4 me = bodies[i], sum = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int first = 0; first < n; first += 256) {
        tile[lane] = bodies[first + lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 256; j++) {
            float4 other = tile[j];
            PULL(other)
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = sum;
}
"""

SLANG = """
void plain(StructuredBuffer<float4> bodies, RWStructuredBuffer<float4> pulls, uniform int n,
           uint3 id : SV_DispatchThreadID) {
    int i = id.x;
    if (i < n) {
        float3 me = bodies[i].xyz, sum = 0;
        for (int j = 0; j < n; j++) {
            float4 other = bodies[j];
            float3 d = other.xyz - me;
            float inverse = rsqrt(dot(d, d) + 0.01f);
            sum += d * (other.w * inverse * inverse * inverse);
        }
        pulls[i] = float4(sum, 0);
    }
}
"""

ISPC = """
export void plain(const uniform float bodies[], uniform float out[], uniform int n,
                  uniform int first, uniform int last) {
    foreach (i = first ... last) {
        float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
        float ax = 0, ay = 0, az = 0;
        for (uniform int j = 0; j < n; j++) {
            float dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y, dz = bodies[4 * j + 2] - z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
            ax += dx * pull; ay += dy * pull; az += dz * pull;
        }
        out[4 * i] = ax; out[4 * i + 1] = ay; out[4 * i + 2] = az;
    }
}
"""


def for_numba(bodies: Any, out: Any, n: int) -> None:
    for i in prange(n):
        x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        ax = ay = az = np.float32(0)
        for j in range(n):
            dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
            inverse = np.float32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + np.float32(0.01))
            pull = bodies[j, 3] * inverse * inverse * inverse
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


def for_warp(wp: Any) -> Any:
    Vectors: Any = wp.array(dtype=wp.vec4)

    def plain(bodies: Vectors, out: Vectors, n: int) -> None:
        i = wp.tid()
        me, total = bodies[i], wp.vec3()
        for j in range(n):
            other = bodies[j]
            d = wp.vec3(other[0] - me[0], other[1] - me[1], other[2] - me[2])
            inverse = 1.0 / wp.sqrt(wp.dot(d, d) + 0.01)
            total += d * (other[3] * inverse * inverse * inverse)
        out[i] = wp.vec4(total[0], total[1], total[2], 0.0)

    return plain


def for_taichi(ti: Any) -> Any:
    Vectors: Any = ti.types.ndarray(ti.math.vec4, 1)

    def plain(bodies: Vectors, out: Vectors, n: int):
        for i in range(n):
            me, total = bodies[i].xyz, ti.math.vec3(0)
            for j in range(n):
                d = bodies[j].xyz - me
                inverse = ti.rsqrt(d.dot(d) + 0.01)
                total += d * (bodies[j].w * inverse * inverse * inverse)
            out[i] = ti.math.vec4(total, 0)

    return plain


def reference(bodies: Any, body: int) -> Any:
    d = bodies[:, :3] - bodies[body, :3]
    return [*(bodies[:, 3] * ((d * d).sum(axis=1) + 0.01) ** -1.5) @ d, 0]


def run(bench: Bench) -> None:
    for n in bench.sizes(cpu=[16384], gpu=[262144]):
        bodies, chosen = bench.random(n, 4), bench.sample(n, 16)
        bodies[:, 3] = abs(bodies[:, 3])
        expected = [reference(bodies.astype(float), body) for body in chosen]
        args, at = (bodies, np.zeros_like(bodies), n), np.ravel(4 * chosen[:, None] + range(4))
        problem = Problem(args, (n,), 1, expected, at, tolerance=1e-3, work=(n * n, "pair"))
        table = bench.table(f"N-body {n}", problem)
        program = motif.compile(TEXT, "c")
        table.motif(program.plain, "plain")
        table.motif(program.tiled, "tiled", local_size=256)
        table.cpu("ISPC", peers.ispc(ISPC, "plain"))
        table.cpu("Numba", peers.numba(for_numba))
        table.cpu("PoCL plain", peers.pocl(TEXT, "plain"))
        table.cpu("PoCL tiled", peers.pocl(TEXT, "tiled", (256,)))
        table.gpu("nvcc plain", peers.nvcc(TEXT, "plain"))
        table.gpu("nvcc tiled", peers.nvcc(TEXT, "tiled"))
        portable.add(table, for_taichi, for_warp, SLANG)
