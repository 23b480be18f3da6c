"""Seeds the fuzzers from the project's own kernels, and runs them side by side.

usage: run.py BUILD SECONDS [NAME...]

Each keeps its corpus, its log and what it finds in BUILD/fuzz/NAME.
"""

import ast
import contextlib
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import motif

ROOT = Path(__file__).resolve().parents[2]
CACHED = Path(__file__).with_name("cached.cl")
HEADER_BYTES = 32  # of an archive or a cache entry
PREAMBLE = "import math\nimport motif\nfrom motif import *\n"


def python_files() -> Iterator[tuple[str, ast.Module]]:
    for folder in ("examples", "bench", "tests"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            text = path.read_text()
            yield text, ast.parse(text)


def strings_with(word: str) -> Iterator[str]:
    for _, tree in python_files():
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and word in str(node.value):
                yield str(node.value)


def python_seeds() -> Iterator[bytes]:
    for _, tree in python_files():
        top = {getattr(node, "name", ""): node for node in tree.body}
        for node in ast.walk(tree):
            decorators = " ".join(map(ast.unparse, getattr(node, "decorator_list", [])))
            if re.search("kernel|vertex|fragment", decorators):
                names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
                parts = [*(top[name] for name in sorted(names & top.keys())), node]
                yield (PREAMBLE + "\n".join(map(ast.unparse, parts))).encode()
    for path in (ROOT / "examples").glob("*.py"):
        yield path.read_bytes()
    yield b"import motif, a\n@motif.kernel\ndef k(x: motif.Buffer):\n x[0] = a.N\n\fN = 2\n"


def c_seeds() -> Iterator[bytes]:
    for word in ("kernel void", "#define", "#if"):
        yield from (text.encode(errors="replace") for text in strings_with(word))
    for folder in ("src", "tests", "examples"):
        for path in (ROOT / folder).rglob("*.cl"):
            yield from re.split(rb"\n\n(?=_*kernel)", path.read_bytes())
    yield b'#include "a.h"\nkernel void k(global int *x) { x[0] = N; }\f#pragma once\n#define N 2\n'


def shader_seeds() -> Iterator[bytes]:
    for text in strings_with("void main"):
        for block in ("push_constant", "binding=9"):
            with tempfile.NamedTemporaryFile() as module:
                command = ["glslangValidator", "-V", "--stdin", "-S", "comp", f"-DBLOCK={block}"]
                source = text if text.startswith("#version") else "#version 450\n" + text
                subprocess.run(
                    [*command, "-o", module.name], input=source.encode(), capture_output=True
                )
                yield module.read()
    for kernel in motif.load(ROOT / "tests/kernels/textbook.cl").kernels.values():
        with contextlib.suppress(motif.CompileError):
            yield kernel.spirv


def archive_seeds() -> Iterator[bytes]:
    fields = "typedef struct { int a[2]; float3 b; } S; kernel void k(global S *p, S s) { *p = s; }"
    for program in (motif.load(CACHED), motif.compile(fields, "c")):
        with tempfile.TemporaryDirectory() as folder:
            motif.export(program, f"{folder}/a.motif", targets=["metal"])
            yield Path(folder, "a.motif").read_bytes()[HEADER_BYTES:]  # compressed
    for path in (ROOT / "tests/c/data").glob("*.motif"):
        yield path.read_bytes()[HEADER_BYTES:]


def cache_seeds() -> Iterator[bytes]:
    keys = motif.zeros(16, motif.i32, device="check")
    motif.load(CACHED).cached(motif.zeros(16, motif.f32, device="check"), keys, (1, 1), grid=16)
    for path in Path(os.environ["MOTIF_CACHE_DIR"]).rglob("*.kernel"):
        body = path.read_bytes()[HEADER_BYTES:]
        yield body[4 + int.from_bytes(body[:4], "little") :]


SEEDS = {
    "cache": cache_seeds,
    "python": python_seeds,
    "c": c_seeds,
    "archive": archive_seeds,
    "shader": shader_seeds,
}


def start(build: Path, name: str, seconds: str) -> "subprocess.Popen[bytes]":
    folder = build / "fuzz" / name
    corpus = folder / "corpus"
    os.environ["MOTIF_CACHE_DIR"] = str(folder / "cache")
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[name]():
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    longest = 65536 if name == "archive" else 4096 if name in ("python", "c") else 16384
    options = [f"-max_total_time={seconds}", f"-max_len={longest}", "-timeout=60"]
    with (folder / "log").open("ab") as log:
        command = [build / f"tests/fuzz/fuzz_{name}", *options, "-print_final_stats=1", corpus]
        return subprocess.Popen(command, cwd=folder, stderr=log)


def main(build: str, seconds: str, *names: str) -> int:
    running = {name: start(Path(build).resolve(), name, seconds) for name in names or SEEDS}
    failures = 0
    for name, process in running.items():
        _, status, usage = os.wait4(process.pid, 0)
        log = Path(build, "fuzz", name, "log")
        runs = re.findall(r"executed_units: (\d+)", log.read_text(errors="replace")) or ["no"]
        outcome = f"FAILED, see {log}" if status else "clean"
        print(f"{name}: {runs[-1]} runs in {usage.ru_utime + usage.ru_stime:.0f} CPU s, {outcome}")
        failures += status != 0
    return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
