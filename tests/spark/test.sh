#!/usr/bin/env bash
# Tests the Spark example on two executors, each with four cores and two simulated cards, whatever this machine has.
set -euo pipefail

simulator=$(realpath "${2:?usage: test.sh REPOSITORY SIMULATOR}")
# shellcheck source=tests/spark/cluster.sh
source "$(dirname "$0")/cluster.sh" "$1"

options="-XX:ActiveProcessorCount=4 -XX:-UsePerfData -Djava.io.tmpdir=$scratch"
start_cluster 4 spark.worker.resource.gpu.amount=2 "spark.worker.resource.gpu.discoveryScript=$here/two_cards.sh" \
    spark.executor.resource.gpu.amount=2 spark.executorEnv.SUNDA_SIM_CARDS=2 \
    spark.executorEnv.SUNDA_LOG=warn,sunda::timing=debug \
    "spark.executor.extraJavaOptions=$options -Dsunda.strict=true -Dsunda.cuda.library=$simulator"

submit ClusterChecks ''

# The example's own program, as a user submits it.
rm -r work/*/*/stderr
submit NearestCentres '8 500 10' --conf spark.task.resource.gpu.amount=1
expected=$("$JAVA_HOME/bin/java" -cp "classes:job/target/classes:$sunda:jars/*" example.WithoutSunda 8 500 10)
[[ $(<driver.out) == "$expected" ]] || fail "the example printed '$(<driver.out)', and not '$expected'"
launches=$(cat work/*/*/stderr | grep --count 'launch on ptx') || true
((launches == 8)) || fail "the example made $launches launches on cards, and not 8"
echo "spark: 2 passed, 0 failed"
