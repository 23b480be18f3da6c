"""Runs Python in a process of its own, for what a driver reads only once."""

import os
import subprocess
import sys


def attempt(*arguments, **environment):
    """The finished process, whether or not it failed."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def passes(process):
    """What a finished process printed. It must have succeeded."""
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout


def python(*arguments, **environment):
    return passes(attempt(*arguments, **environment))
