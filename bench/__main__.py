"""Times Motif beside its peers, checks every result, and prints how many times faster Motif is."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path


def main() -> int:
    cases = sorted(file.stem for file in (Path(__file__).parent / "cases").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="case", help=f"any of {', '.join(cases)}")
    parser.add_argument("--device", help="one or more, with commas; ratios are to the first")
    parser.add_argument("--peers", help="only these, with commas; 'none' for Motif alone")
    parser.add_argument("--size", help="these sizes, with commas, in the place of a case's own")
    parser.add_argument("--seconds", type=float, default=0.25, help="to spend on each timing")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"no case {min(unknown)!r}; there are {', '.join(cases)}")

    # OpenBLAS is at its fastest when it chooses for itself, which it does as NumPy is imported.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    import motif

    from .harness import Bench

    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("MOTIF_CACHE_DIR", cache)
        bench = Bench(
            [motif.device(name or None) for name in (options.device or "").split(",")],
            options.peers and options.peers.lower().split(","),
            options.size and [int(size) for size in options.size.split(",")],
            options.seconds,
        )
        for device in bench.devices:
            print(f"{device.id}: {device.name}, {device.driver}")
        for name in options.cases or cases:
            importlib.import_module(f"bench.cases.{name}").run(bench)
    return 1 if bench.failed else 0


sys.exit(main())
