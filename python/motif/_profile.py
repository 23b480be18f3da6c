"""Profiles: where the devices' time goes."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from . import _native
from ._device import Device


class ProfileRow(NamedTuple):
    """One kernel's launches on one device. Transfers have names such as "(upload)"."""

    name: str
    device: Device
    calls: int
    seconds: float
    least_seconds: float
    most_seconds: float


class Profile(_native.Handle):
    """What `with motif.profile() as profile:` measured. Print it for a table."""

    __module__ = "motif"

    @property
    def rows(self) -> list[ProfileRow]:
        """A row for each kernel and device, with the most time first."""
        return [ProfileRow(*row) for row in _native.profile_rows(self)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes every call as a JSON trace, which Perfetto opens."""
        _native.profile_save(self, os.fsencode(path))

    def __repr__(self) -> str:
        try:
            return str(_native.profile_table(self)).rstrip()
        except ValueError:
            return "<motif.Profile, running>"


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Times the kernels and transfers that any thread queues in the block, by the devices' clocks.

    The end of the block waits for them.
    """
    running = _native.profile_start()
    try:
        yield running
    finally:
        _native.profile_stop(running)
