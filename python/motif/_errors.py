"""The exceptions that Motif adds to Python's own, and which one each status becomes."""

import os


class _Placed(Exception):
    """An error with a place in a kernel's source. The message already shows it."""

    file: str = ""
    line: int = 0  # from 1; 0 when there is no place
    column: int = 0  # from 1, in characters


class CompileError(_Placed):
    """A kernel's text is wrong, or asks for what the device cannot do.

    The message shows the line with a caret; `file`, `line` and `column` hold the place.
    """

    __module__ = "motif"


class KernelError(_Placed):
    """A kernel failed an assertion, or the `check` device found a fault in it."""

    __module__ = "motif"


class DeviceError(RuntimeError):
    """A device is absent or lost, or its driver failed."""

    __module__ = "motif"


_BY_STATUS: dict[int, type[BaseException]] = {
    1: CompileError,
    2: TypeError,
    3: ValueError,
    4: IndexError,
    5: KernelError,
    6: MemoryError,
    7: DeviceError,
    8: OSError,
}


def error(status: int, message: bytes, file: bytes, line: int, column: int) -> BaseException:
    """The exception for a motif_error."""
    exception = _BY_STATUS.get(status, RuntimeError)(message.decode(errors="replace").rstrip())
    if isinstance(exception, _Placed):
        exception.file, exception.line, exception.column = os.fsdecode(file), line, column
    return exception
