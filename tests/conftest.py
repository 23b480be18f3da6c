"""A test that takes `device` runs once on each back end; one that is absent is skipped by name.

MOTIF_TEST_DEVICES narrows the list, as in MOTIF_TEST_DEVICES=cpu,cuda. A test that is about some
back ends only names them, as in `@pytest.mark.backends("vulkan", "opencl")`.
"""

import os

import numpy as np
import pytest

pytest_plugins = ["plugins.validators", "plugins.metal_double"]

BACKENDS = ["check", "cpu", "vulkan", "cuda", "opencl", "metal"]


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = os.environ.get("MOTIF_TEST_DEVICES")
        names = chosen.split(",") if chosen else BACKENDS
        if only := metafunc.definition.get_closest_marker("backends"):
            names = [name for name in names if name.partition(":")[0] in only.args]
        metafunc.parametrize("device", names, indirect=True)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["MOTIF_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.setdefault("MOTIF_VERIFY", "1")


def device_or_skip(name):
    import motif

    try:
        return motif.device(name)
    except motif.DeviceError as error:
        pytest.skip(f"no {name} device: {error}")


@pytest.fixture
def device(request):
    return device_or_skip(request.param)


@pytest.fixture
def cuda():
    return device_or_skip("cuda")


@pytest.fixture
def gpu_paths(device):
    """Skips code that only a GPU is given, except on `check`, which interprets it."""
    if device.backend != "check" and device.kind not in ("integrated", "discrete"):
        pytest.skip(f"{device.backend} is no GPU here, and check runs the same code")


@pytest.fixture
def scheduled(monkeypatch):
    """`check` runs the IR as it is scheduled for a GPU."""
    monkeypatch.setenv("MOTIF_CHECK_SCHEDULED", "1")


@pytest.fixture
def needs(device):
    """Call it with a type, or the name of a feature, to skip the test on a device that lacks it."""

    def skip_without(wanted):
        types = {"float64": "f64", "int64": "i64", "uint64": "i64"}
        feature = wanted if isinstance(wanted, str) else types.get(np.dtype(wanted).name)
        if feature and feature not in device.features:
            pytest.skip(f"{device.backend} lacks {feature}")

    return skip_without


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "device" in item.fixturenames:
            item.add_marker("on_device")
