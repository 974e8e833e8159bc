#!/usr/bin/env bash
# Installs NVIDIA's assembler, disassemblers, NVRTC and headers under DIRECTORY/{bin,lib,include}, for tests and
# benchmarks. None of them needs a card. It does nothing if the pinned versions are there already.
set -euo pipefail

requirements=$(dirname "$0")/nvidia-requirements.txt
directory=${1:?usage: install_nvidia_tools.sh DIRECTORY}
if cmp --quiet "$requirements" "$directory/installed"; then
    exit 0
fi

mkdir -p "$directory"/{bin,lib,include}
scratch=$(mktemp -d "$directory/download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile --target "$scratch" \
    -r "$requirements"

wheels=$scratch/nvidia
mv "$wheels"/cuda_nvcc/bin/ptxas "$wheels"/cu13/bin/{nvdisasm,cuobjdump} "$directory/bin"
mv "$wheels"/cuda_nvrtc/lib/{libnvrtc.so.12,libnvrtc-builtins.so.12.*} "$directory/lib"
mv "$wheels"/cuda_runtime/include/cuda.h "$wheels"/cuda_nvrtc/include/nvrtc.h "$directory/include"
cp "$requirements" "$directory/installed"
