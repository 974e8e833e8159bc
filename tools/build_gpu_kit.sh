#!/usr/bin/env bash
# Packs target/sunda-gpu-kit.tar.gz from what `make gpu-kit` has built. The runtime is cut from the given JDK.
set -euo pipefail
cd "$(dirname "$0")/.."

jdk=${1:?usage: build_gpu_kit.sh JDK_HOME}
name=sunda-gpu-kit
kit=target/$name
archive=$kit.tar.gz
max_bytes=$((55 << 20))

rm -rf "$kit" "$archive"
mkdir -p "$kit"/{bin,lib,classes}

# The tests compile Java as they run, and JUnit needs logging and management.
"$jdk/bin/jlink" --add-modules jdk.compiler,jdk.zipfs,java.logging,java.management \
    --no-header-files --no-man-pages --output "$kit/runtime"
# Ten megabytes that only `javac --release` reads.
rm -f "$kit/runtime/lib/ct.sym"

cp java/target/sunda.jar target/kit-jars/*.jar "$kit/lib"
cp -r java/target/test-classes/. java/bench/target/classes/. target/kit-classes/. "$kit/classes"
# The example's transformer needs JDK 21. This compiles only the classes that it reaches, which use no library.
if (($(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$jdk/release") >= 21)); then
    "$jdk/bin/javac" --release 21 -Xlint:all -Werror -cp "java/target/sunda.jar:java/bench/target/classes" \
        -sourcepath examples/llm/src/main/java:java/bench/llm -d "$kit/classes" \
        java/bench/llm/example/llm/LlamaTarget.java
fi
# One test compiles some of the others again, with another compiler.
(cd java && cp -r --parents src/test/java/dev/sunda/behaviour "../$kit")

for program in run_peer run_limits; do
    cc -O2 -Wall -Wextra -Werror -isystem target/nvidia/include "java/bench/cuda/$program.c" -ldl -o "$kit/bin/$program"
done
tools/compile_peers.py "$kit/peers"
cp target/simulators/cuda-recorder "$kit/bin"

cp java/kit/run LICENSE NOTICE "$kit"
cp docs/internals/gpu-kit.md "$kit/README.md"
(git describe --always --dirty 2>/dev/null || echo "of an unknown commit") >"$kit/VERSION"

# gzip, since a bare host may have no xz.
tar --create --gzip --dereference --owner=0 --group=0 --file "$archive" --directory target "$name"
rm -rf "$kit"
bytes=$(stat --format=%s "$archive")
if ((bytes >= max_bytes)); then
    rm "$archive"
    echo "The kit has $bytes bytes, and must have fewer than $max_bytes" >&2
    exit 1
fi
echo "$archive: $((bytes >> 20)) MiB"
