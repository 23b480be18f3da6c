"""Each feature of the C API, small and large, by the wall clock."""

from .. import foreign
from ..harness import Bench


def run(bench: Bench) -> None:
    foreign.compare(bench, {"C": foreign.from_c})
