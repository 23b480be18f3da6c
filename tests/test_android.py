"""Android modules, as far as a desktop can take them. The Kotlin tests are in android/."""

import re
import shutil
from pathlib import Path

import motif
import pytest
from processes import python

from tools import android_host as host

pytestmark = pytest.mark.android

HERE = Path(__file__).parent / "android"
EXAMPLES = host.ROOT / "examples"
PACKAGE = "org.my_example.in.fx"
JUNIT = "junit hamcrest-core kotlin-test"

# What the default engine must choose, and the environment that leads it there.
PHONE = "VULKAN", {"MOTIF_LIMITS": "android"}
NO_VULKAN = "CPU", {"VK_ICD_FILENAMES": "/no/such/driver.json"}
either_backend = pytest.mark.parametrize("setting", [PHONE, NO_VULKAN], ids=["vulkan", "no-vulkan"])


def junit(classes, library, tests, setting, java=("java", *host.QUICK_START), **properties):
    backend, environment = setting
    properties = {"backend": backend, "device": "", "java.library.path": library} | properties
    output = host.run(
        *(*java, "-Xcheck:jni", "-cp", host.joined(classes)),
        *(f"-D{name}={value}" for name, value in properties.items()),
        *("org.junit.runner.JUnitCore", tests),
        **environment,
    )
    assert re.search(r"OK \([1-9]\d* tests?\)", output), output
    assert not re.search("WARNING.*(JNI|native method)", output), output
    return output


@pytest.fixture(scope="module")
def module():
    kernels = [
        *motif.load(HERE / "kernels.py").kernels.values(),
        *motif.load(HERE / "kernels.cl").kernels.values(),
        motif.Spec("elementwise").buffer("x", "inout").constant("by").op("scale").build("gain"),
        motif.Spec("reduction").buffer("x", "inout").op("sum").build("total"),
    ]
    with host.making(folder := host.WORK / "fx"):
        motif.export(kernels, folder, format="android", package=PACKAGE)
    return folder


@pytest.fixture(scope="module")
def classes(module):
    """With Android's own classes, so that the functions for bitmaps are compiled too."""
    sources = [*host.kotlin_of(module), HERE / "ModuleTest.kt"]
    path = host.compile_kotlin("fx-classes", sources, host.jars(f"{JUNIT} android-all"), "-Werror")
    assert list(path[0].rglob("MotifBitmapsKt.class"))
    return path[:-1]


@either_backend
def test_kotlin_runs_kernels(module, classes, setting):
    junit(classes, host.build_native(module), "ModuleTest", setting)


@either_backend
def test_calls_leak_nothing(module, classes, setting):
    fixed_heap = "java", *host.QUICK_START, "-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch"
    junit(classes, host.build_native(module), "LeakTest", setting, fixed_heap)


@pytest.fixture
def start(module, classes, tmp_path):
    """A function that starts an app on the driver of driver.c, and returns what is printed."""
    host.run("cc", "-shared", "-fPIC", HERE / "driver.c", "-o", tmp_path / "libvulkan.so.1")

    def run(backend, **environment):
        setting = backend, {"LD_LIBRARY_PATH": str(tmp_path), **environment}
        return junit(
            classes, host.build_native(module), "StartTest", setting, cache=tmp_path / "cache"
        )

    return run


def test_pipelines_are_stored_and_a_damaged_one_is_a_miss(start, tmp_path):
    def caches_given():
        return sorted(re.findall(r"given a cache of (\d+) bytes", start("VULKAN")))

    assert caches_given() == ["0", "0"]  # the self-test's and the kernel's
    damaged = next((tmp_path / "cache").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"!")
    assert caches_given() == ["0", "100"]
    assert caches_given() == ["100", "100"]


@pytest.mark.parametrize(
    ("driver", "reason"), [("IDLE_DRIVER", "wrong result"), ("LEAST_DRIVER", "no code for 'five'")]
)
def test_a_gpu_that_will_not_do_is_passed_over(start, driver, reason):
    assert reason in start("CPU", **{driver: "1"})


