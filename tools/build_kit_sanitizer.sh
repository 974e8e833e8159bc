#!/usr/bin/env bash
# Packs NVIDIA's compute-sanitizer, from conda-forge, into an archive that unpacks over the GPU kit. It is a separate
# archive because NVIDIA's licence does not let it be passed on. NVIDIA's wheel on PyPI lacks two of its helper programs.
set -euo pipefail
cd "$(dirname "$0")/.."

package=cuda-sanitizer-api=12.9.79
archive=target/sunda-gpu-kit-sanitizer.tar.gz
if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to fetch $package" >&2
    exit 1
fi

mkdir -p target
scratch=$(mktemp -d "$PWD/target/download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
micromamba create --quiet --yes --no-deps --prefix "$scratch/prefix" --channel conda-forge "$package"
folder=$scratch/sunda-gpu-kit/sanitizer
mkdir -p "$folder"
find "$scratch/prefix/compute-sanitizer" -maxdepth 1 -type f -exec cp --target-directory "$folder" {} +
cp "$scratch/prefix/LICENSE" "$folder"
tar --create --gzip --owner=0 --group=0 --file "$archive" --directory "$scratch" sunda-gpu-kit/sanitizer
echo "$archive: $(($(stat --format=%s "$archive") >> 20)) MiB"
