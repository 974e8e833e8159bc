#!/usr/bin/env bash
# Unpacks the GPU kit somewhere else and runs it on the simulator, with nothing in its environment but OUT.
set -euo pipefail

archive=$(realpath "${1:?usage: test_gpu_kit.sh ARCHIVE SIMULATOR}")
simulator=$(realpath "${2:?usage: test_gpu_kit.sh ARCHIVE SIMULATOR}")
stand_in=$(realpath "$(dirname "$0")/stand_in_sanitizer.sh")
sources=$(realpath "$(dirname "$0")/../java/kit/test")
peers=("$(dirname "$0")"/../java/bench/cuda/*.cu)

scratch=$(mktemp -d "${TMPDIR:-/tmp}/gpu kit.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
tar --extract --gzip --file "$archive"

fail() {
    tail --lines=40 results/* >&2 || true
    echo "test_gpu_kit: $1" >&2
    exit 1
}

# [SETTING=NAME=value] run STATUS ARGUMENT...: runs the kit, which must end with that status.
run() {
    local expected=$1 status=0
    shift
    rm -rf results
    env -i OUT=results ${SETTING:+"$SETTING"} sunda-gpu-kit/run "$@" || status=$?
    ((status == expected)) || fail "run $* ended with status $status, not $expected"
}

# expect COUNT PATTERN: so many lines of the summary match.
expect() {
    local found
    found=$(grep --count --extended-regexp -- "$2" results/summary.txt) || true
    ((found == $1)) || fail "the summary has $found lines that match '$2', not $1"
}

# stand_in_cublas OPTION...: builds ./cublas.so.
stand_in_cublas() {
    cc -O2 -Wall -Wextra -Werror -shared -fPIC "$@" "$sources/stand_in_cublas.c" "$simulator" -o cublas.so
}

# Names in lower case are the recording, the jobs, the workloads and the targets. DowncallTest needs the runtime's
# compiler.
stand_in_cublas
run 0 --quick --driver "$simulator" --sanitizer "$stand_in" --cublas cublas.so \
    --only '^[a-z][A-Za-z]*$|NestedArraysTest|GridsTest|DowncallTest'
expect $((${#peers[@]} + 1)) '^simulator +[a-zA-Z]+ +[0-9.]+ +[0-9.]+ +- +- '
expect 0 'REAL CARD|\<met\>|MISSED'
expect 1 '^  passed +recording'
expect 1 '^  passed +jobs'
expect 2 '^  passed +target(Transfers|Bandwidth)'
expect 1 '^  passed +targetProduct: .* and so does .*cublas.so'
expect 6 '^simulator +(product|large|resident|small) .* not judged$'
# The simulator's memory has no peak.
expect 5 "^simulator .* of memory's peak +GB/s +[0-9.]+ +- .* not measured$"
if grep --quiet 'SKIPPED  targetLlama' results/summary.txt; then
    [[ -z ${CI:-} ]] || fail "the kit lacks the transformer, which needs JDK 21"
else
    expect 1 '^simulator +decoding .* [0-9.]+ +- +- +at least 400 +not judged$'
fi
expect 2 '^  passed +dev.sunda.behaviour.data.NestedArraysTest: [1-9]'
expect 1 '^  passed +dev.sunda.ptx.GridsTest: [1-9]'
grep --quiet 'ERROR SUMMARY: 0' results/sanitizer.log || fail "no test ran under the sanitizer"
grep --quiet --fixed-strings "sunda.test.cuda.simulator=$simulator" results/tests.log ||
    fail "the tests were not told that they run on the simulator"
files=(results/*)
((${#files[@]} <= 8)) || fail "there are ${#files[@]} files of results"
for file in "${files[@]}"; do
    (($(stat --format=%s "$file") < 16 << 20)) || fail "$file has 16 MiB or more"
    head --lines=1 "$file" | grep --quiet --ignore-case simulator || fail "$file does not say where it came from"
done

sanitized=(--driver "$simulator" --sanitizer "$stand_in" --only NestedArraysTest)
SETTING=STAND_IN_ERRORS=3 run 1 "${sanitized[@]}" >/dev/null
expect 1 '^  FAILED +dev.sunda.behaviour.data.NestedArraysTest: compute-sanitizer reports 3 errors'
SETTING=STAND_IN_REFUSES=1 run 0 "${sanitized[@]}" >/dev/null
expect 1 '^  SKIPPED +dev.sunda.behaviour.data.NestedArraysTest: it refuses this device'

run 2 --driver no-such-driver.so >/dev/null
expect 1 '^NO CARD'

sed --in-place 's/add\.rn\.f32/sub.rn.f32/' sunda-gpu-kit/peers/saxpy.ptx
run 1 --quick --driver "$simulator" --only 'smallLaunch|targetProduct' >/dev/null
expect 1 '^  SKIPPED +cuBLAS'
expect 2 '^simulator +product .* not measured$'
expect 1 '^  FAILED +smallLaunch'
expect 1 '^  SKIPPED +all: it needs a real card'
grep --quiet 'but the JVM gives' results/timings.log || fail "a peer that subtracts was not caught"

stand_in_cublas -DTRANSPOSES
run 1 --quick --driver "$simulator" --cublas cublas.so --only targetProduct >/dev/null
expect 2 '^simulator +product .*GFLOP/s +- +- .* not measured$'
grep --quiet 'but the JVM gives' results/timings.log || fail "a cuBLAS with a wrong product was not caught"

sunda-gpu-kit/runtime/bin/java -m jdk.compiler/com.sun.tools.javac.Main -Xlint:all -Werror -cp sunda-gpu-kit/classes \
    -d verdicts "$sources/VerdictsTest.java"
sunda-gpu-kit/runtime/bin/java -cp sunda-gpu-kit/classes:verdicts dev.sunda.kit.VerdictsTest

echo "The GPU kit works on the simulator"
