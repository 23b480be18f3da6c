"""Two galaxies collide: a kernel moves the stars, and the same buffers are drawn as points."""

import math
import time

import motif
import viewer
from motif import Buffer, float2, float3, float4

TILE, SOFTENING, DAMPING, STEP = 256, 0.01, 0.999, 0.015


@motif.kernel
def scatter(bodies: Buffer[float4], velocities: Buffer[float4]) -> None:
    """Two discs that spin around bodies 0 and 1. A body's fourth number is its mass."""
    i = motif.global_id(0)
    side, angle = i % 2 * 2 - 1, 2 * math.pi * motif.random(2, i)
    radius, mass = (0.0, 0.5) if i < 2 else (0.7 * motif.random(1, i), 0.06 / len(bodies))
    outward = float3(math.cos(angle), math.sin(angle), 0)
    speed = 0.73 * radius * (radius * radius + SOFTENING) ** -0.75
    bodies[i] = float4(radius * outward + side * float3(1, 0.45, 0), mass)
    velocities[i] = float4(speed * float2(-outward.y, outward.x) + side * float2(-0.42, 0.2), 0, 0)


@motif.kernel(local_size=TILE)
def step(bodies: Buffer[float4], moved: Buffer[float4], velocities: Buffer[float4]) -> None:
    tile = motif.shared(float4, TILE)
    i, lane, n = motif.global_id(0), motif.local_id(0), len(bodies)
    me, pull = bodies[min(i, n - 1)], float3(0)
    for first in range(0, n, TILE):
        tile[lane] = bodies[first + lane] if first + lane < n else float4(0)
        motif.barrier()
        for j in range(TILE):
            d = tile[j].xyz - me.xyz
            inverse = motif.rsqrt(SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z)
            pull += d * (tile[j].w * inverse * inverse * inverse)
        motif.barrier()
    if i < n:
        velocities[i] = (velocities[i] + float4(pull, 0) * STEP) * DAMPING
        moved[i] = me + velocities[i] * STEP


@motif.struct
class Star:
    position: float4
    color: float3


@motif.vertex
def place(bodies: Buffer[float4], aspect: float) -> Star:
    """Each galaxy has its color, and its stars are brighter near its centre."""
    i = motif.vertex_id()
    color = float3(1.0, 0.45, 0.15) if i % 2 else float3(0.2, 0.45, 1.0)
    light = 0.35 / (0.08 + motif.distance(bodies[i].xy, bodies[i % 2].xy))
    return Star(float4(0.8 * bodies[i].xy / float2(aspect, 1), 0, 1), color * light)


@motif.fragment
def shine(star: Star) -> float3:
    return star.color


class Galaxies:
    def __init__(self, n: int) -> None:
        self.n = n
        self.bodies, self.moved, self.velocities = (motif.empty((n, 4)) for _ in range(3))
        self.points = motif.Pipeline(place, shine, "points")
        scatter(self.bodies, self.velocities, grid=n)

    def move(self) -> None:
        step(self.bodies, self.moved, self.velocities, grid=self.n)
        self.bodies, self.moved = self.moved, self.bodies

    def frame(self, number: int, size: tuple[int, int]) -> motif.Image:
        self.move()
        with viewer.canvas_of(size).render(clear=(0.001, 0.001, 0.004)) as drawing:
            drawing.draw(self.points, self.bodies, size[0] / size[1], count=self.n)
        return viewer.canvas_of(size).images[0]


def benchmark(galaxies: Galaxies, frames: int, size: tuple[int, int]) -> None:
    for name, work in ("moving", galaxies.move), ("and drawing", lambda: galaxies.frame(0, size)):
        for count in (frames // 4 + 1, frames):  # the first round warms up
            start = time.perf_counter()
            for _ in range(count):
                work()
            motif.device().synchronize()
        seconds = (time.perf_counter() - start) / frames
        print(f"{name}: {seconds * 1e3:.3f} ms, {19 * galaxies.n**2 / seconds / 1e9:.1f} GFLOP/s")


if __name__ == "__main__":
    parser = viewer.parser(__doc__)
    parser.add_argument("--bodies", type=int, default=16384)
    parser.add_argument("--benchmark", action="store_true", help="time frames, with no window")
    options = parser.parse_args()
    with motif.device(options.device):
        galaxies = Galaxies(options.bodies)
        if options.benchmark:
            benchmark(galaxies, options.frames or 100, tuple(options.size))
        else:
            viewer.run("N-body", galaxies.frame, options)
