# `make test` installs what the tests need on Debian or Ubuntu, builds, lints and runs every test.
# The library itself needs only CMake, or pip.

PYTHON ?= python3
VENV ?= .venv
BUILD ?= build/release
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
export PATH := $(abspath $(VENV))/bin:$(PATH)

C_FILES = $(shell git ls-files '*.c' '*.h')
PYTEST = pytest -q -n $(JOBS) --dist worksteal
AGAIN = MOTIF_TEST_VALIDATE=0 $(PYTEST) -m on_device
# What runs again at other vector widths and on Arm. `make test AGAIN_ON=tests` runs it all.
AGAIN_ON ?= tests/test_language_numbers.py tests/test_language_together.py tests/test_cpu_lanes.py
export MOTIF_TEST_BUILD := $(abspath $(BUILD))

.PHONY: test setup build lint test-c test-python test-limits test-widths test-isa test-arm clean
.PHONY: test-android test-asan test-tsan fuzz

test: lint test-c test-python test-limits test-widths test-isa test-arm test-android test-asan test-tsan

setup: build/system.stamp $(VENV)/ready.stamp

build/system.stamp: tests/system-packages.txt
	dpkg -s $$(cat $<) >/dev/null 2>&1 || { $(SUDO) apt-get update -qq && $(SUDO) env \
	    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$(cat $<); }
	mkdir -p build && touch $@

$(VENV)/ready.stamp: pyproject.toml | build/system.stamp
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q 'pip>=25.1'
	$(VENV)/bin/pip install -q --group test
	touch $@

build: setup
	cmake -S . -B $(BUILD) -G Ninja -DMOTIF_PYTHON=ON -DMOTIF_TESTS=ON \
	    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	cmake --build $(BUILD)

lint: build
	clang-format --dry-run --Werror $(C_FILES)
	ruff format --check
	ruff check
	mypy
	run-clang-tidy.py -quiet -j $(JOBS) -p $(BUILD) '^$(CURDIR)/(src|python|tests|examples|bench)/'

test-c: build
	ctest --test-dir $(BUILD) --output-on-failure

test-python: build
	$(PYTEST) -m 'not android'

# These share their builds, so they run in one process.
test-android: build
	pytest -q -m android

# The same kernels again, as other hardware would run them.
test-limits: build
	MOTIF_TEST_DEVICES=vulkan MOTIF_LIMITS=android $(PYTEST) -m on_device

# Drawing is left out, since lavapipe's rasteriser crashes at 512 bits.
test-widths: build
	for bits in 128 512; do MOTIF_TEST_DEVICES=vulkan LP_NATIVE_VECTOR_WIDTH=$$bits \
	    $(AGAIN) --ignore-glob 'tests/test_graphics*' $(AGAIN_ON) || exit; done

test-isa: build
	if grep -qw avx2 /proc/cpuinfo; then \
	    MOTIF_TEST_DEVICES=cpu MOTIF_CPU_ISA=avx2 $(AGAIN) $(AGAIN_ON); fi

test-arm: setup
	tests/arm.sh -q -m 'on_device and not slow' $(AGAIN_ON)

# The C tests under AddressSanitizer with UndefinedBehaviorSanitizer, and under ThreadSanitizer.
SANITIZED = cmake -S . -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Sanitized \
    -DCMAKE_C_FLAGS='-O1 -gline-tables-only' -DMOTIF_TESTS=ON

build/asan/build.ninja: | setup
	$(SANITIZED) -B build/asan -DMOTIF_SANITIZE=address,undefined -DMOTIF_FUZZ=ON

build/tsan/build.ninja: | setup
	$(SANITIZED) -B build/tsan -DMOTIF_SANITIZE=thread

test-asan test-tsan: test-%: build/%/build.ninja
	cmake --build build/$*
	ctest --test-dir build/$* --output-on-failure -j $(JOBS)

FUZZ_SECONDS ?= 1200
fuzz: build build/asan/build.ninja
	cmake --build build/asan --target fuzzers
	PYTHONPATH=python python tests/fuzz/run.py build/asan $(FUZZ_SECONDS)

clean:
	rm -rf build $(VENV) python/motif/*.so
