"""Programs: the kernels of a text, a file or an archive."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from . import _native
from ._capture import Capture
from ._kernel import Kernel
from ._reflection import Compiled, KernelHandle, Options, describe, encode_options
from ._source import as_written
from ._types import number_of

Path = str | os.PathLike[str]
_LANGUAGES = ("c", "python", "glsl")  # in the order of motif_language


class Program(_native.Handle):
    """Kernels that were compiled together: `program.name`, `program["name"]` or `.kernels`."""

    __module__ = "motif"
    _recipe: tuple[Any, ...]

    @functools.cached_property
    def _handles(self) -> dict[str, KernelHandle]:
        return {_native.kernel_describe(each)[0]: each for each in _native.program_kernels(self)}

    @functools.cached_property
    def kernels(self) -> dict[str, Kernel]:
        """Its kernels by name, in the order of the source."""
        return {name: Kernel(_Member(self, name), {}) for name in self._handles}

    def _absent(self, name: str) -> str:
        none = "none: a kernel is under @motif.kernel or, with language='c', is a `kernel void`"
        return f"the program has no kernel {name!r}; it has {', '.join(self._handles) or none}"

    def __getitem__(self, name: str) -> Kernel:
        if name not in self.kernels:
            raise KeyError(self._absent(name))
        return self.kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        kernel = self.kernels.get(name) or self.kernels.get(as_written(name, self.kernels))
        if kernel is None:
            raise AttributeError(self._absent(name))
        vars(self)[name] = kernel
        return kernel

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernels)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.kernels]

    def __reduce__(self) -> tuple[Any, ...]:
        return _build, self._recipe

    def __repr__(self) -> str:
        return f"<motif.Program of {', '.join(self._handles) or 'no kernels'}>"


class _Member(NamedTuple):
    """The origin of a program's kernel."""

    program: Program
    name: str

    def build(self, options: Options) -> Compiled:
        compiled = describe(self.program._handles[self.name], Capture())
        if not options:
            return compiled
        encoded = encode_options(compiled.options | options)
        return describe(_native.kernel_with_options(compiled.handle, encoded), Capture())


def _build(*recipe: Any) -> Program:
    program: Program = _native.compile_source(*recipe)
    program._recipe = recipe
    return program


def _macro(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        value = int(value)
    return name if value is None else f"{name}={value}"


def _settings(
    defines: Mapping[str, object] | None, include_dirs: Iterable[Path], options: Options
) -> tuple[Any, ...]:
    if isinstance(include_dirs, str | os.PathLike):
        raise TypeError("include_dirs must be a list of folders")
    if not isinstance(defines or {}, Mapping):
        raise TypeError(f"defines must be a dict of names and values, not {defines!r}")
    macros = tuple(_macro(name, value).encode() for name, value in (defines or {}).items())
    folders = tuple(os.fsencode(os.path.abspath(folder)) for folder in include_dirs)
    return macros, folders, encode_options(options)


def compile(
    text: str,
    language: Literal["python", "c", "glsl"] = "python",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[Path] = (),
    **options: Unpack[Options],
) -> Program:
    """Compiles the kernels of a text in Python, which is never executed, in OpenCL C or in GLSL.

    The options are those of `motif.kernel`; a kernel's own override them.
    """
    number = number_of(language, _LANGUAGES, "language")
    if not isinstance(text, str):
        raise TypeError(f"motif.compile takes text, not {type(text).__name__}; see motif.load")
    return _build(text, number, b"<text>", *_settings(defines, include_dirs, options))


def load(
    path: Path,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[Path] = (),
    **options: Unpack[Options],
) -> Program:
    """Compiles the kernels of a file, or opens an archive, as the file's suffix says."""
    os.stat(path)  # for Python's own FileNotFoundError
    file = os.fsencode(os.path.abspath(path))
    return _build(None, 0, file, *_settings(defines, include_dirs, options))


def export(
    kernels: Kernel | Program | Iterable[Kernel],
    path: Path,
    format: Literal["archive", "c", "android"] = "archive",
    targets: Iterable[str] = (),
    package: str | None = None,
) -> None:
    """Compiles kernels ahead of time, replacing `path` only on success.

    `targets` has any of "spirv", "ptx", "opencl", "metal" and "cpu"; by default, all. Generated
    C names start with `package`; for an Android module it is the Kotlin package.
    """
    if isinstance(kernels, Program):
        kernels = kernels.kernels.values()
    listed = list(kernels) if isinstance(kernels, Iterable) else [kernels]
    for each in listed:
        if not isinstance(each, Kernel):
            raise TypeError(f"motif.export takes a Program or kernels, not {each!r}")
    handles = tuple(each._current().handle for each in listed)
    encoded = tuple(map(str.encode, [targets] if isinstance(targets, str) else targets))
    _native.export_kernels(handles, format, os.fsencode(path), encoded, package)
