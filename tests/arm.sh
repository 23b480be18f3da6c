#!/bin/bash
# Runs pytest, with the given arguments, on 64-bit Arm under qemu: Debian's Python for Arm, Motif
# cross-built for it, and kernels compiled for NEON. Everything it fetches stays in build/arm.
set -euo pipefail
cd "$(dirname "$0")/.."
arm=$PWD/build/arm
root=$arm/root

if [ ! -x "$arm/python" ]; then
    mkdir -p "$arm/apt/lists/partial" "$arm/apt/archives/partial" "$root"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o APT::Sandbox::User="$(id -un)" -o Dir::State="$arm/apt" -o Dir::State::status=/dev/null
        -o Dir::Cache="$arm/apt")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends \
        python3 libpython3-dev libstdc++6 spirv-headers
    for package in "$arm"/apt/archives/*.deb; do dpkg -x "$package" "$root"; done
    pip install -q --platform manylinux_2_28_aarch64 --only-binary :all: --target "$arm/packages" \
        ml_dtypes numpy pillow pytest
    cat >"$arm/python" <<END
#!/bin/sh
export PYTHONHOME="$root/usr" PYTHONPATH="$arm/site:$arm/packages" CC=aarch64-linux-gnu-gcc
exec qemu-aarch64 -cpu cortex-a72 -L "$root" -0 "\$0" "$root/usr/bin/python3" "\$@"
END
    chmod +x "$arm/python"
fi

# SKBUILD makes the extension something to install, so the one in python/motif is left alone.
cmake -S . -B "$arm/build" -G Ninja --log-level=ERROR -DCMAKE_SYSTEM_NAME=Linux -DSKBUILD=ON \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_C_FLAGS="-idirafter $root/usr/include" \
    -DCMAKE_FIND_ROOT_PATH="$root" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
    -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_CROSSCOMPILING_EMULATOR=env \
    -DMOTIF_PYTHON=ON -DPython_EXECUTABLE="$arm/python" -DCMAKE_BUILD_TYPE=Debug \
    -DPython_NumPy_INCLUDE_DIR="$arm/packages/numpy/_core/include"
cmake --build "$arm/build" --target motif_python -- --quiet
cmake --install "$arm/build" --component python --prefix "$arm/site"
cp python/motif/*.py "$arm/site/motif"

# The tests of an installation are of the host's build.
MOTIF_TEST_DEVICES=cpu exec "$arm/python" -m pytest -o pythonpath=tests \
    --ignore tests/test_installed.py "$@"
