#!/usr/bin/env bash
# Runs a job of each suite once through the speed benchmark, with only the peers that need no ISPC and no OpenBLAS.
# The arguments are the command that starts a JVM on the benchmarks' class path.
set -euo pipefail
cd "$(dirname "$0")/.."

java=("${@:?usage: test_bench.sh JAVA OPTION...}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
page=$scratch/page.md

fail() {
    cat "$scratch/log" >&2
    echo "test_bench: $1" >&2
    exit 1
}

report() {
    "${java[@]}" dev.sunda.bench.speed.SpeedReport "$scratch/peers" --once "$@" >"$scratch/log" 2>&1
}

expect() {
    grep --quiet --extended-regexp -- "$1" "$page" || fail "no line of the page matches '$1'"
}

ISPC='' OPENBLAS='' tools/build_peers.sh "$scratch/peers"
cp docs/performance.md "$page"
n='[0-9.]+ \|'

report --only spmv --device cpu --write "$page" || fail "the benchmark failed on cpu"
expect "^\| spmv \| $n $n $n 100% \|"
expect '^Measured with .-Dsunda.device=cpu'

report --only 'haversine|kmeans|diffuse|nests/jacobi|life|attention|filter' --write "$page" \
    || fail "the benchmark failed"
expect '^Measured with default settings, only the jobs that match .* one cold run of each job'
expect "^\| Array workloads \| 2 \| $n $n $n $n"
expect "^\| kmeans \| $n $n $n [0-9]+% \| no peer \|"
expect "^\| diffuse \| $n $n $n [0-9]+% \|$"
expect "^\| life \| $n $n $n [0-9]+% \|$"
expect "^\| filter \| $n $n $n [0-9]+% \|$"
outside_marks='/^<!-- begin/,/^<!-- end/d'
cmp <(sed "$outside_marks" docs/performance.md) <(sed "$outside_marks" "$page") || fail "the page's prose changed"
tools/draw_chart.py "$page" | grep --count '>haversine<' >/dev/null || fail "the chart lacks a workload"

if [[ -f $scratch/peers/workloads ]]; then
    expect "^\| haversine \| $n $n $n [0-9]+% \| $n $n$"
    expect "^\| jacobi \| $n $n $n [0-9]+% \| $n $n$"
    expect "^\| attention \| $n $n $n [0-9]+% \| $n $n$|^This suite has no figures: it needs JDK 22"

    printf '#!/bin/sh\nexec "%s" blackScholes 0\n' "$scratch/peers/workloads" >"$scratch/peers/workloads-wrong"
    chmod +x "$scratch/peers/workloads-wrong"
    ! report --only kmeans || fail "a peer that ran another job was not caught"
    grep --quiet 'workloads-wrong kmeans: .* but the JVM gives' "$scratch/log" || fail "the wrong peer is not named"
else
    echo "SKIPPED: the peers need AVX2"
fi

echo "The speed benchmark works"
