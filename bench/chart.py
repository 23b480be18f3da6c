"""Draws the README's chart from the tables of docs/performance.md: python -m bench.chart"""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, LEFT, BAR, ROW = 760, 210, 420, 24
Panel = tuple[str, list[tuple[str, float]]]


def figures(page: str, row: str) -> list[float]:
    """The numbers of the first table row with this name."""
    line = next(line for line in page.splitlines() if line.startswith(f"| {row} |"))
    return [float(number) for number in re.findall(r"\d+\.?\d*", line[len(row) + 3 :])]


def panels(page: str) -> list[Panel]:
    cuda, vulkan, opencl, nvcc, cublas = figures(page, "Matmul 4096, TFLOP/s")
    own, openblas, ispc = (
        2 * 1024**3 / ms / 1e6 for ms in figures(page, "Plain-loop matmul 1024")[:3]
    )
    on_gpu = [("Motif, CUDA", cuda), ("Motif, OpenCL", opencl), ("Motif, Vulkan", vulkan)]
    return [
        ("H100, 4096², TFLOP/s", [*on_gpu, ("The same loop, nvcc", nvcc), ("cuBLAS", cublas)]),
        (
            "Two Zen 5 cores, 1024², GFLOP/s",
            [("Motif", own), ("The same loop, ISPC", ispc), ("OpenBLAS", openblas)],
        ),
    ]


def drawing(all_panels: list[Panel]) -> str:
    parts, y = ['<text x="16" y="28" font-weight="bold">The plain matrix-product loop</text>'], 36
    for title, bars in all_panels:
        y += ROW
        parts.append(f'<text x="{LEFT}" y="{y}" fill="#57606a">{title}</text>')
        most = max(value for _, value in bars)
        for name, value in bars:
            y += ROW
            length, colour = BAR * value / most, "#0969da" if "Motif" in name else "#afb8c1"
            parts += [
                f'<text x="{LEFT - 10}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{LEFT}" y="{y - 14}" width="{length:.0f}" height="18" fill="{colour}"/>',
                f'<text x="{LEFT + length + 8:.0f}" y="{y}">{value:.3g}</text>',
            ]
        y += ROW // 2
    size = f'width="{WIDTH}" height="{y + 8}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "gallery/matmul.svg").write_text(drawing(panels((DOCS / "performance.md").read_text())))