@pytest.mark.parametrize(("abi", "isa"), [("arm64-v8a", "neon"), ("armeabi-v7a", "portable")])
def test_kotlin_runs_kernels_on_arm(module, classes, abi, isa):
    library = host.build_native(module, abi=abi)
    junit(
        classes,
        library,
        "ModuleTest",
        NO_VULKAN,
        [*host.java_on(abi), *host.QUICK_START],
        device=isa,
    )
    (shared,) = library.glob("*.so")
    assert set(re.findall(r"LOAD.* (\w+)\n", host.run("readelf", "-lW", shared))) == {"0x4000"}
    assert host.run("nm", "-D", "--defined-only", "-j", shared).split() == ["JNI_OnLoad"]


def test_the_runtime_is_small_on_arm64():
    assert host.smallest_library(motif.load(EXAMPLES / "vecadd.py")).stat().st_size <= 300_000


def test_a_module_is_the_same_wherever_it_is_made(tmp_path):
    def contents(name):
        sources, folder = shutil.copytree(HERE, tmp_path / name), tmp_path / name / "fx"
        options = "--format", "android", "--package", PACKAGE, "-o", folder
        python("-m", "motif", "build", sources / "kernels.py", sources / "kernels.cl", *options)
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder): hash(path.read_bytes()) for path in files}

    first = contents("one")
    assert first == contents("another place")
    assert Path("src/main/kotlin/org/my_example/in/fx/MotifJni.kt") in first


@pytest.mark.parametrize("package", ["org..fx", "org.1fx", "org.new.fx", "../fx", 'a"b', "fx."])
def test_a_bad_package_writes_nothing(package, tmp_path):
    with pytest.raises(ValueError, match="cannot be part of the package"):
        motif.export(motif.load(HERE / "kernels.cl"), tmp_path / "fx", "android", package=package)
    assert not list(tmp_path.iterdir())


def test_a_module_never_replaces_a_file_of_the_users(tmp_path):
    (rules := tmp_path / "consumer-rules.pro").write_text("-keep class mine.**\n")
    with pytest.raises(OSError, match="consumer-rules.pro' is not earlier output"):
        motif.export(motif.load(EXAMPLES / "vecadd.py"), tmp_path, "android")
    assert list(tmp_path.iterdir()) == [rules] and "mine" in rules.read_text()


@pytest.fixture(scope="module")
def app():
    """A function that runs one class of the example app's tests."""
    with host.making(module := host.WORK / "app"):
        python(EXAMPLES / "android/build_kernels.py", module)
    settings = (EXAMPLES / "android/gradle.properties").read_text()
    options = [
        f"-DMOTIF_{name.upper()}={on}" for name, on in re.findall(r"motif\.(\w+)=(\w+)", settings)
    ]
    library = host.build_native(module, *options)
    sources = host.kotlin_of(module, "MotifBitmaps.kt")
    sources += [
        *host.kotlin_of(EXAMPLES / "android/app/src", "MainActivity.kt"),
        HERE / "AppTest.kt",
    ]
    compose = "*-desktop skiko* atomicfu-jvm kotlinx-coroutines-test-jvm kotlinx-datetime-jvm"
    plugin = host.jar_folder() / "kotlin-compose-compiler-plugin-embeddable.jar"
    classes = host.compile_kotlin(
        "app-classes", sources, host.jars(f"{JUNIT} {compose}"), f"-Xplugin={plugin}"
    )
    printed = python(EXAMPLES / "logistic.py", MOTIF_DEVICE="cpu")
    weights = ",".join(re.findall(r"-?\d+\.\d+", printed.rpartition("w = ")[2]))
    return lambda tests, setting, **more: junit(
        classes, library, tests, setting, weights=weights, **more
    )


@either_backend
def test_the_apps_view_models(app, setting):
    app("ModelTest", setting)


def test_the_apps_screens(app):
    with host.making(pictures := host.WORK / "screens"):
        app("ScreenTest", PHONE, java=["java"], pictures=pictures)
    assert len(list(pictures.glob("*.png"))) == 4
