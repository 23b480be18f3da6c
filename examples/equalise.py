"""Histogram equalisation: spreads a grey picture's levels over the whole range.

Usage: equalise.py [IN.png OUT.png]
"""

import sys
from typing import Any

import motif
import numpy as np
from motif import Spec, i32, u8

# A level's new value is its rank among the pixels that are brighter than the darkest.
remap = (
    Spec("elementwise")
    .buffer("pixels", "in", u8)
    .buffer("at_or_below", "in", i32)
    .buffer("darkest", "in", u8)
    .buffer("result", "out", u8)
    .body("""
        int dark = at_or_below[darkest[0]], others = at_or_below[255] - dark;
        float rank = at_or_below[pixels[i]] - dark;
        result[i] = others ? convert_uchar_sat_rte(255 * rank / others) : pixels[i];
    """)
    .build()
)


def equalise(grey: Any) -> Any:
    """Everything between the upload and the download stays on the device."""
    pixels = motif.array(grey)
    at_or_below = motif.scan(motif.histogram(pixels, 256, (0, 256)))
    result = motif.empty(pixels.shape, u8)
    remap(pixels, at_or_below, motif.min(pixels), result)
    return result.numpy()


if __name__ == "__main__":
    if len(sys.argv) not in (1, 3):
        sys.exit(__doc__)
    if len(sys.argv) == 3:
        motif.image(equalise(motif.image(sys.argv[1], "r8").numpy())).save(sys.argv[2])
    else:
        dull = np.random.default_rng(0).normal(120, 8, (256, 256)).astype(u8)
        vivid = equalise(dull)
        print(f"Levels {dull.min()} to {dull.max()} became {vivid.min()} to {vivid.max()}")
