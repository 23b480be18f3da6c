"""A path tracer in one kernel. Each frame adds a few paths to every pixel, on any device."""

import functools
import math

import motif
import numpy as np
import viewer
from motif import Buffer, Image, float2, float3, float4

MATTE, METAL, GLASS, LAMP = range(4)
PATHS, BOUNCES = 4, 8


@motif.struct
class Sphere:
    centre: float3
    radius: float
    color: float3
    material: int


SCENE = [
    ((0, -200, 0), 200, (0.3, 0.3, 0.32), MATTE),
    ((0, 1, 0), 1, (1, 1, 1), GLASS),
    ((-2.1, 0.99, -0.9), 1, (0.8, 0.12, 0.08), MATTE),
    ((2.1, 0.99, -0.7), 1, (0.95, 0.72, 0.35), METAL),
    ((-1.2, 0.34, 1.6), 0.35, (0.85, 0.88, 0.92), METAL),
    ((1.3, 0.39, 1.5), 0.4, (0.08, 0.3, 0.75), MATTE),
    ((-5, 7, 3), 2.2, (14, 11.5, 8.5), LAMP),
]


def nearest(spheres: Buffer[Sphere], origin: float3, direction: float3) -> tuple[int, float]:
    """The first sphere that a ray meets, or -1, and how far away it is."""
    found, distance = -1, math.inf
    for i in range(len(spheres)):
        to_centre = spheres[i].centre - origin
        middle = motif.dot(to_centre, direction)
        aside = to_centre - middle * direction
        half = math.sqrt(spheres[i].radius ** 2 - motif.dot(aside, aside))  # NaN for a miss
        t = middle - half if middle - half > 1e-3 else middle + half
        if 1e-3 < t < distance:
            found, distance = i, t
    return found, distance


def bounce(material: int, direction: float3, normal: float3, u: float, v: float) -> float3:
    if material == MATTE:
        z, angle = 2 * u - 1, 2 * math.pi * v
        around = float2(math.cos(angle), math.sin(angle)) * math.sqrt(1 - z * z)
        return motif.normalize(normal + 0.999 * float3(around, z))
    if material == GLASS:
        cosine = -motif.dot(direction, normal)
        bent = motif.refract(direction, normal * motif.sign(cosine), 1 / 1.5 if cosine > 0 else 1.5)
        if motif.length(bent) > 0 and u > 0.04 + 0.96 * (1 - abs(cosine)) ** 5:
            return motif.normalize(bent)
    return motif.normalize(motif.reflect(direction, normal))


def light_along(
    spheres: Buffer[Sphere], origin: float3, direction: float3, pixel: int, turn: int
) -> float3:
    kept = float3(1)
    for depth in range(BOUNCES):
        i, distance = nearest(spheres, origin, direction)
        if i < 0:
            height = min(abs(direction.y) * 5, 1) ** 0.5
            return kept * motif.mix(float3(0.5, 0.3, 0.22), float3(0.03, 0.1, 0.4), height)
        sphere = spheres[i]
        kept *= sphere.color
        if sphere.material == LAMP:
            return kept
        origin += distance * direction
        u, v = motif.random(pixel, turn + 2 * depth), motif.random(pixel, turn + 2 * depth + 1)
        normal = motif.normalize(origin - sphere.centre)
        direction = bounce(sphere.material, direction, normal, u, v)
    return float3(0)


@motif.kernel
def trace(spheres: Buffer[Sphere], sums: Image, picture: Image, frame: int) -> None:
    x, y = motif.global_id(0), motif.global_id(1)
    pixel, total = y * sums.width + x, sums[y, x]
    for path in range(PATHS):
        turn = (frame * PATHS + path) * 2 * (BOUNCES + 1)
        spot = float2(x + motif.random(pixel, turn), y + motif.random(pixel, turn + 1))
        p = (spot - float2(sums.width, sums.height) / 2) / sums.height
        direction = motif.normalize(float3(p.x, -p.y - 0.26, -1.7))
        total += float4(light_along(spheres, float3(0, 2.2, 8), direction, pixel, turn + 2), 1)
    sums[y, x] = total
    picture[y, x] = float4(1 - motif.exp(-1.3 * total.xyz / total.w), 1)


@functools.lru_cache(maxsize=1)
def images_of(size: tuple[int, int]) -> tuple[Image, Image]:
    return motif.empty_image(size[::-1], "rgba32f"), motif.empty_image(size[::-1], "rgba8_srgb")


def frame(number: int, size: tuple[int, int]) -> Image:
    sums, picture = images_of(size)
    trace(scene, sums, picture, number, grid=size)
    return picture


if __name__ == "__main__":
    options = viewer.parser(__doc__).parse_args()
    with motif.device(options.device):
        scene = motif.array(np.array(SCENE, Sphere))
        viewer.run("Path tracer", frame, options)
