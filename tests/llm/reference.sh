#!/usr/bin/env bash
# Writes the transformers library's results for MODEL and for some random models to DIRECTORY/cases. It first installs
# that library from conda-forge, whose PyTorch, unlike PyPI's, comes without gigabytes of CUDA.
set -euo pipefail

packages=(pytorch-cpu=2.14.1 transformers=5.9.0)
model=${1:?usage: reference.sh MODEL DIRECTORY}
directory=$(realpath --canonicalize-missing "${2:?usage: reference.sh MODEL DIRECTORY}")
tools=$directory/transformers
if ! cmp --quiet <(echo "${packages[*]}") "$tools/installed"; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to fetch ${packages[*]}" >&2
        exit 1
    fi
    rm -rf "$tools"
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge "${packages[@]}"
    echo "${packages[*]}" >"$tools/installed"
fi

rm -rf "$directory/cases"
HF_HUB_OFFLINE=1 HF_HUB_DISABLE_PROGRESS_BARS=1 "$tools/bin/python" "$(dirname "$0")/reference.py" \
    "$model" "$directory/cases"
