"""Fireworks. A spec emits as many sparks as are alight, and its counter drives the draw."""

import motif
import numpy as np
import viewer
from motif import Buffer, float2, float3, float4

ROCKETS, EMBERS, TRAIL = 7, 300, 48


@motif.struct
class Spark:
    at: float2
    color: float3


# Ember i flies from its rocket's last burst, and leaves a spark at each of its recent places.
burn = (
    motif.Spec("geometry_emit")
    .buffer("rockets", "in", motif.i32)
    .buffer("sparks", "out", Spark)
    .buffer("count", "out", motif.u32)
    .constant("time")
    .constant("trail", motif.i32)
    .body("""
        float bursts = time / 3 + 0.143f * rockets[i], age = 3 * (bursts - floor(bursts));
        int burst = 16 * (int)bursts + rockets[i];
        float2 centre = (float2)(2.2f * random(1, burst) - 1.1f, 0.9f * random(2, burst) - 0.3f);
        float3 color = 0.52f + 0.48f * cos(6.3f * random(3, burst) + (float3)(0, 2.1f, 4.2f));
        float z = 2 * random(4, i) - 1, angle = 6.283f * random(5, i), life = 2 + random(6, i);
        float2 velocity = 0.55f * sqrt(1 - z * z) * (float2)(cos(angle), sin(angle));
        for (int k = 0; k < trail && age < life && age > 0.012f * k; k++) {
            float t = age - 0.012f * k, light = (1 - age / life) * (k ? 2.0f / (k + 1) : 4);
            float2 at = centre + velocity * (1 - exp(-1.6f * t)) - (float2)(0, 0.04f * t * t);
            emit((Spark){at, color * light});
        }
    """)
    .build()
)


@motif.struct
class Point:
    position: float4
    point_size: float
    color: float3


@motif.vertex
def place(sparks: Buffer[Spark], aspect: float) -> Point:
    spark = sparks[motif.vertex_id()]
    return Point(float4(spark.at.x / aspect, spark.at.y, 0, 1), 3, spark.color)


@motif.fragment
def glow(point: Point) -> float4:
    return float4(point.color * max(1 - 1.6 * motif.length(motif.point_coord() - 0.5), 0) ** 2, 0)


def frame(number: int, size: tuple[int, int]) -> motif.Image:
    burn(rockets, sparks, count, number / 60, TRAIL)
    with viewer.canvas_of(size).render(clear=(0.001, 0.001, 0.006)) as drawing:
        drawing.draw(points, sparks, size[0] / size[1], count=count)  # the host never reads it
    return viewer.canvas_of(size).images[0]


if __name__ == "__main__":
    options = viewer.parser(__doc__).parse_args()
    with motif.device(options.device):
        rockets = motif.array(np.arange(ROCKETS * EMBERS) // EMBERS, motif.i32)
        sparks, count = motif.empty(len(rockets) * TRAIL, Spark), motif.zeros(1, motif.u32)
        points = motif.Pipeline(place, glow, "points", blend="add")
        viewer.run("Particles", frame, options)
