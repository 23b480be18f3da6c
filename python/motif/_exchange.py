"""Other libraries' arrays."""

from __future__ import annotations

from typing import Any

import numpy as np


def argument(value: Any) -> Any:
    """A view of any library's array, which shares its memory; or None if it is not an array."""
    if isinstance(value, np.ndarray):
        if hasattr(value, "mask"):
            raise TypeError("a kernel would not see a masked array's mask: pass .data or .filled()")
        return np.asarray(value)
    if isinstance(value, type | np.generic):
        return None
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None
