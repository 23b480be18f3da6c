"""Kernels, and the decorator that makes one of a function."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, Unpack, overload

from . import _native, _source
from ._capture import DEFINITION, Capture, Name, settle_annotations
from ._errors import CompileError
from ._reflection import Compiled, Options, Parameter, describe, encode_options
from ._snapshot import freeze

TextTarget = Literal["glsl", "ptx", "cuda", "opencl", "metal", "c", "ir"]


class Origin(Protocol):
    """Where a kernel comes from. It can be pickled."""

    @property
    def name(self) -> str:
        """The kernel's name."""

    def build(self, options: Options) -> Compiled:
        """Compiles the kernel with these options in the place of its own."""


class Trial(NamedTuple):
    """One schedule that `Kernel.tune` has timed. Schedule 0 is the optimiser's own choice."""

    schedule: int
    schedule_count: int
    seconds: float
    explanation: str
    best: int  #: So far.
    best_seconds: float


def _show_progress(trial: Trial) -> None:
    print(
        f"schedule {trial.schedule + 1} of {trial.schedule_count}: {trial.seconds * 1e3:.4g} ms"
        f" (best {trial.best_seconds * 1e3:.4g} ms)",
        file=sys.stderr,
    )


class Kernel(_native.Launcher):
    """A function that runs once for each item of a grid. It is compiled when first used.

    `k(*args, grid=, local_size=, device=)` launches it. Buffers take NumPy arrays, Arrays, and the
    arrays of PyTorch, CuPy and JAX. `grid` counts work-items, axis 0 first; without it, the grid
    comes from the kernel's guard or its stores.
    """

    __module__ = "motif"
    __wrapped__: FunctionType

    def __init__(self, origin: Origin, options: Options) -> None:
        encode_options(options)
        self._origin, self._options = origin, options
        if isinstance(origin, _Function):
            functools.update_wrapper(self, origin.function)

    def _current(self) -> Compiled:
        """Compiles the kernel if it is new, or if a name that it captured has a new meaning."""
        compiled: Compiled | None = self._compiled
        if compiled is None or not compiled.capture.still_holds():
            compiled = self._compiled = self._origin.build(self._options)
        return compiled

    @property
    def name(self) -> str:
        """Its name in the source."""
        return self._origin.name

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Each parameter's name, type and rank, and whether it is read or written."""
        return self._current().parameters

    @property
    def options(self) -> Options:
        """What it is compiled with."""
        return self._current().options.copy()

    def with_options(self, **options: Unpack[Options]) -> Kernel:
        """The same kernel with these options changed."""
        changed = Kernel(self._origin, self._options | options)
        if not isinstance(self._origin, _Function | _Frozen):  # its code may take no options
            changed._current()
        return changed

    @property
    def glsl(self) -> str:
        """The kernel as written, as a GLSL 450 compute shader."""
        return self.emit("glsl")

    @property
    def spirv(self) -> bytes:
        """The kernel as written, as a SPIR-V module."""
        return self.emit("spirv")

    @overload
    def emit(
        self, target: TextTarget, /, *args: Any, optimized: bool = False, **kwargs: Any
    ) -> str: ...
    @overload
    def emit(
        self, target: Literal["spirv"], /, *args: Any, optimized: bool = False, **kwargs: Any
    ) -> bytes: ...
    def emit(self, target: str, /, *args: Any, optimized: bool = False, **kwargs: Any) -> Any:
        """The code for a target: as written, or with `optimized` what really runs.

        It needs no device. A launch's arguments may follow, and must for a generic kernel.
        """
        code: bytes = _native.kernel_emit(self._current(), args, kwargs, target, optimized)
        return code if target == "spirv" else code.decode(errors="replace")

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """In words: this launch's schedule, the checks left, and why a step did not apply."""
        return _native.kernel_explain(self._current(), args, kwargs).decode(errors="replace")

    def tune(
        self,
        /,
        *args: Any,
        progress: Callable[[Trial], object] | None = _show_progress,
        **kwargs: Any,
    ) -> list[Trial]:
        """Times the candidate schedules for this launch, on copies of its arguments.

        Launches like it then use the fastest, in later processes too. `progress` is told of each
        trial, and may return False to stop.
        """
        trials: list[Trial] = []

        def report(*fields: Any) -> object:
            trials.append(Trial(*fields))
            return progress(trials[-1]) if progress else None

        _native.kernel_tune(self._current(), args, kwargs, report)
        return trials

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._origin, self._options)

    def __getitem__(self, sizes: object) -> NoReturn:
        raise TypeError(
            f"launch it as {self.name}(..., grid=), with the grid in work-items and not in groups"
        )

    def __repr__(self) -> str:
        compiled: Compiled | None = self._compiled
        parameters = f"({', '.join(map(str, compiled.parameters))})" if compiled else ""
        return f"<motif.Kernel {self.name}{parameters}>"


def _compile(definition: Name, capture: Capture, options: Options, stage: int) -> Compiled:
    program = _native.compile_definition(definition.encoded(), encode_options(options), stage)
    return describe(_native.program_kernels(program)[0], capture)


class _Function:
    """A function of the running program. Pickled, it is its text and what its names mean now."""

    def __init__(self, function: FunctionType, stage: int) -> None:
        self.function, self.name, self.stage = function, function.__name__, stage

    def _definition(self, capture: Capture) -> Name:
        definition = capture.name_of(self.function)
        if definition.kind != DEFINITION:
            raise CompileError(definition.text)
        return definition

    def build(self, options: Options) -> Compiled:
        capture = Capture()
        return _compile(self._definition(capture), capture, options, self.stage)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Frozen, (self.name, freeze(self._definition(Capture())), self.stage)


class _Frozen(NamedTuple):
    """A function that came from a pickle."""

    name: str
    definition: Name
    stage: int

    def build(self, options: Options) -> Compiled:
        return _compile(self.definition, Capture(), options, self.stage)


def kernel_of(function: Any, options: Options, stage: int = 0) -> Kernel:
    """What a decorator makes of a function. `stage` is a motif_stage."""
    if not isinstance(function, FunctionType):
        raise TypeError(f"motif.kernel takes a plain Python function, not {function!r}")
    settle_annotations(function, dict(sys._getframe(2).f_locals))
    _source.remember(function)
    return Kernel(_Function(function, stage), options)


@overload
def kernel(function: Callable[..., None], /, **options: Unpack[Options]) -> Kernel: ...
@overload
def kernel(**options: Unpack[Options]) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(function: Any = None, /, **options: Unpack[Options]) -> Any:
    """Makes a function a kernel, as `@motif.kernel` or `@motif.kernel(**options)`.

    The options are `local_size`; `math`, which is "default", "exact" or "fast"; `optimize=False`,
    for one work-item to a thread or lane; and `checks=False`, for no bounds checks.
    """
    if function is None:
        return lambda function: kernel_of(function, options)
    return kernel_of(function, options)
