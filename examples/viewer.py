"""What the graphical examples share: their command line, a canvas, and a GLFW window or a file."""

import argparse
import ctypes
import functools
import itertools
from collections.abc import Callable

import motif

# Makes frame `number` for a window of (width, height).
Frame = Callable[[int, tuple[int, int]], motif.Image]


@functools.lru_cache(maxsize=1)
def canvas_of(size: tuple[int, int]) -> motif.Canvas:
    """The same one from frame to frame, until the window's size changes."""
    return motif.Canvas(motif.empty_image(size[::-1], "rgba8_srgb"))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--frames", type=positive, help="stop after this many")
    options.add_argument("--out", help="save the last frame in this file, and open no window")
    options.add_argument("--size", type=positive, nargs=2, default=(960, 640), metavar=("W", "H"))
    options.add_argument("--device", default="vulkan")
    return options


def run(title: str, frame: Frame, options: argparse.Namespace) -> None:
    if not options.out:
        run_in_window(title, frame, options)
        return
    for number in range(options.frames or 1):
        image = frame(number, tuple(options.size))
    image.save(options.out)


def run_in_window(title: str, frame: Frame, options: argparse.Namespace) -> None:
    import glfw

    if not glfw.init():
        raise SystemExit("there is no display; use --frames N --out FILE.png")
    glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
    width, height = options.size
    handle = glfw.create_window(width, height, title, None, None)

    def create_surface(instance: int) -> int:
        surface = ctypes.c_void_p()
        glfw.create_window_surface(ctypes.c_void_p(instance), handle, None, ctypes.byref(surface))
        return surface.value or 0

    with motif.Window(create_surface, options.device) as window:
        for number in itertools.islice(itertools.count(), options.frames):
            glfw.poll_events()
            if glfw.window_should_close(handle) or glfw.get_key(handle, glfw.KEY_ESCAPE):
                break
            width, height = glfw.get_framebuffer_size(handle)
            window.present(frame(number, (max(width, 1), max(height, 1))))
    glfw.terminate()
