#!/usr/bin/env bash
# Runs the tests with objects beside forced collections, on each kind of heap of each JDK, with the heap verified before
# and after every collection. The generated programs are shared out among those runs.
set -euo pipefail

usage="usage: test_heap.sh PROGRAMS SEED PATTERN JDK21 MAVEN_TEST..."
programs=${1:?$usage} seed=${2:?$usage} pattern=${3?$usage} jdk21=${4?$usage}
shift 4
tools=$(dirname "$0")

# The other parts of a verification take three quarters of its time, and no kernel can reach what they check.
verified="-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC"
verified+=" -XX:VerifySubSet=threads,heap,jni_handles -Xmx1g -Xmn16m -XX:TieredStopAtLevel=1"

jdks() {
    { "$tools/list_jdks.sh" && [[ -z $jdk21 ]] || printf '21\t%s\n' "$jdk21"; } | sort --numeric-sort --unique --key=1,1
}

mapfile -t runs < <(jdks | while IFS=$'\t' read -r version home; do
    "$tools/list_heaps.sh" "$version" | sed "s|^|$home\tJDK $version\t|"
done | grep -E -- "$pattern")
((${#runs[@]} > 0)) || { echo "No JDK and heap match $pattern" >&2; exit 1; }

share=$(((programs + ${#runs[@]} - 1) / ${#runs[@]}))
for run in "${runs[@]}"; do
    IFS=$'\t' read -r home name heap <<<"$run"
    echo "$name $heap, with $share programs from seed $seed"
    "$@" --quiet -Dgroups=heap -Dsunda.test.devices=cpu -Dsunda.test.collect=true -Dsunda.test.jdk="$home" \
        -Dsunda.test.options="$heap $verified" -Dsunda.fuzz.programs="$share" -Dsunda.fuzz.seed="$seed"
    seed=$((seed + share))
done
