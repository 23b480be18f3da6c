"""Finds the text of a function, a lambda or a struct: in a file, a notebook cell or a prompt."""

from __future__ import annotations

import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

_versions: dict[str, list[list[str]]] = {}


class NoSource(Exception):
    """The text is not to be had; the message says why."""


class Source(NamedTuple):
    text: str
    file: str
    line: int


def as_python_spells(name: str) -> str:
    """Python normalises identifiers, so a micro sign in the text is a mu in the namespace."""
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFKC", name)


def as_written(identifier: str, names: Iterable[str]) -> str:
    """The name of a kernel's text that Python spells so, or else the identifier itself."""
    return next((name for name in names if as_python_spells(name) == identifier), identifier)


def function_source(function: FunctionType) -> Source:
    """The `def` or `lambda` that `function` was compiled from, without its decorators."""
    code = function.__code__
    lines = _lines_of(function, code)
    if code.co_name == "<lambda>":
        return _lambda_source(code, lines)
    return _block(lines, code.co_filename, code.co_firstlineno, "def", code.co_name)


def remember(function: FunctionType) -> None:
    """Notes the text of a function's file now, in case it is edited before the text is needed."""
    _versions_of(function, function.__code__)


def class_source(name: str, code: CodeType, line: int) -> Source:
    """The class statement whose decorator `code` ran at `line`."""
    return _block(_lines_of(code, code), code.co_filename, line, "class", name)


def _versions_of(owner: Any, code: CodeType) -> list[list[str]]:
    """Each text that the file has been seen to have, the latest first."""
    import inspect

    try:
        lines = inspect.findsource(owner)[0]
    except OSError:
        lines = []
    if not os.path.isfile(code.co_filename):  # a cell, a prompt, or a file that has been removed
        return [lines] if lines else _versions.get(code.co_filename, [])
    versions = _versions.setdefault(code.co_filename, [])
    if lines not in versions:
        versions.insert(0, lines)
    return versions


def _lines_of(owner: Any, code: CodeType) -> list[str]:
    """The lines that `code` was compiled from, even if the file has been edited since."""
    versions, file = _versions_of(owner, code), code.co_filename
    if file not in _versions:
        return versions[0] if versions else []
    for version in versions:
        if _compiles_to(version, code):
            return version
    raise NoSource(f"{file} has changed since Python read it: reload the module")


_compiled: dict[str, tuple[list[str], frozenset[CodeType]]] = {}


def _compiles_to(lines: list[str], code: CodeType) -> bool:
    if any(name[0] == "@" for name in (*code.co_names, *code.co_varnames)):
        return True  # pytest rewrote its assertions, so there is nothing to compare
    known = _compiled.get(code.co_filename)
    if known is None or known[0] is not lines:
        known = _compiled[code.co_filename] = lines, frozenset(_code_objects_of(lines))
    return code in known[1] or _ran_in_pieces(code, known[1])


def _ran_in_pieces(code: CodeType, candidates: frozenset[CodeType]) -> bool:
    """A file that is run cell by cell gets other bytecode, for the same places and names."""

    def outline(code: CodeType) -> tuple[Any, ...]:
        constants = [repr(c) for c in code.co_consts if not isinstance(c, CodeType)]
        operators = [(op, arg) for op, arg in _instructions(code) if op.endswith("_OP")]
        return set(code.co_positions()), code.co_names, code.co_varnames, constants, operators

    same_place = [other for other in candidates if other.co_firstlineno == code.co_firstlineno]
    return any(outline(other) == outline(code) for other in same_place)


def _instructions(code: CodeType) -> Iterator[tuple[str, int | None]]:
    import dis

    return ((each.opname, each.arg) for each in dis.get_instructions(code))


# Some releases of CPython raise SystemError if two threads build syntax trees at once.
_parsing = threading.RLock()
os.register_at_fork(
    before=_parsing.acquire, after_in_parent=_parsing.release, after_in_child=_parsing.release
)


def _compile_quietly(text: str, flags: int = 0) -> Any:
    """Python has warned of this text already. Threads cannot share `catch_warnings`."""
    warnings.filterwarnings("ignore", module="<read again by motif>")
    with _parsing:
        return compile(text, "<read again by motif>", "exec", flags, dont_inherit=True)


def _code_objects_of(lines: list[str]) -> Iterator[CodeType]:
    try:
        pending = [_compile_quietly("".join(lines))]
    except (SyntaxError, ValueError):
        return
    while pending:
        yield (code := pending.pop())
        pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]


def _missing(name: str) -> NoSource:
    return NoSource(
        f"Python keeps no source for {name} (as after exec, python -c or the prompt before 3.13): "
        "put it in a file, or pass its text to motif.compile"
    )


def _block(lines: list[str], file: str, first: int, keyword: str, name: str) -> Source:
    import inspect

    head = re.compile(rf"\s*(?:async\s+)?{keyword}\s+([^\s(:\[]+)")
    for index in range(max(first - 1, 0), len(lines)):
        if (found := head.match(lines[index])) and as_python_spells(found[1]) == name:
            return Source("".join(inspect.getblock(lines[index:])), file, index + 1)
    raise _missing(repr(name))


def _lambda_source(code: CodeType, lines: list[str]) -> Source:
    """Of the lambdas on the line, finds the innermost whose body holds all that `code` does."""
    import ast

    text = "".join(lines)
    try:
        tree = _compile_quietly(text, ast.PyCF_ONLY_AST)
    except SyntaxError:
        raise _missing("this lambda") from None
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if column is not None and (column or end_column)
    ]

    def holds(node: Any) -> bool:
        start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        return all(start <= first and last <= end for first, last in spans)

    lambdas = [node for node in ast.walk(tree) if isinstance(node, ast.Lambda)]
    found = [node for node in lambdas if node.lineno == code.co_firstlineno and holds(node.body)]
    if not found or (len(found) > 1 and not spans):
        raise _missing("this lambda")
    node = found[-1]  # the walk is breadth first
    one_line = node.lineno == node.end_lineno
    written = ast.get_source_segment(text, node) if one_line else ast.unparse(node)
    return Source(" " * node.col_offset + f"{written}\n", code.co_filename, node.lineno)
