#!/usr/bin/env bash
# Times the Spark example with and without Sunda, on two executors that each have half of this machine's cores.
set -euo pipefail

# shellcheck source=tests/spark/cluster.sh
source "$(dirname "$0")/cluster.sh" "${1:?usage: bench.sh REPOSITORY}"

cores=$((($(nproc) + 1) / 2))
options="-XX:-UsePerfData -Djava.io.tmpdir=$scratch -Dsunda.strict=true"
start_cluster "$cores" "spark.executor.extraJavaOptions=$options"
submit JobTimes ''
cat driver.out
