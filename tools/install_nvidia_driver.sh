#!/usr/bin/env bash
# Puts NVIDIA's real driver library and the toolkit's stub in DIRECTORY, as driver.so and stub.so, for the tests of a
# machine with no card. They come from conda-forge. Without micromamba it installs nothing, and those tests are skipped.
set -euo pipefail

packages=(cuda-compat-impl=575.57.08 cuda-driver-dev_linux-64=13.2.75)
directory=${1:?usage: install_nvidia_driver.sh DIRECTORY}
if cmp --quiet <(echo "${packages[*]}") "$directory/installed"; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing, so NVIDIA's driver library and its stub are not installed" >&2
    exit 0
fi

mkdir -p "$directory"
scratch=$(mktemp -d "$(realpath "$directory")/download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
micromamba create --quiet --yes --no-deps --prefix "$scratch/prefix" --channel conda-forge "${packages[@]}"
cp "$scratch/prefix/cuda-compat/libcuda.so.1" "$directory/driver.so"
cp "$scratch/prefix/targets/x86_64-linux/lib/stubs/libcuda.so" "$directory/stub.so"
echo "${packages[*]}" >"$directory/installed"
