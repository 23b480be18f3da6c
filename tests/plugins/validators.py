"""Fails a test if code that it generated is invalid, or if Vulkan's validation layer spoke.

Motif writes all that it generates into the folder that MOTIF_DUMP_CODE names, and with each kernel
of the `check` device, its PTX and its GLSL. Every new file goes through its language's own
validator: after the test, or for the tools that are slow to start, after the test's module. The
run's header names any that is not installed, and MOTIF_TEST_VALIDATE=0 turns them all off.
"""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import pytest

COMMANDS = {
    ".spv": ["spirv-val", "--target-env", "vulkan1.1"],
    ".comp": ["glslc", "-c", "-Werror", "--target-env=vulkan1.1"],
    ".ptx": ["ptxas", "-arch", "sm_90a", "-o", os.devnull],
}
BATCHED = {".comp", ".ptx"}
LAYER = "VK_LAYER_KHRONOS_validation"
LAYER_MANIFEST = "vulkan/explicit_layer.d/VkLayer_khronos_validation.json"


def find_tool(name):
    from_pip = Path(sysconfig.get_path("purelib")).glob(f"nvidia/*/bin/{name}")
    return shutil.which(name) or next(map(str, from_pip), None)


def machine_code(ptx, folder, architecture="sm_90"):
    """NVIDIA's listing of what its assembler makes of the PTX, which must give no warning."""
    ptxas, nvdisasm = find_tool("ptxas"), find_tool("nvdisasm")
    if not (ptxas and nvdisasm):
        pytest.skip("no ptxas or nvdisasm")
    (folder / "k.ptx").write_text(ptx)
    command = [ptxas, "-arch", architecture, "k.ptx", "-o", "k.cubin"]
    said = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)
    assert not said, said
    return subprocess.check_output([nvdisasm, "k.cubin"], cwd=folder, text=True)


def has_layer():
    folders = os.environ.get("XDG_DATA_DIRS", "/usr/local/share:/usr/share").split(":")
    return any(Path(folder, LAYER_MANIFEST).exists() for folder in folders)


class Validators:
    def __init__(self, folder):
        self.code = folder / "code"
        self.log = folder / "vulkan.log"
        self.tools = {suffix: find_tool(command[0]) for suffix, command in COMMANDS.items()}
        self.seen = set()
        self.batch = folder / "batch"
        self.code.mkdir()
        self.batch.mkdir()
        self.log.touch()
        os.environ["MOTIF_DUMP_CODE"] = str(self.code)
        if has_layer():
            self.enable_layer(folder / "vk_layer_settings.txt")

    def enable_layer(self, settings):
        settings.write_text(
            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
            "khronos_validation.report_flags = error,warn\n"
            "khronos_validation.enable_message_limit = false\n"
            f"khronos_validation.log_filename = {self.log}\n"
        )
        os.environ.update(VK_INSTANCE_LAYERS=LAYER, VK_LAYER_SETTINGS_PATH=str(settings))

    def validate(self, suffix, paths):
        command = [self.tools[suffix], *COMMANDS[suffix][1:], *paths]
        ran = subprocess.run(command, cwd=self.batch, capture_output=True, text=True, check=False)
        # A validator may be older than the driver's cooperative matrices.
        if ran.returncode and "Invalid capability operand: 6022" not in ran.stdout + ran.stderr:
            yield f"{COMMANDS[suffix][0]} refuses code that Motif made:\n{ran.stdout}{ran.stderr}"

    def add_to_batch(self, path):
        # ptxas takes its files as one module, so their own names must differ.
        own_names = r"(?<=\.entry )\w+|\$memory\d+|\$shared"
        text = re.sub(own_names, rf"\g<0>_{len(self.seen)}", path.read_text())
        (self.batch / path.name).write_text(text)

    def code_complaints(self):
        for path in sorted(self.code.iterdir()):
            if self.tools.get(path.suffix) and path.name not in self.seen:
                self.seen.add(path.name)
                if path.suffix in BATCHED and b"cp.async" not in path.read_bytes():
                    self.add_to_batch(path)
                else:
                    yield from self.validate(path.suffix, [path])
            path.unlink()

    def batch_complaints(self):
        for suffix in BATCHED:
            if paths := sorted(self.batch.glob(f"*{suffix}")):
                yield from self.validate(suffix, paths)
        for path in self.batch.iterdir():
            path.unlink()

    def layer_complaints(self):
        # The layer goes on writing at its old offset, which leaves zeros before it.
        said = self.log.read_text(errors="replace").replace("\0", "")
        if said:
            os.truncate(self.log, 0)
            yield f"Vulkan's validation layer said:\n{said[:4000]}"

    def pytest_report_header(self):
        missing = [COMMANDS[suffix][0] for suffix, tool in self.tools.items() if not tool]
        missing += [] if has_layer() else [LAYER]
        return f"validators that are not installed: {', '.join(missing) or 'none'}"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        try:
            return (yield)
        finally:
            if complaints := [*self.code_complaints(), *self.layer_complaints()]:
                pytest.fail("\n".join(complaints), pytrace=False)


@pytest.fixture(scope="module", autouse=True)
def validate_batch(pytestconfig):
    yield
    validators = pytestconfig.pluginmanager.get_plugin("validators")
    if validators and (complaints := list(validators.batch_complaints())):
        pytest.fail("\n".join(complaints), pytrace=False)


def pytest_configure(config):
    if os.environ.get("MOTIF_TEST_VALIDATE") != "0":
        folder = tempfile.TemporaryDirectory(prefix="motif-validators-")
        config.add_cleanup(folder.cleanup)
        config.pluginmanager.register(Validators(Path(folder.name)), "validators")
