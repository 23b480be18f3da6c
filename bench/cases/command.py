"""Each verb of the `motif` command, from the start of its process to the end.

The small file is a vector add, and the large one a matmul and a convolution. The cache is warm.
"""

import functools
import shutil
import sys
import tempfile
from pathlib import Path

import motif

from tools import android_host as host

from .. import foreign
from ..harness import Bench, Missing
from . import convolution, matmul

# The words after `motif`, and a peer's for the same job. GLSL is the file's first kernel as that.
ON_FILES = {
    "check FILE": "clang -fsyntax-only FILE",
    "emit FILE -k NAME -t spirv -o out.spv": "glslangValidator -V GLSL -o out.spv",
    "build FILE -o out.motif": "",
    "build FILE --format c -o out -t spirv": "",
    "build FILE --format android -o out": "",
    "inspect out.motif": "",
    "explain FILE -d DEVICE --size 64": "",
    "bench FILE -k NAME -d DEVICE --size 8": "",
}
ALONE = {"--version": "", "devices": "", "cache": ""}
SMALL = """
kernel void vecadd(global const float *a, global const float *b, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = a[i] + b[i];
}"""


def timed(bench: Bench, folder: Path, *command: str) -> float:
    if not shutil.which(command[0]):
        raise Missing(f"there is no {command[0]}")
    return bench.time(lambda: host.run(*command, cwd=folder))


def time_lines(bench: Bench, folder: Path, lines: dict[str, str], **names: str) -> None:
    def words(line: str) -> list[str]:
        return [names.get(word, word) for word in line.split()]

    for line, peer in lines.items():
        table = bench.table(" ".join(["motif", *words(line)]))
        contenders = {"motif": [str(foreign.BUILD / "motif"), *words(line)]}
        if not line.startswith("build"):
            contenders["motif of the wheel"] = [sys.executable, "-m", "motif", *words(line)]
        if peer:
            contenders[peer.split()[0]] = words(peer)
        for name, command in contenders.items():
            table.line(name, functools.partial(timed, bench, folder, *command))


def run(bench: Bench) -> None:
    files = {"small": (SMALL, "vecadd"), "large": (matmul.TEXT + convolution.TEXT, "matmul")}
    with tempfile.TemporaryDirectory() as temporary:
        time_lines(bench, folder := Path(temporary), ALONE)
        for size, (text, name) in files.items():
            file = folder / f"{size}.cl"
            file.write_text(text)
            file.with_suffix(".comp").write_text(motif.load(file)[name].glsl)
            names = {"FILE": file.name, "GLSL": f"{size}.comp", "DEVICE": bench.devices[0].id}
            time_lines(bench, folder, ON_FILES, NAME=name, **names)
