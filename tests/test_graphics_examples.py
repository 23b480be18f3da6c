"""The graphical examples: their pictures, and a window that is resized under Xvfb."""

import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import motif
import numpy as np
import pytest
from checkout import BUILD, ROOT, first_example
from PIL import Image, ImageGrab
from processes import python

EXAMPLES = ROOT / "examples"

pytestmark = pytest.mark.backends("vulkan")


@pytest.fixture
def run(device, tmp_path, monkeypatch):
    """Runs an example in this process, and gives its picture and its globals."""

    def run_example(name, *arguments):
        out = tmp_path / "out.png"
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.delitem(sys.modules, "viewer", raising=False)  # and the canvas that it keeps
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), "--out", str(out)])
        names = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return np.asarray(Image.open(out)).astype(int), names

    return run_example


def test_life_follows_the_rules(run):
    picture, names = run("life.py", "--frames", 5, "--size", 160, 96)
    alive = names["soup"]
    for _ in range(5):
        block = sum(np.roll(alive, (y, x), (0, 1)) * 1 for y in (-1, 0, 1) for x in (-1, 0, 1))
        alive = (block == 3) | alive & (block == 4)
    assert alive.any()
    np.testing.assert_array_equal(picture[4::8, 4::8, 0] == 255, alive)


def test_blur_keeps_one_band_of_a_photo_sharp(run, tmp_path):
    stripes = np.tile(np.uint8([0, 255]), (50, 24))
    Image.fromarray(stripes).save(tmp_path / "photo.png")
    picture, _ = run("blur.py", tmp_path / "photo.png")
    np.testing.assert_array_equal(picture[29:32, :, 0], stripes[29:32])
    assert (abs(picture[:15, 10:-10, :3] - 187.5) <= 1.5).all()  # half the light, in sRGB
    landscape, _ = run("blur.py", "--size", 96, 64)
    assert landscape[0, 0, 2] > landscape[0, 0, 0] and landscape[40, :, 1].std() > 40


def assert_lit_only_near(picture, places):
    """Points of three pixels were drawn at these places, in clip space."""
    height, width = picture.shape[:2]
    x, y = ((places * [1, -1] + 1) / 2 * [width, height]).T
    shown = (x > 0) & (x < width) & (y > 0) & (y < height)
    lit = picture[..., :3].sum(-1) > picture[..., :3].sum(-1).min()
    assert lit[y[shown].astype(int), x[shown].astype(int)].mean() > 0.9
    edges = np.arange(-2, height + 3), np.arange(-2, width + 3)
    near = np.lib.stride_tricks.sliding_window_view(np.histogram2d(y, x, edges)[0], (5, 5))
    assert near.any((2, 3))[lit].all()


@pytest.fixture
def large_groups(device):
    if device.limits.max_group_items < 256:
        pytest.skip("N-body has groups of 256 work-items, which this device lacks")


@pytest.mark.usefixtures("large_groups")
def test_nbody_moves_and_draws_its_bodies(run, device):
    picture, names = run("nbody.py", "--frames", 3, "--bodies", 300, "--size", 192, 128)
    with device:
        start = names["Galaxies"](300)
    bodies, velocities = start.bodies.numpy().astype(float), start.velocities.numpy()[:, :3]
    for _ in range(3):
        d = bodies[:, :3] - bodies[:, None, :3]
        pull = (d * (bodies[:, 3] * ((d * d).sum(-1) + 0.01) ** -1.5)[..., None]).sum(1)
        velocities = (velocities + pull * names["STEP"]) * 0.999
        bodies[:, :3] += velocities * names["STEP"]
    np.testing.assert_allclose(names["galaxies"].bodies.numpy(), bodies, atol=1e-5)
    assert_lit_only_near(picture, bodies[:, :2] * [0.8 / 1.5, 0.8])


def test_particles_draws_what_was_emitted(run):
    picture, names = run("particles.py", "--size", 48, 32)
    count = names["count"].numpy()[0]
    assert 1000 < count < len(names["sparks"])
    assert_lit_only_near(picture, names["sparks"].numpy()["at"][:count] / [1.5, 1])


