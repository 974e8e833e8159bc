# shellcheck shell=bash
# Sourced with REPOSITORY as its argument. It builds the Spark example outside the checkout, against the Sunda that is
# installed there, and defines the commands of a standalone cluster that listens on loopback alone and ends with the
# script.

repository=$(realpath "$1")
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
sunda=$repository/dev/sunda/sunda/0.1.0/sunda-0.1.0.jar
# Nothing outlives this, even if the script is killed outright.
lifetime_seconds=1200
groups=()

scratch=$(mktemp -d "${TMPDIR:-/tmp}/sunda-spark.XXXXXX")
trap stop_cluster EXIT
cd "$scratch" || exit

unset "${!SPARK_@}" "${!HADOOP_@}" SUNDA_LOG JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS
JAVA_HOME=$("$here/../../tools/list_jdks.sh" | sed -n 1p | cut -f 2)
export JAVA_HOME XDG_CACHE_HOME=$scratch/cache SPARK_HOME=$scratch SPARK_SCALA_VERSION=2.13
export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_LOCAL_DIRS=$scratch/local
export SPARK_DAEMON_JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir=$scratch"
export SPARK_SUBMIT_OPTS=$SPARK_DAEMON_JAVA_OPTS

fail() {
    grep --no-messages --invert-match " INFO " ./*.log work/*/*/stderr >&2 || true
    printf 'spark: %s\n' "$1" >&2
    exit 1
}

build() {
    mkdir job
    cp --recursive "$here"/../../examples/spark/{pom.xml,src} job
    mvn --batch-mode --quiet -Dmaven.repo.local="$repository" -f job/pom.xml package \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DincludeScope=provided \
        -DoutputDirectory="$SPARK_HOME/jars"
    "$JAVA_HOME/bin/javac" --release 17 -proc:none -Xlint:all -Werror -cp "job/target/classes:$sunda:jars/*" \
        -d classes "$here"/example/*.java
    "$JAVA_HOME/bin/jar" --create --file tests.jar -C classes .
}

# start NAME CLASS ARGUMENT...: starts one of Spark's programs as spark-class does, with its output in NAME.out and
# NAME.log. timeout leads a process group, which a worker's executors join.
start() {
    local name=$1 command
    shift
    # The launcher ends its own messages with a line that holds a NUL.
    mapfile -d '' command < <("$JAVA_HOME/bin/java" -cp 'jars/*' org.apache.spark.launcher.Main "$@" |
        sed '0,/^\x00$/d')
    ((${#command[@]} > 0)) || fail "Spark's launcher has no command for $name"
    timeout --signal=KILL "$lifetime_seconds" "${command[@]}" >"$name.out" 2>"$name.log" </dev/null &
    groups+=("$!")
}

# start_cluster CORES [SETTING=VALUE]...: a master, and two workers that each offer CORES.
start_cluster() {
    local cores=$1 memory=$((768 + 128 * $1))m worker
    shift
    mkdir conf
    printf '%s\n' "$@" spark.ui.enabled=false spark.master.rest.enabled=false spark.task.maxFailures=1 \
        "spark.executor.cores=$cores" "spark.cores.max=$((2 * cores))" "spark.executor.memory=$memory" \
        spark.scheduler.minRegisteredResourcesRatio=1 spark.scheduler.maxRegisteredResourcesWaitingTime=300s \
        >conf/spark-defaults.conf
    # The master's and the workers' pages cannot be turned off. Port 0 is any free one.
    start master org.apache.spark.deploy.master.Master --host 127.0.0.1 --port 0 --webui-port 0
    until grep --quiet --no-messages 'New state: ALIVE' master.log; do
        kill -0 "${groups[0]}" 2>/dev/null || fail "the master has ended"
        sleep 0.2
    done
    master=$(grep --only-matching --max-count=1 'spark://127.0.0.1:[0-9]*' master.log)
    for worker in 1 2; do
        start "worker$worker" org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --port 0 --webui-port 0 \
            --cores "$cores" --memory "$memory" --work-dir "$scratch/work" "$master"
    done
}

# submit CLASS ARGUMENTS [OPTION]...: runs a driver to its end, and leaves what it prints in driver.out.
submit() {
    local class=example.$1 arguments
    read -ra arguments <<<"$2"
    shift 2
    start driver org.apache.spark.deploy.SparkSubmit --master "$master" --class "$class" --jars "$sunda,tests.jar" \
        "$@" job/target/spark-job.jar "${arguments[@]}"
    wait "${groups[-1]}" || fail "$class failed"
    unset 'groups[-1]'
}

stop_cluster() {
    local group
    for group in "${groups[@]}"; do
        kill -KILL -- "-$group" "$group" || true
        wait "$group" || true
    done 2>/dev/null
    rm -rf "$scratch"
}

build
