"""The Game of Life as a stencil spec, with a fragment function that draws the same buffer."""

import motif
import numpy as np
import viewer
from motif import Buffer, float3, float4, u8

CELL = 8  # pixels

# A live cell is 255, and a dead one fades from there.
evolve = (
    motif.Spec("stencil")
    .buffer("now", "in", u8, rank=2)
    .buffer("next", "out", u8, rank=2)
    .edge("wrap")
    .body("""
        int around = 0, alive = at(0, 0) == 255;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                around += (dy || dx) && at(dy, dx) == 255;
        next[coord.y][coord.x] = around == 3 || (alive && around == 2) ? 255 : at(0, 0) * 7 / 8;
    """)
    .build()
)


@motif.vertex
def cover() -> float4:
    """One triangle that covers the canvas."""
    i = motif.vertex_id()
    return float4(i // 2 * 4 - 1, i % 2 * 4 - 1, 0, 1)


@motif.fragment
def shade(cells: Buffer[u8, 2]) -> float4:
    p = motif.fragment_coord().xy / CELL
    cell = cells[int(p.y) % cells.shape[0], int(p.x) % cells.shape[1]]
    color = float3(1, 0.85, 0.4) if cell == 255 else float3(0.03, 0.2, 0.55) * (cell / 255) ** 2
    distance = motif.length(motif.fract(p) - 0.5)
    inside = 1 - motif.smoothstep(0.4, 0.4 + motif.fwidth(p.x), distance)
    return float4(float3(0.002, 0.003, 0.008) + color * inside, 1)


def frame(number: int, size: tuple[int, int]) -> motif.Image:
    now, after = boards[number % 2], boards[1 - number % 2]
    evolve(now, after)
    with viewer.canvas_of(size).render() as drawing:
        drawing.draw(cells, after, count=3)
    return viewer.canvas_of(size).images[0]


if __name__ == "__main__":
    options = viewer.parser(__doc__).parse_args()
    soup = np.random.default_rng(0).random([-(-size // CELL) for size in options.size[::-1]]) < 0.35
    with motif.device(options.device):
        boards = [motif.array(soup * u8(255)) for _ in range(2)]
        cells = motif.Pipeline(cover, shade)
        viewer.run("Life", frame, options)