def test_the_path_tracer_agrees_with_the_cpu(run):
    vulkan, cpu = (
        run("path_tracer.py", "--frames", 2, "--size", 48, 32, "--device", name)[0]
        for name in ("vulkan", "cpu")
    )
    assert (abs(vulkan - cpu).max(-1) <= 1).mean() > 0.97
    red, blue = cpu[12:16, 9:13].mean((0, 1)), cpu[20:23, 31:34].mean((0, 1))
    assert red[0] > 2 * red[2] and blue[2] > 1.5 * blue[0]


@pytest.fixture(scope="module")
def nbody_in_c(tmp_path_factory):
    if not (BUILD / "libmotif.so").exists():
        pytest.skip(f"no CMake build in {BUILD}")
    program = tmp_path_factory.mktemp("nbody") / "nbody"
    flags = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lmotif", "-lglfw", "-lstb"]
    subprocess.run(
        ["cc", "-Wall", "-Werror", EXAMPLES / "nbody.c", "-o", program, *flags], check=True
    )
    return program


@pytest.mark.usefixtures("large_groups")
def test_nbody_in_c_draws_the_same(run, nbody_in_c, tmp_path):
    arguments = ["--frames", "3", "--bodies", "300"]
    subprocess.run([nbody_in_c, *arguments, "--out", tmp_path / "c.png"], cwd=EXAMPLES, check=True)
    different = abs(run("nbody.py", *arguments)[0] - Image.open(tmp_path / "c.png")).max(-1) > 8
    assert different.sum() < 30
    for report in (
        subprocess.check_output([nbody_in_c, *arguments, "--benchmark"], cwd=EXAMPLES, text=True),
        python(EXAMPLES / "nbody.py", *arguments, "--benchmark"),
    ):
        assert report.count("GFLOP/s") == 2


@pytest.fixture
def display():
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1024x768x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def await_picture(display, example, size):
    """Waits until the black screen shows a sky of this size, with two small stars in it."""
    deadline = time.monotonic() + 60
    while example.poll() is None and time.monotonic() < deadline:
        screen = ImageGrab.grab(xdisplay=display)
        box = screen.getbbox()
        if box and (box[2] - box[0], box[3] - box[1]) == size:
            shown = np.asarray(screen.crop(box)).astype(int)
            if shown.all() and 0 < (shown.sum(-1) > 100).sum() <= 18:
                return shown
        time.sleep(0.05)
    pytest.fail(f"the window never showed a picture of {size}")


@pytest.mark.usefixtures("large_groups")
@pytest.mark.parametrize("language", ["python", "c"])
def test_the_window_follows_its_size(device, display, language, request):
    in_python = [sys.executable, "nbody.py"]
    command = [request.getfixturevalue("nbody_in_c")] if language == "c" else in_python
    environment = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
    environment |= {"DISPLAY": display, "PYTHONPATH": str(Path(motif.__file__).parents[1])}

    def xdotool(*words):
        subprocess.run(["xdotool", *words], env=environment, check=True, timeout=30)

    with subprocess.Popen([*command, "--bodies", "2"], cwd=EXAMPLES, env=environment) as example:
        try:
            await_picture(display, example, (960, 640))
            for size in [(200, 150), (500, 700)]:
                xdotool("search", "--name", "N-body", "windowsize", *map(str, size))
                shown = await_picture(display, example, size)
                assert abs(shown[0, 0] - [3, 3, 13]).max() <= 1  # the sky's color, in sRGB
            xdotool("search", "--name", "N-body", "windowfocus", "--sync", "keydown", "Escape")
            assert example.wait(30) == 0
        finally:
            example.kill()


def test_the_manuals_triangle(device, tmp_path):
    (tmp_path / "triangle.py").write_text(first_example("docs/graphics.md"))
    picture = np.asarray(runpy.run_path(str(tmp_path / "triangle.py"))["picture"])
    corners = picture[[254, 254, 4], [3, 252, 128], :3]
    np.testing.assert_array_equal(corners > 200, np.eye(3))
    assert picture[0, 0].tolist() == [0, 0, 0, 255]
