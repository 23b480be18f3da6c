"""Matrix products."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _native
from ._array import Array
from ._device import DeviceLike
from ._operands import on_one_device, returned
from ._types import as_dtype, scalar_code, scalar_name

_SUMMED_IN_F32 = np.dtype(np.float16), np.dtype(np.float32)
_F32 = scalar_code(np.dtype(np.float32))


def matmul(a: Any, b: Any, dtype: Any = None, device: DeviceLike = None) -> Any:
    """`a @ b`, with NumPy's rules for vectors, batches and types.

    16-bit floats are summed in f32, and `dtype=motif.f32` gives those sums without rounding them.
    """
    if type(a) is type(b) is Array and device is None and (given := a.dtype) == b.dtype:
        if dtype is None:
            return _native.matmul_arrays(a, b.to(a.device), 0)
        if dtype is np.float32 and given in _SUMMED_IN_F32:
            return _native.matmul_arrays(a, b.to(a.device), _F32)
    operands, to_host = on_one_device((a, b), device)
    types = {x.dtype for x in operands}
    if len(types) > 1:  # NumPy cannot join bf16 with every type
        types = {np.dtype(np.float32) if scalar_name(each) == "bf16" else each for each in types}
    common = np.result_type(*types)
    wanted = common if dtype is None else as_dtype(dtype)
    if not np.can_cast(common, wanted, "same_kind"):
        raise TypeError(f"a product of {common} cannot be of type {wanted}")
    if not (wanted == np.float32 and scalar_name(common) in ("f16", "bf16")):
        common = wanted
    left, right = (x if x.dtype == common else x.astype(common) for x in operands)
    return returned(_native.matmul_arrays(left, right, scalar_code(wanted)), to_host)
