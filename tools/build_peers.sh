#!/usr/bin/env bash
# Builds the native peers of java/bench/peers in FOLDER, for this processor and at the vector width that Sunda uses on
# it. ISPC is the compiler, and OPENBLAS the prefix of an OpenMP build. Without one, the jobs that need it are left out.
set -euo pipefail

folder=${1:?usage: [ISPC=PROGRAM] [OPENBLAS=PREFIX] build_peers.sh FOLDER}
sources=$(dirname "$0")/../java/bench/peers
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$folder"
rm -f "$folder"/{workloads,nests,inference}*

# Which number of lanes is best depends on the workload, so there is a build for each, and the best time counts.
if grep --quiet --word-regexp avx512bw /proc/cpuinfo; then
    width=512 targets=(avx512skx-i32x16 avx512skx-i16x32)
elif grep --quiet --word-regexp avx2 /proc/cpuinfo; then
    width=256 targets=(avx2-i32x8 avx2-i32x16)
else
    echo "The peers need AVX2, so none was built." | tee "$folder/built-with" >&2
    exit 0
fi

compile() {
    cc -O3 -march=native -mprefer-vector-width=$width -fopenmp -Wall -Wextra -Werror "$@"
}

# The inputs must have Java's bits, so only the jobs themselves get fast maths.
compile -ffp-contract=off -c "$sources/peer.c" -o "$scratch/peer.o"
compile -ffast-math -c "$sources/vector_maths.c" -o "$scratch/vector_maths.o"
workloads=(-ffp-contract=off "$sources/workloads.c" "$scratch"/{peer,vector_maths}.o -lm)
if [[ -n ${ISPC:-} ]]; then
    ispc="ISPC $("$ISPC" --version | grep --only-matching --extended-regexp '[0-9]+\.[0-9]+\.[0-9]+' | sed -n 1p)"
    for target in "${targets[@]}"; do
        "$ISPC" -O2 --pic --woff --opt=disable-fma --target="$target" "$sources/workloads.ispc" \
            -o "$scratch/ispc.o" -h "$scratch/workloads_ispc.h"
        compile -DHAS_ISPC -I "$scratch" "$scratch/ispc.o" "${workloads[@]}" -o "$folder/workloads-$target"
    done
else
    ispc="no ISPC"
    compile "${workloads[@]}" -o "$folder/workloads"
fi

blas=() openblas="no OpenBLAS"
if [[ -n ${OPENBLAS:-} ]]; then
    prefix=$(realpath "$OPENBLAS")
    blas=(-DHAS_OPENBLAS -isystem "$prefix/include" -L "$prefix/lib" "-Wl,-rpath,$prefix/lib" -lopenblas)
    openblas=$(cc -E -P -isystem "$prefix/include" -include cblas.h - <<<OPENBLAS_VERSION \
        | grep --only-matching --extended-regexp 'OpenBLAS [0-9.]+' || echo OpenBLAS)
fi
for suite in nests inference; do
    compile -ffast-math "$sources/$suite.c" "$scratch/peer.o" "${blas[@]}" -lm -o "$folder/$suite"
done

echo "The peers have $width-bit vectors, and were built with GCC $(cc -dumpversion), $ispc and $openblas." \
    >"$folder/built-with"
