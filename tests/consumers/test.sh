#!/usr/bin/env bash
# Builds the Maven and Gradle examples outside the checkout, against the Sunda that is installed in REPOSITORY, and runs
# them on the oldest and the newest JDK.
set -euo pipefail

repository=$(realpath "${1:?usage: test.sh REPOSITORY GRADLE}")
gradle=$(realpath --canonicalize-missing "${2:?usage: test.sh REPOSITORY GRADLE}")
root=$(realpath "$(dirname "$0")/../..")
mapfile -t jdks < <("$root/tools/list_jdks.sh" | cut -f 2 | sed -n '1p;$p' | uniq)
artifact=$repository/dev/sunda/sunda/0.1.0/sunda-0.1.0
compiled=(-Dsunda.device=cpu -Dsunda.strict=true)
main_output=$'sum: 333332833333500000\nitems compiled for the CPU: 1000000'
passed=0
skipped=0

scratch=$(mktemp -d "${TMPDIR:-/tmp}/sunda consumers.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export JAVA_HOME=${jdks[0]} XDG_CACHE_HOME=$scratch/cache GRADLE_USER_HOME=$scratch/gradle-home
unset SUNDA_LOG JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS LD_LIBRARY_PATH

fail() {
    printf 'consumers: %s\n' "$1" >&2
    exit 1
}

# expect PATTERN COMMAND...: the command succeeds, and all that it prints, warnings included, matches the glob.
expect() {
    local pattern=$1 output
    shift
    output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
    # shellcheck disable=SC2053
    [[ $output == $pattern ]] || fail "$* printed:"$'\n'"$output"$'\n'"and not:"$'\n'"$pattern"
    passed=$((passed + 1))
}

# expect_everywhere PATTERN PATH CLASS OPTION...: the same of an example, on the class path and on the module path.
expect_everywhere() {
    local pattern=$1 path=$2 class=example.$3 jdk
    shift 3
    for jdk in "${jdks[@]}"; do
        expect "$pattern" "$jdk/bin/java" --enable-native-access=ALL-UNNAMED "$@" -cp "$path" "$class"
        expect "$pattern" "$jdk/bin/java" --enable-native-access=dev.sunda "$@" -p "$path" -m "example/$class"
    done
}

test_sources_and_javadoc() {
    local sources pages
    sources=$("$JAVA_HOME/bin/jar" --list --file "$artifact-sources.jar")
    pages=$("$JAVA_HOME/bin/jar" --list --file "$artifact-javadoc.jar")
    expect 1 grep --count '^dev/sunda/Sunda.java$' <<<"$sources"
    expect 3 grep --count --extended-regexp '/sunda/(Sunda|ptx/PtxBackend|hsail/HsailBackend).html$' <<<"$pages"
    [[ $sources != *libsunda* ]] || fail "the sources jar has the native library"
    [[ $pages != *internal* ]] || fail "the Javadoc jar has internal packages"
}

test_maven() {
    local path=maven/target/classes:maven/target/dependency/sunda-0.1.0.jar library
    copy_example maven
    mvn --batch-mode --quiet -Dmaven.repo.local="$repository" -f maven/pom.xml compile
    expect sunda-0.1.0.jar ls maven/target/dependency
    expect_everywhere "$main_output" "$path" Main "${compiled[@]}"

    # With no cache and no temporary folder, only the installed library can serve.
    library=dev/sunda/native/linux-$(uname -m)
    "$JAVA_HOME/bin/jar" --extract --file "$artifact.jar" "$library/libsunda.so"
    XDG_CACHE_HOME=/dev/null expect_everywhere "*$main_output" "$path" InstalledLibrary "${compiled[@]}" \
        -Djava.library.path="$library" -Djava.io.tmpdir=/dev/null
}

test_gradle() {
    local lib=gradle/build/install/example/lib
    local path=$lib/example.jar:$lib/sunda-0.1.0.jar
    if [[ ! -x $gradle ]]; then
        echo "SKIPPED: the Gradle example needs Gradle, at $gradle"
        [[ -z ${CI:-} ]] || exit 1
        skipped=$((skipped + 1))
        return
    fi
    copy_example gradle
    expect "$main_output" "$gradle" --quiet --no-daemon --offline --warning-mode fail --project-dir gradle \
        -Dmaven.repo.local="$repository" installDist run
    expect $'example.jar\nsunda-0.1.0.jar' ls "$lib"
    expect_everywhere "$main_output" "$path" Main "${compiled[@]}" -Dgraal.ptx.omitDeviceInit
    expect_everywhere 'initialised: true*.entry*mul*.f64*' "$path" ShowPtx -Dgraal.ptx.omitDeviceInit \
        -Dsunda.cuda.library=no-such-driver
}

test_without_a_build_tool() {
    local options=(--enable-native-access=ALL-UNNAMED "${compiled[@]}") jdk
    sed '/^package /d' "$root/examples/maven/src/main/java/example/Main.java" >Main.java
    printf '%s\n' '/open Main.java' 'Main.main(new String[0])' /exit >main.jsh
    for jdk in "${jdks[@]}"; do
        expect "$main_output" "$jdk/bin/java" "${options[@]}" -cp "$artifact.jar" Main.java
    done
    # jshell makes a folder of preferences, and says so.
    expect "*$main_output" "${jdks[-1]}/bin/jshell" -J-Djava.util.prefs.userRoot="$scratch" "${options[@]/#/-R}" \
        --class-path "$artifact.jar" main.jsh
}

# Leaves out whatever a build in the checkout has made.
copy_example() {
    tar --create --directory "$root/examples" --exclude target --exclude build --exclude .gradle "$1" | tar --extract
}

test_sources_and_javadoc
test_maven
test_gradle
test_without_a_build_tool
echo "consumers: $passed passed, 0 failed, $skipped skipped"
