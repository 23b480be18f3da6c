"""A folder includes only folders below it, and the two wings only meet above layer 4."""

import re

from checkout import ROOT

SOURCE = ROOT / "src"
RUNTIME = {"base", "artifact", "backend", "runtime"}
COMPILER = {"base", "artifact", "ir", "front", "opt", "emit", "compile"}
ALLOWED = {
    "base": set(),
    "artifact": {"base"},
    "ir": {"base", "artifact"},
    "backend": {"base", "artifact"},
    "backend/check": {"base", "artifact", "ir"},
    "front": {"base", "artifact", "ir"},
    "opt": {"base", "artifact", "ir"},
    "emit": {"base", "artifact", "ir"},
    "runtime": RUNTIME,
    "compile": COMPILER,
    "jit": RUNTIME | COMPILER,
    "export": RUNTIME | COMPILER,
    "library": RUNTIME | COMPILER | {"jit", "export"},
    "graphics": RUNTIME | COMPILER | {"jit"},
    "android": RUNTIME,
    "cli": set(),
}


def test_includes_go_downward():
    upward = []
    for path in SOURCE.rglob("*.[ch]"):
        parts = path.relative_to(SOURCE).parts
        allowed = ALLOWED.get("/".join(parts[:2]), ALLOWED[parts[0]]) | {parts[0]}
        included = re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
        upward += [f"{'/'.join(parts)} includes {name}" for name in included if name not in allowed]
    assert upward == []


def test_only_the_printers_know_their_own_header():
    users = [path for path in SOURCE.rglob("*.[ch]") if "c_family/printer.h" in path.read_text()]
    assert {path.parent.name for path in users} == {"c_family"}
