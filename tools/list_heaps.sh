#!/usr/bin/env bash
# Prints the JVM's options for each kind of heap that a JDK of this version uses in place, one kind to a line.
set -euo pipefail

version=${1:?usage: list_heaps.sh VERSION}

# In a small heap, a compressed reference is an address. Higher up it is shifted, and higher still it has a base.
layouts=(
    -XX:+UseCompressedOops
    -XX:-UseCompressedOops
    -XX:HeapBaseMinAddress=8g
    -XX:HeapBaseMinAddress=100g
    "-XX:HeapBaseMinAddress=40g -XX:ObjectAlignmentInBytes=16"
)
if ((version >= 25)); then
    layouts+=("-XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=8g")
    layouts+=("-XX:+UseCompactObjectHeaders -XX:-UseCompressedOops")
fi

for layout in "${layouts[@]}"; do
    for collector in G1 Parallel Serial; do
        echo "-XX:+Use${collector}GC $layout"
    done
done
# Here a full collection is a cycle of marking, beside which kernels run.
echo "-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -XX:+VerifyDuringGC -XX:ActiveProcessorCount=4"
