#!/usr/bin/env bash
# Installs ISPC and OpenBLAS from conda-forge in DIRECTORY, for the benchmarks' native peers. Without micromamba it
# installs nothing.
set -euo pipefail

packages=(ispc=1.17.0 'openblas=0.3.34=*openmp*')
directory=$(realpath --canonicalize-missing "${1:?usage: install_peer_tools.sh DIRECTORY}")
if cmp --quiet <(echo "${packages[*]}") "$directory/installed"; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing, so ISPC and OpenBLAS are not installed. Set ISPC and OPENBLAS to use your own." >&2
    exit 0
fi

rm -rf "$directory"
micromamba create --quiet --yes --prefix "$directory" --channel conda-forge "${packages[@]}"
echo "${packages[*]}" >"$directory/installed"
