#!/usr/bin/env bash
# Installs through apt what a task needs and this machine lacks. Where that cannot be done, it says what to install.
set -euo pipefail

tools=$(dirname "$0")
task=${1:?usage: install_missing.sh build|test|lint|hsail}

# need DESCRIPTION DEBIAN_PACKAGES CHECK...: notes the thing as missing unless the check succeeds.
need() {
    local description=$1 names=$2
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        missing+=("$description (on Debian 12: $names)")
        read -ra packages <<<"${packages[*]} $names"
    fi
}

has_llvm() {
    local prefix=${LLVM_SYS_191_PREFIX:-/usr/lib/llvm-19}
    [[ -x $prefix/bin/llvm-config && -f $("$prefix/bin/llvm-config" --libdir)/libLLVMCore.a ]]
}

# Debian's llvm-config lists Polly among LLVM's libraries, though it is packaged apart. Other builds may have none.
has_polly() {
    [[ -n ${LLVM_SYS_191_PREFIX:-} || -f /usr/lib/llvm-19/lib/libPolly.a ]]
}

has_header() {
    c++ -E -x c++ - <<<"#include <$1>"
}

has_jdk() {
    grep "^$1" <<<"$("$tools/list_jdks.sh")"
}

has_cargo_command() {
    local directory
    directory=$("$tools/find_rust.sh") && PATH=$directory:$PATH cargo "$1" --version
}

find_missing() {
    missing=()
    packages=()
    if [[ $task == hsail ]]; then
        need "HSAILasm" hsail-tools command -v HSAILasm
        need "GCC's HSAIL compiler" "gccbrig-11 libhsail-rt-11-dev" command -v gccbrig-11
        return
    fi
    need "a C++ toolchain" g++ command -v c++
    need "LLVM 19's static libraries, in /usr/lib/llvm-19 or LLVM_SYS_191_PREFIX" llvm-19-dev has_llvm
    need "LLVM 19's Polly" libpolly-19-dev has_polly
    need "zstd's development files" libzstd-dev has_header zstd.h
    need "zlib's development files" zlib1g-dev has_header zlib.h
    need "Maven" maven command -v mvn
    need "Rust 1.88 or later, which rustup also provides" "cargo-web rustc-web" "$tools/find_rust.sh"
    if [[ $task == test ]]; then
        need "JDK 17" openjdk-17-jdk-headless has_jdk 17
    else
        need "JDK 17 or later" openjdk-17-jdk-headless has_jdk '[0-9]'
    fi
    if [[ $task == lint ]]; then
        need "rustfmt" rustfmt-web has_cargo_command fmt
        need "clippy" rust-web-clippy has_cargo_command clippy
        need "ShellCheck" shellcheck command -v shellcheck
    fi
    if [[ $task != build ]]; then
        need "Python 3 with venv" python3-venv python3 -c 'import ensurepip'
    fi
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes -o DPkg::Lock::Timeout=120 "$@")
    if ((EUID == 0)); then
        "${command[@]}"
    else
        sudo "${command[@]}"
    fi
}

find_missing
if ((${#missing[@]} > 0)) && command -v apt-get >/dev/null; then
    echo "Installing ${packages[*]}"
    # One unreachable source fails the update, yet the others may have all that is needed.
    apt_get update || true
    apt_get install --no-install-recommends "${packages[@]}" && find_missing
fi
if ((${#missing[@]} > 0)); then
    echo "Install these, then run make again:" >&2
    printf '  - %s\n' "${missing[@]}" >&2
    exit 1
fi
