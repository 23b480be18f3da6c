"""Stencils and convolutions."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _exchange, _native
from ._array import Array, from_dlpack
from ._device import DeviceLike
from ._image import Image
from ._operands import UserFunction, on_one_device, returned
from ._spec import EDGES, Edge
from ._types import as_dtype, number_of, scalar_code


def _weights(given: Any, device: Any) -> Any:
    """Those on the host stay there, where the library can see whether they are separable."""
    if given is None:
        return None
    if _exchange.cuda_index(given) is not None:
        given = from_dlpack(given)
    if isinstance(given, Array):
        return given.to(device)
    host = np.asarray(_exchange.unmasked(given))
    return host.astype(host.dtype.newbyteorder("="), copy=False)


def _filter(how: Any, across: Any, edge: Edge, dtype: Any, device: Any) -> tuple[Any, Any]:
    """A motif_filter, and what keeps its function's scope alive until it is compiled."""
    scope = UserFunction.of(how) if callable(how) else None
    expression = how if isinstance(how, str) else None
    weights = None if scope or expression is not None else _weights(how, device)
    result = 0 if dtype is None else scalar_code(as_dtype(dtype))
    settings = number_of(edge, EDGES, "edge"), result, expression, scope.serial if scope else 0
    return (weights, _weights(across, device), *settings), scope


def stencil(
    x: Any,
    weights_or_function: Any,
    edge: Edge = "clamp",
    dtype: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Each element of an array of one to three axes, as a function of those around it.

    Weights have as many axes as `x`, and are centred on the element. A function takes `at`, where
    `at(dx)`, `at(dy, dx)` or `at(dz, dy, dx)` is a neighbour; so does an expression in C.
    """
    (data,), to_host = on_one_device((x,), device)
    encoded, _scope = _filter(weights_or_function, None, edge, dtype, data.device)
    return returned(_native.filter_array(data, encoded, False), to_host)


def convolve2d(
    image: Any,
    weights: Any,
    edge: Edge = "clamp",
    across: Any = None,
    dtype: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Correlates each channel of an image with the weights, which are not flipped.

    An array has the shape (height, width) or (height, width, channels). Flat weights are separable:
    they apply down the columns, and then they or `across` along the rows. With an integer `dtype`
    the result is rounded, and saturates. An Image gives an Image of the same format.
    """
    if isinstance(image, Image):
        image = image.to(device or image.device)
        encoded, _scope = _filter(weights, across, edge, dtype, image.device)
        return _native.filter_image(image, encoded)
    (data,), to_host = on_one_device((image,), device)
    encoded, _scope = _filter(weights, across, edge, dtype, data.device)
    return returned(_native.filter_array(data, encoded, True), to_host)
