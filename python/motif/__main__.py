"""The `motif` command, which is in the extension."""

import os
import signal
import sys

from . import _native


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    status: int = _native.command(tuple(map(os.fsencode, sys.argv)))
    return status


if __name__ == "__main__":
    sys.exit(main())
