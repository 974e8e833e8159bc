#!/usr/bin/env bash
# Puts Gradle in DIRECTORY, for the test of the Gradle example. It comes from conda-forge, since Debian's is too old to
# know of modules. Without micromamba it installs nothing.
set -euo pipefail

package=gradle=9.3.1
directory=${1:?usage: install_gradle.sh DIRECTORY}
if cmp --quiet <(echo "$package") "$directory/installed"; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing, so Gradle is not installed" >&2
    exit 0
fi

rm -rf "$directory"
micromamba create --quiet --yes --no-deps --prefix "$(realpath -m "$directory")" --channel conda-forge "$package"
echo "$package" >"$directory/installed"
