"""Problems, the clocks that time them, and the tables that show the result.

A case describes a `Problem` and hands it to each contender: `table.motif(kernel)`, then
`table.cpu(name, peer)` and `table.gpu(name, peer)` with the adapters of peers.py and
portable.py. Each contender gets its own copy of the arguments, runs once to be checked, and is then
timed: on a CPU by the best wall-clock time, and on a GPU by the median of its own clock.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import motif
import numpy as np

BATCH = 2e-3  # the seconds for which short runs are repeated, to be timed together

Run = Callable[[], object]
Clock = Callable[[Run, int], float]  # the seconds that so many runs take


class Missing(Exception):
    """A peer is not installed, or cannot run here."""


@dataclass
class Problem:
    """One launch and its right answer."""

    args: tuple[Any, ...]  # NumPy arrays; Python ints and floats, which are 32 bits wide
    grid: tuple[int, ...]
    output: int  # which argument holds the result
    expected: Any  # in float64: the whole result, or its flat elements `at`
    at: Any = ...
    tolerance: float = 1e-5  # of the largest error, relative to the largest expected value
    outliers: float = 0  # the share of elements that may be further off, where f32 is chaotic
    work: tuple[float, str] | None = None  # such as (2 * n**3, "FLOP")

    def error(self, result: Any) -> float:
        expected = np.ravel(self.expected)
        errors = np.abs(np.ravel(result)[self.at] - expected)
        return float(np.quantile(errors, 1 - self.outliers) / (np.abs(expected).max() or 1))

    def copied(self, copy: Callable[[Any], Any], scalar: Callable[[Any], Any] = lambda x: x) -> Any:
        return [copy(arg) if isinstance(arg, np.ndarray) else scalar(arg) for arg in self.args]


@dataclass
class Contender:
    """A problem made ready to run."""

    run: Run
    result: Callable[[], Any]  # waits, and gives the output in NumPy
    clock: Clock | None = None  # a GPU's; without one, `run` must finish before it returns
    batch: float = BATCH


Peer = Callable[[Problem], Contender]


def wall_clock(run: Run, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        run()
    return time.perf_counter() - start


def motif_clock(device: motif.Device) -> Clock | None:
    def clock(run: Run, count: int) -> float:
        with device.timer() as timer:
            wall_clock(run, count)
        return timer.seconds

    return None if device.host else clock


def scaled(value: float, unit: str) -> str:
    """Four figures and an SI prefix."""
    power = int(np.clip(np.floor(np.log10(value or 1) / 3), -3, 4))
    return f"{value / 1000**power:.4g} {'nµm kMGT'[power + 3].strip()}{unit}"


@dataclass
class Bench:
    """What the command line asked for."""

    devices: list[motif.Device]
    peers: list[str] | None
    chosen_sizes: list[int] | None
    seconds: float
    failed: bool = False

    @property
    def gpu(self) -> bool:
        return self.devices[0].kind in ("integrated", "discrete")

    def sizes(self, cpu: Sequence[int], gpu: Sequence[int]) -> Sequence[int]:
        return self.chosen_sizes or (gpu if self.gpu else cpu)

    def random(self, *shape: int, seed: int = 0) -> Any:
        """f32 from -1 to 1. Large arrays repeat with a prime period, to be made quickly."""
        count = min(int(np.prod(shape)), 4_194_301)
        return np.resize(np.random.default_rng(seed).random(count, np.float32) * 2 - 1, shape)

    def sample(self, length: int, count: int = 256) -> Any:
        """Indices at which to check a result that is too costly to compute in full."""
        return np.r_[0, np.random.default_rng(1).integers(length, size=count - 2), length - 1]

    def time(self, run: Run, clock: Clock | None = None, batch: float = BATCH) -> float:
        """The seconds that one run takes. Short runs are timed in batches."""
        deadline = time.perf_counter() + self.seconds
        samples = [(clock or wall_clock)(run, 1)]
        count = min(max(int(batch / max(samples[0], 1e-9)), 1), 1000)
        while time.perf_counter() < deadline:
            samples.append((clock or wall_clock)(run, count) / count)
        return statistics.median(samples[1:] or samples) if clock else min(samples)

    def table(self, title: str, problem: Problem | None = None) -> "Table":
        print(f"\n{title}", flush=True)
        return Table(self, problem)


@dataclass
class Table:
    """Prints a line for each contender, with its time as a multiple of the first one's."""

    bench: Bench
    problem: Problem | None
    first: float | None = None

    def line(self, name: str, measure: Callable[[], float]) -> float | None:
        """Prints and returns the seconds that `measure` gives, or names what went wrong."""
        own, peers = name.startswith("motif"), self.bench.peers
        if not own and peers and name.lower().split()[0] not in peers:
            return None
        try:
            seconds = measure()
        except Exception as error:
            absent = isinstance(error, ImportError | Missing)
            self.bench.failed |= own
            print(f"  {name:26} {'missing' if absent else 'FAILED'}: {error}", flush=True)
            return None
        self.first = self.first or seconds
        work = self.problem and self.problem.work
        rate = scaled(work[0] / seconds, f"{work[1]}/s") if work else ""
        ratio = seconds / self.first
        print(f"  {name:26} {scaled(seconds, 's'):>9} {rate:>16} {ratio:8.2f}x", flush=True)
        return seconds

    def add(self, name: str, peer: Peer) -> float | None:
        """Checks and times a contender."""

        def measure() -> float:
            assert self.problem
            contender = peer(self.problem)
            contender.run()
            if not (error := self.problem.error(contender.result())) <= self.problem.tolerance:
                raise ArithmeticError(f"the result is wrong by {error:.3g}")
            seconds = self.bench.time(contender.run, contender.clock, contender.batch)
            time.sleep(0 if self.bench.gpu else 0.15)  # its threads may still be spinning
            return seconds

        return self.line(name, measure)

    def cpu(self, name: str, peer: Peer) -> float | None:
        return None if self.bench.gpu else self.add(name, peer)

    def gpu(self, name: str, peer: Peer) -> float | None:
        return self.add(name, peer) if self.bench.gpu else None

    def motif(self, kernel: Callable[..., Any], label: str = "", **launch: Any) -> float | None:
        """Runs a kernel on each device, and returns its time on the first."""
        times = [
            self.add(f"motif {device.id} {label}", _on_device(kernel, device, launch))
            for device in self.bench.devices
        ]
        return times[0]


def _on_device(kernel: Callable[..., Any], device: motif.Device, launch: dict[str, Any]) -> Peer:
    def prepare(problem: Problem) -> Contender:
        args = problem.copied(lambda host: motif.array(host, device=device))
        return Contender(
            lambda: kernel(*args, grid=problem.grid, **launch),
            args[problem.output].numpy,
            motif_clock(device),
        )

    return prepare
