"""Runs one seed's kernel everywhere, optimised and not, and describes any difference."""

import importlib.util
import warnings

import motif
import numpy as np
from reference import same_bits

from .c_kernels import NAMES, CKernel
from .generator import DTYPES
from .python_kernels import PythonKernel


def generate(seed, devices):
    """One kernel in eight is in C. It uses only the types that all the devices have."""
    in_c = seed % 8 == 7
    lacking = {
        kind
        for device in devices
        for kind, feature in [("i64", "i64"), ("u64", "i64"), ("f64", "f64")]
        if feature not in device.features
    }
    kinds = [kind for kind in (NAMES if in_c else DTYPES) if kind not in lacking]
    return (CKernel if in_c else PythonKernel)(seed, kinds)


def differences(seed, devices):
    case = generate(seed, devices)
    text, arrays, n = case.text, case.arrays(), seed % 5
    launch = {"grid": case.grid} | ({"local_size": case.group} if case.group else {})
    (kernel,) = motif.compile(text, language=case.language, math="exact").kernels.values()
    expected = [array.copy() for array in arrays]
    if case.language == "c" and not importlib.util.find_spec("pyopencl"):
        warnings.warn("with no pyopencl, C kernels are compared with `check`", stacklevel=1)
        kernel(*expected, n, device="check", **launch)
        underflowed = False
    else:
        underflowed = case.reference(expected, n)
    found = []
    for device in devices:
        if underflowed and "subnormals" not in device.features:
            continue
        for optimize in [True] if device.backend == "check" else [True, False]:
            results = [array.copy() for array in arrays]
            kernel.with_options(optimize=optimize)(*results, n, device=device, **launch)
            for parameter, got, wanted in zip(kernel.parameters, results, expected, strict=False):
                if wrong := list(np.flatnonzero(~same_bits(got, wanted))):
                    found.append(
                        f"seed {seed} on {device.backend}, optimize={optimize}: {parameter.name}"
                        f"[{wrong[0]}] is {got[wrong[0]]}, not {wanted[wrong[0]]}"
                    )
    return found
