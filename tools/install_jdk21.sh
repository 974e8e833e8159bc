#!/usr/bin/env bash
# Prints the folder of a JDK 21. If the machine has none, it puts conda-forge's in DIRECTORY, since Debian 12 has none
# either. Without micromamba it prints nothing.
set -euo pipefail

package=openjdk=21.0.10
directory=$(realpath -m "${1:?usage: install_jdk21.sh DIRECTORY}")
if "$(dirname "$0")/list_jdks.sh" | awk -F '\t' '$1 == 21 { print $2; found = 1 } END { exit !found }'; then
    exit 0
fi
if ! cmp --quiet <(echo "$package") "$directory/installed"; then
    if ! command -v micromamba >/dev/null; then
        exit 0
    fi
    rm -rf "$directory"
    micromamba create --quiet --yes --no-deps --prefix "$directory" --channel conda-forge "$package" >&2
    echo "$package" >"$directory/installed"
fi
echo "$directory/lib/jvm"
