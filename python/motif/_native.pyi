"""The extension. Its functions are those of the C API, and take the same arguments in order."""

from collections.abc import Callable
from typing import Any

version: str

class Handle: ...

class Launcher:
    _compiled: Any
    def __call__(
        self,
        *args: Any,
        grid: int | tuple[int, ...] | Handle | None = None,
        local_size: int | tuple[int, ...] | None = None,
        device: Any = None,
        **kwargs: Any,
    ) -> None: ...

def __getattr__(name: str) -> Callable[..., Any]: ...
