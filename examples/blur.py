"""Blurs a photo more and more away from a band that stays sharp, as a tilted lens does."""

import motif
import numpy as np
import viewer
from motif import Image, Texture, float2, float3, float4


@motif.kernel
def landscape(picture: Image) -> None:
    """Stands in for a photo: a tiled floor that runs to the horizon, under a low sun."""
    x, y = motif.global_id(0), motif.global_id(1)
    at = (float2(x, y) - float2(0.5 * picture.width, 0.3 * picture.height)) / picture.height
    colour = motif.mix(float3(1.0, 0.55, 0.25), float3(0.05, 0.15, 0.5), min(-3 * at.y, 1.0))
    if motif.length(at - float2(0.3, -0.14)) < 0.06:
        colour = float3(1.0, 0.95, 0.7)
    if at.y > 0:
        tile = motif.floor(float2(at.x, 1.0) * 2.5 / at.y)
        shade = motif.random(int(tile.x), int(tile.y))
        floor = float3(0.9, 0.8, 0.7) if (tile.x + tile.y) % 2 else float3(0.5 * shade, 0.06, 0.1)
        colour = motif.mix(colour, floor, motif.smoothstep(0.02, 0.3, at.y))
    picture[y, x] = float4(colour, 1.0)


@motif.kernel
def focus(sharp: Texture, soft: Texture, out: Image, band: float) -> None:
    x, y = motif.global_id(0), motif.global_id(1)
    away = motif.smoothstep(0.05, 0.2, abs(y / out.height - band))
    out[y, x] = motif.mix(sharp[y, x], soft[y, x], away)


def frame(number: int, size: tuple[int, int]) -> Image:
    focus(photo, soft, out, 0.6 + 0.25 * np.sin(number / 60))
    return out


if __name__ == "__main__":
    parser = viewer.parser(__doc__)
    parser.add_argument("photo", nargs="?", help="any picture that Pillow opens")
    options = parser.parse_args()
    with motif.device(options.device):
        # Kernels see an sRGB image as linear light, which is what a lens mixes.
        if options.photo:
            photo = motif.image(options.photo, "rgba8_srgb")
        else:
            photo = motif.empty_image(options.size[::-1], "rgba8_srgb")
            landscape(photo)
        weights = np.exp(-0.5 * (np.arange(-10, 11, dtype=np.float32) / 4) ** 2)
        soft = motif.convolve2d(photo, weights / weights.sum())
        out = motif.empty_image(photo.shape, photo.format)
        viewer.run("Blur", frame, options)
