"""A test that takes `device` runs once on each back end; one that is absent is skipped by name.

MOTIF_TEST_DEVICES narrows the list, as in MOTIF_TEST_DEVICES=cpu,cuda.
"""

import os

import pytest

BACKENDS = ["check", "cpu", "vulkan", "cuda", "opencl", "metal"]


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = os.environ.get("MOTIF_TEST_DEVICES")
        metafunc.parametrize("device", chosen.split(",") if chosen else BACKENDS, indirect=True)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["MOTIF_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.setdefault("MOTIF_VERIFY", "1")


@pytest.fixture
def device(request):
    import motif

    try:
        return motif.device(request.param)
    except motif.DeviceError as error:
        pytest.skip(f"no {request.param} device: {error}")
