"""The extension. Its functions are those of the C API, and take the same arguments in order."""

from collections.abc import Callable
from typing import Any, Self

version: str

class Handle: ...

class ArrayBase(Handle):
    @property
    def _scalar(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
    @property
    def T(self) -> Self:
        """A view with its axes reversed."""
    def __getitem__(self, key: Any) -> Self:
        """A view, by integers, slices, `...` and `None`."""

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
