"""Adapters for Taichi, Warp and SlangPy, which like Motif run one kernel on several back ends.

Each keeps its data in its own arrays on the device, has fast maths on, and imports its package only
when it runs.
"""

import contextlib
import functools
import inspect
import io
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from .harness import Contender, Peer, Problem, Run, Table, wall_clock
from .peers import group_size

Define = Callable[[Any], Any]  # given the package, returns the kernel's function


def add(table: Table, for_taichi: Define, for_warp: Define, slang: str) -> None:
    """Times each of the three on every back end that it shares with the chosen devices."""
    for backend in dict.fromkeys(device.backend for device in table.bench.devices):
        if backend in ("cpu", "cuda", "vulkan"):
            table.add(f"Taichi {backend}", taichi(for_taichi, backend))
            table.add(f"SlangPy {backend}", slangpy(slang, backend))
        if backend in ("cpu", "cuda"):
            table.add(f"Warp {backend}", warp(for_warp, backend))


def _queued(run: Run, result: Callable[[], Any], wait: Run, backend: str) -> Contender:
    """A GPU is timed by the wall clock, in batches long enough to hide the one wait."""

    def clock(run: Run, count: int) -> float:
        return wall_clock(run, count) + wall_clock(wait, 1)

    if backend == "cpu":
        return Contender(lambda: (run(), wait()), result)
    return Contender(run, result, clock, batch=0.03)


@functools.lru_cache(1)  # it has one back end at a time
def _taichi_on(backend: str) -> Any:
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # or it asks its makers' server
    os.environ["TI_LOG_LEVEL"] = "error"
    with contextlib.redirect_stdout(io.StringIO()):
        import taichi as ti

        ti.init(getattr(ti, backend), enable_fallback=False, offline_cache=False)
    return ti


def taichi(define: Define, backend: str) -> Peer:
    """The annotation of each array gives its element type and its number of axes."""

    def prepare(problem: Problem) -> Contender:
        ti = _taichi_on(backend)
        function, args = define(ti), list(problem.args)
        for i, formal in enumerate(inspect.get_annotations(function).values()):
            if isinstance(host := args[i], np.ndarray):
                args[i] = ti.ndarray(formal.dtype, host.shape[: formal.ndim])
                args[i].from_numpy(host)
        kernel = ti.kernel(function)
        return _queued(lambda: kernel(*args), args[problem.output].to_numpy, ti.sync, backend)

    return prepare


@functools.cache
def _warp_module() -> Any:
    import warp

    warp.config.log_level = warp.LOG_ERROR
    warp.config.enable_backward = False
    warp.init()
    return warp


def warp(define: Define, backend: str) -> Peer:
    """In the kernel, `wp.tid()` has the last axis first."""

    def prepare(problem: Problem) -> Contender:
        wp = _warp_module()
        wp.set_device(backend)
        kernel = wp.kernel(define(wp), module="unique", module_options={"fast_math": True})
        args = [
            wp.array(arg, dtype=formal.type.dtype) if isinstance(arg, np.ndarray) else arg
            for arg, formal in zip(problem.args, kernel.adj.args, strict=True)
        ]

        def clock(run: Run, count: int) -> float:
            start = wp.record_event(wp.Event(enable_timing=True))
            wall_clock(run, count)
            stop = wp.record_event(wp.Event(enable_timing=True))
            return wp.get_event_elapsed_time(start, stop) / 1e3

        return Contender(
            lambda: wp.launch(kernel, problem.grid[::-1], args),
            args[problem.output].numpy,
            None if backend == "cpu" else clock,
        )

    return prepare


@functools.cache
def _slang_device(backend: str) -> Any:
    import slangpy as spy

    options = {
        "floating_point_mode": spy.SlangFloatingPointMode.fast,
        "optimization": spy.SlangOptimizationLevel.maximal,
    }
    return spy.Device(
        spy.DeviceType[backend],
        enable_rhi_validation=False,
        enable_hot_reload=False,
        compiler_options=options,
    )


def slangpy(text: str, backend: str) -> Peer:
    """One function in Slang, of the arguments and then the thread's index. It needs a guard."""

    def prepare(problem: Problem) -> Contender:
        import slangpy as spy

        device, (x, y, z) = _slang_device(backend), (*group_size(problem), 1, 1)[:3]
        source = f'[shader("compute")] [numthreads({x}, {y}, {z})] {text}'
        module = device.load_module_from_source(f"kernel{abs(hash(source))}", source)
        program = device.link_program([module], module.entry_points)
        kernel = device.create_compute_kernel(program)
        usage = spy.BufferUsage.shader_resource | spy.BufferUsage.unordered_access
        args = problem.copied(lambda host: device.create_buffer(usage=usage, data=host))
        names = [formal.name for formal in program.layout.entry_points[0].parameters]
        named, grid = dict(zip(names[:-1], args, strict=True)), [*problem.grid, 1, 1][:3]
        return _queued(
            lambda: kernel.dispatch(grid, **named),
            lambda: args[problem.output].to_numpy().view(problem.args[problem.output].dtype),
            device.wait,
            backend,
        )

    return prepare
