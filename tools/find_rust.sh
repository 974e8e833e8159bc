#!/usr/bin/env bash
# Prints the first directory, on the PATH or in rustup's place, whose cargo is new enough. Fails if there is none.
set -euo pipefail

oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$(dirname "$0")/../Cargo.toml")
IFS=: read -ra path_directories <<<"$PATH"

for directory in "${path_directories[@]}" "${CARGO_HOME:-$HOME/.cargo}/bin"; do
    version=$("$directory/cargo" --version 2>/dev/null | cut -d ' ' -f 2) || continue
    if printf '%s\n' "$oldest" "$version" | sort --version-sort --check=quiet; then
        echo "$directory"
        exit 0
    fi
done
exit 1
